"""Requests to an HTTP API."""

import httpx2

from charter.base import exactjson
from charter.services.endpoint import MAX_REPLY_SIZE, Endpoint, ServiceReply, Write
from charter.services.errors import Refused, Unavailable, error_for
from charter.services.refusals import explained
from charter_dsl.services import Request
from charter_dsl.values import Value

_NEVER_LEFT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.InvalidURL)


class HttpClient:
    def __init__(self, endpoint: Endpoint, auth: httpx2.Auth | None) -> None:
        self._endpoint = endpoint
        # Connecting gives up first, so that a write which never left is known not to have.
        timeout = httpx2.Timeout(None, connect=endpoint.service.timeout.total_seconds() / 2)
        headers = {"Accept": "application/json", **endpoint.headers}
        self._client = httpx2.AsyncClient(auth=auth, headers=headers, timeout=timeout, follow_redirects=False)

    async def request(self, request: Request, write: Write | None) -> ServiceReply:
        headers = {} if request.body is None else {"Content-Type": "application/json"}
        if write:
            headers[self._endpoint.service.idempotency or "Idempotency-Key"] = write.key
            headers |= {"If-Match": write.version} if write.version else {}
        content = None if request.body is None else exactjson.dumps(request.body)
        url = self._endpoint.address.rstrip("/") + request.target
        # What the service sets while answering for one customer is not to be sent for the next.
        self._client.cookies.clear()
        try:
            async with self._client.stream(
                request.verb.upper(), url, headers=headers, content=content
            ) as response:
                return await _read(response, request, writing=write is not None)
        except _NEVER_LEFT as error:
            raise Refused(f"cannot be reached ({type(error).__name__})") from None

    async def close(self) -> None:
        await self._client.aclose()


async def _read(response: httpx2.Response, request: Request, writing: bool) -> ServiceReply:
    status, value = response.status_code, None
    error = None if response.is_success else error_for(status, response.headers, writing=writing)
    if status == httpx2.codes.ACCEPTED and not writing:
        raise Unavailable("has accepted the request, and has no answer to it yet")
    if error is None or isinstance(error, Refused):
        has_codes = any(each.under for each in request.reasons)
        try:
            if has_codes or (request.reply and not error):
                value = await _json_of(response, may_be_empty=not request.reply)
        except Unavailable:
            if not error:
                raise
        error = explained(request, status, value) or error
    if error:
        raise error
    version = response.headers.get("ETag", "")
    # A weak version never satisfies If-Match.
    strong = version if version and not version.startswith("W/") else None
    # A link can have several relations, in any case.
    links = (each for each in response.links.values() if "next" in each.get("rel", "").lower().split())
    return ServiceReply(
        value, strong, dict(response.headers), next((each["url"] for each in links), None), status
    )


async def _json_of(response: httpx2.Response, may_be_empty: bool) -> Value:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_SIZE:
            raise Unavailable(f"gave a reply of more than {MAX_REPLY_SIZE:,} bytes")
    try:
        return None if may_be_empty and not content else exactjson.loads(content.decode("utf-8-sig"))
    except ValueError:
        raise Unavailable("gave a reply that is not JSON") from None
