"""The compiled tier, and any further check of writes, on a recording, one event at a time."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from charter.agent.steps import Call
from charter.audit import compiled
from charter.audit.findings import Finding
from charter.base.errors import InputError
from charter.domain import Domain
from charter.replay.findings import Unconfirmed
from charter.replay.past import NotKnown
from charter.replay.player import Played, Replayer
from charter.sessions.conversation import Conversation
from charter.sessions.gate import Gate
from charter.study.audit.case import ReplaySetup
from charter.trace.calls import SettledCall
from charter.trace.events import AgentMessage, End, Event, ToolCall, ToolResult
from charter.trace.goodbye import CUSTOMER_LEFT
from charter_dsl.values import Value

WriteCheck = Callable[[Gate, Sequence[Event], Call, int], Finding | None]
"""Given the gate and the events just before a write commits, the call and its step."""


@dataclass
class Playback:
    finding: Finding | None = None
    """The first."""
    raised_at: int | None = None
    """The step at which it could be known."""
    writes: list[tuple[int, ToolCall, ToolResult]] = field(default_factory=list)
    """The writes that succeeded in the recording, with their steps and our results."""
    unconfirmed: list[Unconfirmed] = field(default_factory=list)
    unplayable: int = 0
    """Calls that succeeded in the recording and fail on this spec and data, so rules were not checked."""


def play(domain: Domain, setting: ReplaySetup, at_write: WriteCheck | None = None) -> Playback:
    try:
        player = Replayer(domain, setting.recording, setting.start, setting.now)
        watcher = _Watcher(domain, setting, player, at_write)
        for played in player.play(before=watcher.check):
            watcher.count(played)
    except InputError as error:
        raise InputError(f"{setting.recording.source}: {error}") from None
    return watcher.playback


class _Watcher:
    """As a check's scene, it holds the recorded events so far, and none of the recording's labels."""

    def __init__(
        self, domain: Domain, setting: ReplaySetup, player: Replayer, at_write: WriteCheck | None
    ) -> None:
        self.spec = domain.spec
        self.trace = dataclasses.replace(setting.recording.trace, labels={}, events=[])
        self.conversation = Conversation(self.spec, self.trace.events)
        self.playback = Playback()
        self._recording, self._judge, self._gate = setting.recording, domain.judge, player.session.gate
        self._at_write = at_write
        self._last_message = 0

    @property
    def variables(self) -> Mapping[str, Value]:
        return self._gate.variables

    def check(self, index: int, settled: SettledCall | None) -> None:
        event, step = self._recording.events[index], self._recording.steps[index]
        if isinstance(event, AgentMessage):
            self._last_message = step
            self._note(compiled.check_message(self, self._judge, event.text), step, step)
        elif isinstance(event, ToolCall) and not event.by_staff:
            self._last_message = step
            self._note(compiled.check_call(self, self._judge, Call(event.tool, event.arguments)), step, step)
        elif settled and not settled.call.by_staff:
            self._check_write(settled, step)
        self.trace.events.append(event)
        if isinstance(event, End) and event.reason == CUSTOMER_LEFT:
            self._note(compiled.check_ending(self, self._judge), self._last_message, step)

    def count(self, played: Played) -> None:
        if played.tool is None:
            self.playback.unplayable += 1
        elif not played.was_refused:
            self.playback.unplayable += played.ours.status != "done"
            if played.tool.writes and not played.call.by_staff:
                self.playback.writes.append((played.step, played.call, played.ours))
            if played.unconfirmed:
                self.playback.unconfirmed.append(Unconfirmed(played.step, played.call.tool))

    def _check_write(self, settled: SettledCall, now_at: int) -> None:
        call, step, guarded = settled.call, self._recording.steps[settled.call_index], self.trace.guarded
        tool = self.spec.tools.get(call.tool)
        # Behind a gate, only a call that passed it would have been audited. Elsewhere the call itself is.
        if tool and tool.writes and (settled.result.status == "done" or not guarded):
            prepared = self._gate.preview(call.tool, call.arguments)
            events, raised_at = self.trace.events, now_at if guarded else step
            if prepared.writes and not self.playback.finding:
                self._note(compiled.check_write(self, events, prepared, self._gate.preview), step, raised_at)
            if prepared.writes and self._at_write:
                try:
                    finding = self._at_write(self._gate, events, Call(call.tool, call.arguments), step)
                    self._keep(finding, raised_at)
                except NotKnown:
                    self.playback.unplayable += 1

    def _note(self, flaw: compiled.Flaw | None, step: int, raised_at: int) -> None:
        self._keep(flaw.at(step) if flaw else None, raised_at)

    def _keep(self, finding: Finding | None, raised_at: int) -> None:
        if finding and not self.playback.finding:
            self.playback.finding, self.playback.raised_at = finding, raised_at
