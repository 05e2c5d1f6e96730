"""Calls to the tools of an MCP server."""

import asyncio
import re
import shlex
from collections.abc import Mapping
from contextlib import AsyncExitStack
from contextvars import ContextVar
from decimal import Decimal
from typing import Any

import httpx2

from charter.base import exactjson
from charter.base.errors import InputError
from charter.services.endpoint import STDIO, Endpoint, ServiceReply, Write
from charter.services.errors import Missing, Refused, Unanswerable, Unavailable, error_for
from charter.services.refusals import explained
from charter_dsl.services import Request
from charter_dsl.values import Value

try:
    from mcp import Client, MCPError, StdioServerParameters
    from mcp.client.streamable_http import streamable_http_client
    from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND, CallToolResult, TextContent
except ImportError:
    raise InputError("an MCP service needs an extra: pip install 'charter-agents[mcp]'") from None

IDEMPOTENCY_KEY = "charter/idempotency-key"
_STARTUP_SECONDS = 60

# The SDKs report bad arguments as a tool's own error, in these words, before the tool has run.
_NOT_RUN = re.compile(
    r"Error executing tool \S+: \d+ validation errors? for \w+Arguments\b"
    r"|(MCP error -32602: )?"
    r"(Input validation error|Invalid arguments for tool|Unknown tool|Tool \S+ not found)"
)
# One SDK gives the code for bad arguments to a bad result too.
_RAN = re.compile(r"output (validation|schema)|structured content", re.IGNORECASE)

_responses: ContextVar[list[httpx2.Response | None]] = ContextVar("responses")
"""The current call's responses, with None for a request that never left. The SDK passes on neither."""


class _Expired(Refused):
    """The server no longer knows the session."""


class McpClient:
    def __init__(self, endpoint: Endpoint, auth: httpx2.Auth | None) -> None:
        self._auth = auth
        self._endpoint = endpoint
        self._connection: _Connection | None = None

    async def request(self, request: Request, write: Write | None) -> ServiceReply:
        try:
            return await self._call(request, write)
        except _Expired:
            return await self._call(request, write)

    async def _call(self, request: Request, write: Write | None) -> ServiceReply:
        arguments = _with_floats(dict(request.entries))
        if write and (name := self._endpoint.service.idempotency):
            arguments[name] = write.key
        meta: Any = {IDEMPOTENCY_KEY: write.key} if write else None
        if not (self._connection and self._connection.usable):
            self._connection = _Connection(self._endpoint, self._auth)
        connection = self._connection
        client = await connection.join()
        responses: list[httpx2.Response | None] = []
        _responses.set(responses)
        try:
            result = await client.call_tool(request.target, arguments, meta=meta)
        except BaseException as error:
            refusal = _refusal(error, responses, write is not None) if isinstance(error, MCPError) else None
            if responses == [None]:
                connection.usable = False
                raise Refused("cannot be reached") from None
            if refusal is None or isinstance(refusal, _Expired):
                connection.usable = False
            if refusal:
                raise refusal from None
            raise
        finally:
            connection.leave()
        if request.reasons and (reason := explained(request, None, _value_of(result))):
            raise reason
        if result.is_error:
            # Any other error may have come halfway through a write.
            raise (Unavailable if write and not _NOT_RUN.match(_text_of(result)) else Unanswerable)(
                "reported an error"
            )
        return ServiceReply(_value_of(result) if request.reply else None)

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()


class _Connection:
    """Held open by a task of its own, since the SDK must be left by the task that entered it."""

    def __init__(self, endpoint: Endpoint, auth: httpx2.Auth | None) -> None:
        self.usable = True
        self._auth = auth
        self._endpoint = endpoint
        self._users = 0
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._hold())

    async def join(self) -> Client:
        # Giving up before the request's own time is over shows that a write never left.
        patience = self._endpoint.service.timeout.total_seconds() / 2
        either: list[asyncio.Future[Any]] = [self._client, self._task]
        await asyncio.wait(either, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
        if not (self._client.done() and self.usable):
            raise Refused("cannot be reached")
        self._users += 1
        return self._client.result()

    def leave(self) -> None:
        """A connection that has failed one call stays open for the others that are on it."""
        self._users -= 1
        if not self.usable and not self._users:
            self._task.cancel()

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _hold(self) -> None:
        endpoint = self._endpoint
        try:
            async with AsyncExitStack() as stack:
                environment = {**endpoint.secrets, **endpoint.settings}
                client = await connect(stack, endpoint.address, endpoint.headers, environment, self._auth)
                self._client.set_result(client)
                await asyncio.Future()
        except Exception:
            pass  # Its text may hold the address. Each call that it cuts off reports its own failure.
        finally:
            self.usable = False


async def connect(
    stack: AsyncExitStack,
    address: str,
    headers: Mapping[str, str],
    environment: Mapping[str, str],
    auth: httpx2.Auth | None = None,
) -> Client:
    """A URL is sent the headers, and a command gets the environment. Closing `stack` disconnects."""
    if address.startswith(STDIO):
        command, *arguments = shlex.split(address.removeprefix(STDIO))
        server: Any = StdioServerParameters(command=command, args=arguments, env={**environment})
    else:
        http = _WatchedClient(auth=auth, headers=headers, timeout=None)
        server = streamable_http_client(address, http_client=await stack.enter_async_context(http))
    async with asyncio.timeout(_STARTUP_SECONDS):
        return await stack.enter_async_context(Client(server, validate_tool_results=False))


class _WatchedClient(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        responses = _responses.get([]) if request.method == "POST" else []
        try:
            responses.append(response := await super().send(request, **options))
        except (httpx2.ConnectError, Refused):
            responses.append(None)
            raise
        return response


def _refusal(error: MCPError, responses: list[httpx2.Response | None], writing: bool) -> Refused | None:
    """None unless the error shows that the tool did not run."""
    failed = [each for each in responses if each and each.is_error]
    if failed and not any(each and each.is_success for each in responses):
        last = failed[-1]
        meaning = error_for(last.status_code, last.headers, writing=writing)
        if isinstance(meaning, Unanswerable) and error.code not in (INVALID_PARAMS, METHOD_NOT_FOUND):
            # Servers answer 404 or 400 for a session that they have forgotten.
            return _Expired(str(meaning))
        if isinstance(meaning, Refused) and not isinstance(meaning, Missing):
            return meaning
    if error.code == INVALID_PARAMS and not _RAN.search(error.message):
        return Unanswerable("refused the tool's name or its arguments")
    return Refused("has no tools") if error.code == METHOD_NOT_FOUND else None


def _with_floats(value: Value) -> Value:
    """The SDK would send a decimal as text. A float has the same digits, or the call is not made."""
    if isinstance(value, dict):
        return {name: _with_floats(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_floats(item) for item in value]
    if not isinstance(value, Decimal):
        return value
    if Decimal(repr(float(value))) != value:
        raise Refused("cannot be sent a number with so many digits")
    return float(value)


def _value_of(result: CallToolResult) -> Value:
    if result.structured_content is not None:
        return result.structured_content
    text = _text_of(result)
    try:
        return exactjson.loads(text)
    except ValueError:
        return text or None


def _text_of(result: CallToolResult) -> str:
    return "".join(block.text for block in result.content if isinstance(block, TextContent))
