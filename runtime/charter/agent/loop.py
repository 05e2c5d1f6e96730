"""The agent's loop: ask the model, review its step, then pass it to the gate or the customer."""

from collections.abc import Sequence
from dataclasses import replace

from charter.agent import history, planned, recovery
from charter.agent.checks import CHECKS, CHECKS_OF_A_PLANNED_STEP
from charter.agent.guiding import GuidedTurn
from charter.agent.hooks import Context, Hook, SendBack, Stop, Verdict
from charter.agent.modes import REPLY, mode_for
from charter.agent.prompt import system_prompt
from charter.agent.steps import Step, Unreadable
from charter.base.logs import get_logger
from charter.guided.lookahead import NextMove
from charter.models.protocol import ContextOverflow, Model, ModelError, ModelUnavailable, Request
from charter.policy import AgentConfig, Policy
from charter.sessions.gate import Gate
from charter.trace.events import NEEDS_A_PERSON, Advice, Correction
from charter.wording.phrasebook import phrasebook

log = get_logger(__name__)


class Agent:
    """Holds one conversation. All that it remembers is in the gate's trace."""

    def __init__(self, gate: Gate, model: Model, policy: Policy, hooks: Sequence[Hook] = ()) -> None:
        self.gate = gate
        self._model = model
        self._config = policy.model
        self._settings = policy.agent
        self._guided = policy.mode(guarded=gate.trace.guarded) == "guided"
        self._lessons = policy.lessons
        self._checks = CHECKS if gate.trace.guarded and not self._guided else ()
        self._hooks = hooks
        self._history = history.RenderCache()

    async def reply(self, text: str, *, seen: int | None = None) -> str:
        """Take the customer's message; return the agent's answer or the runtime's question.

        `seen` is how many events the trace had when they wrote it, as for `Gate.user`.
        Raises ModelError, after ending the conversation, if the model cannot answer.
        """
        await self.gate.user(text, seen=seen, by_agent=True)
        return await self.proceed()

    async def proceed(self, *, will_retry: bool = False) -> str:
        """Go on without a new message, as after an operator has resumed the conversation.

        With `will_retry`, ModelUnavailable leaves the turn unfinished, for a later call to go on with.
        """
        try:
            reply = await (self._guide(will_retry) if self._guided else self._follow_model())
            return "\n\n".join(filter(None, [*self.gate.notices, reply]))
        except ModelError as error:
            if will_retry and isinstance(error, ModelUnavailable):
                raise
            await self.gate.end(
                "overflow" if isinstance(error, ContextOverflow) else "model_error", str(error)
            )
            raise

    async def _guide(self, will_retry: bool) -> str:
        gate = self.gate
        if gate.question:
            return gate.question.text
        context = await self._prepare(set())
        turn = GuidedTurn(context, self._review, self._message("retry"))
        stop = await turn.take(will_retry)
        self._model, self._config = context.model, context.config
        last = [await (self._stop(stop) if stop else self._wait())] if stop or self._is_waiting else []
        return "\n\n".join(filter(None, [*turn.said, *last]))

    async def _follow_model(self) -> str:
        if handoff := recovery.chosen_person(self.gate):
            await self.gate.call([handoff])
        said: list[str] = []
        last = await self._take_steps(said)
        return "\n\n".join([*said, last])

    async def _take_steps(self, said: list[str]) -> str:
        """Returns the turn's last message, and adds any earlier ones to `said`."""
        gate, settings = self.gate, self._settings
        steps = retries = 0
        withheld: set[str] = set()
        plan = None
        while not self._is_waiting:
            if steps == settings.max_steps:
                return await self._stop(Stop("step_limit", f"no answer after {steps} steps"))
            steps += 1
            context = await self._prepare(set(withheld), plan)
            decision, plan = await self._decide(context), context.plan
            withheld.discard(REPLY)
            if isinstance(decision, Stop):
                return await self._stop(decision)
            if isinstance(decision, SendBack):
                retries += 1
                if retries > settings.max_retries:
                    return await self._answer(context, "" if planned.ask(context) else self._message("retry"))
                withheld.update(decision.withhold)
                continue
            if decision.thought:
                await gate.record(Advice(history.THOUGHT, decision.thought))
            if decision.calls:
                plan = None
                outcomes = await gate.call([(call.tool, call.arguments) for call in decision.calls])
                if any(outcome.status == "done" for outcome in outcomes):
                    retries, withheld = 0, set()
            elif context.follows_plan and plan and plan.call and plan.has_news:
                said.append(await self._say(decision.text))
                plan = replace(plan, notes=(), has_answer=False)
            else:
                return await self._answer(context, decision.text)
        return await self._wait()

    @property
    def _is_waiting(self) -> bool:
        return bool(self.gate.question or self.gate.paused or self.gate.ended)

    async def _wait(self) -> str:
        gate = self.gate
        if gate.question:
            return gate.question.text
        if gate.paused and not gate.ended:
            # The gate has announced a call that waits for approval. An empty message still ends the turn.
            is_told = gate.paused.role and gate.notices
            is_needless = is_told and self._settings.pause_message == AgentConfig.pause_message
            return await self._say("" if is_needless else self._message("pause"))
        handed_off = gate.ended and gate.ended.reason in NEEDS_A_PERSON
        closing = self._message("handoff" if handed_off else "stop")
        return await self._say(" ".join([*recovery.unfinished_write(gate), closing]))

    async def _answer(self, context: Context, text: str) -> str:
        """Say the model's words, or the ways out if they get nowhere. Then ask what was put off."""
        gate = self.gate
        if ask := planned.ask(context):
            gate.defer(ask.prompt)
            return await self._say(planned.with_question(text, ask))
        kept = recovery.kept_calls(gate)
        if not kept and gate.trace.guarded and recovery.is_stuck(gate.trace, text, self._message("retry")):
            ask = recovery.way_out(gate)
            gate.defer(ask.prompt)
            return await self._say(ask.message)
        if context.plan:
            gate.defer(context.plan.prompt)
        await self._say(text)
        if kept:
            await gate.call(kept)
        return f"{text}\n\n{gate.question.text}" if gate.question else text

    def _message(self, name: str) -> str:
        """The policy's own sentence, or else the runtime's in the customer's language."""
        setting = f"{name}_message"
        text: str = getattr(self._settings, setting)
        book = phrasebook(self.gate.spec, self.gate.conversation.language)
        return book.say(name) if text == getattr(AgentConfig, setting) else text

    async def _prepare(self, withheld: set[str], plan: NextMove | None = None) -> Context:
        events = self.gate.trace.projection(history.ContextWindow).events()
        context = Context(self.gate, self._model, self._config, events, withheld, self._lessons, plan)
        for hook in *self._checks, *self._hooks:
            await hook.before(context)
        return context

    async def _decide(self, context: Context) -> Step | Verdict:
        decision: Step | Verdict = await self._propose(context)
        if isinstance(decision, Step):
            decision = await self._review(context, decision) or decision
        self._model, self._config = context.model, context.config
        return decision

    async def _propose(self, context: Context) -> Step | SendBack:
        config = context.config
        mode = mode_for(config.calling_mode, self.gate.spec)
        system = system_prompt(self.gate, mode, self._settings.instructions, context.lessons.examples)
        request = Request(
            messages=[{"role": "system", "content": system}, *self._history.render(context.events, mode)],
            max_tokens=config.max_tokens,
            temperature=config.temperature,
            seed=config.seed,
        )
        request = mode.shape(request, context.withheld)
        if context.required:
            request = mode.requiring(request, context.required, context.allowed)
        try:
            completion = await context.complete(request, role="agent", defer=True)
        except ContextOverflow:
            if not self.gate.trace.projection(history.ContextWindow).can_shorten():
                raise
            feedback = "Older tool results were left out to save space. Look up again what you need."
            return await self._send_back(SendBack(history.OVERFLOW, feedback), "")
        output = "\n".join([completion.text, *(f"{c.name}({c.arguments})" for c in completion.calls)]).strip()
        try:
            step = mode.read(completion)
        except Unreadable as problem:
            return await self._send_back(SendBack(problem.kind, problem.feedback), output)
        for kind in step.repairs:
            await self.gate.record(Correction(kind, output))
        return step

    async def _review(self, context: Context, step: Step) -> Verdict | None:
        if self._hooks or self.gate.review:
            await self.gate.record()  # They may count the trace's events, so none can be left deferred.
        checks = CHECKS_OF_A_PLANNED_STEP if planned.is_planned(context, step) else self._checks
        for hook in *checks, *self._hooks:
            verdict = await hook.review(context, step)
            if isinstance(verdict, SendBack):
                return await self._send_back(verdict, str(step))
            if verdict:
                await self.gate.record(Correction(verdict.reason, str(step)))
                return verdict
        return None

    async def _send_back(self, verdict: SendBack, output: str) -> SendBack:
        log.debug("step sent back", kind=verdict.kind, trace=self.gate.trace.id)
        await self.gate.record(Correction(verdict.kind, output, verdict.feedback))
        return verdict

    async def _say(self, text: str) -> str:
        await self.gate.say(text)
        return text

    async def _stop(self, stop: Stop) -> str:
        text = await self._say(stop.message or self._message("stop"))
        await self.gate.end(stop.reason, stop.detail)
        return text
