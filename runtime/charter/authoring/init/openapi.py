"""A tool for each operation of an OpenAPI 3 or Swagger 2 document."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from charter.authoring.init import names
from charter.authoring.init.documents import list_at, object_at, text_at
from charter.authoring.init.draft import FieldDraft, ServiceDraft, SpecDraft, ToolDraft, quoted
from charter.authoring.init.schemas import SchemaProperty, Schemas
from charter.authoring.init.tools import Wanted, record_of, request_hints

_METHODS = ("get", "post", "put", "patch", "delete")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_WRITABLE_ROUTE = re.compile(r"(?!//)(?!.*/\.\.?(/|\?|$))[^#\\\s]*")
_IN_AN_ADDRESS = re.compile(r"(optional )?(list of )?(text|int|bool|number|money|date|datetime|one of \(.*)")
_SEPARATORS = {"ssv": " ", "spaceDelimited": " ", "pipes": "|", "pipeDelimited": "|", "tsv": "\t"}


def is_openapi(document: Any) -> bool:
    versions = [document.get(key) for key in ("openapi", "swagger")] if isinstance(document, dict) else []
    return any(each and not isinstance(each, dict | list) for each in versions)


def add_api(draft: SpecDraft, document: dict[str, Any], path: Path, wanted: Wanted) -> None:
    schemas = Schemas(draft)
    schemas.references.adopt(document, path)
    title = text_at(object_at(document, "info"), "title")
    draft.description = draft.description or title
    service = names.unused("api", draft.services)
    lines = [f"http at {service.upper()}_URL", *_credentials(schemas, document, service.upper())[:1]]
    draft.services[service] = ServiceDraft(service, title or "The API that these tools come from.", lines)
    for route, written in object_at(document, "paths").items():
        item = schemas.flat(written)
        for method in (each for each in item if each in _METHODS and route.startswith("/")):
            operation = _Operation(schemas, method, route, item)
            if wanted(operation.name):
                draft.add_tool(operation.tool(service))
    if not object_at(document, "paths"):
        declared = object_at(object_at(document, "components"), "schemas") | object_at(
            document, "definitions"
        )
        for name, schema in declared.items():
            schemas.shape(schema, name)


def _credentials(schemas: Schemas, document: Mapping[str, Any], prefix: str) -> list[str]:
    declared = object_at(object_at(document, "components"), "securitySchemes")
    lines = []
    for scheme in map(schemas.flat, (declared | object_at(document, "securityDefinitions")).values()):
        kind, header = text_at(scheme, "scheme", "type").lower(), text_at(scheme, "name")
        if object_at(object_at(scheme, "flows"), "clientCredentials") or scheme.get("flow") == "application":
            lines.append(f"oauth at {prefix}_TOKEN_URL client {prefix}_CLIENT secret {prefix}_SECRET")
        elif kind in ("bearer", "oauth2", "openidconnect"):
            lines.append(f"token from {prefix}_TOKEN")
        elif scheme.get("in") == "header" and re.fullmatch(r"[A-Za-z0-9_-]+", header):
            lines.append(f'header "{header}" from {prefix}_KEY')
    return lines


class _Operation:
    def __init__(self, schemas: Schemas, method: str, route: str, item: Mapping[str, Any]) -> None:
        self._schemas = schemas
        self._method = method
        self._route = route
        self._operation = object_at(item, method)
        shared_and_own = list_at(item, "parameters") + list_at(self._operation, "parameters")
        self._parameters = {
            (text_at(each, "in"), text_at(each, "name")): each for each in map(schemas.flat, shared_and_own)
        }
        self.name = names.snake_case(text_at(self._operation, "operationId") or f"{method} {route}", "tool")

    def tool(self, service: str) -> ToolDraft:
        members = list(self._members())
        inputs = self._schemas.inputs([member for _, member in members])
        placed = list(zip((place for place, _ in members), inputs, strict=True))
        hints = []
        if unsent := [name for place, name in self._parameters if place in ("header", "cookie")]:
            hints.append(f"These headers or cookies are not inputs: {', '.join(unsent)}")
        if reply := self._reply():
            hints.append(f"It gives: {self._schemas.shape(reply, f'{self.name}_result').text}")
        if request := self._request(placed):
            hints += request_hints(request, service, reads=self._method == "get")
        else:
            hints.append(
                f"It is {self._method.upper()} {self._route}, whose request must be written by hand."
            )
        return ToolDraft(self.name, text_at(self._operation, "summary", "description"), inputs, hints)

    def _members(self) -> Iterator[tuple[str, SchemaProperty]]:
        """Each with where it is sent: in the path, the query, a JSON object or list, or some other way."""
        for name in dict.fromkeys(_PLACEHOLDER.findall(self._route)):
            yield "path", _member(self._parameters.get(("path", name), {"type": "string"}), name, True)
        for (place, name), parameter in self._parameters.items():
            if place in ("query", "formData"):
                yield place, _member(parameter, name, parameter.get("required") is True)
        old_style = next((each for (place, _), each in self._parameters.items() if place == "body"), {})
        body = self._schemas.flat(self._operation.get("requestBody")) or old_style
        schema, is_json = _content(body)
        if members := list(self._schemas.members(schema)):
            sent = [each for each in members if self._schemas.flat(each.schema).get("readOnly") is not True]
            yield from (("json" if is_json else "other", each) for each in sent)
        elif schema:
            is_list = is_json and self._schemas.flat(schema).get("type") == "array"
            yield (
                "list" if is_list else "other",
                SchemaProperty("body", schema, is_list or body.get("required") is True),
            )

    def _request(self, placed: list[tuple[str, FieldDraft]]) -> str | None:
        """None where a spec's request could not carry every input."""
        in_record = "query" if self._method == "get" else "json"
        lists = [each for place, each in placed if place == "list" and each.shape.text.startswith("list of ")]
        lists = lists if in_record == "json" else []
        if any(place not in ("path", in_record) and each not in lists for place, each in placed):
            return None
        in_address = [(place, each) for place, each in placed if place not in ("json", "list")]
        in_path = {each.original: self._in_address(place, each) for place, each in placed if place == "path"}
        writable = _WRITABLE_ROUTE.fullmatch(_PLACEHOLDER.sub("_", self._route))
        if not writable or not all(self._in_address(place, each) for place, each in in_address):
            return None
        parts = _PLACEHOLDER.split(self._route)
        path = "".join(
            f"{{{in_path[part]}}}" if odd % 2 else quoted(part)[1:-1] for odd, part in enumerate(parts)
        )
        entries = [each for place, each in placed if place == in_record]
        query = partial(self._in_address, "query")
        record = record_of(entries, query) if in_record == "query" else record_of(entries)
        body = f"[each for each in {lists[0].name}]" if lists else record
        return f'{self._method} "{path}" {body}'.rstrip()

    def _in_address(self, place: str, field: FieldDraft) -> str | None:
        """The expression that gives the input in the form that the API reads, if there is one."""
        parameter = self._parameters.get((place, field.original), {})
        if not (shape := _IN_AN_ADDRESS.fullmatch(field.shape.text)) or "content" in parameter:
            return None
        optional, is_list, _ = shape.groups()
        if not is_list:
            return field.name
        if place == "path":
            return None
        # Swagger 2, which has no `schema` here, joins a list by default; OpenAPI 3 repeats its name.
        style = text_at(parameter, "style", "collectionFormat") or (
            "form" if "schema" in parameter else "csv"
        )
        if parameter.get("explode", style in ("form", "multi")) is True:
            return field.name
        joined = f"join({field.name}, {quoted(_SEPARATORS.get(style, ','))})"
        return f"if {field.name} == none then none else {joined}" if optional else joined

    def _reply(self) -> dict[str, Any]:
        responses = object_at(self._operation, "responses")
        successes = (self._schemas.flat(each) for status, each in responses.items() if status.startswith("2"))
        return next(filter(None, (_content(each)[0] for each in successes)), {})


def _member(parameter: dict[str, Any], name: str, required: bool) -> SchemaProperty:
    # Swagger 2 writes the schema in the parameter itself.
    description = {"description": parameter["description"]} if text_at(parameter, "description") else {}
    return SchemaProperty(name, (_content(parameter)[0] or parameter) | description, required)


def _content(holder: Mapping[str, Any]) -> tuple[dict[str, Any], bool]:
    """The schema of a body, a reply or a parameter, and whether it is JSON."""
    content = object_at(holder, "content")
    for media in sorted(content, key=lambda each: "json" not in each):
        return object_at(content[media], "schema"), "json" in media
    return object_at(holder, "schema"), True
