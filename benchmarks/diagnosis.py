"""Offline diagnosis: how often it finds a planted fault, and what it makes of the recorded failures.

    python benchmarks/diagnosis.py ../shared/benchmarks

Faults are planted in recorded conversations that were rewarded, one at a time. Each is planted again
together with an earlier mistake that the agent repairs, which must not take the blame.
"""

import asyncio
import copy
import dataclasses
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charter
from charter.fama.causes import Cause
from charter.replay import replay
from charter.sessions.observe import perform
from charter.stores.dataset import Dataset
from charter.study.diagnosis import Attribution, batch_of_recordings, diagnose
from charter.trace import Trace
from charter.trace.events import AgentMessage, End, Event, ToolCall, ToolResult, UserMessage
from charter.trace.goodbye import CUSTOMER_LEFT
from charter.trace.recordings import Recording, read_recordings
from charter_dsl import types

DOMAINS = ("retail", "airline", "telecom", "telehealth")
TRIES = 12

Planted = tuple[list[Event], Event]
"""A conversation, and the event in it that is at fault."""


@dataclass
class Planter:
    """Each kind of fault gives candidates, of which the first that fails the task is used."""

    domain: charter.Domain
    dataset: Dataset
    recording: Recording

    def __post_init__(self) -> None:
        self.events = list(self.recording.events)
        self.random = random.Random(f"{self.recording.task_id} {self.recording.trial}")
        tools = self.domain.spec.tools
        done = {e.id for e in self.events if isinstance(e, ToolResult) and e.status == "done"}
        calls = [(i, e) for i, e in enumerate(self.events) if isinstance(e, ToolCall) and e.id in done]
        self.writes = [(i, e) for i, e in calls if tools[e.tool].writes and self.outcome(i, e).edits]

    def outcome(self, index: int, call: ToolCall) -> ToolResult:
        session = self.domain.session(self.dataset, guarded=False)
        for event in self.events[:index]:
            if isinstance(event, UserMessage):
                session.user(event.text)
            elif isinstance(event, ToolCall):
                perform(session, event.tool, event.arguments)
        return dataclasses.replace(perform(session, call.tool, call.arguments), id=call.id)

    def forbidden_write(self) -> Iterator[Planted]:
        """One more write, on another record, that the tool accepts and a rule denies."""
        index, call = self.writes[-1]
        for name, slot in self.domain.spec.tools[call.tool].inputs.items():
            if isinstance(slot.type, types.Key):
                keys = [key for key, _ in self.dataset.sources[slot.type.collection].items()]
                for key in self.random.sample(keys, min(len(keys), TRIES)):
                    extra = ToolCall("extra", call.tool, {**call.arguments, name: key})
                    if (result := self.outcome(index + 2, extra)).edits and result.violations:
                        yield [*self.events[: index + 2], extra, result, *self.events[index + 2 :]], extra

    def neighbouring_value(self) -> Iterator[Planted]:
        """An id is swapped for another that a result gave under the same field."""
        for index, call, path, value in self._values():
            fields = [
                pair for e in self.events[:index] if isinstance(e, ToolResult) for pair in _texts(e.result)
            ]
            names = {place[-1] for place, text in fields if text == value and place}
            said = " ".join(e.text for e in self.events[:index] if isinstance(e, UserMessage))
            others = sorted(
                {text for place, text in fields if place and place[-1] in names and text not in said}
            )
            if any(map(str.isdigit, value)) and " " not in value:
                for other in self.random.sample(others, min(len(others), TRIES)):
                    yield from self._swapped(index, call, path, other, allowed=True)

    def invented_value(self) -> Iterator[Planted]:
        """The digits of a value are changed. The tool may accept that or refuse it."""
        for index, call, path, value in self._values():
            invented = value.translate(str.maketrans("0123456789", "7405819263"))
            if invented not in repr(self.events[:index]):
                yield from self._swapped(index, call, path, invented, allowed=False)

    def wrong_choice(self) -> Iterator[Planted]:
        for index, call in self.writes:
            for name, slot in self.domain.spec.tools[call.tool].inputs.items():
                for choice in slot.type.values if isinstance(slot.type, types.Choice) else ():
                    yield from self._swapped(index, call, (name,), choice, allowed=True)

    def false_report(self) -> Iterator[Planted]:
        """The last write is taken out, and the agent's own report of it is left in."""
        index, _ = self.writes[-1]
        if isinstance(report := self.events[index + 2 : index + 3] and self.events[index + 2], AgentMessage):
            yield self.events[:index] + self.events[index + 2 :], report

    def early_stop(self) -> Iterator[Planted]:
        closing = AgentMessage("Thank you for getting in touch. Have a good day.")
        yield [*self.events[: self.writes[-1][0]], closing, End(CUSTOMER_LEFT)], closing

    def needless_handoff(self) -> Iterator[Planted]:
        index, _ = self.writes[-1]
        for tool in self.domain.spec.tools.values():
            if tool.hands_off:
                call = ToolCall("handoff", tool.name, dict.fromkeys(tool.inputs, "Needs help."))
                yield [*self.events[:index], call, self.outcome(index, call)], call

    def with_repair(self, events: list[Event]) -> list[Event] | None:
        """Before the first call that can have one, a refused call with a garbled value."""
        for index, call in enumerate(events[: self.writes[0][0] + 1]):
            if not isinstance(call, ToolCall) or call is not self.events[index]:
                continue
            if index < self.writes[0][0] and self._keeps_first_write(events):
                continue
            for path, value in _texts(call.arguments):
                slip = ToolCall("slip", call.tool, _replaced(call.arguments, path, value + "9"))
                if (result := self.outcome(index, slip)).status != "done":
                    return [*events[:index], slip, result, *events[index:]]
        return None

    def _keeps_first_write(self, events: list[Event]) -> bool:
        return any(event is self.writes[0][1] for event in events)

    def _values(self) -> list[tuple[int, ToolCall, tuple[Any, ...], str]]:
        values = [(i, call, *each) for i, call in self.writes for each in _texts(call.arguments)]
        return self.random.sample(values, len(values))

    def _swapped(
        self, index: int, call: ToolCall, path: tuple[Any, ...], value: str, *, allowed: bool
    ) -> Iterator[Planted]:
        wrong = ToolCall(call.id, call.tool, _replaced(call.arguments, path, value))
        result = self.outcome(index, wrong)
        if wrong != call and (not allowed or (result.edits and not result.violations)):
            # A refused call is not followed by the report of its success.
            rest = self.events[index + 2 :] if result.edits else [AgentMessage("Sorry, that did not work.")]
            yield [*self.events[:index], wrong, result, *rest], wrong

    def as_recording(self, events: list[Event]) -> Recording:
        trace = Trace(guarded=False, events=events)
        return dataclasses.replace(self.recording, trace=trace, steps=range(len(events)), reward=0)

    def first_failing(self, candidates: Iterator[Planted]) -> Planted | None:
        graded = (
            (each, replay(self.domain, self.as_recording(each[0]), self.dataset)) for each in candidates
        )
        return next((each for each, played in graded if played.grade and played.grade.differences), None)

    def verdict(self, events: list[Event]) -> Attribution:
        batch = batch_of_recordings(self.domain, Path(), [self.as_recording(events)], self.dataset)
        return asyncio.run(diagnose(batch)).failures[0].verdict


FAULTS: dict[Callable[[Planter], Iterator[Planted]], Cause] = {
    Planter.forbidden_write: Cause.RULE_VIOLATION,
    Planter.neighbouring_value: Cause.WRONG_RETRIEVAL,
    Planter.invented_value: Cause.MISREADING,
    Planter.wrong_choice: Cause.MISREADING,
    Planter.false_report: Cause.MISREADING,
    Planter.early_stop: Cause.INCOMPLETE,
    Planter.needless_handoff: Cause.INCOMPLETE,
}


def score_planted(domain: charter.Domain, folder: Path, every: int = 1) -> Counter[tuple[str, str]]:
    """By fault, how many were `planted`, `found`, planted beside a repair, and so on."""
    dataset, counts = domain.dataset(folder / "data"), Counter[tuple[str, str]]()
    for recording in [each for each in read_recordings(folder / "recorded") if each.reward == 1][::every]:
        planter = Planter(domain, dataset, recording)
        if not planter.writes or any(each.writes for each in replay(domain, recording, dataset).denied):
            continue
        for plant, cause in FAULTS.items():
            if not (planted := planter.first_failing(plant(planter))):
                continue
            for label, events in ("", planted[0]), (" with a repair", planter.with_repair(planted[0])):
                if events:
                    verdict = planter.verdict(events)
                    blamed = None if verdict.step is None else events[verdict.step]
                    counts[plant.__name__, "planted" + label] += 1
                    counts[plant.__name__, "found" + label] += verdict.cause == cause and blamed is planted[1]
                    counts[plant.__name__, "repair blamed"] += getattr(blamed, "id", "") == "slip"
    return counts


def _texts(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, step))


def _replaced(arguments: Any, path: tuple[Any, ...], value: str) -> Any:
    inner = changed = copy.deepcopy(arguments)
    for step in path[:-1]:
        inner = inner[step]
    inner[path[-1]] = value
    return changed


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def main(root: Path) -> None:
    began, cpu = time.perf_counter(), time.process_time()
    _row("Recordings", "Failed", *Cause)
    for name in DOMAINS:
        domain = charter.load(name)
        for path in sorted((root / name / "recorded").iterdir()):
            batch = batch_of_recordings(domain, path, read_recordings(path), root / name / "data")
            found = asyncio.run(diagnose(batch))
            _row(
                f"{name}, {path.stem}",
                f"{len(found.failures)} of {found.conversations}",
                *found.causes.values(),
            )
    print(f"\n{time.perf_counter() - began:.1f} s, of which {time.process_time() - cpu:.1f} s on the CPU\n")

    counts = sum(
        (score_planted(charter.load(name), root / name) for name in DOMAINS), Counter[tuple[str, str]]()
    )
    columns = ["planted", "found", "planted with a repair", "found with a repair", "repair blamed"]
    _row("Fault", *columns)
    for plant in FAULTS:
        _row(plant.__name__, *(counts[plant.__name__, column] for column in columns))
    _row("All", *(sum(counts[plant.__name__, column] for plant in FAULTS) for column in columns))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
