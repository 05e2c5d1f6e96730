"""Tool schemas as a model gets them, and arguments brought back into their shape."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from charter.base import exactjson

Schema = Mapping[str, Any]

_FORMATS = {"date": "YYYY-MM-DD", "date-time": "YYYY-MM-DDThh:mm:ss"}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")


def reduced(schema: Schema) -> dict[str, Any]:
    """Only the keywords that every grammar backend takes. The gate validates against the full schema."""
    kept = {word: schema[word] for word in ("type", "description", "enum", "required") if word in schema}
    if layout := _FORMATS.get(schema.get("format", "")):
        kept["description"] = f"{schema.get('description', '')} {layout}".strip()
    if "properties" in schema:
        kept["properties"] = {name: reduced(each) for name, each in schema["properties"].items()}
        kept["additionalProperties"] = False
    elif isinstance(schema.get("additionalProperties"), Mapping):
        kept["additionalProperties"] = reduced(schema["additionalProperties"])
    if "items" in schema:
        kept["items"] = reduced(schema["items"])
    if "anyOf" in schema:
        kept["anyOf"] = [reduced(each) for each in schema["anyOf"]]
    return kept


def narrowed(parameters: Schema, allowed: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """A tool's parameters, in which a text, or each text of a list, is one of those allowed for it."""

    def among(schema: Schema, values: Sequence[Any]) -> Schema:
        if "items" in schema:
            return {**schema, "items": among(schema["items"], values)}
        are_texts = values and all(isinstance(each, str) for each in values)
        return (
            {**schema, "enum": list(dict.fromkeys(values))}
            if are_texts and _types(schema) == ["string"]
            else schema
        )

    properties = parameters["properties"]
    return {
        **parameters,
        "properties": {name: among(each, allowed.get(name, ())) for name, each in properties.items()},
    }


def signature(schema: Schema) -> str:
    """A schema in a fraction of the tokens, for a prompt."""
    if "enum" in schema:
        text = " or ".join(map(exactjson.dumps, schema["enum"]))
    elif "anyOf" in schema:
        text = " or ".join(map(signature, schema["anyOf"]))
    elif "properties" in schema:
        required = schema.get("required", ())
        fields = (
            f"{name}{'' if name in required else ' (optional)'}: {signature(each)}"
            for name, each in schema["properties"].items()
        )
        text = "{" + ", ".join(fields) + "}"
    elif "items" in schema:
        text = f"[{signature(schema['items'])}, ...]"
    else:
        text = " or ".join(_types(schema)) or "any value"
    return f"{text} ({schema['description']})" if "description" in schema else text


def coerce(value: Any, schema: Schema) -> Any:
    """Undo needless quoting where the schema leaves one reading; anything else is for the gate to refuse.

    A number never becomes text, because it may have lost a leading zero.
    """
    types = set(_types(schema))
    if isinstance(value, str) and "string" not in types:
        if types & {"array", "object"}:
            with contextlib.suppress(ValueError):
                value = exactjson.loads(value)
        elif types & {"integer", "number"} and _NUMBER.fullmatch(value):
            return Decimal(value) if "." in value else int(value)
        elif "boolean" in types:
            return {"true": True, "false": False}.get(value.lower(), value)
    if isinstance(value, list) and "items" in schema:
        return [coerce(item, schema["items"]) for item in value]
    if isinstance(value, dict) and "properties" in schema:
        return {name: coerce(item, schema["properties"].get(name, {})) for name, item in value.items()}
    return value


def _types(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)
