"""The MCP handlers. Before protocol 2026-07-28 a server asks the client; since, the client calls again."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any, Self

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from charter.audit import Auditor
from charter.base import exactjson
from charter.base.errors import CharterError, InputError
from charter.base.logs import get_logger
from charter.domain import Domain
from charter.help.meaning import Meanings
from charter.models.pool import ModelPool
from charter.policy import Policy
from charter.services.errors import Unavailable
from charter.serving.mcp import listing
from charter.serving.mcp.calls import Asking, McpCall, ResumePoint
from charter.serving.mcp.clients import HANDLE, Clients, McpCaller, new_secret
from charter.serving.mcp.forms import ElicitationForm
from charter.serving.problems import Problem
from charter.serving.staff import proxy_token_from_environment, roles_among, staff_from_environment
from charter.sessions.gate import MAX_ATTEMPTS
from charter.sessions.outcome import Outcome
from charter.stores.database import Database
from charter.stores.protocol import StoreError, Superseded

IDENTITY_HEADER = "Charter-Verified"

_FORM = "form"
_STORE_DOWN = "The records cannot be reached just now. Look them up again before repeating any change."

_Context = ServerRequestContext[str, Any]
_log = get_logger(__name__)


class ToolServer:
    """Use it in an `async with` block, which starts and stops the policy's auditor."""

    def __init__(
        self,
        domain: Domain,
        store: Database,
        policy: Policy | None = None,
        *,
        verified: Mapping[str, Any] | None = None,
        trust_header: bool = False,
        now: str | None = None,
    ) -> None:
        """`verified` is the identity of every client. With `trust_header`, a request may give its own."""
        if taken := [name for name, tool in domain.spec.tools.items() if HANDLE in tool.inputs]:
            raise InputError(f"`{taken[0]}` has an input `{HANDLE}`, which MCP needs; give it another name")
        policy = policy or Policy(domain=domain.name)
        self._spec = domain.spec
        self._verified = verified or {}
        self._trust_header = trust_header
        self._roles = roles_among(staff_from_environment(), proxy_token_from_environment())
        self._clients = Clients(domain, store, policy, now)
        self._resources = AsyncExitStack()
        self._meanings = self._resources.push_async_exit(Meanings(policy.embeddings))
        self._auditor = Auditor(policy, self._resources.push_async_exit(ModelPool()))
        self.sdk: Server[str] = Server(
            domain.name,
            version=version("charter-agents"),
            instructions=listing.instructions(domain),
            lifespan=_connection_secret,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    async def __aenter__(self) -> Self:
        await self._resources.enter_async_context(self._auditor)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    async def _list_tools(
        self, context: _Context, _: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        with_handle = _session_of(context) is None
        tools = [listing.described(each, with_handle=with_handle) for each in self._spec.tools.values()]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, context: _Context, request: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if request.name not in self._spec.tools:
            tools = ", ".join(self._spec.tools)
            raise MCPError(
                types.INVALID_PARAMS, f"Unknown tool {request.name[:100]!r}. The tools are: {tools}."
            )
        try:
            return await self._converse(context, request)
        except StoreError as error:
            _log.warning("store_failed", error=str(error))
            refusal = Outcome("", request.name, "failed", message=_STORE_DOWN)
        except (Unavailable, Problem) as error:
            refusal = Outcome("", request.name, "failed", message=f"Nothing was done: {error}.")
        except CharterError as error:
            refusal = Outcome("", request.name, "invalid", message=str(error))
        return listing.result_of(refusal, None)

    async def _converse(
        self, context: _Context, request: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        arguments = dict(request.arguments or {})
        handle, place, answer = arguments.pop(HANDLE, None), None, None
        if request.request_state is not None:
            handle, place = _read_state(request.request_state)
            given = (request.input_responses or {}).get(_FORM)
            answer = given if isinstance(given, types.ElicitResult) else None
        caller = self._caller(context, handle)
        # A connection's secret stays here: its digest is enough to tell whose question this is.
        handle = caller.key if caller.has_session else caller.secret
        while True:
            step = await self._step(caller, request.name, arguments, _can_ask(context), place, answer)
            if isinstance(step, Outcome):
                return listing.result_of(step, None if caller.has_session else handle)
            if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                return _input_required(step, handle)
            place, answer = step.place, await self._elicit(context, step.form)

    async def _step(
        self,
        caller: McpCaller,
        tool: str,
        arguments: Mapping[str, Any],
        can_ask: bool,
        place: ResumePoint | None,
        answer: types.ElicitResult | None,
    ) -> Outcome | Asking:
        async with self._clients.turn(caller) as gate:
            self._auditor.attach(gate)
            gate.articles.weigh = self._meanings.weigh
            gate.approvals.roles = self._roles
            call = McpCall(gate, tool, arguments, can_ask)
            for _ in range(MAX_ATTEMPTS):
                # Another worker may take a step first, and it may be this very one.
                with suppress(Superseded):
                    return await (call.resume(place, answer) if place else call.begin())
        raise Superseded

    def _caller(self, context: _Context, handle: object) -> McpCaller:
        verified = self._identity(context)
        if session := _session_of(context):
            caller = McpCaller(session, verified, has_session=True, may_begin=True)
            if handle and handle != caller.key:
                raise InputError("this belongs to another conversation, so nothing was done")
            return caller
        return McpCaller(str(handle or new_secret()), verified, has_session=False, may_begin=not handle)

    def _identity(self, context: _Context) -> Mapping[str, Any]:
        given = [] if context.request is None else context.request.headers.getlist(IDENTITY_HEADER)
        if not given:
            return self._verified
        if not self._trust_header:
            raise InputError(f"this server takes no {IDENTITY_HEADER} header; start it with --trust-header")
        try:
            # A second header would be the client's own, passed on by a proxy that added to it.
            [text] = given
            return {**exactjson.loads(text.encode("latin-1").decode()), **self._verified}
        except (TypeError, ValueError):
            example = '{"customer_id": "ada"}'
            raise InputError(f"{IDENTITY_HEADER} must be given once, as JSON such as {example}") from None

    async def _elicit(self, context: _Context, form: ElicitationForm) -> types.ElicitResult | None:
        try:
            async with asyncio.timeout(self._spec.lapse.total_seconds()):
                return await context.session.elicit_form(form.message, form.schema, context.request_id)
        except (MCPError, TimeoutError, ValidationError):
            return None


@asynccontextmanager
async def _connection_secret(_: Server[str]) -> AsyncIterator[str]:
    yield new_secret()


def _session_of(context: _Context) -> str | None:
    """What only this client holds. The current protocol has nothing of the kind over HTTP."""
    if context.request is None:
        return context.lifespan_context
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return None
    session: str | None = context.request.headers.get("Mcp-Session-Id")
    return session


def _can_ask(context: _Context) -> bool:
    capabilities = context.session.client_capabilities
    elicitation = capabilities.elicitation if capabilities else None
    # A client that names no mode has forms.
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def _input_required(asking: Asking, handle: str) -> types.InputRequiredResult:
    form = types.ElicitRequestFormParams(message=asking.form.message, requested_schema=asking.form.schema)
    return types.InputRequiredResult(
        input_requests={_FORM: types.ElicitRequest(params=form)},
        request_state=f"{handle}.{asking.place.call_id}.{asking.place.seen}",
    )


def _read_state(state: str) -> tuple[str, ResumePoint]:
    try:
        handle, call_id, seen = state.split(".")
        if handle:
            return handle, ResumePoint(call_id, int(seen))
    except ValueError:
        pass
    raise InputError("this is not a request state of this server, so nothing was done")
