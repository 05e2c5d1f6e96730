"""One turn: take in what has happened, work through the agenda, and end with a question."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile

from charter.guided import menus
from charter.guided.filling import Filler
from charter.guided.pilot import Pilot, may_wait
from charter.guided.requests import Ready, open_records, settle
from charter.guided.scene import ANYTHING_ELSE, CONFIRMATION, Ask, Scene
from charter.guided.taking_back import take_back
from charter.models.protocol import ModelUnavailable
from charter.trace.calls import settled_calls
from charter.trace.events import Answer, Event, Prompt
from charter.trace.staff import is_hand_back

Say = Callable[[str, Prompt | None], Awaitable[None]]
"""Says a message, directly after the prompt that describes it."""


class RuntimeLedTurn(Pilot):
    """All that it knows of earlier turns is in the trace, so any worker can take the next one."""

    def __init__(self, scene: Scene, say: Say) -> None:
        super().__init__(scene)
        self._say = say

    async def take(self, will_retry: bool = False) -> None:
        """Afterwards something has been said, or the gate has a question, is paused or has ended."""
        try:
            ask = await self._catch_up() or await self._work()
        except Exception as error:
            # What has been done must be told, even if the model then fails. A turn that is taken again
            # tells it then, and must not find half of the message on the agenda already.
            if not (will_retry and isinstance(error, ModelUnavailable)):
                await self._flush()
            raise
        await (self._ask(ask) if ask else self._flush())

    async def _catch_up(self) -> Ask | None:
        scene = self._scene
        recent = _since_last_prompt(scene.gate.trace.events)
        if any(map(is_hand_back, recent)):
            recent = take_back(scene, recent)
        last = scene.agenda.prompts[-1] if scene.agenda.prompts else None
        verdicts = [each.verdict for each in recent if isinstance(each, Answer)]
        ask = None
        if last and last.subject == CONFIRMATION and (item := scene.agenda.get(last.item)):
            for call, result, *_ in settled_calls(recent):
                if result.status == "declined" and verdicts[-1:] != ["assent"]:
                    self._unagreed = Ready(item, call.arguments)
                else:
                    ask = await settle(scene, Ready(item, call.arguments), result)
        if scene.gate.ended or scene.gate.paused:
            return None
        await self._listen(recent)
        return ask

    async def _put(self, ready: Ready) -> Ask | None:
        scene, item = self._scene, ready.item
        tool = scene.tool(item)
        if tool.writes and tool.needs_assent and not tool.has_question:
            scene.notes += menus.records_chosen(scene, item, await Filler(scene, item).answered())
        if tool.writes:
            await open_records(scene, ready)
        self._defer_agenda()
        if tool.writes or tool.hands_off or may_wait(tool):
            await self._say_notes()
            scene.gate.defer(Prompt(item.id, CONFIRMATION))
            scene.agenda.prompts.append(Prompt(item.id, CONFIRMATION))
        await scene.gate.record()  # To the rules, an option that was picked counts as said once it is there.
        result = await scene.host.call(tool.name, ready.arguments)
        return await settle(scene, ready, result) if result else None

    def _idle(self) -> Ask:
        scene, say = self._scene, self._scene.book.say
        words, has_begun = " ".join(self._messages), bool(scene.agenda.prompts)
        if scene.notes and (ask := menus.follow_up(scene, " ".join(scene.questions))):
            return ask
        if scene.notes or not words or (has_begun and scene.agenda.has_changed):
            return Ask(None, ANYTHING_ELSE, say("anything_else"))
        if has_begun and (scene.book.hears("bye", words) or scene.book.opens_with("no", words)):
            return Ask(None, ANYTHING_ELSE, say("goodbye"))
        return menus.offers(scene, say("how_can_i_help"), words=words)

    async def _ask(self, ask: Ask) -> None:
        ask = self._worded(ask)
        self._scene.notes.append(ask.message)
        await self._flush(ask.prompt)

    async def _flush(self, prompt: Prompt | None = None) -> None:
        self._defer_agenda()
        await self._say_notes(prompt)
        await self._scene.gate.record()

    async def _say_notes(self, prompt: Prompt | None = None) -> None:
        scene = self._scene
        if scene.notes:
            text, scene.notes = "\n\n".join(scene.notes), []
            await self._say(text, prompt)


def _since_last_prompt(events: Sequence[Event]) -> list[Event]:
    return list(takewhile(lambda each: not isinstance(each, Prompt), reversed(events)))[::-1]
