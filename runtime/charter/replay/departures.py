"""What a spec would now do differently in a stored conversation, on the data as it was."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

from charter.audit.compiled.support import leaves
from charter.domain import Domain
from charter.guided import screening
from charter.replay.agreement import shown
from charter.replay.findings import sentences_of
from charter.replay.past import NOT_KNOWN, NotKnown, Past
from charter.sessions.limits import is_locked_out
from charter.sessions.prepare import Prepared
from charter.sessions.unmasking import needed_a_lapsed_value
from charter.stores.history import StoredConversation
from charter.stores.protocol import ABSENT
from charter.trace.calls import Pairing, SettledCall
from charter.trace.events import Event, Pause, Screened, ToolResult
from charter_dsl import Spec
from charter_dsl.clock import DATETIME_PATTERN, is_datetime
from charter_dsl.help import HELP_TOOL

Kind = Literal["refused", "allowed", "other_reason", "waits", "unheld", "effect", "result", "not_known"]

TITLES: dict[Kind, str] = {
    "refused": "would now be refused",
    "allowed": "would no longer be refused",
    "other_reason": "would be refused for another reason",
    "waits": "would now wait for an approval or a code",
    "unheld": "would no longer wait for an approval",
    "effect": "would change something else",
    "result": "would return something else",
    "not_known": "cannot be replayed",
}

_STAMP = re.compile(f"({DATETIME_PATTERN})")


@dataclass(frozen=True)
class Departure:
    step: int
    tool: str
    kind: Kind
    rule: str | None
    """The one that now stops the call, or else the one that did."""
    detail: str


def departures(domain: Domain, stored: StoredConversation) -> list[Departure]:
    """Each call is decided in the conversation as it really went, whatever came of the calls before it."""
    return list(filter(None, _Replay(domain, stored).run()))


class _Replay:
    def __init__(self, domain: Domain, stored: StoredConversation) -> None:
        self._spec, self._events = domain.spec, stored.trace.events
        self._past, self._has_reads = Past(domain, stored), bool(stored.reads)
        self._held = {id for e in self._events if isinstance(e, Pause) and e.role for id in e.call_ids}

    def run(self) -> Iterator[Departure | None]:
        pairing = Pairing()
        for index, event in enumerate(self._events):
            if settled := pairing.follow(event):
                yield self._unless_masked(self._of_call(settled))
            elif isinstance(event, Screened):
                yield self._unless_masked(self._of_screening(index, event))

    def _unless_masked(self, found: Departure | None) -> Departure | None:
        if not (found and found.kind != "not_known" and self._past.gave_a_masked_value(found.tool)):
            return found
        guess = f"with one that is made up, it {TITLES[found.kind]} ({found.detail})"
        return self._gap(found.step, found.tool, f"it needs a masked value; {guess}")

    def _of_screening(self, step: int, screened: Screened) -> Departure | None:
        self._past.go_to(step)
        name, rule = screened.tool, screened.rule
        if not (tool := self._spec.tools.get(name)):
            return Departure(step, name, "other_reason", None, "the spec no longer has this tool")
        reading = self._past.gate.reading()
        try:
            ordered = screening.denial(tool, screened.inputs, reading, in_order=True)
            if ordered and ordered.rule.name == rule:
                return None
            denial = screening.denial(tool, screened.inputs, reading)
        except NotKnown as gap:
            return self._gap(step, name, str(gap))
        if denial is None:
            return Departure(step, name, "allowed", rule, f"{rule} had refused {shown(screened.inputs)}")
        now = denial.rule
        return None if now.name == rule else Departure(step, name, "other_reason", now.name, now.sentence)

    def _of_call(self, settled: SettledCall) -> Departure | None:
        call, recorded, step, index = settled
        self._past.go_to(index)
        if call.by_staff or call.tool == HELP_TOOL or not _was_the_specs(recorded, self._events[index - 1]):
            return None
        return self._compare(step, recorded, self._past.make(call))

    def _compare(self, step: int, recorded: ToolResult, ours: Prepared) -> Departure | None:
        tool, result, was_done = recorded.tool, ours.result, recorded.status == "done"
        if result.rule == NOT_KNOWN:
            return self._gap(step, tool, result.message)
        need = ours.passcode or (next(iter(ours.needs), None) if recorded.id not in self._held else None)
        if need and was_done:
            return Departure(step, tool, "waits", need.rule, f"it needs the {need.kind} {need.name}")
        # A look-up that waits for approval shows nothing in a preview.
        if ours.refused and not (ours.needs and result.rule == ours.needs[0].rule and not result.condition):
            reason = _reason(self._spec, result)
            if was_done:
                return Departure(step, tool, "refused", result.rule, reason)
            is_same = (result.status, result.rule) == (recorded.status, recorded.rule)
            return None if is_same else Departure(step, tool, "other_reason", result.rule, reason)
        if not was_done:
            why = f"{recorded.rule} had refused it" if recorded.rule else f"it had failed: {recorded.message}"
            return Departure(step, tool, "allowed", recorded.rule, why)
        if recorded.id in self._held and not ours.needs:
            return Departure(step, tool, "unheld", None, "staff had to approve it")
        if ours.refused:
            return None
        if detail := self._difference(_effect(recorded), _effect(result)):
            return Departure(step, tool, "effect", None, detail)
        # What a write returns may come from a service's reply, which a replay does not have.
        if not recorded.requests and (detail := self._difference(recorded.result, result.result, "result")):
            return Departure(step, tool, "result", None, detail)
        return None

    def _gap(self, step: int, tool: str, why: str) -> Departure:
        why = why if self._has_reads else "this conversation was stored without the data that it read"
        return Departure(step, tool, "not_known", None, why)

    def _difference(self, recorded: Any, ours: Any, *place: str) -> str | None:
        then, now = dict(leaves(recorded, place)), dict(leaves(ours, place))
        for path in then | now:
            if not self._is_same(old := then.get(path, ABSENT), new := now.get(path, ABSENT)):
                return f"{'.'.join(map(str, path))} would be {shown(new)}, and was {shown(old)}"
        return None

    def _is_same(self, old: Any, new: Any) -> bool:
        """A call reads the clock before its result is stamped, by up to the time that a question stands."""
        if old == new or not (isinstance(old, str) and isinstance(new, str)):
            return bool(old == new)
        instant = self._spec.locale.zone.instant
        return all(
            a == b or (is_datetime(a) and is_datetime(b) and abs(instant(a) - instant(b)) <= self._spec.lapse)
            for a, b in zip_longest(_STAMP.split(old), _STAMP.split(new), fillvalue="")
        )


def _was_the_specs(result: ToolResult, previous: Event) -> bool:
    """Whether rules and data alone decided it, and not a person, the auditor, a service or a limit."""
    if result.status in ("done", "invalid"):
        return not needed_a_lapsed_value(result)
    undone = isinstance(previous, ToolResult) and previous.status == "declined"
    stated = result.condition or (result.status == "failed" and result.fault)
    code = ": needs passcode " in (result.condition or "")
    return bool(stated) and not (undone or code or result.requests or is_locked_out(result))


def _effect(result: ToolResult) -> dict[str, Any]:
    """Requests after the first may hold a service's reply."""
    edits = {".".join(filter(None, each["path"])): each.get("after", "(removed)") for each in result.edits}
    return edits | {"the request": next(iter(result.requests), None)}


def _reason(spec: Spec, result: ToolResult) -> str:
    return sentences_of(spec).get(result.rule or "") or result.fault or result.message
