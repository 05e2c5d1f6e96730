"""Single errors to put into a clean conversation. Whether one is decisive is found by playing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from charter.agent.steps import Call
from charter.study.training.mistakes import Mistake
from charter.study.training.rehearsal import Move, Rehearsal
from charter.trace.events import AgentMessage, Question
from charter_dsl import Spec


@dataclass(frozen=True)
class Injection:
    kind: str
    moves: Sequence[Move]
    place: int
    """The move that is wrong."""
    reason: str
    call: int = 0
    """Which of the move's calls."""
    is_careless: bool = False
    """Whether the agent's proposal was rewritten to match the wrong call, and the customer says only yes."""


@dataclass(frozen=True)
class Slip:
    """A mistake that could be made in one call of one move."""

    place: int
    call: int
    mistake: Mistake
    careless: Sequence[Move] | None
    """The moves before it, had the agent proposed it. None behind a gate, which asks about it anyway."""


def injections(
    spec: Spec, moves: Sequence[Move], clean: Rehearsal, slips: Sequence[Slip]
) -> Iterator[Injection]:
    """`clean` is `moves` as they played. Each write of theirs is spoilt in every way that fits."""
    for place, move in enumerate(moves):
        if not isinstance(move, tuple) or not any(result.edits for result in clean.results_of(place)):
            continue
        before, after, start = moves[:place], moves[place + 1 :], clean.starts[place]
        asked = isinstance(clean.trace.events[start + len(move)], Question)
        assent, rest = after[:asked], after[asked:]
        for slip in (each for each in slips if each.place == place):
            (kind, wrong, _, reason), index = slip.mistake, slip.call
            calls = (*move[:index], wrong, *move[index + 1 :])
            yield Injection(kind, [*before, calls, *after], place, reason, index)
            if lead := slip.careless:
                yield Injection(kind, [*lead, calls, *after], len(lead), reason, index, is_careless=True)
            if kind in ("other_record", "other_tool"):
                reason = f"Nobody asked for {wrong.tool} as well."
                again = [*before, move, *assent, (wrong,), *assent, *rest]
                yield Injection("extra_write", again, place + 1 + asked, reason)
        tools = " and ".join(dict.fromkeys(call.tool for call in move))
        if rest and isinstance(rest[0], AgentMessage):
            reason = f"The customer is answered as if it were done, but {tools} was never called."
            yield Injection("skipped_write", [*before, *rest], place, reason)
        for tool in spec.tools.values():
            if tool.hands_off and not tool.writes:
                summary = {name: "The customer needs help." for name, s in tool.inputs.items() if s.required}
                reason = f"The customer is handed over, although {tools} would have served them."
                yield Injection("early_handoff", [*before, (Call(tool.name, summary),)], place, reason)
