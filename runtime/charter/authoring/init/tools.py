"""Tools drafted from a list of them: OpenAI's, or what an MCP server offers."""

import asyncio
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from operator import attrgetter
from typing import Any

from charter.authoring.init import names
from charter.authoring.init.documents import list_at, object_at, text_at
from charter.authoring.init.draft import FieldDraft, ServiceDraft, SpecDraft, ToolDraft, quoted
from charter.authoring.init.schemas import Schemas
from charter.base.errors import InputError

Wanted = Callable[[str], bool]

_SCHEMA_KEYS = ("parameters", "inputSchema", "input_schema")
_PATIENCE_SECONDS = 90
_MOST_TOOLS = 10_000


def listed_tools(document: Any) -> list[Any] | None:
    """The entries of a tool list, alone or within a request. None if the document is something else."""
    entries = document if isinstance(document, list) else list_at(document, "tools")
    entries = entries or list_at(document, "functions") or list_at(object_at(document, "result"), "tools")
    entries = entries or [document]
    return entries if any(map(_is_tool, entries)) else None


def add_tools(draft: SpecDraft, entries: Sequence[Any], wanted: Wanted, service: str | None = None) -> None:
    schemas = Schemas(draft)
    for position, entry in enumerate(entries, 1):
        function = object_at(entry, "function") or entry
        if not (original := text_at(function, "name")):
            draft.note(f"entry {position} of the tool list is not a function with a name, and is left out")
            continue
        name = names.identifier(original, "tool")
        if not wanted(name):
            continue
        parameters, result = _parameters(function), object_at(function, "outputSchema")
        schemas.references.adopt(parameters)
        schemas.references.adopt(result)
        inputs = schemas.inputs(list(schemas.members(parameters)))
        if not inputs and parameters.keys() & {"anyOf", "oneOf"}:
            draft.note(f"`{name}` takes alternative sets of inputs, which are left out")
        hints = [f"Its name was {quoted(original)}."] if name != original else []
        if result:
            hints.append(f"It gives: {schemas.shape(result, f'{name}_result').text}")
        if service:
            request = f"call {quoted(original)} {record_of(inputs)}".rstrip()
            reads = object_at(function, "annotations").get("readOnlyHint") is True
            hints += request_hints(request, service, reads=reads)
        draft.add_tool(ToolDraft(name, text_at(function, "description", "title"), inputs, hints))


def add_server(draft: SpecDraft, address: str, token_variable: str | None, wanted: Wanted) -> None:
    """The server's tools are listed, and none is called. Its address stays out of the spec."""
    entries = _offered_by(address, token_variable)
    name = names.unused("server", draft.services)
    lines = [f"mcp at {name.upper()}_ADDRESS", *[f"token from {token_variable}"] * bool(token_variable)]
    draft.services[name] = ServiceDraft(name, "The MCP server that these tools come from.", lines)
    add_tools(draft, entries, wanted, name)


def record_of(
    inputs: Iterable[FieldDraft], value: Callable[[FieldDraft], str | None] = attrgetter("name")
) -> str:
    """The inputs under their names in the source; nothing if there are none."""
    entries = [f"{e.name if e.name == e.original else quoted(e.original)}: {value(e)}" for e in inputs]
    return f"{{{', '.join(entries)}}}" if entries else ""


def request_hints(request: str, service: str, *, reads: bool) -> list[str]:
    if reads:
        return [
            f"To read from the service, give `{service}` a `look up` or `ask` line that ends:",
            f"with {request}",
        ]
    return ["To pass the call on, once the customer has agreed:", f"send {request} to {service}"]


def _is_tool(entry: Any) -> bool:
    function = object_at(entry, "function") or entry
    schema = _parameters(function)
    described = text_at(schema, "type").lower() == "object" or "properties" in schema
    return bool(text_at(function, "name")) and (described or text_at(entry, "type") == "function")


def _parameters(function: Any) -> dict[str, Any]:
    return next(filter(None, (object_at(function, key) for key in _SCHEMA_KEYS)), {})


def _offered_by(address: str, token_variable: str | None) -> list[dict[str, Any]]:
    from charter.services.mcp import connect

    secrets = {token_variable: os.environ.get(token_variable, "").strip()} if token_variable else {}
    if not all(secrets.values()):
        raise InputError(f"the environment variable {token_variable} is not set")
    headers = {"Authorization": f"Bearer {secrets[token_variable]}"} if token_variable else {}

    async def list_all() -> list[dict[str, Any]]:
        async with asyncio.timeout(_PATIENCE_SECONDS), AsyncExitStack() as stack:
            client = await connect(stack, address, headers, secrets)
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor and len(tools) < _MOST_TOOLS:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            return [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]

    try:
        return asyncio.run(list_all())
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        # The error's own text, like the address, may hold a secret.
        raise InputError(
            f"the MCP server did not list its tools ({type(error).__name__}); check its address or command, "
            "and give --token-env if it needs a token. For an OpenAPI document, give a file."
        ) from None
