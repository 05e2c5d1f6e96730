"""Who is asking: the host application, a customer or an operator. No token stands in for another kind."""

from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from pydantic import Field

from charter.serving.access import TOKEN_VARIABLE, bearer, foreign_site, is_same_secret
from charter.serving.conversation import ServedConversation
from charter.serving.problems import Problem
from charter.serving.proxy import signed_in
from charter.serving.settings import Settings
from charter.serving.staff import StaffMember
from charter.serving.tokens import TOKEN, conversation_of
from charter.serving.wire import Body
from charter.serving.worker import ServerWorker


class Beginning(Body):
    verified: dict[str, Any] = Field(
        default_factory=dict, description="Session variables that the host has checked. Needs its token."
    )


class Caller:
    def __init__(self, request: Request) -> None:
        self.worker: ServerWorker = request.app.state.worker
        self.token = bearer(request.headers.get("authorization"))
        self._settings: Settings = request.app.state.settings
        self._headers, self._method = request.headers, request.method

    def require_own_site(self) -> None:
        host, origin = self._headers.get("host"), self._headers.get("origin")
        if not self._settings.access.token and (refusal := foreign_site(host, origin)):
            raise Problem(refusal.status, "foreign_site", refusal.message)

    def require_host(self) -> None:
        """Where the server has no token, that is any program on this machine."""
        if conversation_of(self.token) or (self._settings.access.token and not self._is_proven_host()):
            raise _unauthorised(f"send the server's token, {TOKEN_VARIABLE}")

    def require_operator(self) -> StaffMember:
        if vouched := signed_in(self._headers, self._method, self._settings.proxy_token):
            return vouched
        for member in StaffMember(self._settings.operator_token), *self._settings.staff:
            if is_same_secret(self.token, member.token):
                return member
        raise _unauthorised("send the operators' token, or your own")

    def require_proven_host(self, to: str) -> None:
        if not self._is_proven_host():
            message = f"only the host can {to}: set {TOKEN_VARIABLE} on the server, and send it"
            raise Problem(403, "forbidden", message)

    def identity(self, beginning: Beginning | None) -> dict[str, Any]:
        if beginning and beginning.verified:
            self.require_proven_host("vouch for an identity")
        return beginning.verified if beginning else {}

    async def own_conversation(self, id: str) -> ServedConversation:
        if not self.token:
            raise _unauthorised("send the conversation's token")
        if self._is_proven_host():
            return await self.worker.find(id, tag=TOKEN)
        return await self.worker.find_by_token(id, self.token)

    def _is_proven_host(self) -> bool:
        secret = self._settings.access.token
        return bool(secret and is_same_secret(self.token, secret))


def _unauthorised(what: str) -> Problem:
    return Problem(
        401, "unauthorized", f"{what}, as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"}
    )


class _Scheme(HTTPBearer):
    """A dependency that the OpenAPI document also shows as the token that a route takes."""

    def __init__(self, name: str, description: str) -> None:
        super().__init__(scheme_name=name, description=description)

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        caller = Caller(request)
        caller.require_own_site()
        if self.scheme_name == "host":
            caller.require_host()
        elif self.scheme_name == "operator":
            caller.require_operator()
        return caller


Host = Annotated[Caller, Depends(_Scheme("host", f"{TOKEN_VARIABLE}, if the server has one."))]
Operator = Annotated[Caller, Depends(_Scheme("operator", "The operators' token, or one's own."))]
Customer = Annotated[Caller, Depends(_Scheme("conversation", "A conversation's token, or the host's."))]
"""Not yet checked: `own_conversation` does that."""
