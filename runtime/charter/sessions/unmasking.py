"""A masked value's way through the gate: taken out as it arrives, and put back for one input of one call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count, takewhile

from charter.base.text import each_text
from charter.sessions import codes
from charter.sessions.attempts import AttemptStore
from charter.sessions.clock import Clock
from charter.sessions.contexts import Reading
from charter.sessions.outcome import Stopped
from charter.sessions.prepare import Prepared
from charter.sessions.state import State
from charter.sessions.vault import Vault
from charter.stores.protocol import Change, Sources
from charter.trace.agenda import Requests
from charter.trace.events import (
    AgentMessage,
    Event,
    Prompt,
    Sending,
    StaffMessage,
    ToolCall,
    ToolResult,
    UserMessage,
)
from charter.trace.index import customer_messages
from charter.trace.masks import Found, StandIn, made_up, replacing, stand_ins_in, without_stand_ins
from charter.trace.security_codes import asks_for_a_code, speaks_of_a_code
from charter.wording.phrasebook import phrasebook
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import is_left_out
from charter_dsl.context import Conversation
from charter_dsl.masks import CVV, Mask
from charter_dsl.spec import Slot, Tool
from charter_dsl.values import Value

_GONE = "is mistyped or no longer kept, so nothing was done."
_IN_THE_SESSION = "the session is kept in the trace, so it cannot hold a masked value"


def needed_a_lapsed_value(result: ToolResult) -> bool:
    return result.status == "invalid" and _GONE in result.message


class MaskedValues:
    def __init__(self, spec: Spec, state: State, clock: Clock, tally: AttemptStore) -> None:
        self._spec = spec
        self._state = state
        self._clock = clock
        self._tally = tally
        self._masker = state.masker
        slots = (slot for tool in spec.tools.values() for slot in tool.inputs.values())
        self._needed = {slot.unmasked.name for slot in slots if slot.unmasked}
        self._vault = Vault(spec, state) if self._needed else None
        self._arrived: dict[str, str] = {}
        self._arrived_at = 0
        self.makes_up = not state.trace.guarded
        """For replays: a value that is gone is made up from its stand-in."""

    def heard(self, text: str, data: Sources) -> str:
        """A customer's message as it is recorded. A one-time code that is awaited is left to be judged."""
        awaits_code = bool(self._state.question and self._state.question.passcode)
        return replacing(
            self._spec,
            text,
            lambda found: None if awaits_code and codes.is_code(found.typed) else self._take(found, data),
            self._asked_for(text),
        )

    def given(self, tool: str, arguments: Value, data: Sources) -> Value:
        """A call's arguments as they are recorded."""

        def take(value: Value, type: t.Type, asked: str = "") -> Value:
            if isinstance(value, dict):
                expected = masks if value is arguments else dict.fromkeys(value, asked)
                return {
                    take(name, t.TEXT): take(item, t.part(type, name), expected.get(name, ""))
                    for name, item in value.items()
                }
            if isinstance(value, list):
                return [take(item, t.part(type), asked) for item in value]
            if isinstance(value, str) or (isinstance(value, int) and t.required(type) not in t.NUMERIC):
                text = replacing(self._spec, str(value), lambda found: self._take(found, data), asked)
                return value if text == str(value) else text
            return value

        slots = self._spec.tools[tool].inputs if tool in self._spec.tools else {}
        masks = {name: slot.unmasked.name for name, slot in slots.items() if slot.unmasked}
        return take(arguments, t.Record({name: t.Field(slot.type) for name, slot in slots.items()}))

    def at_hand(self, data: Sources) -> dict[str, str]:
        """By their stand-ins, the values that a call could be given now."""
        kept = self._vault.values(self._tally.read(data, self._clock), self._now) if self._vault else {}
        return kept | self._just_arrived()

    def unmasked(self, call: ToolCall, context: Reading, data: Sources) -> tuple[ToolCall, Reading]:
        """The call as its rules and its body get it. Raises Stopped if they cannot be given a value."""
        tool = self._spec.tools.get(call.tool)
        if not (tool and isinstance(call.arguments, dict)):
            return call, context
        arguments, revealed = dict(call.arguments), dict[str, str]()
        for name, slot in tool.inputs.items():
            if slot.unmasked and not is_left_out(arguments.get(name), slot.type):
                arguments[name] = self._reveal(arguments[name], slot, slot.unmasked, data, revealed)
            self._require_no_stand_in(tool, name, arguments.get(name))
        if not revealed:
            return call, context
        self._masker.revealed |= revealed
        as_recorded = _AsRecorded(context.conversation, lambda text: revealed.get(text, text))
        reading = Reading(context.sources, context.variables, as_recorded, context.moment)
        return replace(call, arguments=arguments), reading

    def for_showing(self, prepared: Prepared, call: ToolCall, before: Reading, data: Sources) -> Prepared:
        """The prepared call with its values masked again. Its changes and its requests stay as they are."""
        result = replace(prepared.result)
        self._masker.hide_in(result, data)
        if result.variables != prepared.result.variables:
            stop = Stopped(
                "failed", "The tool could not be used, and nothing was changed.", fault=_IN_THE_SESSION
            )
            return Prepared(call, stop.result_for(call), before)
        return replace(
            prepared, call=call, result=result, question=self._masker.hide(prepared.question, data)
        )

    def before_commit(self, events: Sequence[Event], data: Sources) -> list[Change]:
        """Masks whatever these events still hold. Returns what is to change in the vault with them."""
        for event in events:
            self._masker.hide_in(event, data)
        if not (events and isinstance(events[-1], Sending)):
            self._masker.revealed = {}
        if not self._vault:
            return []
        attempts, recorded = self._tally.read(data, self._clock), self._stand_ins(events)
        arrived = {name: value for name, value in self._just_arrived().items() if name in recorded}
        self._arrived = {}
        self._vault.follow(events, arrived, attempts, self._now)
        return attempts.changes

    @property
    def _now(self) -> str:
        return self._clock.read().now

    def _asked_for(self, text: str) -> str:
        """The mask whose value this message was asked for or corrects, if any. A bare "123" may be one."""
        state, tools = self._state, self._spec.tools
        requests = state.trace.projection(Requests).open
        in_hand = [(each.tool, each.arguments) for each in state.open_calls.values()]
        in_hand += [(each.tool, dict(each.inputs)) for each in requests.values()]
        for name, inputs in in_hand:
            if name in tools and any(each.mask.name == CVV for each in stand_ins_in(self._spec, inputs)):
                # If nothing else is typed for it, a bare number can correct nothing else.
                is_all = all(slot.unmasked or slot.guide.options for slot in tools[name].fields.values())
                if speaks_of_a_code(text) or (is_all and state.question):
                    return CVV
        if state.question:
            return ""
        turn = list(takewhile(lambda event: not isinstance(event, UserMessage), reversed(state.trace.events)))
        prompt = next((each for each in turn if isinstance(each, Prompt)), None)
        tool = tools.get(requests[prompt.item].tool) if prompt and prompt.item in requests else None
        if prompt and tool and (slot := tool.fields.get(prompt.subject)):
            return slot.unmasked.name if slot.unmasked else ""
        said = (each.text for each in turn if isinstance(each, AgentMessage | StaffMessage))
        return CVV if any(map(asks_for_a_code, said)) else ""

    def _just_arrived(self) -> dict[str, str]:
        """The values of the step being planned. Another worker's step may have taken their stand-ins."""
        if self._arrived_at != len(self._state.trace.events):
            self._arrived, self._arrived_at = {}, len(self._state.trace.events)
        return self._arrived

    def _take(self, found: Found, data: Sources) -> str | None:
        """One value keeps its stand-in while it is at hand, and no stand-in is ever given to a second."""
        mask, value = found.mask, found.value
        if self._masker.is_an_id(found, data):
            return None
        if mask.name not in self._needed:
            return mask.stand_in(value)
        at_hand = self.at_hand(data)
        stand_in = next((name for name, each in at_hand.items() if each == value), None)
        if stand_in is None:
            taken = self._stand_ins(self._state.trace.events) | at_hand.keys()
            stand_in = next(
                each for number in count(1) if (each := mask.stand_in(value, number)) not in taken
            )
        if not found.is_mistyped:
            self._just_arrived()[stand_in] = value
        return stand_in

    def _stand_ins(self, events: Sequence[Event]) -> set[str]:
        given = [*customer_messages(events), *(e.arguments for e in events if isinstance(e, ToolCall))]
        return {each.text for each in stand_ins_in(self._spec, given)}

    def _require_no_stand_in(self, tool: Tool, name: str, value: Value) -> None:
        """A search or a summary for staff may quote one. It is never taken for a value, nor written."""
        if not (found := stand_ins_in(self._spec, value)):
            return
        is_quoted = isinstance(value, str) and len(without_stand_ins(self._spec, value).split()) > 1
        if is_quoted and (tool.hands_off or not (tool.writes or tool.sets)):
            return
        stand_in, mask = found[0].text, found[0].mask.name
        message = (
            f"`{name}` cannot take {stand_in}, which stands for a masked value, so nothing was done. "
            f"Leave it out if it is not needed. Otherwise the spec must make the input `unmasked {mask}`, "
            "or give such ids a pattern."
        )
        book = phrasebook(self._spec, self._state.conversation.language)
        raise Stopped("invalid", message, told=book.say("is_masked", value=stand_in))

    def _reveal(self, given: Value, slot: Slot, mask: Mask, data: Sources, revealed: dict[str, str]) -> Value:
        at_hand = self.at_hand(data)

        def real(text: str) -> str:
            found = [each for each in stand_ins_in(self._spec, text) if each.mask == mask]
            if len(found) != 1 or found[0].text != text.strip():
                return text
            value = at_hand.get(found[0].text) or (self.makes_up and made_up(found[0]))
            if not value:
                raise Stopped("invalid", f"`{slot.name}`: {self._what_became_of(found[0], at_hand)}")
            revealed[value] = found[0].text
            return value

        def is_whole(found: Found) -> str | None:
            return "" if found.mask == mask and not found.is_mistyped else None

        value = each_text(given, real)
        # A number that was spared as one of the domain's own may be a card all the same.
        if isinstance(value, str) and replacing(self._spec, value, is_whole, mask.name).strip():
            message = f"`{slot.name}` must be a valid {mask.name} number, or the stand-in for one."
            raise Stopped("invalid", f"{message} Ask the customer to type it.")
        return value

    def _what_became_of(self, gone: StandIn, at_hand: Mapping[str, str]) -> str:
        """A value that is typed again after it has lapsed gets a new stand-in."""
        for each in stand_ins_in(self._spec, list(at_hand)):
            if (each.mask, each.ending) == (gone.mask, gone.ending) and each.number > gone.number:
                return f"{gone.text} {_GONE} The customer has since typed {each.text}."
        return f"{gone.text} {_GONE} Ask the customer to type it again."


class _AsRecorded:
    """Answers a rule's questions about real values from a conversation that holds their stand-ins."""

    def __init__(self, conversation: Conversation, recorded: Callable[[str], str]) -> None:
        self._conversation = conversation
        self._recorded = recorded

    @property
    def language(self) -> str:
        return self._conversation.language

    def said(self, value: Value) -> bool:
        return self._conversation.said(each_text(value, self._recorded))

    def seen(self, value: Value) -> bool:
        return self._conversation.seen(each_text(value, self._recorded))

    def called(self, tool: str, inputs: Mapping[str, Value]) -> bool:
        return self._conversation.called(tool, each_text(dict(inputs), self._recorded))
