"""Python for expressions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from charter_dsl import clock, conform, values
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Omission, Symbol
from charter_dsl.compiler.indexes import Search, argument_of, indexed_search
from charter_dsl.compiler.operators import Operand, Operators
from charter_dsl.compiler.program import Program
from charter_dsl.compiler.translations import Translator, spoken
from charter_dsl.context import WHOLE
from charter_dsl.diagnostics import Span
from charter_dsl.display import Locale
from charter_dsl.indexes import BY_SPELLING, Index, Serial
from charter_dsl.library import Site
from charter_dsl.library.lists import next_key


@dataclass(frozen=True)
class View:
    """Which state of the data an expression reads."""

    context: str = "cx"
    rewinds: frozenset[Symbol] | None = None
    """Inside `before(...)`: the loop names bound within it, which need no rewinding."""


class Scan(NamedTuple):
    """A place that goes through a collection: all of it, or the entries that an index finds."""

    collection: str
    by: Index | None
    span: Span


CURRENT = View()
DRAFTS = View("cx.drafts")
AT_START = View("cx.before")
_REWOUND = View("cx.before", frozenset())


class ExpressionCompiler:
    def __init__(
        self,
        model: Model,
        program: Program,
        locale: Locale,
        translator: Translator,
        searches: Mapping[s.Loop, Search] | None = None,
    ) -> None:
        """A loop that is not among `searches` uses an index only for its first condition."""
        self.searches = searches or {}
        self.model = model
        self.program = program
        self.locale = locale
        self.translator = translator
        self.operators = Operators(program, locale, translator)
        self.call = self.operators.call
        self.scans: list[Scan] = []
        self.indexes: set[tuple[str, Index | Serial]] = set()
        self._renamed: dict[Symbol, str] = {}
        self._omissions = model.omissions

    @contextmanager
    def assuming(self, omissions: dict[s.Expression, Omission]) -> Iterator[None]:
        self._omissions = omissions
        yield
        self._omissions = self.model.omissions

    @contextmanager
    def renaming(self, names: dict[Symbol, str]) -> Iterator[None]:
        self._renamed = names
        yield
        self._renamed = {}

    def code(self, expression: s.Expression, view: View = CURRENT) -> str:
        # Only a record or a list can be changed later, so only those need a private copy.
        if view == DRAFTS and not t.is_container(self.model.types[expression]):
            view = CURRENT
        code = self._code(expression, view)
        model, constant = self.model, self.program.constant
        if expression in model.narrowed:
            code = self.call(values.present, code)
        if amounts := model.rounded.get(expression):
            code = self.call(conform.rounded, code, constant(amounts), constant(self.locale.currency.places))
        wanted, type = model.wanted.get(expression, t.NOTHING), model.types[expression]
        if t.hides_record(type, wanted) or (wanted == t.ANYTHING and self.translator.translates):
            # Once it is `anything`, nothing can tell any more which fields were declared.
            code = self.call(conform.declared, code, constant(type), constant(wanted))
        if omission := self._omissions.get(expression):
            code = f"({omission.outcome} if {self.code(omission.value, view)} is None else {code})"
        if expression in model.on_removal:
            code = f"({model.on_removal[expression]} if cx.is_removed else {code})"
        return f"(cx.is_new or {code})" if expression in model.historic else code

    def operand(self, expression: s.Expression, view: View = CURRENT) -> Operand:
        return self.code(expression, view), self.model.types[expression]

    def copy(self, expression: s.Expression, view: View = CURRENT) -> str:
        code = self.code(expression, CURRENT if view == DRAFTS else view)
        return self.call(values.copy, code) if t.is_container(self.model.types[expression]) else code

    def kept(self, expression: s.Expression, view: View = CURRENT) -> str:
        """A copy to store, which has no translations."""
        if self.translator.translates:
            return self.call(values.copy, self.code(expression, view))
        return self.copy(expression, view)

    def outgoing(self, expression: s.Expression) -> str:
        """A copy that leaves the store, with only what the spec declares."""
        return self._declared(*self.operand(expression))

    def _declared(self, code: str, type: t.Type) -> str:
        return self.call(conform.declared, code, self.program.constant(type))

    def shown(self, expression: s.Expression, view: View = CURRENT) -> str:
        code, type = self.operand(expression, view)
        return self.call(self.translator.shower(type), code)

    def spoken(self, text: s.Expression, view: View = CURRENT) -> str:
        """A text in the customer's language."""
        return self._spoken(self.shown(text, view))

    def _spoken(self, code: str) -> str:
        return self.call(spoken, "cx", code) if self.translator.translates else code

    def key(self, entries: s.Expression, key: s.Expression, holder: str, view: View = CURRENT) -> str:
        """A moment, or an id with a pattern, finds its entry however either is spelt. `holder` is the map."""
        collection, code = self.model.collection(entries), self.kept(key, view)
        if spelling := self.model.spellings.get(key):
            self.indexes.update([(collection, BY_SPELLING)] if collection else ())
            return self.call(spelling.in_table if collection else spelling.in_map, holder, code)
        if self.model.types[key] != t.DATETIME or collection in self.model.remote():
            return code
        return self.call(
            self.locale.zone.key_among, f"{holder}.{'has' if collection else '__contains__'}", code
        )

    def has(self, entries: s.Expression, key: s.Expression, view: View = CURRENT) -> str:
        form = "{map}.has({key})" if self.model.collection(entries) else "({key} in {map})"
        return self._with_key(form, entries, key, view)

    def _with_key(self, form: str, entries: s.Expression, key: s.Expression, view: View) -> str:
        """Works the map out once, also where the key is looked for in it."""
        holder = self._map(entries, view)
        is_respelt = key in self.model.spellings or self.model.types[key] == t.DATETIME
        name = self.program.fresh("m") if is_respelt and not self.model.collection(entries) else holder
        code = form.format(map=name, key=self.key(entries, key, name, view))
        return code if name == holder else f"(lambda {name}: {code})({holder})"

    def table(self, name: str, view: View) -> str:
        return f"{view.context}.tables[{self.program.constant(name)}]"

    def entries(self, entries: list[s.Entry], view: View = CURRENT) -> str:
        return (
            "{"
            + ", ".join(f"{self.program.constant(e.name.text)}: {self.copy(e.value, view)}" for e in entries)
            + "}"
        )

    def loop(self, loop: s.Loop, view: View, condition: s.Expression | None = None) -> tuple[str, str]:
        """The names that a loop binds, and what it runs over. An index may serve its conditions."""
        names = ", ".join(self.program.name_for(self.model.symbols[name]) for name in loop.names)
        if search := self.searches.get(loop) or (condition and indexed_search(self.model, loop, condition)):
            self.scans.append(Scan(search.collection, search.index, loop.source.span))
            self.indexes.add((search.collection, search.index))
            table, wanted = (
                self.table(search.collection, view),
                (self.code(e.value, view) for e in search.equalities),
            )
            found = (
                self.call(search.run, table, *wanted)
                if loop in self.searches
                else f"{table}.find({self.program.constant(search.index)}, {next(wanted)})"
            )
            return names, f"{found}.values()" if len(loop.names) == 1 else f"{found}.items()"
        source, type = self.operand(loop.source, view)
        return names, source if isinstance(type, t.ListOf | t.Pairs) else f"{source}.items()"

    def _code(self, expression: s.Expression, view: View) -> str:
        constant = self.program.constant
        if symbol := self.model.symbols.get(expression):
            return self._symbol(symbol, expression, view)
        match expression:
            case s.Constant(value=value):
                return constant(value)
            case s.Text():
                return constant(self.translator.text(expression))
            case s.Template(holes=holes):
                return self.call(
                    self.translator.template(expression), *(self.code(each, view) for each in holes)
                )
            case s.Member(target=target, name=name):
                owner, type = self.operand(target, view)
                assert isinstance(type, t.Record)
                absent = isinstance(type.fields[name.text].type, t.Optional)
                return f"{owner}.get({constant(name.text)})" if absent else f"{owner}[{constant(name.text)}]"
            case s.Lookup(target=target, key=key):
                if isinstance(self.model.types[target], t.ListOf):
                    return self.call(values.item_at, self.code(target, view), self.code(key, view))
                return self._with_key("{map}[{key}]", target, key, view)
            case s.Call():
                return self._call(expression, view)
            case s.Called(invocation=s.Invocation(tool=tool, arguments=arguments)):
                return f"cx.conversation.called({constant(tool.text)}, {self.entries(arguments, view)})"
            case s.Not(operand=operand):
                return f"(not {self.code(operand, view)})"
            case s.Minus(operand=operand):
                return self.operators.negated(*self.operand(operand, view))
            case s.Binary():
                return self._binary(expression, view)
            case s.Or(operands=[first, *_] as operands) if isinstance(self.model.types[first], t.Optional):
                return self.call(
                    values.first_present, *(f"lambda: {self.code(each, view)}" for each in operands)
                )
            case s.And(operands=operands) | s.Or(operands=operands):
                word = " and " if isinstance(expression, s.And) else " or "
                return "(" + word.join(self.code(each, view) for each in operands) + ")"
            case s.Conditional(condition=condition, then=then, otherwise=otherwise):
                yes, test, no = (self.code(each, view) for each in (then, condition, otherwise))
                return f"({yes} if {test} else {no})"
            case s.Period(amount=amount, unit=unit):
                return self._period(amount, unit, view)
            case s.Items(items=items):
                return "[" + ", ".join(self.code(item, view) for item in items) + "]"
            case s.Record(entries=entries):
                return self.entries(entries, view)
            case s.Amended(target=target, changes=changes):
                code = self.code(changes, view)
                if optional := {each.name.text for each in changes.entries if each in self.model.keeping}:
                    code = self.call(values.given, code, constant(optional))
                return f"({self.copy(target, view)} | {code})"
        assert isinstance(expression, s.Comprehension)
        return self._comprehension(expression, view)

    def _symbol(self, symbol: Symbol, use: s.Expression, view: View) -> str:
        name, rewinding = self.program.constant(symbol.name), view.rewinds is not None
        match symbol.kind:
            case "data" if isinstance(symbol.type, t.MapOf):
                self.scans.append(Scan(symbol.name, None, use.span))
                return f"{self.table(symbol.name, view)}.whole()"
            case "data":
                return f"{self.table(symbol.name, view)}[{self.program.constant(WHOLE)}]"
            case "variable":
                return f"{view.context}.variables[{name}]"
            case "input":
                return f"given[{name}]"
            case "clock":
                return "cx.today" if symbol.type == t.DATE else "cx.now"
            case "define":
                arguments = (
                    [self.code(each, view) for each in use.arguments] if isinstance(use, s.Call) else []
                )
                return f"{self.program.name_for(symbol)}({', '.join([view.context, *arguments])})"
            case "each" if symbol.value:
                return f"{self._map(symbol.value, view)}[given]"
            case "let" if rewinding:
                return f"{self.program.name_for((symbol, 'before'))}()"
            case "loop" if rewinding and symbol not in (view.rewinds or ()) and t.is_container(symbol.type):
                return f"cx.earlier({self.program.name_for(symbol)})"
        return self._renamed.get(symbol) or self.program.name_for(symbol)

    def rewound(self, expression: s.Expression) -> str:
        """The expression as it was when the call began."""
        bound = {
            self.model.symbols[name]
            for node in expression.walk()
            if isinstance(node, s.Loop)
            for name in node.names
        }
        return self.code(expression, replace(_REWOUND, rewinds=frozenset(bound)))

    def _map(self, expression: s.Expression, view: View) -> str:
        collection = self.model.collection(expression)
        return self.table(collection, view) if collection else self.code(expression, view)

    def _call(self, call: s.Call, view: View) -> str:
        builtin = self.model.builtins.get(call)
        if builtin is None:
            [argument] = call.arguments
            if call.function.text == "before":
                return self.code(argument, view) if view.rewinds is not None else self.rewound(argument)
            names = (self.model.collection(argument), call.function.text)
            return f"cx.touched({', '.join(map(self.program.constant, names))}, {view.rewinds is not None})"
        if builtin.name == "next_id" and (code := self._next_key(call, view)):
            return code
        arguments = [
            self._comprehension(each, view, lazy=True)
            if builtin.lazy and isinstance(each, s.Comprehension)
            else self.code(each, view)
            for each in call.arguments
        ]
        types = [self.model.types[each] for each in call.arguments]
        run = (
            self.translator.builtin(builtin, types)
            if builtin.words
            else builtin.bind(Site(self.locale, types))
        )
        return self.call(run, *(["cx"] if builtin.needs == "context" else []), *arguments)

    def _next_key(self, call: s.Call, view: View) -> str | None:
        """`next_id` on one of the store's own collections, which an index answers."""
        taken, prefix, width = call.arguments
        collection = self.model.collection(argument_of(self.model, taken, "keys") or taken)
        if not collection or collection in self.model.remote():
            return None
        ending = prefix.parts[-1] if isinstance(prefix, s.Template) else prefix
        self.indexes.add((collection, Serial.serving(ending.value if isinstance(ending, s.Text) else "")))
        table = self.table(collection, view)
        return self.call(next_key, "cx", table, self.code(prefix, view), self.code(width, view))

    def _binary(self, binary: s.Binary, view: View) -> str:
        operator = binary.operator
        if "in" in operator and not isinstance(self.model.types[binary.right], t.ListOf):
            return f"({operator.removesuffix('in')}{self.has(binary.right, binary.left, view)})"
        combine = self.operators.arithmetic if operator in "+-*/" else self.operators.comparison
        return combine(self.operand(binary.left, view), operator, self.operand(binary.right, view))

    def _period(self, amount: s.Expression, unit: str, view: View) -> str:
        constant = self.program.constant
        if unit in clock.MONTHS_IN:
            return f"({self.code(amount, view)} * {constant(clock.MONTHS_IN[unit])})"
        if isinstance(amount, s.Constant) and amount.value and amount.value < 1_000_000:
            return constant(clock.scale(clock.UNITS[unit], amount.value))
        return self.call(clock.scale, constant(clock.UNITS[unit]), self.code(amount, view))

    def labelled(self, options: s.Expression, label: s.Expression | None) -> str:
        """A list of each option, with the text that shows it."""
        if isinstance(options, s.Comprehension):
            row = f"({self.outgoing(options.element)}, {self.spoken(label or options.element)})"
            return self._comprehension(options, CURRENT, row=row)
        code, listed = self.operand(options)
        each, type = self.program.fresh("v"), t.part(listed)
        shown = self._spoken(self.call(self.translator.shower(type), each))
        return f"[({self._declared(each, type)}, {shown}) for {each} in {code}]"

    def _comprehension(
        self, node: s.Comprehension, view: View, *, lazy: bool = False, row: str | None = None
    ) -> str:
        if view == DRAFTS and not t.is_container(self.model.types[node.element]):
            view = CURRENT
        clauses = []
        for clause, following in zip(node.clauses, [*node.clauses[1:], None], strict=True):
            if isinstance(clause, s.Loop):
                condition = following if isinstance(following, s.Expression) else None
                clauses.append("for {} in {}".format(*self.loop(clause, view, condition)))
            else:
                clauses.append(f"if {self.code(clause, view)}")
        element, tail = row or self.code(node.element, view), " ".join(clauses)
        if not node.order:
            return f"({element} {tail})" if lazy else f"[{element} {tail}]"
        keys = ", ".join(self.operators.sort_key(*self.operand(key.value, view)) for key in node.order)
        directions = self.program.constant([key.descending for key in node.order])
        return self.call(values.sort_rows, f"[({element}, {keys}) {tail}]", directions)
