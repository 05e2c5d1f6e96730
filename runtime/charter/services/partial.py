"""The signs that a reply holds only a part of a list, under the names that APIs give them.

No list of names is complete, so what stands beside a list and is not understood is a sign too.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from charter.base import exactjson
from charter.services.endpoint import ServiceReply
from charter_dsl import types as t
from charter_dsl.services import Request, as_text
from charter_dsl.values import Number, Value

# Names are matched in lower case, with nothing but their letters.
_MORE = re.compile(
    r"(has|is)?(more|next)(pages?|results|items|records|data)?(available)?|.*(truncated|incomplete).*"
)
_MORE_FLAG = re.compile(rf"{_MORE.pattern}|.*(more|partial).*|timedout")
_LAST = re.compile(r"(is)?(last(page)?|done|complete|finished|exhausted)|(is)?endof.*")
_LEFT = re.compile(r"(items|results|records)?(remaining|left)(items|results|records|count)?")
_POINTER = re.compile(
    r"(odata)?next(page|records)?(ur[il]|link|href|token|cursor|offset|marker|key|id|number|start|batch)?"
    r"|(?!.*(prev|start|before)).*(cursor|continuation(token)?|pagetoken|paginationtoken|scrollid)"
    r"|after|marker|bookmark|continue|lastevaluatedkey"
)
_TOTAL = re.compile(
    r"(odata)?(total|count)(count|items|results|records|entries|elements|size|hits|rows|matches)?"
    r"|(item|result|record)s?(count|total)|num(found|results)|nbhits"
)
_PAGES = re.compile(r"(total|num|nb)?pages|(total)?pagecount|lastpage|totalpage")
_SIZE = re.compile(r"limit|perpage|pagesize|size|maxresults|maxitems|top|take|first")
# In a record, `total`, `count` and `complete` are likelier to be about the record itself.
_OF_A_LIST = re.compile(r"more|next|cursor|token|truncated|total.|partial|remaining|end.?of", re.IGNORECASE)
_RANGE = re.compile(r"/(\d+)$")
_COUNTS = (_TOTAL, _PAGES, _SIZE, _LEFT)
_HARMLESS = re.compile(
    r"(request|trace|correlation)?id|object|kind|type|status(code)?|ok|success|message|code|(api)?version"
    r"|time(stamp)?|took|etag|currency|self|url|href|odatacontext|links|included|(has)?prev(ious)?(page)?"
    r"|offset|skip|start(at)?|(current)?page(number)?"
)
_CUT_SHORT = re.compile(r"partial|truncated|incomplete", re.IGNORECASE)
# Headers are too many for each to be known, so there it takes a word that has to do with paging.
_PAGING_HEADER = re.compile(
    r"pag(e|in)|next|cursor|more|total|(?<!ac)count(?!r)|range|offset|continu|trunc|partial|marker|scroll|remain"
)
_OTHER_HEADER = re.compile(
    r"rate-?limit|quota|accept-ranges|access-control|nextjs|time|duration|retry|pagespeed"
)


class PagingHints(NamedTuple):
    more: bool | None
    """What the reply says outright about further pages."""
    points_on: bool
    """Whether it holds a link or a cursor."""
    total: int | None
    pages: int | None
    size: int | None
    """The most that one page holds."""

    def suggest_more_than(self, items: int) -> bool:
        if self.more or (self.total or 0) > items or (self.pages or 0) > 1:
            return True
        if self.more is False:
            return False
        counted = self.pages is not None or (self.total is not None and self.total != self.size)
        return self.points_on or (self.size is not None and 0 < self.size <= items and not counted)


def signs_in(request: Request, reply: ServiceReply, payload: Value) -> PagingHints:
    """From the headers, and from all of the reply that stands around `payload`."""
    sizes = [(name, value) for name, value in _asked(request) if _SIZE.fullmatch(_plain(name))]
    return _signs([*_headers(reply), *_around(reply.value, payload), *sizes, ("next link", reply.next_link)])


def doubts_about(request: Request, reply: ServiceReply, payload: Value, signs: PagingHints) -> Iterator[str]:
    """The names of what could be about paging, unless the reply says outright that the list is whole."""
    is_list = _is_list(request, payload)
    if is_list and signs.total == len(payload):
        return
    if reply.status == HTTPStatus.PARTIAL_CONTENT:
        yield "206"
    if signs.more is False or not (is_list or _has_list(payload)):
        return
    repeated = {*map(unquote, request.target.partition("?")[0].split("/"))}
    repeated |= {as_text(value) for _, value in _asked(request)}
    for name, value in [*_headers(reply), *(_around(reply.value, payload) if is_list else ())]:
        is_empty = isinstance(value, Mapping) or not (value or value is False)
        if not (is_empty or _is_understood(name, value) or (isinstance(value, str) and value in repeated)):
            yield name


def may_be_partial(request: Request, reply: ServiceReply, payload: Value, signs: PagingHints) -> bool:
    """For a request that declares no paging."""
    if _is_list(request, payload):
        return bool(reply.next_link) or signs.suggest_more_than(len(payload))
    goes_on = signs.points_on if signs.more is None else signs.more
    return bool(reply.next_link) or (_has_list(payload) and goes_on)


def holds_partial_list(value: Value, type: t.Type) -> bool:
    """Whether a record has a declared list, and beside it an undeclared field that says it goes on."""
    match t.required(type), value:
        case t.ListOf(item) | t.MapOf(item), list() | dict():
            items = value.values() if isinstance(value, dict) else value
            return t.is_container(item) and any(holds_partial_list(each, item) for each in items)
        case t.Record(fields), dict():
            if any(isinstance(value.get(name), list) for name in fields):
                undeclared = {name: item for name, item in value.items() if name not in fields}
                signs = _signs([each for each in _around(undeclared, None) if _OF_A_LIST.search(each[0])])
                longest = max(len(value[name]) for name in fields if isinstance(value.get(name), list))
                if signs._replace(size=None, pages=None).suggest_more_than(longest):
                    return True
            return any(holds_partial_list(value.get(name), field.type) for name, field in fields.items())
    return False


def _is_list(request: Request, payload: Value) -> bool:
    is_map = isinstance(t.required(request.reply or t.ANYTHING), t.MapOf)
    return isinstance(payload, list) or (isinstance(payload, dict) and is_map)


def _has_list(payload: Value) -> bool:
    return isinstance(payload, dict) and any(isinstance(each, list) for each in payload.values())


def _asked(request: Request) -> list[tuple[str, Value]]:
    return [*parse_qsl(request.target.partition("?")[2]), *request.entries.items()]


def _headers(reply: ServiceReply) -> Iterator[tuple[str, Value]]:
    """The headers that may be about paging, without a vendor's prefix where the rest is a known name."""
    for name, text in reply.headers.items():
        words = name.split("-")
        is_size = _SIZE.fullmatch(_plain(name.removeprefix("x-")))
        if _OTHER_HEADER.search(name) or not (_PAGING_HEADER.search(name) or is_size):
            continue
        if name == "content-range" and (whole := _RANGE.search(text)):
            yield "total", whole[1]
        elif isinstance(fields := _parsed(text), Mapping):
            yield from _around(fields, None)
        else:
            endings = ("-".join(words[start:]) for start in range(len(words)))
            known = (_MORE, _POINTER, *_COUNTS)
            yield (
                next(
                    (e for e in endings if any(p.fullmatch(_plain(e)) for p in known)),
                    name.removeprefix("x-"),
                ),
                text,
            )


def _parsed(text: str) -> Value:
    with suppress(ValueError):
        return exactjson.loads(text)
    return text


def _is_understood(written: str, value: Value) -> bool:
    name = _plain(written)
    if _is_flag(value) and (_MORE_FLAG.fullmatch(name) or _LAST.fullmatch(name)):
        return True
    if any(each.fullmatch(name) for each in _COUNTS):
        return isinstance(value, Number) or _is_count(value)
    return bool(_HARMLESS.fullmatch(name)) and not (isinstance(value, str) and _CUT_SHORT.search(value))


def _is_flag(value: Value) -> bool:
    return isinstance(value, bool) or value in ("true", "false")


def _is_count(value: Value) -> bool:
    return isinstance(value, int) or (isinstance(value, str) and bool(re.fullmatch("[0-9]{1,15}", value)))


def _around(value: Value, payload: Value) -> Iterator[tuple[str, Value]]:
    if value is payload or not isinstance(value, Mapping):
        return
    for name, item in value.items():
        if item is not payload:
            yield name, item
            yield from _around(item, payload)
            for link in item if name == "links" and isinstance(item, list) else ():
                if isinstance(link, Mapping) and link.get("rel") == "next":
                    yield "next", link


def _signs(fields: list[tuple[str, Value]]) -> PagingHints:
    said, points_on = [], False
    numbers: dict[re.Pattern[str], list[int]] = {_TOTAL: [], _PAGES: [], _SIZE: []}
    for written, value in fields:
        name = _plain(written)
        if _is_flag(value):
            if _MORE.fullmatch(name) or _LAST.fullmatch(name):
                said.append((value in (True, "true")) == bool(_MORE.fullmatch(name)))
            elif _MORE_FLAG.fullmatch(name) and value in (True, "true"):
                said.append(True)  # That it is false may be about something else, so that says nothing.
            continue
        if (is_number := _is_count(value)) and _LEFT.fullmatch(name) and int(value):
            said.append(True)
        is_pointer = _POINTER.fullmatch(name) or _MORE.fullmatch(name) or (name == "offset" and not is_number)
        points_on = points_on or bool(is_pointer and value)
        for pattern, found in numbers.items():
            if is_number and pattern.fullmatch(name):
                found.append(int(value))
    total, pages = (max(numbers[each], default=None) for each in (_TOTAL, _PAGES))
    return PagingHints(
        any(said) if said else None, points_on, total, pages, min(numbers[_SIZE], default=None)
    )


def _plain(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())
