"""The two pages, and what a monitor reads."""

from functools import cache
from pathlib import Path
from typing import Literal

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from charter.serving import wire
from charter.serving.callers import Caller, Host

router = wire.router("", "server")

Asset = Literal["style.css", "shared.js", "kept.js", "chat.js", "operator.js", "case.js", "fields.js"]

_PAGES = Path(__file__).parents[1] / "pages"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    # No other site may frame a page, where it could trick someone into pressing Confirm or Approve.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


@router.get("/health")
async def check_health(request: Request) -> Response:
    """200 if the store can commit a write. It needs no token."""
    await Caller(request).worker.health.check()
    return wire.respond({"status": "ok"})


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def read_metrics(host: Host) -> Response:
    return Response(host.worker.telemetry.exposition(), media_type=CONTENT_TYPE_LATEST)


@router.get("/", include_in_schema=False)
async def chat_page() -> Response:
    return _file("chat.html")


@router.get("/operator", include_in_schema=False)
async def operator_page() -> Response:
    return _file("operator.html")


@router.get("/assets/{name}", include_in_schema=False)
async def asset(name: Asset) -> Response:
    return _file(name)


def _file(name: str) -> Response:
    return Response(_read(name), headers=_HEADERS, media_type=_TYPES[Path(name).suffix])


@cache
def _read(name: str) -> bytes:
    return (_PAGES / name).read_bytes()
