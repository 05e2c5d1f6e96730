"""Python for requests to services."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from charter_dsl import services
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.sends import uses_a_reply
from charter_dsl.checker.tables import table_lines
from charter_dsl.compiler.expressions import AT_START, ExpressionCompiler, Scan
from charter_dsl.diagnostics import Span
from charter_dsl.spec import Invariant
from charter_dsl.values import Value


def send_lines(expressions: ExpressionCompiler, send: s.Send) -> Iterator[str]:
    model, constant, target = expressions.model, expressions.program.constant, send.request.target
    blank = _blank(send.request, send.service.text, model.replies.get(send))._replace(
        awaited=not send.unawaited,
        named=bool(send.named),
        follows=any(uses_a_reply(model, each) for each in (send.request, send.report, *send.reasons) if each),
    )
    holes = target.holes if isinstance(target, s.Template) else []
    reasons = (
        expressions.call(
            services.Reason,
            constant([str(code.value) for code in each.codes if isinstance(code, s.Text | s.Constant)]),
            constant(each.under and each.under.value),
            expressions.spoken(each.text),
        )
        for each in send.reasons
    )
    write = expressions.call(
        services.as_write,
        _request_code(expressions, send.request, blank),
        f"[{', '.join(expressions.code(each) for each in holes if not uses_a_reply(model, each))}]",
        _matching_code(expressions, send.matching),
        expressions.spoken(send.report) if send.report else constant(""),
        f"[{', '.join(reasons)}]",
    )
    yield f"cx.requests.append({write})"
    if send.named:
        name, stand_in = model.symbols[send.named.name], expressions.copy(send.named.value)
        value = expressions.call(services.latest_reply, "cx.requests", "cx.replies", stand_in)
        yield f"{expressions.program.name_for(name)} = {value}"


def _blank(request: s.Request, service: str, reply: t.Type | None) -> services.Request:
    under = request.under.value if request.under else None
    return services.Request(service, request.verb.text, "", None, under, reply, _paging(request.paging))


def _request_code(expressions: ExpressionCompiler, request: s.Request, blank: services.Request) -> str:
    constant, target, body = expressions.program.constant, request.target, request.body
    parts = target.parts if isinstance(target, s.Template) else [target]
    pieces = (constant(p.value) if isinstance(p, s.Text) else f"({expressions.code(p)},)" for p in parts)
    return expressions.call(
        services.fill,
        constant(blank),
        f"[{', '.join(pieces)}]",
        expressions.copy(body) if body else "None",
        constant(frozenset(_written_nones(body, ()))),
    )


def _matching_code(expressions: ExpressionCompiler, record: s.Expression | None) -> str:
    if not isinstance(record, s.Lookup):
        return "None"
    name, key = expressions.model.collection(record.target) or "", expressions.code(record.key)
    # It is read here, so that the version is that of the record on which the call was decided.
    exists = f"{expressions.table(name, AT_START)}.has({key})"
    return f"(({expressions.program.constant(name)}, {key}) if {exists} else None)"


def _written_nones(value: s.Expression | None, place: services.Place) -> Iterator[services.Place]:
    match value:
        case s.Constant(value=None):
            yield place
        case s.Record(entries=entries):
            for entry in entries:
                yield from _written_nones(entry.value, (*place, entry.name.text))
        case s.Items(items=items):
            for position, item in enumerate(items):
                yield from _written_nones(item, (*place, position))


def _paging(line: s.Paging | s.Unpaged | None) -> services.Paging | None:
    if not isinstance(line, s.Paging):
        return services.Paging("never") if line else None
    return services.Paging(
        line.style.text,
        line.parameter.value if line.parameter else "",
        line.source.value if line.source else None,
        line.last is not None,
        int(line.limit.value or 0) if isinstance(line.limit, s.Constant) else services.DEFAULT_PAGES,
    )


class ServiceCompiler:
    def __init__(
        self,
        expressions: ExpressionCompiler,
        function_of: Callable[[str, Span], Callable[..., Any]],
        evaluate: Callable[[s.Expression], Value],
    ) -> None:
        """`function_of` turns code that reads only its inputs into a function of them."""
        self.expressions = expressions
        self.model = expressions.model
        self._function_of = function_of
        self._evaluate = evaluate
        self._searched: dict[str, set[str]] = {}
        """By collection, the fields of a table that the spec searches by."""

    def compile(self, service: s.Service) -> services.Service:
        [address] = service.all(s.Address)
        files = service.all(s.TokenFile)
        fixed = [each for each in service.all(s.Secret) if each not in files]
        secrets = {each.header and each.header.value: _variable(each.variable) for each in fixed}
        asker = partial(self._asker, service.name.text)
        remote = self._table if address.protocol == "sql" else self._remote
        return services.Service(
            name=service.name.text,
            protocol=address.protocol,
            address=_variable(address.variable),
            token=secrets.get(None),
            token_file=next((_variable(each.variable) for each in files), None),
            oauth=next(map(_oauth, service.all(s.OAuth)), None),
            headers={header: variable for header, variable in secrets.items() if header},
            timeout=next(map(self._timeout, service.all(s.Timeout)), services.DEFAULT_TIMEOUT),
            idempotency=next((each.place.value for each in service.all(s.Idempotency)), None),
            data={line.name.text: remote(service, line) for line in service.all(s.LookUp)},
            definitions={line.name.text: asker(line) for line in service.all(s.Ask)},
            separators={e.name.text: e.separator.text for e in service.all(s.Ask) if e.separator},
            inquiry=next((self._inquiry(service.name.text, each) for each in service.all(s.Inquiry)), None),
        )

    def check_scans(self, invariants: Sequence[Invariant]) -> None:
        """A service hands over one entry or one search at a time. To be called when all else is compiled."""
        lines = [line for service in self.model.all(s.Service) for line in service.all(s.Keyed)]
        remote = {line.name.text for line in lines}
        searches = {(line.name.text, (line.by.text,)) for line in lines if isinstance(line, s.Search)}
        tables = table_lines(self.model)
        stand_ins = [each for each in self.model.all(s.Define) if each.name.text in self.model.asked()]
        local = [each.span for each in [*self.model.all(s.Example), *stand_ins]]
        for name, index, span in dict.fromkeys([*self.expressions.scans, *_scans_for(invariants)]):
            if name not in remote or any(each.start <= span.start < each.end for each in local):
                continue
            if index is None or len(index.path) > 1:
                fix = f"read one entry as `{name}[id]`, or start a search with `if each.field == value`"
                self.model.problems.error(span, f"a service keeps `{name}`, so it cannot be read whole", fix)
            elif name in tables:
                self._searched.setdefault(name, set()).update(index.path)
            elif (name, index.path) not in searches:
                [field] = index.path
                fix = f"add `search {name} by {field} with ...` to the service"
                self.model.problems.error(span, f"the service has no search of `{name}` by `{field}`", fix)

    def _remote(self, service: s.Service, line: s.LookUp) -> services.RemoteData:
        asker = partial(self._asker, service.name.text)
        searches = (each for each in service.all(s.Search) if each.name.text == line.name.text)
        return services.RemoteData(line.by.text, asker(line), {e.by.text: asker(e) for e in searches})

    def _table(self, service: s.Service, line: s.LookUp) -> services.RemoteData:
        [record], request, key = t.parts(self.model.types[line.name]), line.request, line.by.text
        assert isinstance(record, t.Record) and isinstance(request.target, s.Text)
        columns = {name: name for name in (key, *record.fields)} | _texts(request.entries)
        writable, zone = request.verb.text == "table", self.expressions.locale.zone
        asker = partial(services.row_request, service.name.text, line.name.text)
        searched = sorted(self._searched.get(line.name.text, ()))
        return services.RemoteData(
            key,
            partial(asker, key, t.optional(record)),
            {field: partial(asker, field, t.ListOf(t.TEXT)) for field in searched},
            services.Table(request.target.value, writable, key, columns, record, zone),
        )

    def _asker(self, service: str, line: s.Binding) -> services.Asker:
        reply = self.model.types[line.name]
        if isinstance(line, s.Keyed):
            [item] = t.parts(reply)
            reply = t.optional(item) if isinstance(line, s.LookUp) else t.ListOf(t.ANYTHING)
        code = _request_code(self.expressions, line.request, _blank(line.request, service, reply))
        return self._function_of(code, line.span)

    def _inquiry(self, service: str, line: s.Inquiry) -> services.Inquiry:
        blank = _blank(line.request, service, t.optional(t.ANYTHING))
        code = _request_code(self.expressions, line.request, blank)
        asker, name = self._function_of(code, line.span), line.key.text
        lost_after = self._evaluate(line.lost_after) if line.lost_after else None
        if line.lost_after and not (lost_after and lost_after > timedelta()):
            self.model.problems.error(line.lost_after.span, "this has to be more than no time")
        return services.Inquiry(
            lambda key: asker({name: key}),
            [each.value for each in line.made],
            [each.value for each in line.refused or ()],
            lost_after,
        )

    def _timeout(self, line: s.Timeout) -> timedelta:
        timeout: timedelta = self._evaluate(line.value) or timedelta()
        if not timedelta() < timeout <= services.MAX_TIMEOUT:
            self.model.problems.error(
                line.value.span, "a timeout is more than nothing, and 2 minutes at most"
            )
        return timeout


def _variable(name: s.Name | s.Text) -> str:
    assert isinstance(name, s.Name)
    return name.text


def _texts(entries: Sequence[s.Entry]) -> dict[str, str]:
    return {each.name.text: each.value.value for each in entries if isinstance(each.value, s.Text)}


def _oauth(line: s.OAuth) -> services.OAuth:
    address, client, secret = map(_variable, (line.address, line.client, line.secret))
    parameters = _texts(line.parameters.entries if line.parameters else ())
    return services.OAuth(address, client, secret, bool(line.in_body), parameters)


def _scans_for(invariants: Sequence[Invariant]) -> Iterator[Scan]:
    """How the records to check are found when something else that they read has changed."""
    for invariant in invariants:
        yield from (Scan(each.holder, each.field, invariant.span) for each in invariant.dependencies)
        if invariant.each and invariant.unbounded:
            yield Scan(invariant.each, None, invariant.span)
