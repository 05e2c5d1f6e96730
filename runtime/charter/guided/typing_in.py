"""Fills the inputs that the customer types rather than chooses."""

from collections.abc import Sequence
from itertools import chain

from charter.guided.catalogue import collection_of
from charter.guided.form import Blank
from charter.guided.masked import is_masked, stand_in_for
from charter.guided.matching import sentences
from charter.guided.scene import Scene
from charter.guided.values import missing_fields
from charter_dsl import types as t
from charter_dsl.languages import label_of
from charter_dsl.spec import Tool
from charter_dsl.values import Value


async def typed_values(
    scene: Scene, tool: Tool, blanks: Sequence[Blank], words: str, asked: Blank | None = None
) -> dict[str, Value]:
    """By name, the values that the words give. Part of a record adds to what its blank holds."""
    evidence = scene.evidence(words)
    blanks = [blank for blank in blanks if evidence.may_give(blank.type)]
    values: dict[str, Value] = {}
    for blank in filter(is_masked, blanks):
        is_asked = asked is not None and asked.name == blank.name
        if stand_in := await stand_in_for(scene, tool, blank, words, is_asked=is_asked):
            values[blank.name] = stand_in
    blanks = [blank for blank in blanks if not is_masked(blank)]
    has_other_dates = sum(t.required(slot.type) == t.DATE for slot in tool.fields.values()) > 1
    dated = [blank for blank in blanks if blank.type == t.DATE]
    days = (evidence.candidates(t.DATE) or []) if dated else []
    if len(dated) == len(days) == 1 and not has_other_dates:
        values[dated[0].name] = days[0]
        blanks = [blank for blank in blanks if blank is not dated[0]]
    if not blanks:
        return values
    fields = {blank.name: (_description(blank, days), evidence.schema(blank.type)) for blank in blanks}
    purpose = "Identify the customer" if tool in scene.catalogue.sign_ins else scene.title(tool.name)
    purpose += f". The customer was asked for: {label_of(asked.name)}" if asked else ""
    answer = await scene.reader.extract(purpose, fields, evidence.words)
    for blank in blanks:
        example = f"{blank.slot.description} {blank.value if isinstance(blank.value, str) else ''}"
        value = evidence.kept(answer.get(blank.name), blank.type, example)
        is_asked = asked is not None and asked.name == blank.name
        if value is not None and (is_asked or not _is_a_copy(scene, value, words)):
            value = _for_the_missing_field(blank, value, words) if is_asked else value
            merged = _merged(blank.value, value, adds=scene.book.hears("also", words))
            values[blank.name] = await scene.run(_with_keys, scene, merged, blank.type)
    return values


def sole_value(scene: Scene, blank: Blank, reply: str) -> Value:
    """The answer to a question about one number or date, if the reply holds just one. It needs no model."""
    candidates = scene.evidence(reply).candidates(blank.type)
    if (
        candidates == []
        and blank.type in t.NUMERIC
        and (scene.book.hears("none", reply) or scene.book.opens_with("no", reply))
    ):
        return 0
    return candidates[0] if candidates and len(candidates) == 1 else None


def typed_blanks(tool: Tool) -> list[Blank]:
    """The inputs that can be typed at any point: they depend on nothing, have no options and are not ids."""
    return [
        Blank(slot, type, {})
        for slot in tool.fields.values()
        if not (slot.guide.computed or slot.guide.options or slot.guide.when or slot.guide.pairing)
        if not collection_of(slot) and label_of(slot.name) == slot.name.replace("_", " ")
        if not isinstance(type := t.required(slot.type), t.Choice) and type != t.BOOL
    ]


def _description(blank: Blank, days: Sequence[str]) -> str:
    parts = [blank.slot.description or ("" if t.is_container(blank.type) else blank.question)]
    record = blank.type.item if isinstance(blank.type, t.ListOf) else blank.type
    if isinstance(record, t.Record):
        parts += [
            f"{name}: {field.description}" for name, field in record.fields.items() if field.description
        ]
    if blank.type == t.DATE:
        parts.append(f"The dates that the customer gives are, in order: {', '.join(days)}.")
    if blank.value is not None and not t.is_container(blank.type):
        parts.append(f"It was {blank.value}; give it only if the customer changes it.")
    return " ".join(filter(None, parts))


def _is_a_copy(scene: Scene, value: Value, words: str) -> bool:
    """A model that finds no note or reason tends to copy the whole message, which is then not the value."""
    if not isinstance(value, str) or " " not in value:
        return False
    copied, terms = set(scene.language.terms(value)), scene.language.terms
    fullest = max(sentences(words), key=lambda sentence: len(terms(sentence)))
    return copied >= set(terms(fullest))


def _for_the_missing_field(blank: Blank, given: Value, words: str) -> Value:
    """A reply that is one bare text answers for the field that was asked for, wherever a model puts it."""
    if not (isinstance(blank.type, t.Record) and blank.value and isinstance(given, dict)):
        return given
    missing, reply = missing_fields(blank.value, blank.type), words.strip(" .!")
    is_text = len(missing) == 1 and t.required(blank.type.fields[missing[0]].type) == t.TEXT
    return {missing[0]: reply} if is_text and reply in given.values() else given


def _merged(held: Value, given: Value, *, adds: bool = False) -> Value:
    """What a correction leaves. It changes the fields and entries that it is about, and keeps the rest."""
    if isinstance(held, dict) and isinstance(given, dict):
        # "Tom's number is ..." does not shorten Tom Reed's name.
        return held | {name: value for name, value in given.items() if not _is_part(value, held.get(name))}
    if not (isinstance(held, list) and isinstance(given, list)):
        return given
    entries, new = list(held), []
    for entry in given:
        alike = [place for place, each in enumerate(held) if _is_about(entry, each)]
        if len(alike) == 1 or (len(held) == len(given) == 1 and isinstance(entry, dict) and not adds):
            place = alike[0] if alike else 0
            entries[place] = _merged(held[place], entry)
        else:
            new.append(entry)
    return [*entries, *new] if adds or not new else given


def _is_about(entry: Value, held: Value) -> bool:
    """Whether two entries of a list are one, going by a record's first field."""
    if not (isinstance(entry, dict) and isinstance(held, dict)):
        return bool(entry == held)
    first = next(iter(held), "")
    return entry.get(first) == held.get(first) or _is_part(entry.get(first), held.get(first))


def _is_part(text: Value, whole: Value) -> bool:
    return isinstance(text, str) and isinstance(whole, str) and text != whole and text in whole.split()


def _with_keys(scene: Scene, value: Value, type: t.Type) -> Value:
    """Keys as the data spells them: people leave out a # or capitals, or give a name for an id."""
    match t.required(type), value:
        case t.ListOf(item), list():
            return [_with_keys(scene, each, item) for each in value]
        case t.Record(fields), dict():
            return {name: _with_keys(scene, each, fields[name].type) for name, each in value.items()}
        case t.Key(collection), str():
            listed = scene.options.entries(collection)
            named = scene.matcher.by_id(listed, value) or [*chain(*scene.matcher.best(listed, value))]
            if len(named) == 1:
                return named[0].value
            if collection not in scene.spec.remote:
                spellings = (value, value.upper(), value.lower(), f"#{value.upper()}", value.title())
                return next((each for each in spellings if scene.records.has(collection, each)), value)
    return value
