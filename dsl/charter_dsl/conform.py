"""Checks values from outside, a call's arguments or a data file, against their types."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, partial

from charter_dsl import types as t
from charter_dsl.clock import is_date, is_datetime
from charter_dsl.diagnostics import suggest
from charter_dsl.values import Number, Value, copy, number_problem, round_to

MAX_DEPTH = 64
_MAX_DIGITS = 400
_LONGEST_DATE = len("2026-03-01")
_NUMBERS = int, float, Decimal
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOTHING = frozenset({"", "null", "NULL", "none", "None"})

Path = tuple[str | int, ...]
Validator = Callable[[Value], Value]
"""Returns a private copy of a value, or raises a Misfit whose path starts at that value."""

# The same few thousand days come again and again.
_is_date = lru_cache(maxsize=2**15)(is_date)


class Misfit(Exception):
    def __init__(self, reason: str, path: Path = ()) -> None:
        self.reason = reason
        self.path = path

    def __str__(self) -> str:
        return f"`{format_path(self.path)}` {self.reason}" if self.path else f"the value {self.reason}"

    def within(self, *steps: str | int) -> "Misfit":
        """The same misfit, as it is found from further out."""
        return Misfit(self.reason, (*steps, *self.path))


class _TooDeep(Misfit):
    """Only the start of its path is worth reading."""

    def within(self, *steps: str | int) -> Misfit:
        return _TooDeep(self.reason, (*steps, *self.path)[:3])


def format_path(path: Path) -> str:
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{step}" if step.isidentifier() else f'["{step}"]'
        for step in path
    )
    return "".join(steps).removeprefix(".")


@dataclass(frozen=True)
class Conformer:
    keep_undeclared: bool
    money_places: int | None = None
    from_a_model: bool = False
    """Whether an optional may have been left out in words, as models and their servers do."""

    def conform(self, value: Value, type: t.Type, path: Path = ()) -> Value:
        """A private copy of `value` with exact numbers. Raises Misfit."""
        try:
            return self.validator(type, len(path))(value)
        except Misfit as misfit:
            raise misfit.within(*path) from None

    @lru_cache(maxsize=4096)  # noqa: B019 - conformers are few, and equal ones share their validators
    def validator(self, type: t.Type, depth: int) -> Validator:
        """Compiles `conform` for one type, at the end of a path of `depth` steps."""
        match type:
            case t.Optional(inner):
                return self._optional(inner, depth)
            case t.Record(fields):
                return self._record(fields, depth)
            case t.MapOf(item):
                return partial(_map, self.validator(item, depth + 1))
            case t.ListOf(item):
                return partial(_list, self.validator(item, depth + 1))
            case t.Simple("int"):
                return _whole_number
            case t.Simple("money") if self.money_places is not None:
                return partial(_amount, self.money_places)
            case t.Simple("number" | "money"):
                return _number
            case t.Simple("bool"):
                return _truth
            case t.Simple("anything"):
                return partial(self._anything, depth)
            case t.Simple("date"):
                return _date
            case t.Simple("datetime"):
                return _datetime
            case t.Choice():
                return partial(_choice, type)
            case t.Pattern():
                return partial(_patterned, type)
        return plain_text

    def _optional(self, inner: t.Type, depth: int) -> Validator:
        validate = self.validator(inner, depth)
        if self.from_a_model:
            return lambda value: None if is_left_out(value, inner) else validate(value)
        return lambda value: None if value is None else validate(value)

    def _record(self, fields: Mapping[str, t.Field], depth: int) -> Validator:
        # With the spec's own text for each name, a million records do not hold a million copies of it.
        validators = {name: (name, self.validator(field.type, depth + 1)) for name, field in fields.items()}
        required = [name for name, field in fields.items() if not isinstance(field.type, t.Optional)]
        undeclared = self.validator(t.ANYTHING, depth + 1)

        def validate(value: Value) -> Value:
            if value.__class__ is not dict and not isinstance(value, Mapping):
                raise _expected("an object", value)
            record = {}
            for name, item in value.items():
                if name in validators:
                    name, validate_field = validators[name]
                elif self.keep_undeclared:
                    name, validate_field = plain_text(name), undeclared
                else:
                    continue
                try:
                    record[name] = validate_field(item)
                except Misfit as misfit:
                    raise misfit.within(name) from None
            for name in required:
                if name not in record:
                    raise Misfit("is missing", (name,))
            return record

        return validate

    def _anything(self, depth: int, value: Value) -> Value:
        if depth > MAX_DEPTH:
            raise _TooDeep(f"is nested more than {MAX_DEPTH} deep")
        if isinstance(value, str):
            return plain_text(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int | float | Decimal):
            return _exact(value)
        if isinstance(value, Mapping | list | tuple):
            container = _map if isinstance(value, Mapping) else _list
            return container(partial(self._anything, depth + 1), value)
        return plain_text(value)


def _map(validate: Validator, value: Value) -> Value:
    if not isinstance(value, Mapping):
        raise _expected("an object", value)
    entries = {}
    for given, item in value.items():
        key = plain_text(given)
        try:
            entries[key] = validate(item)
        except Misfit as misfit:
            raise misfit.within(key) from None
    return entries


def _list(validate: Validator, value: Value) -> Value:
    if not isinstance(value, list | tuple):
        raise _expected("a list", value)
    items = []
    try:
        for item in value:
            items.append(validate(item))
    except Misfit as misfit:
        raise misfit.within(len(items)) from None
    return items


def plain_text(value: Value) -> str:
    """The validator of `text`, and of a map's keys."""
    if value.__class__ is str and value.isascii():
        return value
    if not isinstance(value, str):
        raise _expected("text in quotes", value)
    if _SURROGATE.search(value):
        raise Misfit("holds half of a Unicode character")
    return str(value)


def _choice(type: t.Choice, value: Value) -> str:
    if (text := plain_text(value)) in type.values:
        return text
    hint, misfit = suggest(text, type.values, " "), _expected(str(type), text)
    raise Misfit(f"{misfit.reason}; {hint}") if hint and hint.strip() else misfit


def _patterned(type: t.Pattern, value: Value) -> str:
    if canonical := type.canonical(plain_text(value)):
        return canonical
    raise _expected(f'{type}, such as "{type.sample}"', value)


def _date(value: Value) -> str:
    if len(text := plain_text(value)) > _LONGEST_DATE or not _is_date(text):
        raise _expected('a date such as "2026-03-01"', value)
    return text


def _datetime(value: Value) -> str:
    if not is_datetime(text := plain_text(value)):
        raise _expected('a date and time such as "2026-03-01T09:30:00"', value)
    return text


def _truth(value: Value) -> bool:
    if not isinstance(value, bool):
        raise _expected("true or false", value)
    return value


def _number(value: Value, wanted: str = "a number") -> Number:
    # Counting a decimal's places is slow, and one that is written in a few digits is within every limit.
    if value.__class__ is Decimal and len(text := str(value)) < 18 and text.lstrip("-0123456789.") == "":
        return value
    if isinstance(value, bool) or not isinstance(value, _NUMBERS):
        raise _expected(wanted, value)
    if problem := number_problem(number := _exact(value)):
        raise Misfit(problem)
    return number


def _whole_number(value: Value) -> int:
    if (number := _number(value, "a whole number")) != int(number):
        raise _expected("a whole number", value)
    return int(number)


def _amount(places: int, value: Value) -> Number:
    if (number := _number(value)) != round_to(number, places):
        raise _expected(f"an amount with at most {places} decimal places", value)
    return number


def is_left_out(value: Value, type: t.Type) -> bool:
    """None, empty text or a word for none, unless that is one of the type's own values."""
    if not isinstance(value, str):
        return value is None
    choices = t.required(type)
    return value.strip() in _NOTHING and not (isinstance(choices, t.Choice) and value in choices.values)


def declared(value: Value, type: t.Type, within: t.Type = t.ANYTHING) -> Value:
    """A copy without the fields that `type` does not declare, wherever `within` has `anything`."""
    type, within = t.required(type), t.required(within)
    if isinstance(value, list) and isinstance(type, t.ListOf):
        return [declared(item, type.item, t.part(within)) for item in value]
    if isinstance(value, dict) and isinstance(type, t.Record | t.MapOf):
        known = type.fields if isinstance(type, t.Record) and within == t.ANYTHING else value
        return {
            name: declared(item, t.part(type, name), t.part(within, name))
            if isinstance(item, dict | list)
            else copy(item)
            for name, item in value.items()
            if name in known
        }
    return copy(value)


def rounded(value: Value, type: t.Type, places: int) -> Value:
    """The value with every amount of money in it rounded to the currency."""
    if isinstance(value, list):
        return [rounded(item, t.part(type), places) for item in value]
    if isinstance(value, dict):
        return {name: rounded(item, t.part(type, name), places) for name, item in value.items()}
    if isinstance(value, Decimal) and t.required(type) == t.MONEY and value != round_to(value, places):
        return round_to(value, places)
    return value


def references(value: Value, type: t.Type, path: Path = ()) -> Iterator[tuple[str, str, Path]]:
    """The collection, the key and the path of every `key of` in a value that conforms."""
    if value is None:
        return
    match t.required(type):
        case t.Key(collection):
            yield collection, value, path
        case t.Record(fields):
            for name, field in fields.items():
                yield from references(value.get(name), field.type, (*path, name))
        case t.ListOf(item) | t.MapOf(item) if referred_to(item):
            for step, each in value.items() if isinstance(value, dict) else enumerate(value):
                yield from references(each, item, (*path, step))


def keys_held(values: Iterable[Value], type: t.Type) -> Iterator[tuple[str, set[str]]]:
    """For each `key of` in a type, its collection and the keys that these conforming values hold there.

    This goes a field at a time and keeps no paths, which makes it far faster than `references`.
    """
    present = (value for value in values if value is not None)
    match t.required(type):
        case t.Key(collection):
            yield collection, set(values) - {None}
        case t.Record(fields):
            records = list(present)
            for name, field in fields.items():
                if referred_to(field.type):
                    yield from keys_held([record.get(name) for record in records], field.type)
        case t.ListOf(item) if referred_to(item):
            yield from keys_held([each for items in present for each in items], item)
        case t.MapOf(item) if referred_to(item):
            yield from keys_held([each for entries in present for each in entries.values()], item)


def referred_to(type: t.Type) -> set[str]:
    """The collections whose keys a value of this type can hold."""
    return {type.collection} if isinstance(type, t.Key) else set().union(*map(referred_to, t.parts(type)))


def _exact(value: int | float | Decimal) -> Number:
    number = Decimal(repr(value)) if isinstance(value, float) else value
    if isinstance(number, Decimal) and not number.is_finite():
        raise Misfit("is not a finite number")
    if abs(number.adjusted() if isinstance(number, Decimal) else number.bit_length() // 3) > _MAX_DIGITS:
        raise Misfit("has too many digits")
    return number


def _expected(wanted: str, value: Value) -> Misfit:
    match value:
        case str():
            found = f'"{value[:60]}"'
        case None:
            found = "null"
        case bool():
            found = str(value).lower()
        case int() | float() | Decimal():
            found = f"the number {Decimal(value) if isinstance(value, int) else value!s:.30}"
        case _:
            found = "an object" if isinstance(value, Mapping) else f"a {value.__class__.__name__}"
    return Misfit(f"must be {wanted}, not {found}")
