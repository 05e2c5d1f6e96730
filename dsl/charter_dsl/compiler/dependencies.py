"""Works out which records of an invariant's `each` a write can affect, and warns where that may be all.

The body is followed as if it were run, but on places instead of values: `order.user` is the place `user` in
the record under check. A lookup or search by such a place becomes a `Dependency`, and the entries that it
finds have places in turn. At run time the chain is followed backwards from a changed entry, by indexes.

That misses nothing. If an unchanged record's check reads a changed entry, all that it read before the first
such entry is unchanged, and so still leads back to it. Any read that is not understood is *unbounded*:
a write to its collection has every record checked.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Symbol
from charter_dsl.checker.origins import Origins
from charter_dsl.checker.reads import reachable
from charter_dsl.clock import Zone
from charter_dsl.compiler.indexes import Search, argument_of, indexed_search, sole_condition
from charter_dsl.context import variable_name
from charter_dsl.diagnostics import Span
from charter_dsl.indexes import BARE, EXACT, ITEMS, KEY, KEYS, LOWER, Index
from charter_dsl.library import TOUCHED
from charter_dsl.sameness import is_plain
from charter_dsl.spec import Dependency

_SMALL = 200
_MAX_CHAIN = 4
_MAX_DEPTH = 120
"""The limit on nested expressions and definitions, which keeps the analysis within Python's stack."""
_SELECTING = ("sorted", "reversed", "unique", "take", "skip")
_PICKING = ("first", "last", "min", "max")


class _Place(NamedTuple):
    """A part of the record under check, or else of an entry that was reached `through` a dependency."""

    through: Dependency | None
    path: tuple[str, ...] = ()
    form: str = EXACT
    can_be_none: bool = False
    can_be_missing: bool = False
    """Whether it is none for an empty list, which leaves the record with nothing to be found by."""


class _Items(NamedTuple):
    """A list that the spec has made."""

    each: "_Place | _Items | None"


_Origin = _Place | _Items | None
_Names = dict[Symbol, _Origin]


class Dependencies:
    """The dependencies of one invariant."""

    def __init__(
        self, model: Model, invariant: s.Invariant, searches: Mapping[s.Loop, Search], zone: Zone
    ) -> None:
        self.found: dict[Dependency, None] = {}
        self.unbounded: dict[str, Span] = {}
        """By collection or session variable, the first read that no field leads back from."""
        self._scans: dict[str, Span] = {}
        self._model, self._invariant, self._searches, self._zone = model, invariant, searches, str(zone.info)
        self._each = invariant.each.collection.text if invariant.each else ""
        self._remote = model.remote()
        self._results: dict[tuple[Symbol, tuple[_Origin, ...]], _Origin] = {}
        self._depth = 0
        self._block(invariant.body, {})

    def warn(self, written: set[str]) -> None:
        """`written` names the collections and session variables that a tool may change."""
        name, each, warn = self._invariant.name.text, self._each, self._model.problems.warn
        for collection, span in self._scans.items():
            search = f"for other in values({collection}) if other.field == record.field"
            fix = f"find only the records that matter, with `{search}`"
            if not each:
                fix = f"check a record at a time, with `each record in {collection}`, and {fix}"
            fix += "; keep a count or total of all records in a `data` value of its own"
            warn(span, f"`{name}` goes through all of `{collection}`, which slows writes as that grows", fix)
        for source, span in self.unbounded.items() if each else ():
            if source in written and source not in self._scans:
                touched = f"for record in created({each}) + changed({each})"
                warn(
                    span,
                    f"whenever `{source}` changes, `{name}` is checked for every record of `{each}`",
                    "look it up by a field of the record, or compare it with one; or, if only the records "
                    f"that a call writes matter, replace `each` with `{touched} {{ ... }}`",
                )

    def _block(self, body: Iterable[s.Node], names: _Names) -> None:
        for statement in body:
            match statement:
                case s.Let(name=name, value=value):
                    names[self._model.symbols[name]] = self._origin(value, names)
                case s.For(loop=loop, body=inner):
                    self._loop(loop, sole_condition(inner), names)
                    self._block(inner, names)
                case s.Expression():
                    self._origin(statement, names)
                case _:
                    self._block(statement.children(), names)

    def _loop(self, loop: s.Loop, condition: s.Expression | None, names: _Names) -> None:
        search = self._searches.get(loop) or (condition and indexed_search(self._model, loop, condition))
        origins: list[_Origin]
        if search:
            joins = []
            for field, value, matches_none in search.equalities:
                origin = self._origin(value, names)
                origin = origin if field.lowered else _in_form(origin, field.form)
                joins.append((field, origin if matches_none else _present(origin)))
            record = self._join(search.collection, joins, loop.source.span)
            origins = [record and record._replace(path=(KEY,)), record]
        else:
            source = self._origin(loop.source, names)
            is_map = not isinstance(self._model.types[loop.source], t.ListOf | t.Pairs)
            origins = [_part(source, KEYS) if is_map else None, _part(source, ITEMS)]
        bound = [self._model.symbols[each] for each in loop.names]
        names.update(zip(bound, origins[-len(bound) :], strict=True))

    def _origin(self, expression: s.Expression, names: _Names) -> _Origin:
        """Where the value comes from, if that is known. What it reads is noted on the way."""
        self._depth += 1
        origin = self._follow(expression, names)
        self._depth -= 1
        if expression in self._model.rounded:
            return None
        return origin if expression in self._model.untested else _present(origin)

    def _follow(self, expression: s.Expression, names: _Names) -> _Origin:
        model = self._model
        if symbol := model.symbols.get(expression):
            return self._symbol(symbol, expression, names)
        match expression:
            case s.Member(target=target, name=name):
                return _part(self._origin(target, names), name.text)
            case (
                s.Lookup(target=target, key=key) | s.Binary(left=key, operator="in" | "not in", right=target)
            ) if collection := model.collection(target):
                entry = self._lookup(collection, key, target.span, names)
                return entry if isinstance(expression, s.Lookup) else None
            case s.Lookup(target=target, key=key):
                self._origin(key, names)
                return _part(self._origin(target, names), ITEMS)
            case s.Binary(left=left, operator="==" | "!=", right=right):
                self._comparison(left, right, names)
                return None
            case s.Binary(left=left, operator="<" | "<=", right=cap) if capped := _kept_small(
                model, left, cap
            ):
                self.unbounded.setdefault(capped, left.span)
                self._origin(cap, names)
                return None
            case s.Or(operands=[first, s.Items(items=[])]):
                return self._origin(first, names)
            case s.Comprehension(element=element, clauses=clauses, order=order):
                for clause, following in zip(clauses, [*clauses[1:], None], strict=True):
                    if isinstance(clause, s.Loop):
                        self._loop(clause, following if isinstance(following, s.Expression) else None, names)
                    else:
                        self._origin(clause, names)
                self._block(order, names)
                return _Items(self._origin(element, names))
            case s.Call():
                return self._call(expression, names)
        self._block(expression.children(), names)
        return None

    def _symbol(self, symbol: Symbol, use: s.Expression, names: _Names) -> _Origin:
        if symbol.kind == "each":
            return _Place(None, can_be_none=True)
        if symbol.kind == "define" and symbol.value:
            arguments = use.arguments if isinstance(use, s.Call) else []
            given = tuple(self._origin(each, names) for each in arguments)
            if self._depth > _MAX_DEPTH:
                for node in reachable(self._model, [symbol.value]):
                    if isinstance(node, s.Expression) and node in self._model.symbols:
                        self._read_whole(self._model.symbols[node], use.span)
                return None
            if (symbol, given) not in self._results:
                parameters = dict(zip(symbol.parameters, given, strict=True))
                self._results[symbol, given] = self._origin(symbol.value, parameters)
            # A live service answers in place of the definition's body.
            return None if symbol.name in self._model.asked() else self._results[symbol, given]
        self._read_whole(symbol, use.span)
        return names.get(symbol)

    def _read_whole(self, symbol: Symbol, span: Span) -> None:
        if symbol.kind == "variable":
            self.unbounded.setdefault(variable_name(symbol.name), span)
        elif symbol.kind == "data":
            self.unbounded.setdefault(symbol.name, span)
            if isinstance(symbol.type, t.MapOf):
                self._scans.setdefault(symbol.name, span)

    def _call(self, call: s.Call, names: _Names) -> _Origin:
        model, function = self._model, call.function.text
        if call not in model.builtins and function in TOUCHED:
            self.unbounded.setdefault(model.collection(call.arguments[0]) or "", call.span)
            return None
        first, *_ = [self._origin(each, names) for each in call.arguments] or [None]
        if model.is_before(call) or function in _SELECTING:
            return first
        if function in _PICKING and len(call.arguments) == 1:
            item = _part(first, ITEMS)
            return item._replace(can_be_missing=True) if isinstance(item, _Place) else item
        if function in ("keys", "values"):
            return _Items(_part(first, KEYS if function == "keys" else ITEMS))
        if (text := argument_of(model, call, "text")) and isinstance(model.types[text], t.Key | t.Pattern):
            return first
        return _in_form(first, LOWER) if function == "lower" else None

    def _lookup(self, collection: str, key: s.Expression, span: Span, names: _Names) -> _Place | None:
        is_moment = self._model.types[key] == t.DATETIME and collection not in self._remote
        form = BARE if key in self._model.spellings else self._zone if is_moment else EXACT
        origin = _present(_in_form(self._origin(key, names), form))
        return self._join(collection, [(Index((KEY,), form), origin)], span)

    def _comparison(self, left: s.Expression, right: s.Expression, names: _Names) -> None:
        """Only the records that hold a session variable's old or new value come to compare differently."""
        model = self._model
        for side, other in (left, right), (right, left):
            symbol = model.symbols.get(side)
            if symbol and symbol.kind == "variable" and is_plain(model.types[side], model.types[other]):
                self._join(variable_name(symbol.name), [(Index(()), self._origin(other, names))], side.span)
                return
        self._block([left, right], names)

    def _join(self, source: str, joins: Sequence[tuple[Index, _Origin]], span: Span) -> _Place | None:
        """Notes a read of the entries whose fields equal some values, and gives those entries' place."""
        known = [
            (field, each) for field, each in joins if isinstance(each, _Place) and self._is_findable(each)
        ]
        if not known:
            self.unbounded.setdefault(source, span)
            return None
        through = known[0][1].through
        holder = through.source if through else self._each
        used = [each for each in known if each[1].through == through][: 1 if holder in self._remote else None]
        dependency = Dependency(
            source,
            Index.on(field for field, _ in used),
            holder,
            Index.on(Index(place.path, place.form) for _, place in used),
            through,
            any(place.can_be_none for _, place in used),
        )
        self.found[dependency] = None
        return _Place(dependency, can_be_none=True)

    def _is_findable(self, place: _Place) -> bool:
        """A service is asked only for the records under check, and only by a field of theirs."""
        if place.can_be_missing:
            return False
        if place.through:
            return place.through.source not in self._remote and len(place.through.chain) < _MAX_CHAIN
        return self._each not in self._remote or Index(place.path, place.form).is_plain_field


def written_by_tools(model: Model) -> set[str]:
    """The collections and session variables that some tool may change."""
    origins = Origins(model)
    lines = [node for tool in model.all(s.Tool) for node in tool.walk() if isinstance(node, s.Mutation)]
    places = (each for line in lines if not model.local_behind(line) for each in origins.of(line.target))
    return {
        symbol.name if symbol.kind == "data" else variable_name(symbol.name)
        for symbol in map(model.symbols.get, places)
        if symbol and symbol.kind in ("data", "variable")
    }


def _kept_small(model: Model, size: s.Expression, cap: s.Expression) -> str | None:
    """The collection in `count(inbox) <= 20`, where the cap keeps a scan too short to warn of."""
    if not (counted := argument_of(model, size, "count")):
        return None
    symbol = model.symbols.get(cap)
    starts = (each.default for each in model.all(s.Data) if model.symbols[each.name] is symbol)
    value = next(starts, symbol.value if symbol else cap)
    is_small = isinstance(value, s.Constant) and (value.value or 0) <= _SMALL
    return model.collection(counted) if is_small else None


def _part(origin: _Origin, step: str) -> _Origin:
    if isinstance(origin, _Items):
        return origin.each if step == ITEMS else None
    return origin and _Place(origin.through, (*origin.path, step), can_be_none=True)


def _in_form(origin: _Origin, form: str) -> _Origin:
    if form == EXACT:
        return origin
    return origin._replace(form=form) if isinstance(origin, _Place) and origin.form in (EXACT, form) else None


def _present(origin: _Origin) -> _Origin:
    return origin._replace(can_be_none=False, can_be_missing=False) if isinstance(origin, _Place) else origin
