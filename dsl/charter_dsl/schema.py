"""A tool's inputs as JSON Schema, for models and other clients."""

from typing import Any

from charter_dsl import types as t
from charter_dsl.spec import Tool

_SIMPLE: dict[t.Type, dict[str, Any]] = {
    t.INT: {"type": "integer"},
    t.NUMBER: {"type": "number"},
    t.MONEY: {"type": "number"},
    t.BOOL: {"type": "boolean"},
    t.DATE: {"type": "string", "format": "date"},
    t.DATETIME: {"type": "string", "format": "date-time"},
    t.ANYTHING: {},
}


def input_schema(tool: Tool) -> dict[str, Any]:
    properties = {}
    for name, slot in tool.inputs.items():
        sample = slot.unmasked and slot.unmasked.stand_in("1234")
        hint = f" Where the conversation has a stand-in such as {sample}, give that." if sample else ""
        properties[name] = _described(slot.type, f"{slot.description}{hint}".lstrip())
        if isinstance(slot.default, str | int):
            properties[name]["default"] = slot.default
    required = [name for name, slot in tool.inputs.items() if slot.required]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def schema_of(type: t.Type) -> dict[str, Any]:
    """An optional is described as something to leave out, which small models handle better than null."""
    match type:
        case t.Optional(inner):
            return schema_of(inner)
        case t.Choice(values):
            return {"type": "string", "enum": list(values)}
        case t.Pattern():
            # With `pattern`, a server would force "I have none" into the shape of a real value.
            return {"type": "string", "description": f"Written as {type}."}
        case t.ListOf(item):
            return {"type": "array", "items": schema_of(item)}
        case t.MapOf(item):
            return {"type": "object", "additionalProperties": schema_of(item)}
        case t.Record(fields):
            return {
                "type": "object",
                "properties": {
                    name: _described(each.type, each.description) for name, each in fields.items()
                },
                "required": [name for name, each in fields.items() if not isinstance(each.type, t.Optional)],
            }
    return dict(_SIMPLE.get(type, {"type": "string"}))


def _described(type: t.Type, description: str) -> dict[str, Any]:
    schema = schema_of(type)
    description = " ".join(filter(None, [description, schema.get("description")]))
    return schema | ({"description": description} if description else {})
