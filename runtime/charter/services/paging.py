"""Reads a reply whole, page by page, or not at all."""

from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, quote, unquote, urlencode, urljoin

from charter.base import exactjson
from charter.services.endpoint import ServiceReply
from charter.services.errors import Missing, Unanswerable, Unavailable
from charter.services.partial import PagingHints, doubts_about, holds_partial_list, may_be_partial, signs_in
from charter.stores.protocol import ABSENT
from charter_dsl.conform import Misfit
from charter_dsl.services import Paging, Request, as_text
from charter_dsl.values import Number, Value

_PARTIAL = (
    "gave what may be only the first page of its reply; end the line with `paged by ...` or `paged never`"
)

Fetch = Callable[[Request], Awaitable[ServiceReply]]


async def read_whole(request: Request, fetch: Fetch, address: str) -> ServiceReply:
    """Its value is the part that the request's `under` names."""
    reply, paging = await fetch(request), request.paging
    value = payload_of(request, reply)
    if paging and paging.style == "never":
        return reply._replace(value=value)
    if paging and isinstance(value, list):
        value = await _all_pages(request, paging, reply, fetch, address)
    elif may_be_partial(request, reply, value, signs := signs_in(request, reply, value)):
        raise Unavailable(_PARTIAL)
    elif doubt := next(doubts_about(request, reply, value, signs), None):
        raise Unavailable(f"gave `{doubt[:60]}` beside a list, and so {_PARTIAL}")
    if request.reply and holds_partial_list(value, request.reply):
        raise Unavailable(_PARTIAL)
    return reply._replace(value=value)


def payload_of(request: Request, reply: ServiceReply) -> Value:
    value = reply.value if request.under is None else field_at(reply.value, request.under)
    if value is ABSENT:
        raise Misfit("is missing", (request.under or "",))
    return value


def field_at(value: Value, name: str) -> Value:
    """`meta.next` is a field of that name, or else `next` in `meta`. A number is a position in a list."""
    if isinstance(value, list):
        value = {str(position): item for position, item in enumerate(value)}
    if not isinstance(value, dict):
        return ABSENT
    first, dot, rest = name.partition(".")
    return value[name] if name in value else field_at(value.get(first), rest) if dot else ABSENT


async def _all_pages(
    request: Request, paging: Paging, reply: ServiceReply, fetch: Fetch, address: str
) -> list[Value]:
    items: list[Value] = []
    seen: set[str] = set()
    totals: set[int] = set()
    for number in range(1, paging.limit + 2):
        page = payload_of(request, reply)
        if not isinstance(page, list):
            raise Unavailable("gave a page that is not a list")
        if page and number > paging.limit:
            break
        # The same item on two pages means that the list has shifted, or that the service ignores the paging.
        marks = {exactjson.dumps(item) for item in page if not isinstance(item, Number)}
        if marks & seen:
            raise Unavailable("gave the same item on two pages")
        seen |= marks
        items += page
        signs = signs_in(request, reply, page)
        if signs.total is not None and signs.total != len(page):
            totals.add(signs.total)
        following = _following(request, paging, reply, page, signs, address)
        if following and paging.style in ("page", "offset") and totals == {len(items)} and not signs.more:
            following = None
        if following:
            try:
                request, reply = following, await fetch(following)
                continue
            except Unanswerable as error:
                # Some services answer 404 for the page after the last.
                if not (isinstance(error, Missing) and paging.style == "page") or signs.points_on:
                    raise Unavailable(f"{error} for a later page") from None
        is_last = signs.more is False or not page or totals == {len(items)} or _has_pointer(paging, reply)
        if signs.more or (signs.points_on and not is_last):
            raise Unavailable("says that there is more, but not where the spec's `paged by` looks for it")
        if max(totals, default=0) > len(items):
            raise Unavailable("gave fewer items than it says that there are")
        return items
    raise Unavailable(f"has more than {paging.limit} pages of this; raise the limit with `up to ... pages`")


def _has_pointer(paging: Paging, reply: ServiceReply) -> bool:
    """Whether the place of the link or the cursor is there, though it may be empty."""
    if paging.source is None:
        return paging.style == "link" and "link" in reply.headers
    return field_at(reply.value, paging.source) is not ABSENT


def _following(
    request: Request, paging: Paging, reply: ServiceReply, page: list[Value], signs: PagingHints, address: str
) -> Request | None:
    if paging.style in ("page", "offset") or paging.from_last:
        if not page or signs.more is False:
            return None
        if paging.source is None:
            step = 1 if paging.style == "page" else len(page)
            return _with(request, paging.parameter, int(_entries(request)[paging.parameter]) + step)
        if (cursor := field_at(page[-1], paging.source)) in (ABSENT, None):
            raise Unavailable(f"gave an item with no `{paging.source}`")
        return _with(request, paging.parameter, cursor)
    pointer = reply.next_link if paging.source is None else field_at(reply.value, paging.source)
    if pointer in (ABSENT, None, "", False) or (signs.more is False and paging.style == "cursor"):
        return None
    if paging.style == "cursor":
        return _with(request, paging.parameter, pointer)
    base = address.rstrip("/")
    url = urljoin(base + request.target, as_text(pointer)).partition("#")[0]
    # The secrets go wherever the link leads.
    if not url.startswith(base + "/") or ".." in unquote(url).partition("?")[0].split("/"):
        raise Unavailable("gave a link that leads away from its address")
    return request._replace(target=url.removeprefix(base))


def _entries(request: Request) -> dict[str, Value]:
    return dict(parse_qsl(request.target.partition("?")[2]) if request.verb == "get" else request.entries)


def _with(request: Request, name: str, value: Value) -> Request:
    if request.verb != "get":
        return request._replace(body={**request.entries, name: value})
    path, _, query = request.target.partition("?")
    others = [each for each in parse_qsl(query, keep_blank_values=True) if each[0] != name]
    return request._replace(target=f"{path}?{urlencode([*others, (name, as_text(value))], quote_via=quote)}")
