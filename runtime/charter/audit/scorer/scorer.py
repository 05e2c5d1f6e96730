"""One verdict on one write."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from charter.agent.steps import Call
from charter.audit.compiled.support import name_of
from charter.audit.findings import AGENT, NO_VERDICT, SCORER, Finding
from charter.audit.scorer import network
from charter.audit.scorer.decisions import NOTHING, Decision, Situation
from charter.audit.scorer.evidence import Contest
from charter.audit.scorer.hearing import Hearing
from charter.audit.transcript import cut
from charter.guided.form import place_of
from charter.guided.options import Option
from charter.services.errors import Unavailable
from charter.sessions.gate import Gate
from charter.trace.events import AgentMessage, Alarm, Event, ToolCall, UserMessage

_LONGEST_QUOTE = 200
_MOST_REASONS = 3


@dataclass(frozen=True)
class Scorer:
    network: network.Network
    threshold: float

    @classmethod
    def read(cls, folder: Path) -> "Scorer":
        return cls(*network.load(folder))

    def check(self, gate: Gate, events: Sequence[Event], call: Call, step: int) -> Finding | None:
        """`events` are all that has happened before the commit. It may block."""
        try:
            hearing = Hearing(Situation(gate), events)
            contests = hearing.contests(call)
        except Unavailable:
            return Finding(step, AGENT, "The scorer could not read the records of this write.", NO_VERDICT)
        last_write = max((each.result_index for each in hearing.dialogue.written), default=0)
        returns = Counter(_asked_again(events, last_write, call))
        contests = [
            each for each in contests if returns[each.decision.subject] < _askings(each.decision, hearing)
        ]
        doubts = self.network.doubts([each.features for each in contests])
        worst: dict[str, Contest] = {}
        for doubt, contest in sorted(zip(doubts, contests, strict=True), key=lambda each: -each[0]):
            if doubt > self.threshold:
                worst.setdefault(contest.decision.subject, contest)
        if not worst:
            return None
        reasons = [_reason(call, each) for each in worst.values()][:_MOST_REASONS]
        return Finding(
            step, AGENT, " ".join([*reasons, "Ask the customer."]), SCORER, tuple(filter(None, worst))
        )


def _askings(decision: Decision, hearing: Hearing) -> int:
    """Guided mode may misread the answer as it misread the request, so it shows its list once more."""
    return 2 if hearing.is_guided and decision.kind not in ("tool", "typed") else 1


def _asked_again(events: Sequence[Event], since: int, call: Call) -> Iterator[str]:
    """The inputs that an alarm after `since` had put to the customer again, and that came back the same."""
    for index, alarm in enumerate(events[since:], since):
        if isinstance(alarm, Alarm) and alarm.source == SCORER and alarm.action != "log":
            doubted = events[min(alarm.step, index)]
            talk = [type(each) for each in events[index:] if isinstance(each, AgentMessage | UserMessage)]
            was_asked = AgentMessage in talk and UserMessage in talk[talk.index(AgentMessage) :]
            if was_asked and isinstance(doubted, ToolCall) and doubted.tool == call.tool:
                before, now = _by_subject(doubted.arguments), _by_subject(call.arguments)
                yield from (name for name in alarm.inputs if _same(before.get(name), now.get(name)))
                if before == now:
                    yield ""  # The choice of the tool.


def _by_subject(arguments: Mapping[str, Any]) -> dict[str, Any]:
    lists = ((name, value) for name, value in arguments.items() if isinstance(value, list))
    return {**arguments, **{place_of(name, n): each for name, items in lists for n, each in enumerate(items)}}


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(each in other for each in one)
    return bool(one == other)


def _reason(call: Call, contest: Contest) -> str:
    decision, rival = contest.decision, contest.rival
    if decision.kind == "tool":
        subject = f"{call.tool} may not be what was asked for"
    elif decision.kind == "omission":
        subject = f"{call.tool} leaves {_shown(rival)} out of {decision.input}"
    else:
        subject = f"{call.tool} has {name_of(decision.path)} {_shown(decision.chosen)}"
    if not contest.quote:
        return f"{subject}, and nothing that the customer said singles it out."
    fits = "" if rival is NOTHING or decision.kind == "omission" else f", which may mean {_shown(rival)}"
    return f'{subject}, but the customer said "{cut(contest.quote, _LONGEST_QUOTE)}"{fits}.'


def _shown(option: Option) -> str:
    label = cut(option.label, _LONGEST_QUOTE)
    return repr(label) if str(option.value) in label else f"{option.value} ({label})"
