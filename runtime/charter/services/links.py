"""The connections to a spec's services, which all of a process's conversations share."""

import asyncio
import atexit
import logging
import threading
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, cast

import httpcore2  # noqa: F401 - its loggers must exist to be filtered, and httpx2 would import it later

from charter.base.workers import Workers
from charter.services.endpoint import Client, Endpoint, ServiceReply, Write
from charter.services.errors import Busy, Unavailable
from charter.services.ledger import Ledger
from charter.services.paging import payload_of, read_whole
from charter.services.secrets import Secrets
from charter.services.tokens import bearer_for
from charter.stores.feeds import STORED
from charter_dsl import types as t
from charter_dsl.conform import Conformer, Misfit
from charter_dsl.services import Request, Service
from charter_dsl.values import Value

if TYPE_CHECKING:
    from charter.services.sql import SqlClient

MAX_WAITING = 64

_FIRST_PAUSE_SECONDS = 0.1
_THREAD = "charter-services"
_LIBRARIES = ("httpx2", "httpcore2", "mcp", "client", "authlib")
_DECLARED = Conformer(keep_undeclared=False)


class Links:
    """Requests run on a loop of their own, so that any thread can wait for one."""

    def __init__(self, services: Mapping[str, Service], environment: Mapping[str, str]) -> None:
        self._endpoints = {name: Endpoint.read(service, environment) for name, service in services.items()}
        self.secrets = Secrets()
        for endpoint in self._endpoints.values():
            address = {endpoint.service.address: endpoint.address.rstrip("/")}
            for variable, secret in (address | {**endpoint.secrets}).items():
                self.secrets.learn(variable, secret)
        self._clients = {
            name: _client_for(endpoint, self.secrets) for name, endpoint in self._endpoints.items()
        }
        self.workers = Workers(MAX_WAITING)
        self.ledger = Ledger()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name=_THREAD, daemon=True)
        self._thread.start()
        for name in list(logging.root.manager.loggerDict):
            if name.partition(".")[0] in _LIBRARIES:
                logging.getLogger(name).addFilter(_is_not_about_a_service)
        atexit.register(self.close)

    def request(self, request: Request, write: Write | None = None) -> ServiceReply:
        """Blocks until there is a reply of the declared type. Raises Unavailable."""
        try:
            return asyncio.run_coroutine_threadsafe(self._request(request, write), self._loop).result()
        except Unavailable as error:
            raise error.of(request.service) from None

    def database(self, service: str) -> "SqlClient":
        return cast("SqlClient", self._clients[service])

    def hide(self, value: Value) -> Value:
        return self.secrets.hide(value)

    def close(self) -> None:
        atexit.unregister(self.close)
        for client in self._clients.values():
            asyncio.run_coroutine_threadsafe(client.close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.workers.close()

    async def _request(self, request: Request, write: Write | None) -> ServiceReply:
        endpoint = self._endpoints[request.service]
        seconds = endpoint.service.timeout.total_seconds()
        # A row is written back, so what the spec does not declare in its JSON has to stay with it.
        conformer = STORED if endpoint.service.protocol == "sql" else _DECLARED
        try:
            if write is None:
                reply = await read_whole(request, partial(self._read, seconds), endpoint.address)
            else:
                async with asyncio.timeout(seconds):
                    reply = await self._clients[request.service].request(request, write)
                reply = reply._replace(value=payload_of(request, reply)) if request.reply else reply
            value = self._conformed(reply.value, request.reply, conformer) if request.reply else None
            return ServiceReply(value, reply.version, status=reply.status)
        except Unavailable:
            raise
        except Misfit as misfit:
            raise Unavailable(f"gave a reply in which {misfit}") from None
        except TimeoutError:
            raise Unavailable(f"did not answer within {seconds:g} seconds") from None
        except Exception as error:
            # A library's own message is apt to quote the address.
            raise Unavailable(f"failed to answer ({type(error).__name__})") from None

    async def _read(self, seconds: float, request: Request) -> ServiceReply:
        """A busy service is asked again for as long as the timeout allows."""
        pause, deadline = _FIRST_PAUSE_SECONDS, self._loop.time() + seconds
        async with asyncio.timeout_at(deadline):
            while True:
                try:
                    return await self._clients[request.service].request(request, None)
                except Busy as busy:
                    wait = pause if busy.seconds is None else max(busy.seconds, pause / 10)
                    if self._loop.time() + wait >= deadline:
                        raise
                await asyncio.sleep(wait)
                pause *= 2

    def _conformed(self, value: Value, type: t.Type, conformer: Conformer) -> Value:
        try:
            return conformer.conform(value, type)
        except Misfit as misfit:
            # Its text quotes the start of the value, which could be the start of a secret.
            conformer.conform(self.hide(value), type)
            raise Misfit("does not fit its type", misfit.path) from None


def _client_for(endpoint: Endpoint, secrets: Secrets) -> Client:
    if endpoint.service.protocol == "sql":
        from charter.services.sql import SqlClient

        return SqlClient(endpoint)
    auth = bearer_for(endpoint, secrets)
    if endpoint.service.protocol == "mcp":
        from charter.services.mcp import McpClient

        return McpClient(endpoint, auth)
    from charter.services.http import HttpClient

    return HttpClient(endpoint, auth)


def _is_not_about_a_service(_: logging.LogRecord) -> bool:
    """The libraries log each address that they use."""
    return threading.current_thread().name != _THREAD
