"""Who may reach a server: anyone on this machine by default, and elsewhere only the holder of a token."""

import hashlib
import hmac
import ipaddress
import os
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from charter.base.errors import InputError

LOOPBACK = "127.0.0.1"
TOKEN_VARIABLE = "CHARTER_TOKEN"
MIN_TOKEN_LENGTH = 16


class AccessDenial(NamedTuple):
    status: int
    message: str


@dataclass(frozen=True)
class Access:
    """Raises InputError for an address other than loopback that has no token."""

    host: str = LOOPBACK
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise InputError(
                f"{self.host!r} can be reached from other machines, so it needs a token: "
                f"set {TOKEN_VARIABLE} to a secret of at least {MIN_TOKEN_LENGTH} characters"
            )

    @classmethod
    def from_environment(cls, host: str = LOOPBACK) -> "Access":
        return cls(host, read_token(TOKEN_VARIABLE))

    def refusal(
        self, *, host: str | None, origin: str | None, authorization: str | None
    ) -> AccessDenial | None:
        """Why a request with these headers is turned away, if it is."""
        if not self.token:
            return foreign_site(host, origin)
        if not is_same_secret(bearer(authorization), self.token):
            return AccessDenial(401, "send the server's token as `Authorization: Bearer TOKEN`")
        return None


def foreign_site(host: str | None, origin: str | None) -> AccessDenial | None:
    """With no token, only these headers keep out a web page that the machine's user happens to open."""
    if not is_loopback(_host_name(f"//{host or ''}")):
        return AccessDenial(421, f"without {TOKEN_VARIABLE}, this server answers only to localhost")
    if origin is not None and not is_loopback(_host_name(origin)):
        return AccessDenial(403, f"without {TOKEN_VARIABLE}, this server answers no page of another site")
    return None


def is_loopback(host: str) -> bool:
    """No name is looked up: what it resolves to can change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def read_token(variable: str) -> str | None:
    token = os.environ.get(variable, "").strip()
    return checked_token(token, variable) if token else None


def checked_token(token: str, what: str) -> str:
    if len(token) < MIN_TOKEN_LENGTH or not all("!" <= each <= "~" for each in token):
        raise InputError(
            f"{what} must be at least {MIN_TOKEN_LENGTH} ASCII characters with no spaces; "
            "`openssl rand -hex 24` makes one"
        )
    return token


def bearer(authorization: str | None) -> str:
    """The token in an Authorization header; empty if there is none."""
    scheme, _, token = (authorization or "").strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_same_secret(given: str, secret: str) -> bool:
    """How long it takes says nothing about the secret, not even its length."""
    return hmac.compare_digest(digest(given), digest(secret))


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
