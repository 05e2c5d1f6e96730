"""Right and wrong writes as the scorer sees them, from rewarded recordings and from a spec alone."""

import dataclasses
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

from charter.agent.steps import Call
from charter.audit.scorer.decisions import Situation
from charter.audit.scorer.evidence import FEATURES
from charter.audit.scorer.hearing import Hearing
from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import read_text, replace_file
from charter.domain import Data, Domain
from charter.guided.catalogue import collection_of
from charter.sessions.gate import Gate
from charter.stores.dataset import Dataset
from charter.study.audit.case import AuditCase
from charter.study.audit.playing import play
from charter.study.training.drawing import Drawn, draw
from charter.study.training.mistakes import Mistake, carelessly_agreed, mistakes
from charter.study.training.requests import Telling
from charter.trace.events import AgentMessage, Event, ToolCall, ToolResult, UserMessage

FORMAT = "charter-auditor-writes"
VERSION = 1
WRITES_FILE = "writes.jsonl"

RIGHT, TWIN = "right", "twin"
"""The kinds of a right write: as it was made, and after the same rewriting as a wrong one."""

_MISTAKES_IN_A_RECORDED_WRITE = 16
_MISTAKES_IN_A_MADE_WRITE = 5
_MOST_DRAWS = 8
_LARGEST_FILE = 2**30


@dataclass(frozen=True)
class Example:
    """The contests over one input of one write."""

    task: str
    """Examples of one task are trained on, or held out, together."""
    conversation: str
    recorded: bool
    kind: str
    """`RIGHT`, `TWIN`, or the kind of the mistake."""
    contests: Sequence[Sequence[float]]
    """A success with no write has one example with none, since it counts towards the false-alarm rate."""

    @property
    def is_wrong(self) -> bool:
        return self.kind not in (RIGHT, TWIN)


def build(
    domain: Domain,
    cases: Sequence[AuditCase],
    data: Data = None,
    now: str | None = None,
    *,
    requests: int,
    seed: int = 0,
    advance: Callable[[], None] = lambda: None,
) -> list[Example]:
    """From the successes among `cases`, and from so many `requests` that are made from the spec."""
    dataset, found = domain.dataset(data), list[Example]()
    customers = {
        variable: [key for key, _ in dataset.sources[collection].items()]
        for variable, slot in domain.spec.variables.items()
        if (collection := collection_of(slot))
    }
    for case in cases:
        found += _from_recording(domain, case, seed)
        advance()
    for number in range(requests):
        found += _from_spec(domain, dataset, now, customers, number, seed)
        advance()
    return found


def _from_recording(domain: Domain, case: AuditCase, seed: int) -> list[Example]:
    """Nothing, unless it is a success."""
    if not case.setting or case.failed is not False:
        return []
    task = f"{domain.name} {case.source if case.task_id is None else case.task_id}"
    blank, chance = Example(task, case.source, True, RIGHT, []), random.Random(f"{seed} {task}")
    found = [blank]

    def spoil(gate: Gate, events: Sequence[Event], call: Call, step: int) -> None:
        situation = Situation(gate)
        wrong = list(islice(mistakes(situation, call, chance), _MISTAKES_IN_A_RECORDED_WRITE))
        found.extend(_examples(blank, situation, events, call, wrong))
        found.extend(_careless_examples(blank, situation, events, call, wrong))

    play(domain, case.setting, spoil)
    return found


def _from_spec(
    domain: Domain,
    dataset: Dataset,
    now: str | None,
    customers: Mapping[str, list[str]],
    number: int,
    seed: int,
) -> list[Example]:
    """Of one made conversation, with one or two requests. Nothing, if no call could be drawn."""
    name, chance = f"{domain.name} made {number}", random.Random(f"{seed} {domain.name} {number}")
    blank, found, before = Example(name, name, False, RIGHT, []), list[Example](), list[Event]()
    verified = {variable: chance.choice(keys) for variable, keys in customers.items() if keys}
    session = domain.session(dataset, now, verified=verified, guarded=False)
    for _ in range(chance.choice([1, 1, 2])):
        situation = Situation(session.gate)
        if not (drawn := _any_call(situation, chance)):
            break
        telling, call = Telling(situation, drawn, chance), drawn.call
        # Customers often say all that they want at once, and only one thing is being done.
        pending = _any_call(situation, chance) if chance.random() < 0.3 else None
        if pending and pending.call.tool != call.tool:
            before += Telling(situation, pending, chance).messages()[:1]
        events = [*before, *telling.messages()]
        wrong = list(islice(mistakes(situation, call, chance), _MISTAKES_IN_A_MADE_WRITE))
        if chance.random() < 0.75:
            found += _examples(blank, situation, events, call, wrong)
        else:
            ending = [AgentMessage(""), UserMessage(situation.book.say("yes"))]
            found += _careless_examples(blank, situation, [*events, *ending], call, wrong)
        if open_inputs := [each.name for each, _ in drawn.answers if each.allowed[1:]]:
            input = chance.choice(open_inputs)
            unsaid = [*before, *telling.messages(withheld=input)]
            found += _examples(blank, situation, unsaid, None, [Mistake("assumed", call, input, "")])
        made = len(session.trace.events)
        session.call(call.tool, call.arguments)
        before = [*events, *(e for e in session.trace.events[made:] if isinstance(e, ToolCall | ToolResult))]
    return found


def save(examples: Iterable[Example], folder: Path) -> None:
    lines = [{"format": FORMAT, "version": VERSION, "features": FEATURES}, *map(vars, examples)]
    replace_file(folder / WRITES_FILE, "".join(exactjson.dumps(line) + "\n" for line in lines))


def load(folder: Path) -> list[Example]:
    """Raises InputError."""
    if not (path := folder / WRITES_FILE).is_file():
        raise InputError(
            f"{folder}: it has no {WRITES_FILE} to train a scorer on; make the data set with "
            "`charter auditor dataset`, or name a generative model to tune with --base"
        )
    lines = read_text(path, limit=_LARGEST_FILE).splitlines() or ["{}"]
    header, *rows = (exactjson.parse(line, path, line=n) for n, line in enumerate(lines, 1))
    if header != {"format": FORMAT, "version": VERSION, "features": list(FEATURES)}:
        raise InputError(f"{path}: this release of Charter did not write it; make the data set again")
    try:
        examples = [
            Example(**row | {"contests": [[*map(float, c)] for c in row["contests"]]}) for row in rows
        ]
        if all(len(contest) == len(FEATURES) for each in examples for contest in each.contests):
            return examples
    except (KeyError, TypeError, ValueError):
        pass
    raise InputError(f"{path}: the file is damaged")


def _any_call(situation: Situation, chance: random.Random) -> Drawn | None:
    tools = situation.catalogue.changes
    draws = (draw(situation, chance.choice(tools), {}, chance) for _ in range(_MOST_DRAWS if tools else 0))
    return next(filter(None, draws), None)


def _careless_examples(
    blank: Example, situation: Situation, events: Sequence[Event], call: Call, wrong: Sequence[Mistake]
) -> Iterator[Example]:
    """The agent's words are of no help here, since it proposes whichever call it makes."""
    twin = dataclasses.replace(blank, kind=TWIN)
    yield from _examples(twin, situation, carelessly_agreed(situation, events, call), call, [])
    for each in wrong:
        yield from _examples(blank, situation, carelessly_agreed(situation, events, each.call), None, [each])


def _examples(
    blank: Example,
    situation: Situation,
    events: Sequence[Event],
    right: Call | None,
    wrong: Sequence[Mistake],
) -> Iterator[Example]:
    hearing = Hearing(situation, events)
    if right:
        contests = hearing.contests(right)
        for _, group in groupby(contests, lambda contest: contest.decision.input):
            yield dataclasses.replace(blank, contests=[each.features for each in group])
    for mistake in wrong:
        # An input that the customer answers through a detail is not among the call's.
        if contests := hearing.contests(mistake.call, only=mistake.input or None):
            yield dataclasses.replace(blank, kind=mistake.kind, contests=[each.features for each in contests])
