"""What can be written at the cursor.

A name that nothing has is put there. The checker finds it unknown, and lists those that it would have taken.
"""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from charter.authoring.lsp import meanings
from charter.authoring.lsp.draft import EditedSpec, nodes_around
from charter.authoring.lsp.meanings import Meaning
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Symbol
from charter_dsl.diagnostics import Problems, Source, Span
from charter_dsl.library import BUILTINS, TOUCHED
from charter_dsl.parser.strings import quote
from charter_dsl.parser.unfinished import UnfinishedReader

Kind = Literal["Field", "Variable", "Function", "Class", "Reference", "EnumMember", "Keyword"]

_BLANK = "ǂblankǂ"
_INSIDE_QUOTES = r'(?:[^"\\{]|\\.|\{[^{}]*\})*'
_OPEN_TEXT = re.compile(rf'(?:[^"#]|"{_INSIDE_QUOTES}")*"{_INSIDE_QUOTES}(?P<value>\{{[^{{}}"]*)?')


class Suggestion(NamedTuple):
    text: str
    kind: Kind
    meaning: Meaning | None = None


class _Listener(Problems):
    known: Iterable[str] = ()

    def unknown(self, span: Span, name: str, message: str, known: Iterable[str], help: str = "") -> None:
        if name == _BLANK:
            self.known = known


def complete(draft: EditedSpec, offset: int) -> tuple[Span, list[Suggestion]]:
    """The suggestions, and the part of the text that one of them would replace."""
    head, tail = draft.text[:offset], draft.text[offset:]
    start = offset - len(re.split(r"\W", head.rpartition("\n")[2])[-1])
    rest = tail[len(re.split(r"\W", tail, maxsplit=1)[0]) :]
    listener = _Listener(Source(draft.path, head[:start] + _BLANK + _closing(head, rest) + rest))
    reader = UnfinishedReader(listener, cursor=start)
    model = draft.checked(reader.declarations(copy.copy(draft.memory)), listener)
    path = nodes_around(model, start + 1)
    if path and isinstance(text := path[-1], s.Text):
        values = [Suggestion(quote(value)[1:-1], "EnumMember") for value in _choices(model, path)]
        return Span(min(text.span.start + 1, offset), offset), values
    names = [*_names(model, listener.known, path), *_functions(path, listener.known)]
    return Span(start, offset), names + [Suggestion(word, "Keyword") for word in reader.keywords]


def _closing(head: str, rest: str) -> str:
    """What ends the quoted text that the cursor is in, if the line does not."""
    before, after = head.rpartition("\n")[2], rest.partition("\n")[0]
    if '"""' in before + after or not (text := _OPEN_TEXT.fullmatch(before)):
        return ""
    brace = "}" if text["value"] and not re.match(r'[^{"]*\}', after) else ""
    return brace + ("" if '"' in after else '"')


def _names(model: Model, known: Iterable[str], path: list[s.Node]) -> Iterator[Suggestion]:
    for name in known:
        match known.get(name) if isinstance(known, Mapping) else None, path[-2:-1]:
            case t.Field() as field, _:
                yield Suggestion(name, "Field", meanings.of_field(name, field))
            case Symbol() as symbol, _:
                kind: Kind = "Function" if symbol.parameters else "Variable"
                yield Suggestion(name, kind, meanings.of_symbol(model, symbol))
            case t.Type() as type, _:
                yield Suggestion(name, "Field", Meaning(f"{name}: {type}"))
            case _, [s.NamedType()]:
                yield Suggestion(name, "Class", meanings.of_declaration(model, name, s.TypeDeclaration))
            case _, [s.Call(function=function)] if function is path[-1]:
                yield Suggestion(name, "Function", meanings.of_builtin(name))
            case _, [s.ExpectOutcome() | s.Apology()]:
                yield Suggestion(name, "Reference", meanings.of_declaration(model, name, s.Rule, s.Invariant))
            case _:
                yield Suggestion(
                    name, "Reference", meanings.of_declaration(model, name, s.Tool, s.Service, s.Passcode)
                )


def _functions(path: list[s.Node], known: Iterable[str]) -> Iterator[Suggestion]:
    """A call can stand wherever `session` can."""
    if isinstance(known, Mapping) and known.get("session", True) is None:
        history = ("before", *TOUCHED) if path and isinstance(path[0], s.Invariant) else ()
        yield from (Suggestion(name, "Function", meanings.of_builtin(name)) for name in [*BUILTINS, *history])


def _choices(model: Model, path: list[s.Node]) -> tuple[str, ...]:
    """The values of the `one of` that a text is compared with, or given to."""
    type = None
    match path:
        case [*_, s.Binary(left=other), s.Items(), _] | [*_, s.Binary(left=other) | s.Set(target=other), _]:
            type = model.types.get(other)
        case [*_, s.Invocation(tool=tool), s.Entry(name=name), _] if tool.text in model.tools:
            symbol = model.tools[tool.text].inputs.get(name.text)
            type = symbol.type if symbol else None
        case [*_, s.Input(name=name), s.Usual() | s.Computed(), _] | [
            *_,
            s.Input(name=name),
            s.Options(),
            _,
            _,
        ]:
            type = model.types.get(name)
    choice = type and t.required(type)
    return choice.values if isinstance(choice, t.Choice) and not choice.literal else ()
