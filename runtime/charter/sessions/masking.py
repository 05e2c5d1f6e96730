"""Puts stand-ins for personal values into whatever a conversation shows or records, and alters no data."""

import dataclasses
import re
from collections.abc import Sequence

from charter.sessions import codes
from charter.stores.protocol import ABSENT, Sources
from charter.trace.cards import may_hold_a_card
from charter.trace.events import Event, ToolResult
from charter.trace.masks import Found, masked, replacing
from charter.trace.security_codes import may_name_a_code
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.masks import CARD, CVV, CVV_FIELD, SECURITY_CODES
from charter_dsl.patterns import bare
from charter_dsl.values import Value

_HOLDS_AN_ID = re.compile(
    r"(?!.*card)(?:.*_)?(?:ids?|tracking|phone|imei|sku|barcode|serial|reference)(?:_.*)?", re.IGNORECASE
)
_OWN_FIELDS = frozenset(
    {"at", "real_time", "deadline", "id", "call_ids", "key", "subject", "status", "model", "by"}
)
"""Of events. The runtime writes them, and a pattern could match a part of a time or an id."""
_SHORT = 4
"""A value of so few characters turns up by chance inside amounts, dates and ids."""


def is_record_of(spec: Spec, recorded: Value, given: Value) -> bool:
    """Whether a trace would hold the one for the other, as far as their stand-ins can tell."""
    if recorded == given:
        return True
    recorded, given = masked(spec, [recorded, given])
    if isinstance(recorded, str) and isinstance(given, str) and codes.is_record_of(recorded, given):
        return True
    return _is_same_answer(spec, recorded, given)


def _is_same_answer(spec: Spec, recorded: Value, given: Value) -> bool:
    """Part by part, so that a number counts as a security code only where the record has one."""
    if isinstance(recorded, dict) and isinstance(given, dict) and recorded.keys() == given.keys():
        return all(_is_same_answer(spec, recorded[name], given[name]) for name in given)
    if recorded == given:
        return True
    as_a_card = masked(spec, given, CARD)
    return bool(recorded == as_a_card or recorded == masked(spec, as_a_card, CVV))


class Masker:
    """Each method takes the data in which to look for keys: a step's own snapshot, where there is one."""

    def __init__(self, spec: Spec, events: Sequence[Event]) -> None:
        self._spec = spec
        self._events = events
        self._read = 0
        self._ids: set[str] = set()
        """Numbers that look like cards, and that a record has shown to be something else."""
        self.revealed: dict[str, str] = {}
        """The values that the calls in hand were given, with their stand-ins."""

    def hide(self, value: Value, data: Sources) -> Value:
        return self._hide(value, data) if self._may_hold_any(value) else value

    def hide_in(self, event: Event, data: Sources) -> None:
        for each in dataclasses.fields(event) if self._may_hold_any(event) else ():
            value = getattr(event, each.name)
            if each.name not in _OWN_FIELDS and (hidden := self.hide(value, data)) != value:
                setattr(event, each.name, hidden)

    def is_an_id(self, found: Found, data: Sources) -> bool:
        """Whether what looks like a card is one of the domain's own numbers."""
        if found.mask.name != CARD:
            return False
        typed, digits, groups = found.typed, found.value, re.findall(r"[^\s,;/|]+", found.typed)
        spellings = filter(None, (form.canonical(digits) for form in self._spec.patterns))
        return (
            any(typed in (digits, each) for each in spellings)
            or digits in self._shown_as_ids()
            or any(self._is_key(each, data) for each in {typed, digits, f"#{typed}"})
            or (len(groups) > 1 and all(self._is_key(each, data) for each in groups))
        )

    def _may_hold_any(self, value: object) -> bool:
        """One search of the whole spares most values a walk. An escape could stand for a card's space."""
        if self.revealed or self._spec.masks.keys() - {CARD, CVV}:
            return True
        whole = repr(value)
        is_plain = "\\" not in whole and whole.isascii()
        return not is_plain or may_hold_a_card(whole) or may_name_a_code(whole)

    def _hide(self, value: Value, data: Sources, field: str = "") -> Value:
        if isinstance(value, str):
            return self._hide_text(value, data, field)
        if isinstance(value, dict):
            return {self._hide(name, data): self._hide(item, data, str(name)) for name, item in value.items()}
        if isinstance(value, list | tuple):
            items = [self._hide(item, data, field) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if not isinstance(value, int):
            return value
        if len(digits := str(value)) > _SHORT:
            return self.revealed.get(digits, value)
        is_a_code = CVV in self._spec.masks and value >= 100 and CVV_FIELD.fullmatch(field)
        return SECURITY_CODES.stand_in(digits) if is_a_code else value

    def _hide_text(self, text: str, data: Sources, field: str) -> str:
        def stand_in(found: Found) -> str | None:
            if found.mask.name == CARD and found.typed == text and _HOLDS_AN_ID.fullmatch(field):
                self._ids.add(found.value)
            return None if self.is_an_id(found, data) else found.mask.stand_in(found.value)

        for value, shown in list(self.revealed.items()):
            # A tool or a service may have respelt it, or run it into other text.
            respelt = r"(?:[\W_]|%[0-9A-F]{2}){0,3}".join(bare(value))
            alone = rf"(?<![\w*#$€£¥])(?<!\w-)(?<![0-9][.,:]){re.escape(value)}(?!\w|[.,:\-][0-9])"
            text = re.sub(respelt if len(value) > _SHORT else alone, shown, text, flags=re.IGNORECASE)
        return replacing(self._spec, text, stand_in, CVV if CVV_FIELD.fullmatch(field) else "")

    def _shown_as_ids(self) -> set[str]:
        """The texts that recorded results hold unmasked, and so were taken for ids, by any worker."""
        unread, self._read = self._events[self._read :], len(self._events)
        for event in unread:
            if isinstance(event, ToolResult):
                replacing(self._spec, str(event.result), lambda found: self._ids.add(found.value))
        return self._ids

    def _is_key(self, key: str, data: Sources) -> bool:
        """A service is not asked, since that would send it the number."""
        return any(
            data[name].get(key) is not ABSENT
            for name, slot in self._spec.data.items()
            if isinstance(slot.type, t.MapOf) and name not in self._spec.remote and name in data
        )
