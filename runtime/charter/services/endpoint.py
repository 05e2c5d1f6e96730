"""Where a service is and how to be let in, and the two things that every kind of client deals in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from charter.base.errors import InputError
from charter_dsl.services import Request, Service
from charter_dsl.values import Value

STDIO = "stdio:"
MAX_REPLY_SIZE = 10_000_000


class ServiceReply(NamedTuple):
    value: Value
    version: str | None = None
    headers: Mapping[str, str] = {}
    """By name, in lower case."""
    next_link: str | None = None
    """From the `Link` header."""
    status: int = HTTPStatus.OK


class Write(NamedTuple):
    key: str
    version: str | None


class Client(Protocol):
    async def request(self, request: Request, write: Write | None) -> ServiceReply:
        """Sends it once at most. Raises Refused only if it certainly had no effect."""

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Endpoint:
    service: Service
    address: str = field(repr=False)
    secrets: Mapping[str, str] = field(repr=False)
    """By the name of their variable."""
    settings: Mapping[str, str] = field(repr=False)
    """The same for what is no secret: the path of a token's file, and an OAuth client's id."""

    @classmethod
    def read(cls, service: Service, environment: Mapping[str, str]) -> "Endpoint":
        def value_of(variable: str) -> str:
            if not (value := environment.get(variable, "").strip()):
                raise InputError(f"the service `{service.name}` needs the environment variable {variable}")
            return value

        address = value_of(service.address)
        runs_locally = service.protocol == "mcp" and address.startswith(STDIO)
        if (
            service.protocol != "sql"
            and not runs_locally
            and not _is_url(address, with_query=service.protocol == "mcp")
        ):
            command = f', or a command such as "{STDIO}python server.py"' * (service.protocol == "mcp")
            raise InputError(f"{service.address} should be a URL such as https://example.com/api{command}")
        secrets = {name: value_of(name) for name in filter(None, [service.token, *service.headers.values()])}
        for variable, secret in secrets.items():
            if not (secret.isascii() and secret.isprintable()):
                raise InputError(f"{variable} holds a character that a header cannot")
        settings = {service.token_file: value_of(service.token_file)} if service.token_file else {}
        if oauth := service.oauth:
            if runs_locally:
                raise InputError(f"{service.address} holds a command, and OAuth is for a server with a URL")
            if not _is_url(value_of(oauth.address), with_query=True):
                raise InputError(f"{oauth.address} should be a URL such as https://example.com/oauth/token")
            secrets |= {name: value_of(name) for name in (oauth.address, oauth.secret)}
            settings[oauth.client] = value_of(oauth.client)
        return cls(service, address, secrets, settings)

    @property
    def headers(self) -> dict[str, str]:
        token = self.service.token
        named = {header: self.secrets[variable] for header, variable in self.service.headers.items()}
        return named | ({"Authorization": f"Bearer {self.secrets[token]}"} if token else {})


def _is_url(address: str, with_query: bool) -> bool:
    try:
        url = urlsplit(address)
        whole = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return whole and "#" not in address and (with_query or "?" not in address)
