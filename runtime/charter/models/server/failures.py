"""What a server's error means. No two servers word one alike, and some send it with status 200."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from charter.models.protocol import ModelError

Kind = Literal["busy", "fault", "overflow", "refused"]

_BUSY = {408, 429, 502, 503, 504, 529}
_BUSY_WORDS = re.compile(
    r"rate.?limit|too many requests|throttl|overloaded|unavailable|\bbusy\b|timed? ?out|try again", re.I
)
_NO_CREDIT = re.compile(r"insufficient.quota", re.I)
_OVERFLOW = re.compile(
    r"context.(length|size|window|limit)|max(imum)?.(model|prompt|input|sequence|seq).(len|tokens)"
    r"|(prompt|input|messages?|request)s?.((is|are|was) )?too.(long|large)|too many (input )?tokens"
    r"|(prompt|input) (token count|tokens|length)?.{0,60}(exceed|longer than)|reduce the length"
    r"|(model|input) token limit|`?inputs`? (tokens|must have less than).{0,60}(max_new_tokens|tokens)",
    re.I,
)


class RequestRejected(ModelError):
    """The server will not take the request as it is. It might with other parameters."""

    def __init__(self, message: str, failure: "ServerFailure") -> None:
        super().__init__(message)
        self.failure = failure


@dataclass(frozen=True)
class ServerFailure:
    status: int
    text: str
    """The reply's whole body."""
    parameter: str = ""
    """The field of the request that the server blames, if it has a place for that."""

    @property
    def kind(self) -> Kind:
        # A limit on tokens a minute is worded much like an overflow.
        if self.status == 429:
            return "refused" if _NO_CREDIT.search(self.text) else "busy"
        if self.status == 413 or _OVERFLOW.search(self.text):
            return "overflow"
        if self.status in _BUSY or (self.status == 200 and _BUSY_WORDS.search(self.text)):
            return "busy"
        return "fault" if self.status >= 500 else "refused"


def failure_in(status: int, text: str, reply: object) -> ServerFailure | None:
    """A gateway that has begun its reply can no longer change the status, so the body has the real one."""
    error = _error(reply) if isinstance(reply, Mapping) else None
    if status == 200 and error is None:
        return None
    details = error if isinstance(error, Mapping) else {}
    if status == 200:
        codes = (str(details.get(name)) for name in ("code", "status", "status_code"))
        status = next((int(code) for code in codes if re.fullmatch("[45][0-9][0-9]", code)), status)
        if status == 200 and details.get("type") in ("server_error", "api_error"):
            status = 500
    return ServerFailure(status, text, str(details.get("param") or ""))


def _error(reply: Mapping[str, Any]) -> object:
    match reply:
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            return error
        case {"object": "error"}:
            return reply
        case {"choices": [{"finish_reason": "error"}, *_]}:
            return {"code": 500}
        case {"choices": [{"finish_reason": "model_context_window_exceeded"}, *_]}:
            return {"code": 413}
    return None
