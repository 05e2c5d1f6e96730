"""Checks each declaration, in the order in which they depend on one another."""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.examples import check_example
from charter_dsl.checker.expressions import ExpressionChecker
from charter_dsl.checker.guides import check_guides
from charter_dsl.checker.masks import check_masks
from charter_dsl.checker.model import Model, Scope, Signature, Symbol, SymbolKind
from charter_dsl.checker.ownership import ownership_conditions
from charter_dsl.checker.reads import Reads, reads_of
from charter_dsl.checker.safeguards import check_passcode
from charter_dsl.checker.services import ServiceChecker
from charter_dsl.checker.statements import BodyChecker
from charter_dsl.checker.stored import StoredChecker
from charter_dsl.checker.type_resolver import TypeResolver
from charter_dsl.diagnostics import Span
from charter_dsl.help import FINDINGS, HELP_TOOL
from charter_dsl.parser import MAX_NESTING

_NAMESPACES = [
    (s.TypeDeclaration,),
    (s.Data, s.Define),
    (s.Variable,),
    (s.Tool,),
    (s.Rule, s.Invariant),
    (s.Confirm,),
    (s.Offer,),
    (s.Report,),
    (s.Apology,),
    (s.Service,),
    (s.Passcode,),
    (s.Mask,),
]
_SINGLE: dict[type[s.Declaration], str] = {
    s.Domain: "domain",
    s.Currency: "currency",
    s.Timezone: "timezone",
    s.Clock: "now",
    s.Help: "help",
    s.Languages: "languages",
}


class DeclarationChecker:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.problems = model.problems
        self.expressions = ExpressionChecker(model)
        self.types = TypeResolver(self.expressions)
        self._guarantees: dict[str, frozenset[str]] = {}
        """By tool, the optionals that the rules checked so far require to be set."""

    def check(self) -> None:
        self._check_uniqueness()
        self._declare()
        self._check_defines()
        self._check_constants()
        for rule in self.model.all(s.Rule):
            self._check_rule(rule)
        self._check_tools()
        if self.model.all(s.Help):
            self.model.tools[HELP_TOOL].result = FINDINGS
        self._check_subjects()
        check_masks(self.model)
        ServiceChecker(self.expressions, self.types).check_services()
        for passcode in self.model.all(s.Passcode):
            check_passcode(self._body(passcode), passcode)
        for invariant in self.model.all(s.Invariant):
            self._check_invariant(invariant)
        for example in self.model.all(s.Example):
            check_example(self._body(example), example)
        StoredChecker(self.types, self._check_constant).check()
        self.types.check_names()

    def _body(self, owner: s.Node) -> BodyChecker:
        return BodyChecker(self.expressions, self.types, owner)

    def _check_uniqueness(self) -> None:
        named = self.model.all(s.Named)
        for kinds in _NAMESPACES:
            self.expressions.no_repeats(each.name for each in named if isinstance(each, kinds))
        for kind, word in _SINGLE.items():
            self.expressions.no_repeats(s.Name(each.span, word) for each in self.model.all(kind))
        if not self.model.all(s.Domain) and not self.problems.failed:
            fix = 'start with `domain shop "What it is for."`, or `include` this file in a spec'
            self.problems.error(Span(0, 1), "the spec has no `domain` line", fix)

    def _declare(self) -> None:
        model = self.model
        model.globals |= {
            "today": Symbol("today", "clock", t.DATE),
            "now": Symbol("now", "clock", t.DATETIME),
        }
        for declaration in model.declarations:
            match declaration:
                case s.TypeDeclaration(name=name):
                    self.types.named(name)
                case s.Data(name=name, type=type):
                    model.globals[name.text] = self._symbol(name, "data", self.types.storable(type))
                case s.Variable(name=name, type=type):
                    model.variables[name.text] = self._symbol(name, "variable", self.types.storable(type))
                case s.Define(name=name, parameters=parameters, type=type, value=value):
                    self.expressions.no_repeats(field.name for field in parameters)
                    symbol = model.globals[name.text] = self._symbol(name, "define", self.types.resolve(type))
                    symbol.value = value
                    symbol.parameters = tuple(
                        self._symbol(field.name, "parameter", self.types.resolve(field.type))
                        for field in parameters
                    )
                case s.Tool(name=name, inputs=inputs, details=details):
                    self.expressions.no_repeats(field.name for field in declaration.fields)
                    for detail in details:
                        self._symbol(detail.name, "input", self.types.storable(detail.type))
                    model.tools[name.text] = Signature(
                        {
                            f.name.text: self._symbol(f.name, "input", self.types.storable(f.type))
                            for f in inputs
                        }
                    )

    def _symbol(self, name: s.Name, kind: SymbolKind, type: t.Type) -> Symbol:
        symbol = Symbol(name.text, kind, type, name.span, shares_data=kind == "data")
        self.expressions.declare(name, symbol, Scope("define"))
        return symbol

    def _check_defines(self) -> None:
        uses: dict[Symbol, set[Symbol]] = {}
        for define in self.model.all(s.Define):
            symbol = self.model.symbols[define.name]
            self.expressions.expect(define.value, symbol.type, Scope("define").adding(*symbol.parameters))
            used = (
                self.model.symbols.get(node) for node in define.value.walk() if isinstance(node, s.Expression)
            )
            uses[symbol] = {each for each in used if each and each.kind == "define"}
        depths: dict[Symbol, int] = {}
        try:
            for symbol in TopologicalSorter(uses).static_order():
                depths[symbol] = 1 + max((depths[each] for each in uses[symbol]), default=0)
                if depths[symbol] == MAX_NESTING + 1 and symbol.span:
                    self.problems.error(symbol.span, f"definitions are nested more than {MAX_NESTING} deep")
        except CycleError as error:
            cycle = error.args[1]
            route = " → ".join(each.name for each in reversed(cycle))
            fix = "go over a list with `for` instead"
            self.problems.error(cycle[0].span, f"a definition cannot use itself ({route})", fix)

    def _check_constants(self) -> None:
        inputs = [field for tool in self.model.all(s.Tool) for field in tool.inputs]
        holders: list[s.Field | s.Stored] = [*inputs, *self.model.all(s.Stored)]
        for holder in holders:
            type = self.model.symbols[holder.name].type
            if holder.default:
                self._check_constant(holder.default, type)
            elif isinstance(holder, s.Variable) and t.optional(type) != type:
                fix = "declare it `optional`, or add `= ...`"
                self.problems.error(holder.name.span, f"`{holder.name.text}` has no starting value", fix)
        for block in self.model.all(s.Confirmations):
            for lapse in block.lapses:
                self._check_constant(lapse, t.DURATION)
        for service in self.model.all(s.Service):
            for timeout in service.all(s.Timeout):
                self._check_constant(timeout.value, t.DURATION)

    def _check_constant(self, value: s.Expression, type: t.Type) -> None:
        self.expressions.expect(value, type, Scope("define"))
        if reads_of(self.model, value) != Reads():
            fix = "declare it `optional`, and write `name or ...` where it is used"
            self.problems.error(
                value.span, "this value cannot depend on the data, the session or the clock", fix
            )

    def _check_rule(self, rule: s.Rule) -> None:
        tools = self.model.tools
        for name in rule.coverage.tools:
            if name.text not in tools:
                self.problems.unknown(name.span, name.text, f"there is no tool `{name.text}`", tools)
        listed = {name.text for name in rule.coverage.tools}
        if rule.coverage.all_except and self.model.all(s.Help):
            listed.add(HELP_TOOL)  # Anyone may read the articles, unless a rule names the tool.
        covered = self.model.covered[rule] = [
            name for name in tools if (name in listed) != rule.coverage.all_except
        ]
        if not covered and not rule.coverage.all_except:
            return
        known = [self._guarantees.get(name, frozenset()) for name in covered] or [frozenset()]
        apologies = [each for each in self.model.all(s.Apology) if each.name.text == rule.name.text]
        scope = Scope("rule", facts=frozenset.intersection(*known)).adding(
            *self._shared_inputs([*rule.body, *(each.text for each in apologies)], covered)
        )
        facts = self._check_conditions(rule, scope).facts
        for apology in apologies:
            self._check_apology(apology, rule, scope)
        for tool in covered:
            self._guarantees[tool] = self._guarantees.get(tool, frozenset()) | facts

    def _check_apology(self, apology: s.Apology, rule: s.Rule, scope: Scope) -> None:
        self.expressions.infer(apology.text, scope)
        reads_records = not self.problems.failed and reads_of(self.model, apology.text).records
        if reads_records and ownership_conditions(self.model, rule):
            message = f"`{rule.name.text}` keeps others' records private, so its refusal cannot show data"
            self.problems.error(apology.text.span, message, "use only the inputs in it")

    def _shared_inputs(self, lines: list[s.Node], covered: list[str]) -> list[Symbol]:
        """The inputs that all of a rule's tools have, each with a type that holds for them all."""
        nodes = [node for line in lines for node in line.walk()]
        labels = {node.name for node in nodes if isinstance(node, s.Member | s.Entry)}
        labels |= {node.function for node in nodes if isinstance(node, s.Call)}
        local = {node.name.text for node in nodes if isinstance(node, s.Let)}
        local |= {name.text for node in nodes if isinstance(node, s.Loop) for name in node.names}
        shared: dict[str, Symbol] = {}
        for use in nodes:
            if not isinstance(use, s.Name) or use in labels or use.text in shared:
                continue
            having = {name: each for name in covered if (each := self.model.tools[name].inputs.get(use.text))}
            lacking = [name for name in covered if name not in having]
            if not having or (lacking and (use.text in local or use.text in self.model.globals)):
                continue
            type = t.unify_all(each.type for each in having.values())
            if lacking:
                message = f"`{lacking[0]}` has no input `{use.text}`, but this rule is on it"
                self.problems.error(
                    use.span, message, f"take `{lacking[0]}` off the rule, or give it that input"
                )
            elif type is None:
                message = f"`{use.text}` has different types in the tools that this rule is on"
                self.problems.error(use.span, message, "give it one type, or split the rule")
            shared[use.text] = replace(next(iter(having.values())), type=type or t.UNKNOWN)
        # Those that it does not name are what a misspelt name may have meant.
        inputs = [self.model.tools[name].inputs for name in covered]
        unused = (
            [each for name, each in inputs[0].items() if all(name in i for i in inputs)] if inputs else []
        )
        return [*unused, *shared.values()]

    def _check_conditions(self, owner: s.Rule | s.Invariant, scope: Scope) -> Scope:
        if not any(isinstance(node, s.Require | s.Needs | s.Allow) for node in owner.walk()):
            fix = "add a `require` line, or make the sentence `guidance`"
            self.problems.error(owner.name.span, f"`{owner.name.text}` requires nothing", fix)
        return self._body(owner).block(owner.body, scope)

    def _check_tools(self) -> None:
        confirms = {each.name.text: each for each in self.model.all(s.Confirm)}
        reports = {each.name.text: each for each in self.model.all(s.Report)}
        for tool in self.model.all(s.Tool):
            name = tool.name.text
            inputs = [self.model.symbols[field.name] for field in tool.inputs]
            start = Scope("tool", facts=self._guarantees.get(name, frozenset())).adding(*inputs)
            end = self._body(tool).block(tool.body, start)
            check_guides(self.expressions, tool, start)
            if (confirm := confirms.get(name)) and confirm.question:
                self.expressions.infer(confirm.question, end)
                self._check_named_in_time(tool, confirm.question, after_writes_only=True)
            if report := reports.get(name):
                self.expressions.infer(report.text, end)
                self._check_named_in_time(tool, report.text, after_writes_only=False)

    def _check_subjects(self) -> None:
        rules = [rule.name.text for rule in self.model.all(s.Rule)]
        for line in self.model.all(s.Named):
            kind, known = ("rule", rules) if isinstance(line, s.Apology) else ("tool", [*self.model.tools])
            if isinstance(line, s.Confirm | s.Offer | s.Report | s.Apology) and line.name.text not in known:
                name = line.name.text
                of_invariant = kind == "rule" and self.model.about(line, s.Invariant)
                fix = "give the invariant's `require` an `otherwise` text instead" if of_invariant else ""
                self.problems.unknown(line.name.span, name, f"there is no {kind} `{name}`", known, fix)

    def _check_named_in_time(self, tool: s.Tool, text: s.Expression, *, after_writes_only: bool) -> None:
        """A text cannot use a `let` that a `return` would skip."""
        used = {self.model.symbols.get(node): node for node in text.walk() if isinstance(node, s.Name)}
        written, left_early = not after_writes_only, False
        for statement in tool.body:
            let = statement.named if isinstance(statement, s.Send) else statement
            if left_early and isinstance(let, s.Let) and (use := used.get(self.model.symbols[let.name])):
                verbs = "change data and return" if after_writes_only else "return"
                message = f"the tool can {verbs} before `{use.text}` has a value"
                self.problems.error(use.span, message, "move its `let` above that `return`")
            written |= any(isinstance(node, s.Mutation | s.Send) for node in statement.walk())
            left_early |= written and any(isinstance(node, s.Return) for node in statement.walk())

    def _check_invariant(self, invariant: s.Invariant) -> None:
        scope = Scope("invariant")
        if each := invariant.each:
            type = self.expressions.infer(each.collection, scope)
            if not self.model.collection(each.collection) and type != t.UNKNOWN:
                fix = "for a list, write `for item in the_list { ... }`"
                self.problems.error(each.collection.span, "`each` needs the name of a `data` map", fix)
            item = type.item if isinstance(type, t.MapOf) else t.UNKNOWN
            symbol = Symbol(each.name.text, "each", item, each.name.span, each.collection)
            scope = self.expressions.declare(each.name, symbol, scope)
        self._check_conditions(invariant, scope)
