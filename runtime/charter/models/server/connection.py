"""Sending a request until it is answered. Nothing goes with it but what the policy names."""

import asyncio
import os
import re
import ssl
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import MEGABYTE
from charter.base.logs import get_logger
from charter.base.retries import retry_after
from charter.models.protocol import ContextOverflow, ModelError, ModelUnavailable
from charter.models.server.failures import RequestRejected, ServerFailure, failure_in
from charter.policy import ModelConfig

log = get_logger(__name__)

_FAULT_RETRIES = 2
_MAX_REPLY_SIZE = 16 * MEGABYTE
_MAX_HEADER_SIZE = 65_536
_IDLE_SECONDS = 4
"""Less than the five after which most servers close a connection."""
_NO_TOOLS = re.compile(r"tool.choice|support tools")


class ModelConnection:
    def __init__(self, config: ModelConfig, endpoint: str = "chat/completions") -> None:
        self._config = config
        self._url = f"{(config.base_url or '').rstrip('/')}/{endpoint}"
        key = _secret(config.api_key_env, "api_key_env") if config.api_key_env else None
        named = {name: _secret(each, "headers_env") for name, each in (config.headers_env or {}).items()}
        self._secrets = sorted(filter(None, [key, *named.values()]), key=len, reverse=True)
        self._headers = {"Content-Type": "application/json", "Accept": "application/json"}
        # Some servers want a key, and take any.
        self._headers["Authorization"] = f"Bearer {key or 'none'}"
        self._headers |= {name.title(): value for name, value in named.items()}
        self._session: aiohttp.ClientSession | None = None

    async def post(self, body: Mapping[str, Any]) -> Any:
        """The reply as JSON, or else as text. A server that is down or busy is tried for `wait` seconds."""
        content = exactjson.dumps(body).encode()
        deadline = time.monotonic() + self._config.wait
        pause, faults = 0.1, 0
        while True:
            asked = None
            try:
                response, text = await self._exchange(content)
            except aiohttp.ClientError:
                advice = "check that it is running and that `base_url` is right"
                error: ModelError = self.outage(f"cannot be reached; {advice}")
            else:
                reply = _parsed(text)
                if not (failure := failure_in(response.status, text, reply)):
                    return reply
                error, asked = self._error_for(failure), retry_after(response.headers)
                faults += failure.kind == "fault"
                if failure.kind in ("overflow", "refused") or faults > _FAULT_RETRIES:
                    raise error
            left = deadline - time.monotonic()
            if asked and asked > left:
                busy = ModelUnavailable(
                    f"{error}\nIt asks for a wait of {asked:.0f} seconds; `wait` allows less."
                )
                busy.retry_after = asked
                raise busy
            if left <= 0:
                raise error
            seconds = min(max(pause, asked or 0), left)
            if seconds >= 1:
                log.warning("waiting for the model server", url=self._url, seconds_left=round(left))
            await asyncio.sleep(seconds)
            pause = min(pause * 2, 8)

    def error(self, what: str, answer: str = "") -> ModelError:
        for secret in self._secrets:
            answer = answer.replace(secret, "[key]")
        message = f"the model server at {self._config.base_url} {what}"
        if answer:
            message += ": " + "".join(c for c in " ".join(answer[:500].split()) if c.isprintable())
        return ModelError(message)

    def outage(self, what: str) -> ModelUnavailable:
        return ModelUnavailable(str(self.error(what)))

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    async def _exchange(self, content: bytes) -> tuple[aiohttp.ClientResponse, str]:
        session = self._session = self._session or self._open_session()
        try:
            async with (
                asyncio.timeout(self._config.timeout),
                session.post(self._url, data=content, allow_redirects=False) as response,
            ):
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > _MAX_REPLY_SIZE:
                        raise self.error(f"gave a reply of more than {_MAX_REPLY_SIZE:,} bytes")
        except TimeoutError:
            raise self.outage(f"did not answer within {self._config.timeout:g} seconds") from None
        return response, body.decode("utf-8-sig", errors="replace")

    def _open_session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=_tls_for(self._url)),
            headers=self._headers,
            proxy=_proxy_for(self._url),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            max_field_size=_MAX_HEADER_SIZE,
        )

    def _error_for(self, failure: ServerFailure) -> ModelError:
        what = "answered with an error" if failure.status == 200 else f"answered with status {failure.status}"
        message = str(self.error(what, failure.text))
        if failure.kind == "overflow":
            return ContextOverflow(message)
        if failure.kind == "busy":
            return ModelUnavailable(message)
        if _NO_TOOLS.search(failure.text):
            message += "\nFor a server that cannot call tools, set `mode: constrained` or `mode: guided`."
        if 300 <= failure.status < 400:
            message += "\nA redirect is not followed; give the server's final address as `base_url`."
        return RequestRejected(message, failure)


def _proxy_for(url: str) -> str | None:
    """Looked up once. The client's own `trust_env` does so for each request, and also reads `.netrc`."""
    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc) or proxy_bypass(address.hostname or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _tls_for(url: str) -> ssl.SSLContext | bool:
    """The same certificates are trusted as for a spec's services, which on any system are its own."""
    if urlsplit(url).scheme != "https":
        return True
    from httpx2 import create_ssl_context

    return create_ssl_context()


def _parsed(text: str) -> Any:
    try:
        return exactjson.loads(text)
    except ValueError:
        return text


def _secret(variable: str, setting: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise InputError(f"the environment variable {variable}, which `{setting}` names, is not set")
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"the environment variable {variable} holds characters that a key cannot have")
    return value
