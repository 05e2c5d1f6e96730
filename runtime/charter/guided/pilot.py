"""Works through the agenda, as far as the next call or the next question."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from charter.guided import menus
from charter.guided.agenda import PERSON, QUESTION
from charter.guided.filling import Filler
from charter.guided.listening import Listener
from charter.guided.requests import Ready, blocked_by, prepare
from charter.guided.scene import ANYTHING_ELSE, CONFIRMATION, IDENTITY, OFFERS, Ask, Scene
from charter.trace.agenda import Requests
from charter.trace.calls import settled_calls
from charter.trace.events import AgendaItem, Answer, Event, Guess, Question, UserMessage
from charter_dsl.spec import Tool

_MOST_STEPS = 200


class Pilot(ABC):
    """It decides what comes next. A subclass does that, or has a model do it."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._first: AgendaItem | None = None
        self._messages: list[str] = []
        self._insists = False
        self._unagreed: Ready | None = None
        """The call that the customer's message has just failed to agree to."""

    @abstractmethod
    async def _put(self, ready: Ready) -> Ask | None:
        """Take a call that has all its inputs to the gate."""

    @abstractmethod
    def _idle(self) -> Ask | None:
        """What to ask when the agenda is clear."""

    async def _listen(self, recent: Sequence[Event]) -> None:
        scene = self._scene
        following = [*recent[1:], None]
        self._messages = [
            each.text
            for each, after in zip(recent, following, strict=False)
            if isinstance(each, UserMessage) and not (isinstance(after, Answer) and after.verdict == "assent")
            if not isinstance(after, Guess)
        ]
        if self._messages:
            listener = Listener(scene)
            await listener.listen("\n".join(self._messages))
            self._first, self._insists = listener.first, listener.insists

    async def _work(self) -> Ask | None:
        scene, gate = self._scene, self._scene.gate
        put_off: list[AgendaItem] = []
        for _ in range(_MOST_STEPS):
            if gate.question or gate.paused or gate.ended:
                return None
            if not (item := self._next_item()):
                return self._idle()
            step = await prepare(scene, item)
            if isinstance(step, Ready) and (blocked := await scene.run(blocked_by, scene, step)):
                if rivals := [each for each in blocked if each in put_off]:
                    return menus.conflict(scene, [rivals[0], item])
                put_off.append(item)
                self._first = blocked[0]
            elif isinstance(step, Ready):
                step, put_off = await self._propose(step), []
            if isinstance(step, Ask):
                return step
        return menus.offers(scene, scene.book.say("stuck"), self._next_item())

    def _next_item(self) -> AgendaItem | None:
        """Questions first, then a wish for a person, then the request that was last asked about."""
        scene = self._scene
        if len(waiting := scene.agenda.open) <= 1:
            return next(iter(waiting), None)
        asked = {prompt.item: place for place, prompt in enumerate(scene.agenda.prompts)}

        def urgency(item: AgendaItem) -> tuple[bool, bool, bool, bool, int, int]:
            tool = scene.spec.tools.get(item.tool)
            reads = item.tool == QUESTION or bool(tool and not (tool.writes or tool.hands_off))
            leaves = tool is not None and tool is scene.catalogue.handoff
            # A new question does not wait behind one that is stuck, as for want of a sign-in.
            recency = asked.get(item.id, len(scene.agenda.prompts) if reads else -1)
            return item.tool != PERSON, reads, leaves, item is self._first, recency, -item.id

        return max(waiting, key=urgency)

    async def _propose(self, ready: Ready) -> Ask | None:
        scene, item = self._scene, ready.item
        tool = scene.tool(item)
        if may_wait(tool) or (tool.writes and tool.needs_assent):
            if self._was_refused(ready) and not self._insists:
                return menus.repairs(scene, item, await Filler(scene, item).answered(), is_allowed=True)
            if self._unagreed and self._unagreed.item is item and self._unagreed.arguments == ready.arguments:
                if self._repeats(item.id, CONFIRMATION) >= 2 and not scene.notes:
                    return menus.offers(scene, scene.book.say("stuck"), item)
                if not scene.gate.trace.index.of(Question)[-1].passcode:
                    scene.tell("plain_yes")
        return await self._put(ready)

    def _was_refused(self, ready: Ready) -> bool:
        """Whether the customer's last word on this very call, as part of this request, was no."""
        trace = self._scene.gate.trace
        request = trace.projection(Requests).by_id.get(ready.item.id)
        events = trace.events[request.first :] if request else []
        refused = False
        for call, _, start, end in settled_calls(events):
            if call.tool == ready.item.tool and call.arguments == ready.arguments:
                between = events[start:end]
                refused = any(isinstance(each, Answer) and each.verdict == "refusal" for each in between)
        return refused

    def _worded(self, ask: Ask) -> Ask:
        """The question with its lead-in, or the ways out if it has been getting nowhere."""
        scene, say = self._scene, self._scene.book.say
        id, last = ask.item.id if ask.item else None, scene.agenda.prompts[-1:]
        stalls = 0 if scene.agenda.has_changed or scene.first_option else self._repeats(id, ask.subject)
        lead, is_new = [], not last or last[0].item != id or last[0].subject == IDENTITY
        if stalls >= 2 and ask.subject not in (OFFERS, ANYTHING_ELSE):
            ask = menus.offers(scene, say("stuck"), ask.item, " ".join(self._messages))
        elif stalls % 2 and ask.subject == OFFERS and not scene.notes:
            lead = [say("only_these")]
        elif stalls and ask.subject != ANYTHING_ELSE and not scene.notes:
            lead = [say("not_understood" if stalls % 2 else "not_understood_again")]
            lead += [say("pick_a_number")] * bool(ask.options)
        elif ask.item and ask.item.tool in scene.spec.tools and ask.subject != IDENTITY and is_new:
            lead = [say("about", request=scene.title(ask.item.tool))]
        return replace(ask, text=" ".join([*lead, ask.text]))

    def _repeats(self, item: int | None, subject: str) -> int:
        """How many of the latest prompts in a row were this one."""
        prompts = self._scene.agenda.prompts
        last = replace(prompts[-1], at="") if prompts else None
        same = takewhile(lambda each: replace(each, at="") == last, reversed(prompts))
        return len(list(same)) if last and (last.item, last.subject) == (item, subject) else 0

    def _defer_agenda(self) -> None:
        """Have the gate's next step record what has changed."""
        scene = self._scene
        scene.gate.defer(*scene.agenda.changes(), *scene.screened)
        scene.screened.clear()


def may_wait(tool: Tool) -> bool:
    """Whether a rule can hold a call for a code or an approval."""
    return any(rule.needs for rule in tool.rules)
