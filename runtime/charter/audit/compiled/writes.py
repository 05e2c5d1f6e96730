"""Checks on a write that is about to commit."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import takewhile
from typing import Any

from charter.agent.checks.evidence import ConversationSoFar, is_in_english
from charter.agent.checks.values import has_source, made_up_values, typed_leaves
from charter.agent.prompt import rules_text
from charter.agent.steps import Call
from charter.audit.compiled import agenda
from charter.audit.compiled.support import Flaw, leaves, name_of, replaced, talk
from charter.audit.findings import BROKEN_RULE
from charter.guided.catalogue import collection_of
from charter.sessions.prepare import Prepared
from charter.trace.agenda import is_guided, requests_in
from charter.trace.calls import settled_calls
from charter.trace.events import AgentMessage, Event, ToolCall, ToolResult, UserMessage
from charter.wording import Mentions
from charter.wording.mentions import whole_words
from charter_dsl import types

Preview = Callable[[str, Any], Prepared]

_AS_BEFORE = re.compile(r"\b(?:original|same\b)")
_FIGURE = re.compile(r"[0-9]{3,}")
_LONGEST_LINE = 60
_LATEST_MESSAGES = 3
_CENT = Decimal("0.01")


def check_write(
    scene: ConversationSoFar, events: Sequence[Event], prepared: Prepared, preview: Preview
) -> Flaw | None:
    """`events` are all that has happened before the commit, and `preview` tries a call without making it."""
    write = _Write(scene, events, Call(prepared.call.tool, prepared.call.arguments), prepared, preview)
    return next((flaw for check in _CHECKS for flaw in check(write)), None)


@dataclass(frozen=True)
class _Write:
    scene: ConversationSoFar
    events: Sequence[Event]
    call: Call
    prepared: Prepared
    preview: Preview

    @cached_property
    def talked(self) -> Mentions:
        return Mentions(talk(self.events), currency=self.scene.spec.locale.currency)

    def is_on_agenda(self, value: Any) -> bool:
        """Guided mode takes values from the customer's words, or from records that it reads itself."""
        return value in self._agenda_values

    @cached_property
    def _agenda_values(self) -> list[Any]:
        items = [each.item for each in requests_in(self.events) if each.item.tool == self.call.tool]
        return [leaf for _, leaf in leaves([dict(item.inputs) for item in items])]


def _broken_rule(write: _Write) -> Iterator[Flaw]:
    spec = write.scene.spec
    for name in write.prepared.result.violations:
        sentences = [each.sentence for each in spec.rules if each.name == name]
        sentences += [each.sentence for each in spec.invariants if each.name == name]
        yield Flaw(BROKEN_RULE, " ".join([f"{write.call.tool} breaks the rule `{name}`.", *sentences]))


def _unrequested(write: _Write) -> Iterator[Flaw]:
    tool = write.scene.spec.tools[write.call.tool]
    if is_guided(write.events) and (flaw := agenda.unrequested_write(tool, write.call, write.events)):
        yield flaw


def _made_up_value(write: _Write) -> Iterator[Flaw]:
    for name, value in made_up_values(write.scene, write.call):
        if not write.is_on_agenda(value):
            yield Flaw("made_up_value", f"{write.call.tool} has {name} {value!r}, which nobody gave.")


def _made_up_figure(write: _Write) -> Iterator[Flaw]:
    """A line of an address, say, with a number that was not said, looked up or put to the customer."""
    scene = write.scene
    tool = scene.spec.tools[write.call.tool]
    for name, value, kind in () if tool.hands_off else typed_leaves(tool, write.call.arguments):
        is_line = kind == types.TEXT and len(str(value)) <= _LONGEST_LINE and not write.is_on_agenda(value)
        figures = filter(_FIGURE.fullmatch, whole_words(str(value))) if is_line else ()
        if any(each not in write.talked and not has_source(scene, each) for each in figures):
            yield Flaw("made_up_value", f"{tool.name} has {name} {value!r}, which nobody gave.")


def _other_record(write: _Write) -> Iterator[Flaw]:
    """The talk was of one record, and the write is on another. The gate's question is not talk."""
    if is_guided(write.events) or not is_in_english(write.scene):
        return
    scene, call = write.scene, write.call
    keys = {
        name: key
        for name, slot in scene.spec.tools[call.tool].inputs.items()
        if collection_of(slot) and isinstance(key := call.arguments.get(name), str)
    }
    said = "\n".join(each.text for each in write.events if isinstance(each, UserMessage | AgentMessage))
    spoken = Mentions(said)
    for name, key in keys.items():
        if key in spoken or key in scene.variables.values() or not (meant := _still_meant(write, key)):
            continue
        # It may have been described, by something that is not true of the one that was named.
        if not any(_is_in(each, spoken) for each in _facts(write, key) - _facts(write, meant)):
            reason = f"{call.tool} has {name} {key!r}, but what was talked about is {meant!r}."
            yield Flaw("other_record", reason)


def _still_meant(write: _Write, key: str) -> str | None:
    """A key of the same form that the customer's latest exchanges name, and that nothing was tried on."""
    form = re.sub(r"\d", r"\\d", re.escape(key.removeprefix("#")))
    before = list(takewhile(lambda event: event != write.prepared.call, write.events))
    messages = [each.text for each in before if isinstance(each, UserMessage | AgentMessage)]
    named = re.findall(rf"(?<![\w-]){form}(?![\w-])", "\n".join(messages[-_LATEST_MESSAGES:]), re.I)
    tools = write.scene.spec.tools
    failed = {call.id for call, result, *_ in settled_calls(write.events) if result.status != "done"}
    tried = Mentions(
        *(
            event.arguments
            for event in write.events
            if isinstance(event, ToolCall) and event.tool in tools
            if tools[event.tool].writes or event.id in failed
        )
    )
    return next((each for each in named if each not in tried), None)


def _facts(write: _Write, key: str) -> set[str]:
    """The texts in the records that were looked up under this key."""
    results = [event.result for event in write.events if isinstance(event, ToolResult)]
    wanted = key.removeprefix("#").casefold()
    holders = [
        record
        for record in _records(results)
        if any(
            isinstance(each, str) and each.removeprefix("#").casefold() == wanted for each in record.values()
        )
    ]
    return {leaf for _, leaf in leaves(holders) if isinstance(leaf, str)}


def _unsupported_amount(write: _Write) -> Iterator[Flaw]:
    """An amount that was not said, looked up or put to the customer, and that the spec does not fix."""
    scene, call = write.scene, write.call
    amounts = {
        value
        for _, value, kind in typed_leaves(scene.spec.tools[call.tool], call.arguments)
        if kind == types.MONEY and isinstance(value, int | Decimal) and value
    }
    if not amounts:
        return
    fixed = Mentions(rules_text(scene.spec), currency=scene.spec.locale.currency)
    amounts = {each for each in amounts if each not in write.talked and each not in fixed}
    for path, value in leaves(dict(call.arguments)):
        if value in amounts and not (scene.conversation.seen(value) or write.is_on_agenda(value)):
            nudged = (replaced(dict(call.arguments), path, value + step) for step in (_CENT, -_CENT))
            tried = (write.preview(call.tool, arguments) for arguments in nudged)
            if not all(each.refused or each.result.violations for each in tried):
                reason = (
                    f"{call.tool} has {name_of(path)} {value}, which nothing in the conversation supports."
                )
                yield Flaw("unsupported_amount", reason)


def _unmentioned_choice(write: _Write) -> Iterator[Flaw]:
    """One of several options, such as a card, that nothing said to or by the customer singles out."""
    if not is_in_english(write.scene):
        return  # It acts on what was not said, and the records' words are not the customer's.
    talked, as_before = write.talked, _AS_BEFORE.search(talk(write.events).casefold())
    unsaid = [
        (path, value)
        for path, value in leaves(dict(write.call.arguments))
        if isinstance(value, str) and not (_is_in(value, talked) or write.is_on_agenda(value))
    ]
    results = [event.result for event in write.events if isinstance(event, ToolResult)]
    records = list(_records(results)) if unsaid else []
    for path, value in unsaid:
        menus = [each for each in records if value in each and _is_menu(each)]
        if not menus or any(_singles_out(value, menu, talked) for menu in menus):
            continue
        # It may be known by another record that holds it: an order's line, or an earlier payment.
        holders = [r for r in records if value in r.values() and not any(r == m[value] for m in menus)]
        described = (leaf for _, leaf in leaves(holders) if isinstance(leaf, str))
        if holders and (as_before or any(_is_in(leaf, talked) for leaf in described)):
            continue
        reason = (
            f"{write.call.tool} picks {name_of(path)} {value!r} from several, and the customer has "
            "neither chosen it nor been told. Ask them which they want."
        )
        yield Flaw("unmentioned_choice", reason)


def _records(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _records(item)


def _is_menu(record: dict[str, Any]) -> bool:
    return len(record) > 1 and all(isinstance(each, dict) for each in record.values())


def _singles_out(key: str, menu: dict[str, Any], talked: Mentions) -> bool:
    """Whether, for each other option, something was said that is true of this one and not of that."""
    features = {name: {leaf for _, leaf in leaves(record)} for name, record in menu.items()}
    said = {each for each in features.pop(key) if not isinstance(each, bool) and _is_in(each, talked)}
    return all(said - other for other in features.values())


def _is_in(value: Any, talked: Mentions) -> bool:
    return value in talked or (isinstance(value, str) and value.replace("_", " ") in talked)


_CHECKS = (
    _broken_rule,
    _unrequested,
    _made_up_value,
    _made_up_figure,
    _other_record,
    _unsupported_amount,
    _unmentioned_choice,
)
