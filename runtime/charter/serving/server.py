"""Running the application on a port, in one process or several."""

import os
import socket
import tempfile
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

import charter
from charter import logs
from charter.agent.factory import Agents
from charter.audit.settings import AuditorConfig
from charter.domain import Domain
from charter.errors import InputError
from charter.policy import Policy
from charter.serving.app import create_app
from charter.serving.settings import Settings
from charter.serving.telemetry import SHARED_FOLDER
from charter.sessions.clock import Clock

_BACKLOG = 2048
_OPTIONS: dict[str, Any] = {
    "factory": True,
    "backlog": _BACKLOG,
    "server_header": False,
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


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        raise InputError(f"cannot listen on {host} port {port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(
    domain: Domain, policy: Policy, settings: Settings, listener: socket.socket, workers: int, verbose: bool
) -> None:
    """Until the process is interrupted."""
    build = partial(_build, str(domain.path), policy, settings, verbose)
    config = uvicorn.Config(build, workers=workers, log_level="info" if verbose else "warning", **_OPTIONS)
    if workers == 1:
        uvicorn.Server(config).run([listener])
        return
    with tempfile.TemporaryDirectory(prefix="charter-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        Multiprocess(config, [listener]).run()


def _build(spec: str, policy: Policy, settings: Settings, verbose: bool) -> FastAPI:
    """Runs in each worker, since a compiled spec cannot be sent to another process."""
    if verbose:
        logs.show_all()
    return create_app(charter.load(spec), policy, settings)
