"""Python for the body of a tool, a rule or an invariant."""

from collections.abc import Collection

from charter_dsl import sameness, values
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Symbol
from charter_dsl.checker.reads import shares_data
from charter_dsl.compiler.expressions import AT_START, CURRENT, DRAFTS, ExpressionCompiler
from charter_dsl.compiler.indexes import sole_condition
from charter_dsl.compiler.services import send_lines
from charter_dsl.context import WHOLE
from charter_dsl.diagnostics import Span
from charter_dsl.spec import Condition, Finish, Probe, Refusal


class BodyCompiler:
    """Writes the lines of one function of `cx`, the context, and `given`, the inputs."""

    def __init__(
        self,
        expressions: ExpressionCompiler,
        owner: str,
        *,
        probe: Probe | None = None,
        writes: bool = False,
        question: s.Expression | None = None,
        report: s.Expression | None = None,
        rewindable: bool = False,
        only: Collection[s.Require] | None = None,
    ) -> None:
        self.expressions = expressions
        self.model, self.program, self.call = expressions.model, expressions.program, expressions.call
        self.owner = owner
        self.probe = probe
        self.view = DRAFTS if writes else CURRENT
        self.rewindable = rewindable
        self.only = only
        self.conditions: list[Condition] = []
        self._snapshots: dict[Symbol, str] = {}
        self._question = self._compile_question(question) if question else "None"
        self._report = f"lambda: {expressions.spoken(report)}" if report else "None"

    def block(self, statements: list[s.Statement]) -> None:
        for statement in statements:
            self._statement(statement)

    def finish(self, result: str) -> str:
        return f"return {self.call(Finish, result, self._question, self._report)}"

    def _compile_question(self, question: s.Expression) -> str:
        """A record that the question names is copied at its `let`, before the body changes it."""
        for node in question.walk():
            symbol = self.model.symbols.get(node) if isinstance(node, s.Name) else None
            if symbol and symbol.kind == "let" and symbol.value and shares_data(self.model, symbol.value):
                self._snapshots.setdefault(symbol, self.program.fresh("s"))
        with self.expressions.renaming(self._snapshots):
            return f"lambda: {self.expressions.spoken(question, AT_START)}"

    def _statement(self, statement: s.Statement) -> None:
        code, span = self.expressions.code, statement.span
        match statement:
            case s.Let():
                self._let(statement)
            case s.Require():
                if self.only is None or statement in self.only:
                    self._require(statement)
            case s.Mutation():
                self.program.line(self._mutation(statement), span)
                self._snapshot(self._renamed_by(statement), span)
            case s.If(branches=branches, otherwise=otherwise):
                for branch in branches:
                    word = "if" if branch is branches[0] else "elif"
                    with self.program.block(f"{word} {code(branch.condition)}", branch.condition.span):
                        self.block(branch.body)
                with self.program.block("else", span):
                    self.block(otherwise)
            case s.For(loop=loop, body=body):
                names, source = self.expressions.loop(loop, self.view, sole_condition(body))
                with self.program.block(f"for {names} in [*{source}]", loop.span):
                    self.block(body)
            case s.Return(value=value):
                self.program.line(self.finish(self.expressions.outgoing(value)), span)
            case s.Send():
                for line in send_lines(self.expressions, statement):
                    self.program.line(line, span)
            case s.Handoff():
                self.program.line("cx.handed_off = True", span)

    def _let(self, let: s.Let) -> None:
        symbol = self.model.symbols[let.name]
        name = self.program.name_for(symbol)
        self.program.line(f"{name} = {self.expressions.code(let.value, self.view)}", let.span)
        self._snapshot(symbol, let.span)
        if self.rewindable:
            earlier = self.program.name_for((symbol, "before"))
            self.program.line(f"{earlier} = lambda: {self.expressions.rewound(let.value)}", let.span)

    def _snapshot(self, symbol: Symbol | None, span: Span) -> None:
        if symbol and symbol in self._snapshots:
            copied = self.call(values.copy, self.program.name_for(symbol))
            self.program.line(f"{self._snapshots[symbol]} = {copied}", span)

    def _renamed_by(self, statement: s.Mutation) -> Symbol | None:
        """The `let` name that stands for other records after this statement, rather than for altered ones."""
        target = statement.target
        if isinstance(statement, s.Set) and isinstance(target, s.Name):
            return self.model.symbols[target]
        symbol = self.model.symbols.get(target.target if isinstance(target, s.Lookup) else target)
        return symbol if symbol and symbol.value and not s.is_place(symbol.value) else None

    def _require(self, require: s.Require) -> None:
        quoted = self.model.problems.source.quote(require.condition.span)
        condition = Condition(self.owner, require.span, quoted)
        self.conditions.append(condition)
        test, constant = self.expressions.code(require.condition), self.program.constant
        if self.probe:
            test = self.call(_probed, constant(self.probe), constant(condition), test)
        explained = require.otherwise and self.only is None
        detail = (
            self.expressions.spoken(require.otherwise) if require.otherwise and explained else constant("")
        )
        self.program.line(
            f"if not {test}: return {self.call(Refusal, constant(condition), detail)}", require.span
        )

    def _mutation(self, statement: s.Mutation) -> str:
        target, expressions = statement.target, self.expressions
        match statement:
            case s.Add(value=value):
                return f"{expressions.code(target, self.view)}.append({self._copy(statement, value)})"
            case s.RemoveFrom(value=value):
                (items, type), unwanted = expressions.operand(target, self.view), expressions.operand(value)
                key = expressions.operators.comparable(t.part(type), unwanted[1])
                its_key = expressions.operators.comparable(unwanted[1], t.part(type))
                return self.call(sameness.remove_item, key, items, f"{its_key}({unwanted[0]})")
            case s.Set(operator=operator, value=value):
                symbol = self.model.symbols.get(target)
                rebinding = symbol is not None and symbol.kind == "let"
                code = expressions.code(value, self.view) if rebinding else self._copy(statement, value)
                if operator != "=":
                    current, operand = expressions.operand(target, self.view), (code, self.model.types[value])
                    code = expressions.operators.arithmetic(current, operator[0], operand)
                    if not self.model.local_behind(statement) and self.model.types[target] == t.TEXT:
                        code = self.call(values.copy, code)
                if statement in self.model.keeping:
                    code = self.call(values.first_present, f"lambda: {code}", f"lambda: {self._held(target)}")
                return self._store(target, code)
        assert isinstance(target, s.Lookup)
        if collection := self.model.collection(target.target):
            return f"{expressions.table(collection, DRAFTS)}.remove({self._key(target, collection)})"
        return f"del {self._slot(target)}"

    def _held(self, place: s.Expression) -> str:
        """What it holds now; none for an entry that is still to be made."""
        code = self.expressions.code(place, self.view)
        if not isinstance(place, s.Lookup) or isinstance(self.model.types[place.target], t.ListOf):
            return code
        return f"({code} if {self.expressions.has(place.target, place.key)} else None)"

    def _copy(self, statement: s.Mutation, value: s.Expression) -> str:
        root = s.root_of(statement.target)
        if isinstance(root, s.Name) and root.text == "session":
            return self.expressions.outgoing(value)
        return (self.expressions.copy if self.model.local_behind(statement) else self.expressions.kept)(value)

    def _store(self, target: s.Expression, value: str) -> str:
        constant, table = self.program.constant, self.expressions.table
        symbol = self.model.symbols.get(target)
        if symbol and symbol.kind == "data":
            return f"{table(symbol.name, DRAFTS)}.put({constant(WHOLE)}, {value})"
        if symbol and symbol.kind == "variable":
            return f"cx.variables[{constant(symbol.name)}] = {value}"
        if symbol:
            return f"{self.program.name_for(symbol)} = {value}"
        if isinstance(target, s.Member):
            record = self.expressions.code(target.target, self.view)
            return self.call(values.set_field, record, constant(target.name.text), value)
        assert isinstance(target, s.Lookup)
        if collection := self.model.collection(target.target):
            return f"{table(collection, DRAFTS)}.put({self._key(target, collection)}, {value})"
        return f"{self._slot(target)} = {value}"

    def _key(self, entry: s.Lookup, collection: str) -> str:
        return self.expressions.key(entry.target, entry.key, self.expressions.table(collection, CURRENT))

    def _slot(self, lookup: s.Lookup) -> str:
        owner = self.program.fresh("m")
        key = self.expressions.key(lookup.target, lookup.key, owner)
        if isinstance(self.model.types[lookup.target], t.ListOf):
            key = self.call(values.position, owner, key)
        return f"({owner} := {self.expressions.code(lookup.target, self.view)})[{key}]"


def _probed(probe: Probe, condition: Condition, holds: bool) -> bool:
    probe(condition, holds)
    return holds
