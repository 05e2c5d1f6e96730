"""JSON Schema as Charter's types. What they cannot express becomes `anything`."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from charter.authoring.init import names
from charter.authoring.init.documents import Reference, References, list_at, object_at, text_at
from charter.authoring.init.draft import (
    ANYTHING,
    BOOL,
    INT,
    MAX_DEPTH,
    TEXT,
    FieldDraft,
    Shape,
    SpecDraft,
    decimal,
    one_of,
    quoted,
)
from charter_dsl.values import number_problem

_FORMATS = {"date": Shape("date"), "date-time": Shape("datetime")}
_LIMITS = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern"]


class SchemaProperty(NamedTuple):
    name: str
    schema: Any
    required: bool


class Schemas:
    def __init__(self, draft: SpecDraft) -> None:
        self.references = References()
        self._draft = draft
        self._unfinished = 0
        # By identity. Holding the schema keeps its id from being reused.
        self._shapes: dict[int, tuple[Any, Shape]] = {}

    def flat(self, node: Any) -> dict[str, Any]:
        """An object with whatever its `$ref` and `allOf` lead to merged in."""
        merged: dict[str, Any] = {}
        waiting, visited = [node], set()
        while waiting:
            part = waiting.pop()
            if isinstance(part, dict) and id(part) not in visited:
                visited.add(id(part))
                properties = object_at(part, "properties") | object_at(merged, "properties")
                required = list_at(part, "required") + list_at(merged, "required")
                merged = part | merged | ({"properties": properties} if properties else {})
                merged |= {"required": required} if required else {}
                waiting += [*list_at(part, "allOf"), self._referred_to(part)]
        return merged

    def members(self, schema: Any) -> Iterator[SchemaProperty]:
        schema = self.flat(schema)
        for name, each in object_at(schema, "properties").items():
            yield SchemaProperty(name, each, name in list_at(schema, "required"))

    def inputs(self, members: list[SchemaProperty]) -> list[FieldDraft]:
        """One for each member, even where two have one name."""
        renamed = names.renamed((each.name for each in members), names.NOT_FOR_VALUES)
        inputs: dict[str, FieldDraft] = {}
        for member in members:
            name = renamed[member.name]
            name = names.unused(name, {*inputs, *renamed.values()}) if name in inputs else name
            inputs[name] = self._field(name, member, is_input=True)
        return list(inputs.values())

    def shape(self, schema: Any, name: str) -> Shape:
        """`name` is for a record that has none of its own."""
        while isinstance(schema, dict) and len(list_at(schema, "allOf")) == 1 and "properties" not in schema:
            if schema.get("nullable") is True:
                return self.shape(schema | {"nullable": False}, name).within("optional")
            schema = schema["allOf"][0]
        if not isinstance(schema, dict) or self._unfinished > MAX_DEPTH:
            return ANYTHING
        if isinstance(reference := schema.get("$ref"), Reference) and "properties" not in schema:
            shape = self._once(self._referred_to(schema), reference.name or name)
            return shape.within("optional") if schema.get("nullable") is True else shape
        return self._once(schema, name)

    def _once(self, schema: Any, name: str) -> Shape:
        if id(schema) not in self._shapes:
            # This is what a schema that contains itself finds.
            self._shapes[id(schema)] = schema, ANYTHING
            self._unfinished += 1
            self._shapes[id(schema)] = schema, self._convert(self.flat(schema), name)
            self._unfinished -= 1
        return self._shapes[id(schema)][1]

    def _convert(self, schema: Mapping[str, Any], name: str) -> Shape:
        kinds = [each for each in list_at(schema, "type") or [schema.get("type")] if isinstance(each, str)]
        values = [schema["const"]] if "const" in schema else list_at(schema, "enum")
        options = list_at(schema, "anyOf") + list_at(schema, "oneOf")
        others = [each for each in options if self.flat(each).get("type") != "null"]
        nullable = (
            "null" in kinds or None in values or schema.get("nullable") is True or len(others) < len(options)
        )
        values = values or [each for option in others for each in self._values(option)]
        values = [each for each in values if each is not None]
        if values and all(isinstance(each, str) for each in values):
            shape = one_of(values)
        elif others and not kinds and "properties" not in schema:
            shape = _either({self.shape(each, name) for each in others})
        else:
            implied = "object" if "properties" in schema else "array" if "items" in schema else ""
            shape = _either(
                {self._plain(kind, schema, name) for kind in kinds or [implied] if kind != "null"}
            )
        return shape.within("optional") if nullable else shape

    def _values(self, option: Any) -> list[Any]:
        """The values that one alternative allows; `...` stands for those that cannot be listed."""
        schema = self.flat(option)
        return [schema["const"]] if "const" in schema else list_at(schema, "enum") or [...]

    def _plain(self, kind: str, schema: Mapping[str, Any], name: str) -> Shape:
        match kind.lower():
            case "string":
                return _FORMATS.get(text_at(schema, "format"), TEXT)
            case "integer":
                return INT
            case "number":
                return decimal(name)
            case "boolean":
                return BOOL
            case "array":
                return self.shape(schema.get("items"), names.singular(name)).within("list of")
            case "object" if members := list(self.members(schema)):
                renamed = names.renamed(each.name for each in members)
                return self._draft.record(name, [self._field(renamed[each.name], each) for each in members])
            case "object":
                return self.shape(schema.get("additionalProperties"), names.singular(name)).within("map of")
        return ANYTHING

    def _field(self, name: str, member: SchemaProperty, *, is_input: bool = False) -> FieldDraft:
        schema, shape = self.flat(member.schema), self.shape(member.schema, name)
        default = _literal(schema.get("default"), shape) if is_input and not member.required else None
        # A record that is sent to an API lacks what only the API fills in, and the other way round.
        one_way = schema.get("readOnly") is True or schema.get("writeOnly") is True
        if (not member.required or (one_way and not is_input)) and default is None:
            shape = shape.within("optional")
        limits = [
            f"{each} {schema[each]}"
            for each in _LIMITS
            if type(schema.get(each)) in (int, float, Decimal, str)
        ]
        remark = f"not enforced yet: {', '.join(limits)}" if limits else ""
        return FieldDraft(name, member.name, shape, text_at(schema, "description"), default, remark)

    def _referred_to(self, node: Mapping[str, Any]) -> Any:
        if isinstance(reference := node.get("$ref"), Reference):
            try:
                return self.references.target(reference)
            except LookupError:
                self._draft.note(
                    f"the $ref {quoted(reference.text)} was not found on this machine, and is left out"
                )
        return None


def _either(shapes: set[Shape]) -> Shape:
    if len(shapes) == 2 and INT in shapes and shapes & {Shape("number"), Shape("money")}:
        shapes = shapes - {INT}
    return shapes.pop() if len(shapes) == 1 else ANYTHING


def _literal(value: Any, shape: Shape) -> str | None:
    """A default as a spec writes it, if it is a plain value of the input's own type."""
    if isinstance(value, bool):
        return str(value).lower() if shape == BOOL else None
    if isinstance(value, str):
        return quoted(value) if shape == TEXT or quoted(value) in shape.choices else None
    if isinstance(value, int | float | Decimal):
        number = Decimal(str(value))
        fits = shape.text in ("number", "money") or (shape == INT and isinstance(value, int))
        return f"{number:f}" if fits and number.is_finite() and not number_problem(number) else None
    return None
