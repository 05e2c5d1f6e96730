"""Running the application on a port, in one process or several."""

import gc
import os
import socket
import sys
import tempfile
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.supervisors import Multiprocess

from charter.assembly import Agents
from charter.audit.settings import AuditorConfig
from charter.base import logs
from charter.base.errors import CharterError, InputError
from charter.domain import Domain, load
from charter.policy import Policy
from charter.serving.app import create_app
from charter.serving.listening import BACKLOG
from charter.serving.settings import Settings
from charter.serving.telemetry import SHARED_FOLDER
from charter.sessions.clock import Clock
from charter.sessions.vault import KEY_VARIABLE, sealing_key

_OPTIONS: dict[str, Any] = {
    "factory": True,
    "interface": "asgi3",
    "lifespan": "on",
    "backlog": BACKLOG,
    "server_header": False,
    "proxy_headers": False,
    # Longer than a proxy's or a client's own, so that they never send on a connection that is closing.
    "timeout_keep_alive": 75,
    "timeout_graceful_shutdown": 20,
    "timeout_worker_healthcheck": 60,
}


def check(domain: Domain, policy: Policy, settings: Settings, workers: int) -> None:
    """Raise now, as a plain message, whatever would stop a worker from starting."""
    auditor = AuditorConfig.of(policy)
    if workers > 1 and (not policy.model.base_url or (auditor.checkpoint and not auditor.base_url)):
        raise InputError(
            "each worker would load its own copy of the model; give it a `base_url` to share one"
        )
    Agents(policy)
    Clock(domain.spec.locale.zone, settings.now)
    if domain.spec.services:
        domain.connect()
        domain.disconnect()
    domain.open(settings.store, settings.data).close()


def run(
    domain: Domain, policy: Policy, settings: Settings, listener: socket.socket, workers: int, verbose: bool
) -> None:
    """Serve until the process is interrupted."""
    build = partial(_build, str(domain.path), policy, settings, verbose)
    config = uvicorn.Config(build, workers=workers, log_level="info" if verbose else "warning", **_OPTIONS)
    if workers == 1:
        try:
            uvicorn.Server(config).run([listener])
        except SystemExit:
            raise InputError("the server could not start") from None
        return
    with tempfile.TemporaryDirectory(prefix="charter-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        os.environ[KEY_VARIABLE] = sealing_key()
        Multiprocess(config, [listener]).run()


def _build(spec: str, policy: Policy, settings: Settings, verbose: bool) -> ASGIApp:
    """Runs in each worker, since a compiled spec cannot be sent to another process."""
    if verbose:
        logs.show_all()
    app = create_app(load(spec), policy, settings)
    # A full collection stops every conversation, and would spend most of its time on what is loaded by now.
    gc.freeze()
    return partial(_without_traceback, app)


async def _without_traceback(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """An expected error at startup, as from an auditor's engine, is reported as its message alone."""

    async def report(message: Message) -> None:
        error = sys.exception()
        await send({**message, "message": str(error)} if isinstance(error, CharterError) else message)

    await app(scope, receive, report if scope["type"] == "lifespan" else send)
