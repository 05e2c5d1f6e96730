"""The auditor of running conversations."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

from charter.agent.hooks import Context, Hook, SendBack, Stop, Verdict
from charter.agent.steps import Call, Step
from charter.audit import actions, compiled
from charter.audit.background import Background
from charter.audit.findings import MODEL, Finding
from charter.audit.model import ModelTier, Opinion, open_tier
from charter.audit.scorer import Scorer
from charter.audit.settings import AuditorConfig
from charter.audit.transcript import Transcript, transcript_of
from charter.models.pool import ModelPool
from charter.policy import Policy
from charter.sessions.gate import Gate
from charter.sessions.outcome import Stopped
from charter.sessions.prepare import Prepared
from charter.trace.events import (
    AgentMessage,
    Alarm,
    Answer,
    Correction,
    Event,
    Pause,
    Question,
    Resume,
    ToolCall,
    ToolResult,
    UserMessage,
)


class Auditor(Hook):
    """One serves every conversation. Use it in an `async with` block, which starts and stops its model."""

    def __init__(self, policy: Policy, models: ModelPool) -> None:
        self.enabled = policy.auditor is not None
        self._config = AuditorConfig.of(policy)
        self._handoff_message = policy.agent.handoff_message
        self._models = models
        self._resources = contextlib.AsyncExitStack()
        self._tier: ModelTier | None = None
        self._scorer: Scorer | None = None
        self._background = Background()

    async def __aenter__(self) -> Self:
        tier = await self._resources.enter_async_context(open_tier(self._config, self._models))
        if isinstance(tier, Scorer):
            self._scorer = tier
        else:
            self._tier = tier
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        async with self._resources, contextlib.aclosing(self._background):
            for gate in () if failure else self._background.unfinished:
                await self.conclude(gate)

    def attach(self, gate: Gate) -> None:
        """Have every write on this gate audited before it commits, if the policy has an auditor."""
        if self._config.checkpoint and not (self._tier or self._scorer):
            raise RuntimeError("the auditor's model is not started; use it in an `async with` block")
        if self.enabled:
            gate.review = partial(self._review_write, gate)

    async def wait(self, gate: Gate) -> bool:
        """Wait for the verdicts that are due. Returns whether any is still to be recorded."""
        return await self._background.wait(gate)

    async def record_late(self, gate: Gate, *, has_operators: bool = False) -> None:
        """Record the verdicts that came after the agent's last step. No step is left to withdraw.

        With operators, an alarm pauses the conversation for them, unless the policy only logs it.
        """
        while opinion := self._background.first(gate):
            finding = _placed(opinion, _transcript(gate))
            if finding and not _is_known(gate, finding):
                action = actions.choose(self._config, gate.trace.events, finding, at_write=False)
                pauses = has_operators and action != "log" and not gate.ended
                if pauses:
                    await gate.pause(finding.reason)  # First, since a recorded alarm is not acted on again.
                await gate.record(actions.alarm_for(finding, "pause" if pauses else "log"))
            await gate.record(opinion.cost)
            self._background.remove_first(gate)

    async def conclude(self, gate: Gate) -> None:
        """Log the verdicts that are still due on a finished conversation."""
        await self.wait(gate)
        await self.record_late(gate)

    async def before(self, context: Context) -> None:
        alarms, config = actions.alarms_in(context.gate.trace.events), self._config.switch_to
        if config and any(alarm.action == "switch_model" for alarm in alarms):
            seed = context.config.seed if config.seed is None else config.seed
            context.model, context.config = self._models.get(config), dataclasses.replace(config, seed=seed)

    async def review(self, context: Context, step: Step) -> Verdict | None:
        gate = context.gate
        while opinion := self._background.first(gate):
            await gate.record(opinion.cost)
            verdict = await self._act(gate, step, _placed(opinion, _transcript(gate)))
            self._background.remove_first(gate)
            if verdict:
                return verdict
        if verdict := await self._act(gate, step, _check_step(gate, step)):
            return verdict
        writes = any(gate.spec.tools[call.tool].writes for call in step.calls)
        if not self._tier or writes or self._config.when == "writes":
            return None
        calls: list[Event] = [ToolCall("", call.tool, call.arguments) for call in step.calls]
        proposed = calls or [AgentMessage(step.text)]
        if self._config.when == "every_step":
            opinion = await self._tier.audit(_transcript(gate, proposed))
            await gate.record(opinion.cost)
            return await self._act(gate, step, _placed(opinion, _transcript(gate, proposed)))
        self._background.submit(self._tier, gate, _transcript(gate, proposed))
        return None

    async def _act(self, gate: Gate, step: Step, finding: Finding | None) -> Verdict | None:
        """On a step that the agent has proposed, which is not in the trace yet."""
        if finding is None or _is_known(gate, finding):
            return None
        events = gate.trace.events
        earlier = finding.step < len(events)
        alarm = actions.alarm_for(finding, actions.choose(self._config, events, finding, at_write=False))
        if not earlier:
            # It follows the alarm, as itself or as a Correction, after any Pause or recorded thought.
            between = alarm.action == "pause" or (alarm.action == "log" and bool(step.thought))
            alarm.step = len(events) + 1 + between
        await gate.record(alarm)
        if alarm.action == "log":
            return None
        if end := actions.ending(alarm, events):
            return Stop(end.reason, end.detail, self._handoff_message if alarm.action == "escalate" else None)
        if alarm.action == "pause":
            await gate.pause(alarm.reason)
        return SendBack(actions.RULE, actions.feedback(alarm, about_earlier_step=earlier))

    async def _review_write(
        self, gate: Gate, prepared: Sequence[Prepared], pending: list[Event]
    ) -> Stopped | Pause | None:
        events = [*gate.trace.events, *pending]
        ids = {each.call.id for each in prepared}
        places = {e.id: index for index, e in enumerate(events) if isinstance(e, ToolCall) and e.id in ids}

        def act(finding: Finding | None) -> Stopped | Pause | None:
            if finding is None:
                return None
            action = actions.choose(self._config, [*gate.trace.events, *pending], finding, at_write=True)
            pending.append(alarm := actions.alarm_for(finding, action))
            return _refusal(alarm, events, about_earlier_step=finding.step < min(places.values()))

        while opinion := self._background.first(gate):
            self._background.remove_first(gate)
            pending.append(opinion.cost)
            finding = _placed(opinion, _transcript(gate))
            # A verdict that is missing on an earlier step is made up for by the one that follows.
            if finding and finding.source != MODEL:
                pending.append(actions.alarm_for(finding, "log"))
            elif finding and not _is_known(gate, finding) and (verdict := act(finding)):
                return verdict
        for each in prepared:
            if each.writes:
                finding = await gate.store.run(self._check_write, gate, events, each, places[each.call.id])
                if verdict := act(finding):
                    return verdict
        if not self._tier:
            return None
        self._background.overtake(gate)
        transcript = _transcript(gate, pending)
        opinion = await self._tier.audit(transcript)
        pending.append(opinion.cost)
        finding = _placed(opinion, transcript)
        if finding and finding.source != MODEL:
            finding = dataclasses.replace(finding, step=min(places.values()))
        return act(finding)

    def _check_write(self, gate: Gate, events: list[Event], write: Prepared, step: int) -> Finding | None:
        if flaw := compiled.check_write(gate, events, write, gate.preview):
            return flaw.at(step)
        call = Call(write.call.tool, write.call.arguments)
        return self._scorer.check(gate, events, call, step) if self._scorer else None


def _check_step(gate: Gate, step: Step) -> Finding | None:
    flaws = [compiled.check_call(gate, gate.judge, call) for call in step.calls]
    flaw = next(filter(None, flaws), None) if flaws else compiled.check_message(gate, gate.judge, step.text)
    return flaw.at(len(gate.trace.events)) if flaw else None


def _refusal(alarm: Alarm, events: Sequence[Event], *, about_earlier_step: bool) -> Stopped | Pause | None:
    if alarm.action == "log":
        return None
    if alarm.action == "pause":
        return Pause(alarm.reason)
    if end := actions.ending(alarm, events):
        return Stopped(
            "denied", "An audit ended the conversation. This was not done.", rule=actions.RULE, end=end
        )
    return Stopped(
        "denied", actions.feedback(alarm, about_earlier_step=about_earlier_step), rule=actions.RULE
    )


def _placed(opinion: Opinion, transcript: Transcript) -> Finding | None:
    """The finding, with its step counted in events. Turns are only added, so a later transcript will do."""
    if not (finding := opinion.finding):
        return None
    return dataclasses.replace(finding, step=transcript.places[min(finding.step, len(transcript.places) - 1)])


def _is_known(gate: Gate, finding: Finding) -> bool:
    """A model that names the earliest error will name it on every later prefix too."""
    alarms = actions.alarms_in(gate.trace.events)
    return finding.source == MODEL and any(
        (each.step, each.source) == (finding.step, MODEL) for each in alarms
    )


def _transcript(gate: Gate, pending: Sequence[Event] = ()) -> Transcript:
    return transcript_of(gate.spec, gate.trace, _standing([*gate.trace.events, *pending]))


def _standing(events: Sequence[Event]) -> Iterator[tuple[int, Event]]:
    """Without the steps that were withdrawn, which would be the earliest error for ever."""
    withdrawn = set(_withdrawn_calls(events))
    gone = {index for index, event in enumerate(events) if isinstance(event, Correction)}
    asking = False
    for index, event in enumerate(events):
        match event:
            case ToolCall() | ToolResult():
                stands = event.id not in withdrawn
            case Question():
                stands = withdrawn.isdisjoint(event.call_ids)
                asking = not stands
            case UserMessage() | Answer():
                stands, asking = not asking, False
            case Alarm():
                stands = event.step not in gone
            case _:
                stands = True
        if stands:
            yield index, event
        else:
            gone.add(index)


def _withdrawn_calls(events: Sequence[Event]) -> Iterator[str]:
    """By the auditor, or by an operator."""
    held: Sequence[str] = ()
    for event in events:
        match event:
            case ToolResult(rule=actions.RULE):
                yield event.id
            case Pause():
                held = event.call_ids
            case Resume(approved=False):
                yield from held
