"""Python for requests to services."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from charter_dsl import services
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.compiler.expressions import ExpressionCompiler, Scan
from charter_dsl.diagnostics import Span
from charter_dsl.spec import Invariant
from charter_dsl.values import Value


def request_code(
    expressions: ExpressionCompiler, request: s.Request, service: str, reply: t.Type | None
) -> str:
    constant, verb, target = expressions.program.constant, request.verb.text, request.target
    body = expressions.entries(request.body.entries) if request.body else "None"
    if verb == "call":
        filled = expressions.code(target)
    else:
        parts = target.parts if isinstance(target, s.Template) else [target]
        pieces = (constant(p.value) if isinstance(p, s.Text) else f"({expressions.code(p)},)" for p in parts)
        query, body = (body, "None") if verb == "get" else ("None", body)
        filled = expressions.call(services.fill_target, f"[{', '.join(pieces)}]", query)
    under = request.under and request.under.value
    return expressions.call(
        services.Request, constant(service), constant(verb), filled, body, constant(under), constant(reply)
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

    def compile(self, service: s.Service) -> services.Service:
        [address] = service.all(s.Address)
        secrets = {each.header and each.header.value: _variable(each) for each in service.all(s.Secret)}
        asker = partial(self._asker, service.name.text)
        return services.Service(
            name=service.name.text,
            protocol=address.protocol,
            address=_variable(address),
            token=secrets.get(None),
            headers={header: variable for header, variable in secrets.items() if header},
            timeout=next(map(self._timeout, service.all(s.Timeout)), services.DEFAULT_TIMEOUT),
            idempotency=next((each.place.value for each in service.all(s.Idempotency)), None),
            data={
                line.name.text: services.RemoteData(
                    line.by.text,
                    asker(line),
                    {e.by.text: asker(e) for e in service.all(s.Search) if e.name.text == line.name.text},
                )
                for line in service.all(s.LookUp)
            },
            definitions={line.name.text: asker(line) for line in service.all(s.Ask)},
        )

    def check_scans(self, invariants: Sequence[Invariant]) -> None:
        """A service hands over one entry or one search at a time. To be called when all else is compiled."""
        lines = [line for service in self.model.all(s.Service) for line in service.all(s.Keyed)]
        remote = {line.name.text for line in lines}
        searches = {(line.name.text, (line.by.text,)) for line in lines if isinstance(line, s.Search)}
        stand_ins = [each for each in self.model.all(s.Define) if each.name.text in self.model.asked()]
        local = [each.span for each in [*self.model.all(s.Example), *stand_ins]]
        for name, index, span in dict.fromkeys([*self.expressions.scans, *_scans_for(invariants)]):
            if name not in remote or any(each.start <= span.start < each.end for each in local):
                continue
            if index is None or len(index.path) > 1:
                fix = f"read one entry as `{name}[id]`, or start a search with `if each.field == value`"
                self.model.problems.error(span, f"a service keeps `{name}`, so it cannot be read whole", fix)
            elif (name, index.path) not in searches:
                [field] = index.path
                fix = f"add `search {name} by {field} with ...` to the service"
                self.model.problems.error(span, f"the service has no search of `{name}` by `{field}`", fix)

    def _asker(self, service: str, line: s.Binding) -> services.Asker:
        reply = self.model.types[line.name]
        if isinstance(line, s.Keyed):
            [item] = t.parts(reply)
            reply = t.optional(item) if isinstance(line, s.LookUp) else t.ListOf(t.ANYTHING)
        return self._function_of(request_code(self.expressions, line.request, service, reply), line.span)

    def _timeout(self, line: s.Timeout) -> timedelta:
        timeout: timedelta = self._evaluate(line.value) or timedelta()
        if not timedelta() < timeout <= services.MAX_TIMEOUT:
            self.model.problems.error(
                line.value.span, "a timeout is more than nothing, and 2 minutes at most"
            )
        return timeout


def _variable(line: s.Address | s.Secret) -> str:
    assert isinstance(line.variable, s.Name)
    return line.variable.text


def _scans_for(invariants: Sequence[Invariant]) -> Iterator[Scan]:
    """How the records to check are found when something else that they read has changed."""
    for invariant in invariants:
        for index in invariant.links.values():
            assert invariant.each
            yield Scan(invariant.each, index, invariant.span)
