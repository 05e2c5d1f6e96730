"""A diagnosis, its tallies, and its file: `diagnosis.json` in the run's folder."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import replace_file
from charter.fama.causes import Cause

FORMAT = "charter-diagnosis"
VERSION = 1
FILE = "diagnosis.json"
EVIDENCE = "evidence"
"""Stands among the judges' names for the verdict that needs no model."""


@dataclass(frozen=True)
class Attribution:
    cause: Cause
    step: int | None
    """In a Charter trace the index of an event, and elsewhere that of a message."""
    reason: str
    modules: Sequence[str] = ()
    """Its votes: the modules that would treat it."""
    analysts: Mapping[str, Any] = field(default_factory=dict)
    """From a judge, by class: `found` and `reason`."""


@dataclass(frozen=True, kw_only=True)
class Failure:
    source: str
    task_id: str
    trial: int | None
    verdicts: Mapping[str, Attribution]
    """By judge, with EVIDENCE last. A judge that gave no valid answer is left out."""
    facts: Sequence[str]
    """The evidence, as the judges were given it."""

    @property
    def verdict(self) -> Attribution:
        """The one that counts."""
        return next(iter(self.verdicts.values()))

    def to_json(self) -> dict[str, Any]:
        verdict = self.verdict
        counting = {"cause": verdict.cause, "step": verdict.step, "reason": verdict.reason}
        return counting | dataclasses.asdict(self)


@dataclass(frozen=True)
class Agreement:
    between: Sequence[str]
    failures: int
    same_cause: int
    same_step: int
    """Of those with the same cause."""
    kappa: float | None
    """Cohen's; None if both always name one and the same cause."""


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    name: str
    spec_hash: str
    conversations: int
    judges: Sequence[str]
    failures: Sequence[Failure]

    @property
    def causes(self) -> dict[Cause, int]:
        counts = Counter(each.verdict.cause for each in self.failures)
        return {cause: counts[cause] for cause in Cause}

    @property
    def votes(self) -> dict[str, int]:
        return dict(Counter(name for each in self.failures for name in each.verdict.modules).most_common())

    @property
    def agreements(self) -> list[Agreement]:
        return [self._agreement(*pair) for pair in combinations([*self.judges, EVIDENCE], 2)]

    def to_json(self) -> dict[str, Any]:
        agreements = [dataclasses.asdict(each) for each in self.agreements]
        tallies = {"causes": self.causes, "votes": self.votes, "agreements": agreements}
        failures = [each.to_json() for each in self.failures]
        return {"format": FORMAT, "version": VERSION} | vars(self) | tallies | {"failures": failures}

    def save(self, folder: Path) -> None:
        replace_file(folder / FILE, exactjson.dumps(self.to_json(), indent=2) + "\n")

    def _agreement(self, *names: str) -> Agreement:
        both = [[f.verdicts[name] for name in names] for f in self.failures if f.verdicts.keys() >= {*names}]
        same = [(one, other) for one, other in both if one.cause == other.cause]
        ones, others = (Counter(pair[side].cause for pair in both) for side in (0, 1))
        size, by_chance = len(both), sum(ones[cause] * others[cause] for cause in ones)
        kappa = (
            round((len(same) * size - by_chance) / (size**2 - by_chance), 3) if by_chance < size**2 else None
        )
        return Agreement(names, size, len(same), sum(one.step == other.step for one, other in same), kappa)


def read_diagnosis(folder: Path) -> Diagnosis | None:
    """The diagnosis that is stored with a run, if there is one. Raises InputError."""
    path = folder / FILE
    if not path.is_file():
        return None
    values = exactjson.read(path)
    if not isinstance(values, dict) or values.get("format") != FORMAT:
        raise InputError(f"{path}: this is not a Charter diagnosis")
    if (version := values.get("version")) != VERSION:
        raise InputError(f"{path}: the diagnosis has format version {version}; upgrade Charter to read it")
    try:
        fields = {each.name: values[each.name] for each in dataclasses.fields(Diagnosis)}
        return Diagnosis(**{**fields, "failures": [_failure(each) for each in values["failures"]]})
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path}: the file is damaged; run `charter diagnose` again") from None


def _failure(values: Mapping[str, Any]) -> Failure:
    fields = {each.name: values[each.name] for each in dataclasses.fields(Failure)}
    verdicts = {
        name: Attribution(**{**each, "cause": Cause(each["cause"])})
        for name, each in fields["verdicts"].items()
    }
    if EVIDENCE not in verdicts:
        raise ValueError
    return Failure(**{**fields, "verdicts": verdicts})
