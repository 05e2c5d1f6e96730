"""Keeps the services' addresses and secrets out of what is shown and recorded, and alters no data."""

from dataclasses import replace

from charter.base import exactjson
from charter.services.secrets import HIDDEN, Secrets
from charter.sessions.outcome import Stopped
from charter.sessions.prepare import Prepared

_NOT_A_VALUE = f"{HIDDEN} stands for something that is not shown, so it cannot be written. Ask the customer."


def for_showing(prepared: Prepared, secrets: Secrets) -> Prepared:
    """The call without secrets. Its changes, requests and session variables stay as they are."""
    call, result, hide = prepared.call, prepared.result, secrets.hide
    if (prepared.writes or result.variables) and HIDDEN in exactjson.dumps(call.arguments):
        return Prepared(call, Stopped("invalid", _NOT_A_VALUE).result_for(call), prepared.after)
    names = "result", "message", "edits", "fault", "condition", "requests", "told"
    hidden = replace(result, **{name: hide(getattr(result, name)) for name in names})
    hidden.variables = secrets.conceal(result.variables)
    return replace(prepared, result=hidden, question=hide(prepared.question))
