"""What guided mode would do next, worked out for a model that leads. It makes no call and says nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from charter.guided.agenda import NOT_SAID, forget
from charter.guided.filling import Filler
from charter.guided.form import Blank, RequestDenied
from charter.guided.pilot import Pilot
from charter.guided.reader import Complete
from charter.guided.requests import Ready, open_records, settle
from charter.guided.scene import ANYTHING_ELSE, CONFIRMATION, Ask, Scene, Setting
from charter.guided.taking_back import take_back
from charter.models.protocol import Completion, Request
from charter.policy import Lessons
from charter.sessions.gate import Gate
from charter.trace.calls import settled_calls
from charter.trace.events import AgendaItem, Answer, Event, ModelCall, Prompt, ToolCall, ToolResult
from charter.trace.staff import is_hand_back
from charter_dsl.spec import Arguments
from charter_dsl.values import FAULTS


class DueCall(NamedTuple):
    tool: str
    arguments: Arguments


@dataclass(frozen=True)
class NextMove:
    requests: Sequence[str] = ()
    """The open ones, in the customer's terms."""
    notes: Sequence[str] = ()
    """What the customer has yet to be told."""
    has_answer: bool = False
    """Whether a look-up has just answered a question of theirs."""
    call: DueCall | None = None
    ask: Ask | None = None
    item: AgendaItem | None = None
    """The request in hand."""
    blanks: Sequence[Blank] = ()
    """Its inputs that are settled, and the next one, each with its options."""

    @property
    def has_news(self) -> bool:
        return bool(self.notes) or self.has_answer

    @property
    def prompt(self) -> Prompt:
        """What a message in the model's own words is taken to ask for."""
        ask = self.ask or Ask(None, ANYTHING_ELSE, "")
        return Prompt(ask.prompt.item, ask.subject)


class _CallIsDue(Exception):
    def __init__(self, call: DueCall) -> None:
        self.call = call


class _PlanningHost:
    """The host of a scene in which the calls are somebody else's to make."""

    def __init__(self, complete: Complete) -> None:
        self._complete = complete

    async def complete(self, request: Request) -> Completion:
        return await self._complete(request)

    async def call(self, tool: str, arguments: Arguments) -> ToolResult | None:
        raise _CallIsDue(DueCall(tool, arguments))


class Lookahead(Pilot):
    """Serves one decision of the model. All that it knows of earlier ones is in the trace."""

    def __init__(self, gate: Gate, complete: Complete, lessons: Lessons) -> None:
        super().__init__(Scene(gate, _PlanningHost(complete), lessons))
        self._has_answer = False

    async def plan(self) -> NextMove:
        """Brings the agenda up to date with the customer's words and the model's calls."""
        scene, call, ask = self._scene, None, None
        try:
            ask = await self._catch_up() or await self._work()
        except _CallIsDue as due:
            call = due.call
        ask = ask and self._worded(ask)
        self._defer_agenda()
        await scene.gate.record()
        item = ask.item if ask else self._next_item()
        # What the runtime could not answer is left to the model.
        left_to_the_model = scene.book.say("no_answer"), scene.book.say("see_next")
        return NextMove(
            requests=[scene.title(each.tool) for each in scene.agenda.open],
            notes=[note for note in scene.notes if note not in left_to_the_model],
            has_answer=self._has_answer,
            call=call,
            ask=ask,
            item=item,
            blanks=await self._blanks(item) if item and item.sources else (),
        )

    async def _catch_up(self) -> Ask | None:
        scene, events, ask = self._scene, self._scene.gate.trace.events, None
        recent = list(takewhile(lambda each: not _follows_a_plan(each), reversed(events)))[::-1]
        if any(map(is_hand_back, recent)):
            recent = take_back(scene, recent)
        agreed = [each.verdict for each in recent if isinstance(each, Answer)][-1:] == ["assent"]
        for call, result, *_ in settled_calls(recent):
            if item := request_behind(scene, scene.agenda.open, call.tool, call.arguments):
                ask = await self._take_result(item, call, result, agreed) or ask
        last = scene.agenda.prompts[-1] if scene.agenda.prompts else None
        await self._listen(recent)
        item = scene.agenda.get(last.item) if last and self._messages and not last.labels else None
        if last and item and last.subject not in item.inputs and item.sources.get(last.subject) == NOT_SAID:
            # No list was shown, so the reply is searched like anything else that the customer has said.
            forget(item, last.subject)
        return ask

    async def _take_result(
        self, item: AgendaItem, call: ToolCall, result: ToolResult, agreed: bool
    ) -> Ask | None:
        """A call of the model's own that fails says nothing about the request."""
        scene, ready = self._scene, Ready(item, call.arguments)
        if result.status == "declined" and not agreed:
            scene.agenda.prompts.append(Prompt(item.id, CONFIRMATION))
            self._unagreed = ready
        elif result.status == "done":
            item.tool, told = call.tool, list(scene.notes)
            await settle(scene, ready, result)
            if not scene.tool(item).writes:
                scene.notes, self._has_answer = told, True  # The model has the result itself.
        elif await self._next_blank(item) == call.arguments:
            return await settle(scene, ready, result)
        return None

    async def _put(self, ready: Ready) -> Ask | None:
        if any(rule.reads.conversation for rule in self._scene.tool(ready.item).rules):
            await open_records(self._scene, ready)
        raise _CallIsDue(DueCall(ready.item.tool, ready.arguments))

    def _idle(self) -> None:
        return None

    async def _blanks(self, item: AgendaItem) -> list[Blank]:
        if item.tool not in self._scene.spec.tools:
            return []
        following = await self._next_blank(item)
        return [
            *await Filler(self._scene, item).answered(),
            *([following] if isinstance(following, Blank) else []),
        ]

    async def _next_blank(self, item: AgendaItem) -> Blank | Arguments | None:
        with suppress(RequestDenied, *FAULTS):
            return await Filler(self._scene, item).next_blank()
        return None


def request_behind(
    setting: Setting, requests: Sequence[AgendaItem], name: str, arguments: Arguments
) -> AgendaItem | None:
    """The request that a call would fulfil: one about its record, or else one that has no record yet."""
    if not ((tool := setting.spec.tools.get(name)) and isinstance(arguments, dict)):
        return None
    twins = [each.name for each in setting.catalogue.twins(tool)]
    alike = [each for each in requests if each.tool in twins]
    if subject := setting.catalogue.subject(tool):
        records = arguments.get(subject.name), None
        alike = [each for record in records for each in alike if each.inputs.get(subject.name) == record]
    return next(iter(alike), None)


def _follows_a_plan(event: Event) -> bool:
    return isinstance(event, AgendaItem) or (isinstance(event, ModelCall) and event.role == "agent")
