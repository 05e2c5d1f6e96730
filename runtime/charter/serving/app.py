"""The ASGI application."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from charter.assembly import Agents
from charter.base.errors import CharterError
from charter.base.logs import get_logger
from charter.domain import Domain
from charter.models import Model
from charter.policy import Policy
from charter.services.errors import Unavailable
from charter.serving.problems import Problem, conflict, not_found
from charter.serving.retention import keep_tidy
from charter.serving.routes import completions, conversations, gate, operator, personal, site
from charter.serving.settings import Settings
from charter.serving.staff import STAFF_VARIABLE
from charter.serving.telemetry import MeasuredDatabase, MeasuredPool, Telemetry
from charter.serving.wire import respond
from charter.serving.worker import ServerWorker
from charter.sessions.approvals import NotPermitted
from charter.sessions.staff import NotNow
from charter.stores.conversations import UnknownConversation
from charter.stores.protocol import StoreError

log = get_logger(__name__)

_CODES = {404: "not_found", 413: "too_large"}


def create_app(
    domain: Domain, policy: Policy, settings: Settings, *, models: Sequence[Model] = ()
) -> FastAPI:
    """The app's lifespan opens the store, the services and the models. `models` stand in for their names."""
    telemetry = Telemetry(domain.spec)
    for role in () if settings.roles is None else sorted(set(domain.spec.roles) - settings.roles):
        log.warning(f"calls that need this role are denied: nobody in {STAFF_VARIABLE} has it", role=role)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as opened:
            if domain.spec.services:
                domain.connect()
                opened.callback(domain.disconnect)
            store = opened.enter_context(MeasuredDatabase(settings.store, telemetry))
            domain.attach(store, settings.data)
            pool = await opened.enter_async_context(MeasuredPool(telemetry, *models))
            agents = await opened.enter_async_context(Agents(policy, pool))
            app.state.worker = ServerWorker(domain, store, agents, telemetry, settings)
            opened.push_async_callback(app.state.worker.aclose)
            app.state.worker.run_in_background(keep_tidy(store, settings.retention))
            yield

    async def refuse(request: Request, error: Exception) -> Response:
        problem = _as_problem(error)
        telemetry.refusals.labels(problem.code).inc()
        return respond(
            {"error": {"code": problem.code, "message": str(problem)}}, problem.status, problem.headers
        )

    app = FastAPI(
        title=f"Charter: {domain.name}",
        version="1",
        lifespan=lifespan,
        # The interactive documentation would load its scripts from another site.
        docs_url=None,
        redoc_url=None,
        exception_handlers=dict.fromkeys((CharterError, HTTPException, RequestValidationError), refuse),
        generate_unique_id_function=lambda route: route.name,
        # Its logs would quote what a customer sent.
        telemetry={"auto_configure": True, "logs": False, "metrics": False, "operation_spans": False},
    )
    app.state.settings = settings
    for module in conversations, completions, gate, operator, personal, site:
        app.include_router(module.router)
    return app


def _as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case UnknownConversation():
            return not_found()
        case NotPermitted():
            return Problem(403, "forbidden", str(error))
        case NotNow():
            return conflict(error.code, str(error))
        case StoreError():
            log.error("the store failed", cause=str(error))
            return Problem(
                503, "store_unavailable", "the store is not answering; try again", {"Retry-After": "5"}
            )
        case Unavailable():
            return Problem(503, "service_unavailable", f"{error}; try again", {"Retry-After": "5"})
        case HTTPException():
            return Problem(
                error.status_code, _CODES.get(error.status_code, "invalid"), error.detail, error.headers
            )
        case RequestValidationError() if isinstance(error.body, bytes):
            return Problem(415, "invalid", "send JSON, with `Content-Type: application/json`")
        case RequestValidationError():
            faults = [f"{'.'.join(map(str, each['loc']))[:80]}: {each['msg']}" for each in error.errors()[:5]]
            return Problem(400, "invalid", "; ".join(faults))
    return Problem(400, "invalid", str(error))
