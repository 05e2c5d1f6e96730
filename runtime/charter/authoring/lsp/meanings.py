"""What a name stands for, and where that is declared."""

from dataclasses import dataclass

from charter.authoring.lsp.draft import nodes_around
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Symbol
from charter_dsl.diagnostics import Span
from charter_dsl.library import BUILTINS

_KEYWORDS = {"variable": "session", "data": "data", "define": "define", "input": "input", "let": "let"}


@dataclass(frozen=True)
class Meaning:
    signature: str
    """In the spec's own notation."""
    description: str = ""
    declared_at: Span | None = None


def meaning_at(model: Model, offset: int) -> tuple[Span, Meaning] | None:
    match nodes_around(model, offset):
        case [s.Spreadsheet(name=data), _, s.FieldPath(names=names), s.Name() as name]:
            meaning = _at_end_of(model, [data, *names[: names.index(name) + 1]])
        case [*_, s.FieldPath(names=names), s.Name() as name]:
            meaning = _at_end_of(model, names[: names.index(name) + 1])
        case [*_, outer, parent, s.Name() as name]:
            meaning = _meaning(model, name, parent, outer)
        case [parent, s.Name() as name]:
            meaning = _meaning(model, name, parent, None)
        case _:
            return None
    return (name.span, meaning) if meaning else None


def _meaning(model: Model, name: s.Name, parent: s.Node, outer: s.Node | None) -> Meaning | None:
    text = name.text
    match parent, outer:
        case (s.Member(name=label) | s.Call(function=label)) as use, _ if (
            label is name and use in model.symbols
        ):
            return of_symbol(model, model.symbols[use])
        case (s.Member(name=label, target=owner), _) if label is name:
            return _field_of(model.types.get(owner), text)
        case s.Call(function=label), _ if label is name:
            return of_builtin(text)
        case _ if name in model.symbols:
            return of_symbol(model, model.symbols[name])
        case s.Entry(name=label), s.Invocation(tool=tool) if label is name and tool.text in model.tools:
            symbol = model.tools[tool.text].inputs.get(text)
            return of_symbol(model, symbol) if symbol else None
        case s.Entry(name=label), s.Verified() if label is name and text in model.variables:
            return of_symbol(model, model.variables[text])
        case s.KeyType() | s.Spreadsheet(), _ if text in model.globals:
            return of_symbol(model, model.globals[text])
        case s.Field(type=type, description=description), _:
            written = model.problems.source.quote(type.span)
            return Meaning(f"{text}: {written}", description.value if description else "", name.span)
        case s.NamedType() | s.TypeDeclaration(), _:
            return of_declaration(model, text, s.TypeDeclaration)
        case s.Coverage() | s.Invocation() | s.Confirm() | s.Offer() | s.Report() | s.Tool(), _:
            return of_declaration(model, text, s.Tool)
        case s.ExpectOutcome() | s.Apology() | s.Rule() | s.Invariant(), _:
            return of_declaration(model, text, s.Rule, s.Invariant)
        case s.Passcode() | s.NeedsPasscode() | s.ExpectWaiting(), _:
            return of_declaration(model, text, s.Passcode)
        case s.Mask() | s.Unmasked(), _:
            return of_declaration(model, text, s.Mask)
        case s.Send() | s.Service(), _:
            return of_declaration(model, text, s.Service)
    return None


def of_symbol(model: Model, symbol: Symbol) -> Meaning:
    parameters = ", ".join(f"{each.name}: {each.type}" for each in symbol.parameters)
    fields = (field for tool in model.all(s.Tool) for field in tool.fields)
    field = next((each for each in fields if each.name.span == symbol.span), None)
    keyword = "detail" if isinstance(field, s.Detail) else _KEYWORDS.get(symbol.kind, "")
    head = f"{keyword} {symbol.name}{parameters and f'({parameters})'}"
    description = field.description.value if field and field.description else ""
    return Meaning(f"{head.strip()}: {symbol.type}", description, symbol.span)


def of_field(name: str, field: t.Field) -> Meaning:
    return Meaning(f"{name}: {field.type}", field.description, field.span)


def _field_of(owner: t.Type | None, name: str) -> Meaning | None:
    record = owner and t.required(owner)
    return (
        of_field(name, record.fields[name])
        if isinstance(record, t.Record) and name in record.fields
        else None
    )


def _at_end_of(model: Model, path: list[s.Name]) -> Meaning | None:
    """A collection, or a field that is reached from one through any lists and maps."""
    if not (symbol := model.globals.get(path[0].text)):
        return None
    meaning, type = of_symbol(model, symbol), symbol.type
    for name in path[1:]:
        while isinstance(type, t.Optional | t.ListOf | t.MapOf):
            [type] = t.parts(type)
        if not (inner := _field_of(type, name.text)):
            return None
        meaning, type = inner, t.part(type, name.text)
    return meaning


def of_builtin(name: str) -> Meaning | None:
    if not (forms := BUILTINS.get(name)):
        return None
    sentences = dict.fromkeys(form.sentence for form in forms)
    return Meaning("\n".join(form.signature for form in forms), "\n\n".join(sentences))


def of_declaration(model: Model, name: str, *kinds: type[s.Named]) -> Meaning | None:
    found = next((each for kind in kinds for each in model.all(kind) if each.name.text == name), None)
    match found:
        case s.Tool(description=prose):
            inputs = ", ".join(f"{each.name}: {each.type}" for each in model.tools[name].inputs.values())
            return Meaning(f"tool {name}({inputs})", prose.value, found.name.span)
        case s.Rule(sentence=prose) | s.Invariant(sentence=prose) | s.Service(description=prose):
            return Meaning(f"{type(found).__name__.lower()} {name}", prose.value, found.name.span)
        case s.Passcode(subject=subject):
            whose = model.problems.source.quote(subject.span)
            return Meaning(f"passcode {name}", f"A one-time code for `{whose}`.", found.name.span)
        case s.TypeDeclaration(span=(start, end)) | s.Mask(span=(start, end)):
            return Meaning(model.problems.source.text[start:end], "", found.name.span)
    return None
