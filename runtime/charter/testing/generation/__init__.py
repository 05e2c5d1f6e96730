"""Data made from a spec's types, for a spec that has none yet."""

from random import Random

from charter.base.errors import InputError
from charter.stores.dataset import Dataset
from charter.testing.analysis import SpecAnalysis
from charter.testing.generation.records import RecordGenerator
from charter.testing.generation.repairs import repair
from charter_dsl import types as t
from charter_dsl.context import WHOLE
from charter_dsl.values import Value


def generate(analysis: SpecAnalysis, random: Random) -> dict[str, Value]:
    """Makes data in which keys name real entries, and records keep the invariants if they can be made to."""
    generator = RecordGenerator(analysis, random)
    repair(generator)
    data = {
        name: entries if isinstance(analysis.spec.data[name].type, t.MapOf) else entries[WHOLE]
        for name, entries in generator.tables.items()
    }
    try:
        Dataset(analysis.spec, data)
    except InputError as error:
        raise InputError(f"no data could be made for this spec; give it some with --data\n{error}") from None
    return data
