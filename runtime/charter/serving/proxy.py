"""Operators whom a reverse proxy has signed in.

The proxy proves itself with a secret and not by its address. Other programs share that address, and the
proxy's own routes for customers would pass a forged name on from it.
"""

from starlette.datastructures import Headers

from charter.serving.access import is_same_secret
from charter.serving.problems import Problem
from charter.serving.staff import PROXY_VARIABLE, StaffMember, is_name, roles_in

PROOF, NAME, ROLES = "Charter-Proxy-Token", "Charter-Operator", "Charter-Roles"


def signed_in(headers: Headers, method: str, secret: str | None) -> StaffMember | None:
    """None for a request that does not claim to come through the proxy."""
    if PROOF not in headers:
        return None
    if not (secret and is_same_secret(headers[PROOF], secret)):
        raise Problem(401, "unauthorized", f"{PROOF} is not this server's {PROXY_VARIABLE}")
    # A second header would be the client's own, which the proxy has added to and not replaced.
    names, roles = headers.getlist(NAME), headers.getlist(ROLES)
    if len(names) != 1 or len(roles) > 1 or not is_name(name := _decoded(names[0])):
        raise Problem(401, "unauthorized", f"the proxy must send one {NAME}, and at most one {ROLES}")
    # A browser sends the proxy's cookie on behalf of any site, but no page can forge this header.
    allowed = ("same-origin", "none", None) if method == "GET" else ("same-origin",)
    if headers.get("sec-fetch-site") not in allowed:
        raise Problem(403, "foreign_site", "through the proxy, only the operators' own page can do this")
    return StaffMember("", name, roles_in(_decoded("".join(roles))))


def _decoded(header: str) -> str:
    return header.encode("latin-1").decode(errors="replace").strip()
