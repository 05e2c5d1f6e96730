"""Builds each part of a compiled spec."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import localcontext
from typing import Any

from charter_dsl import spec
from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model
from charter_dsl.checker.ownership import ownership_conditions
from charter_dsl.checker.reads import reachable, reads_of
from charter_dsl.checker.safeguards import roles_of
from charter_dsl.compiler.dependencies import Dependencies, written_by_tools
from charter_dsl.compiler.expressions import ExpressionCompiler
from charter_dsl.compiler.guides import compile_guide
from charter_dsl.compiler.indexes import references_to, searches_of_invariants
from charter_dsl.compiler.program import Program
from charter_dsl.compiler.safeguards import SafeguardCompiler
from charter_dsl.compiler.services import ServiceCompiler
from charter_dsl.compiler.statements import BodyCompiler
from charter_dsl.compiler.stored import compile_changes, compile_sheets
from charter_dsl.compiler.translations import Translator
from charter_dsl.conform import referred_to
from charter_dsl.diagnostics import Span
from charter_dsl.display import Locale
from charter_dsl.indexes import Index, Serial
from charter_dsl.languages import LanguageLines
from charter_dsl.patterns import Form
from charter_dsl.values import ARITHMETIC, FAULTS, Value

DEFAULT_LAPSE = timedelta(minutes=15)


class DeclarationCompiler:
    def __init__(
        self, model: Model, locale: Locale, languages: Mapping[str, LanguageLines], probe: spec.Probe | None
    ) -> None:
        self.model = model
        self.locale = locale
        self.languages = languages
        self.probe = probe
        self.program = Program(model.problems.source)
        self.translator = Translator(model, locale, languages)
        self.searches = searches_of_invariants(model, locale.zone)
        self.expressions = ExpressionCompiler(model, self.program, locale, self.translator, self.searches)
        self.safeguards = SafeguardCompiler(self.expressions, self._function, self._evaluate)

    def compile(self, phrases: Mapping[str, Sequence[str]]) -> spec.Spec:
        model = self.model
        self.translator.check()
        for define in model.all(s.Define):
            self._define(define)
        [domain] = model.all(s.Domain)
        rules = [self._rule(rule) for rule in model.all(s.Rule)]
        blocks = model.all(s.Confirmations)
        lapses = [self._evaluate(lapse) or timedelta() for block in blocks for lapse in block.lapses]
        tools = {tool.name.text: self._tool(tool, rules) for tool in model.all(s.Tool)}
        written = written_by_tools(model)
        invariants = [self._invariant(each, written) for each in model.all(s.Invariant)]
        services = ServiceCompiler(self.expressions, self._of_inputs, self._evaluate)
        services.check_scans(invariants)
        patterns = [node for node in model.nodes() if isinstance(node, s.PatternType)]
        references = self._references()
        return spec.Spec(
            source=model.problems.source,
            name=domain.name.text,
            description=domain.description.value if domain.description else "",
            locale=self.locale,
            now=next((clock.value.value for clock in model.all(s.Clock)), None),
            data={each.name.text: self._slot(each) for each in model.all(s.Data)},
            references=references,
            sheets=compile_sheets(model),
            changes=compile_changes(model, self._evaluate),
            variables={each.name.text: self._slot(each) for each in model.all(s.Variable)},
            tools=tools,
            rules=rules,
            invariants=invariants,
            services={each.name.text: services.compile(each) for each in model.all(s.Service)},
            passcodes={each.name.text: self.safeguards.passcode(each) for each in model.all(s.Passcode)},
            roles=roles_of(model),
            masks=model.masks,
            patterns=list(dict.fromkeys(Form.read(form.value) for each in patterns for form in each.forms)),
            guidance=[each.sentence.value for each in model.all(s.Guidance)],
            help=next((line.value.value for line in model.all(s.Help)), None),
            phrases=phrases,
            languages=self.languages,
            lapse=min(lapses, default=DEFAULT_LAPSE),
            indexes=self._indexes(invariants, written, references),
            examples=[self._example(each) for each in model.all(s.Example)],
            warnings=model.problems.in_order(),
            describe_fault=self.program.describe_fault,
        )

    def _references(self) -> dict[str, list[tuple[str, Index]]]:
        types = {each.name.text: self.model.symbols[each.name].type for each in self.model.all(s.Data)}
        references: dict[str, list[tuple[str, Index]]] = {}
        remote = self.model.remote()
        for holder, type in types.items():
            entry = type.item if isinstance(type, t.MapOf) else type
            for name in () if holder in remote else referred_to(entry):
                references.setdefault(name, []).extend((holder, each) for each in references_to(name, entry))
        return references

    def _indexes(
        self,
        invariants: Sequence[spec.Invariant],
        written: set[str],
        references: Mapping[str, Sequence[tuple[str, Index]]],
    ) -> frozenset[tuple[str, Index | Serial]]:
        """To be called when all but the examples is compiled."""
        followed = (each for one in invariants for each in one.dependencies if each.source in written)
        removals = (n.target for n in self.model.nodes(s.Example) if isinstance(n, s.Remove))
        shrinking = {self.model.collection(each.target) for each in removals if isinstance(each, s.Lookup)}
        return frozenset(
            [
                *self.expressions.indexes,
                *((step.holder, step.field) for each in followed for step in each.chain),
                *(each for name in references if name in shrinking for each in references[name]),
            ]
        )

    def _function(
        self, body: BodyCompiler | None, statements: list[s.Statement], last: str, span: Span
    ) -> Any:
        name = self.program.fresh("f")
        with self.program.block(f"def {name}(cx, given)", span):
            if body:
                body.block(statements)
            self.program.line(last, span)
        return self.program.load(name)

    def _returning(self, code: str, span: Span) -> Callable[..., Any]:
        function: Callable[..., Any] = self._function(None, [], f"return {code}", span)
        return function

    def _of_inputs(self, code: str, span: Span) -> Callable[..., Any]:
        function = self._returning(code, span)
        return lambda given: function(_NoContext(), given)

    def _define(self, define: s.Define) -> None:
        symbol = self.model.symbols[define.name]
        name, *parameters = map(self.program.name_for, (symbol, *symbol.parameters))
        with self.program.block(f"def {name}({', '.join(['cx', *parameters])})", define.span):
            code, constant = self.expressions.code(define.value), self.program.constant
            if symbol.name in self.model.asked():
                given = (
                    f"{constant(each.name)}: {self.program.name_for(each)}" for each in symbol.parameters
                )
                code = f"cx.ask({constant(symbol.name)}, {{{', '.join(given)}}}, lambda: {code})"
            self.program.line(f"return {code}", define.value.span)
        self.program.load(name)

    def _evaluate(self, constant: s.Expression) -> Value:
        try:
            with localcontext(ARITHMETIC):
                return self._returning(self.expressions.kept(constant), constant.span)(_NoContext(), None)
        except FAULTS as fault:
            reason = self.program.describe_fault(fault).rpartition(": ")[2]
            self.model.problems.error(constant.span, f"this has no value: {reason}")
            return None

    def _slot(self, holder: s.Field | s.Stored) -> spec.Slot:
        description = holder.description.value if isinstance(holder, s.Field) and holder.description else ""
        default = holder.default and self._evaluate(holder.default)
        type = self.model.symbols[holder.name].type
        return spec.Slot(holder.name.text, type, holder.name.span, description, bool(holder.default), default)

    def _rule(self, rule: s.Rule) -> spec.Rule:
        body = BodyCompiler(self.expressions, rule.name.text, probe=self.probe)
        check = self._function(body, rule.body, "return", rule.span)
        ownership = ownership_conditions(self.model, rule)
        apology = self.model.about(rule, s.Apology)
        return spec.Rule(
            name=rule.name.text,
            sentence=rule.sentence.value,
            span=rule.span,
            tools=self.model.covered[rule],
            instead=rule.instead.value if rule.instead else None,
            conditions=body.conditions,
            reads=reads_of(self.model, *rule.body),
            check=check,
            check_ownership=self._ownership_check(rule, ownership) if ownership else None,
            ownership_detail=self._ownership_detail(ownership),
            refusal=self._returning(self.expressions.spoken(apology.text), apology.span) if apology else None,
            needs=self.safeguards.needs(rule),
            limits=self.safeguards.limits(rule),
        )

    def _ownership_check(self, rule: s.Rule, requires: list[s.Require]) -> Any:
        needed = set(reachable(self.model, requires))
        statements = [
            each
            for each in rule.body
            if (each.value in needed if isinstance(each, s.Let) else needed & {*each.walk()})
        ]
        # What a nested block reads is not known line by line, so its `let` lines all stay.
        if any(isinstance(each, s.If | s.For) for each in statements):
            statements = rule.body[: rule.body.index(statements[-1]) + 1]
        body = BodyCompiler(self.expressions, rule.name.text, only=requires)
        return self._function(body, statements, "return", rule.span)

    def _ownership_detail(self, requires: list[s.Require]) -> Callable[..., str] | None:
        """Only a single text, made of the inputs and the session, gives nothing away."""
        if len(requires) != 1 or not (detail := requires[0].otherwise):
            return None
        symbols = (self.model.symbols.get(node) for node in detail.walk() if isinstance(node, s.Expression))
        if any(symbol and symbol.kind not in ("input", "variable") for symbol in symbols):
            return None
        return self._returning(self.expressions.spoken(detail), detail.span)

    def _tool(self, tool: s.Tool, rules: list[spec.Rule]) -> spec.Tool:
        name, signature = tool.name.text, self.model.tools[tool.name.text]
        confirm, report = self.model.about(tool, s.Confirm), self.model.about(tool, s.Report)
        question = confirm.question if confirm else None
        body = BodyCompiler(
            self.expressions,
            name,
            probe=self.probe,
            writes=signature.writes,
            question=question,
            report=report.text if report else None,
        )
        fields = {
            field.name.text: replace(
                self._slot(field),
                guide=compile_guide(self.expressions, self._returning, field),
                unmasked=self.model.masks[line.mask.text] if (line := field.line(s.Unmasked)) else None,
            )
            for field in tool.fields
        }
        offer = self.model.about(tool, s.Offer)
        wording = offer.wording if offer else tool.description
        targets = [node.target for node in tool.walk() if isinstance(node, s.Mutation)]
        return spec.Tool(
            name=name,
            description=tool.description.value,
            span=tool.span,
            inputs={field.name.text: fields[field.name.text] for field in tool.inputs},
            fields=fields,
            amounts=t.Record(
                {f.name.text: t.Field(self.model.amounts.get(f, t.ANYTHING)) for f in tool.inputs}
            ),
            offer=wording.value if wording else None,
            result=signature.result,
            rules=[rule for rule in rules if name in rule.tools],
            run=self._function(body, tool.body, body.finish("None"), tool.span),
            conditions=body.conditions,
            reads=reads_of(self.model, *tool.body),
            writes=signature.writes,
            sets=frozenset(filter(None, map(self._variable_behind, targets))),
            hands_off=any(isinstance(node, s.Handoff) for node in tool.walk()),
            needs_assent=confirm is None or question is not None,
            has_question=question is not None,
        )

    def _variable_behind(self, place: s.Expression) -> str | None:
        while place not in self.model.symbols and isinstance(place, s.Member | s.Lookup):
            place = place.target
        symbol = self.model.symbols[place]
        return symbol.name if symbol.kind == "variable" else None

    def _invariant(self, invariant: s.Invariant, written: set[str]) -> spec.Invariant:
        each = invariant.each
        dependencies = Dependencies(self.model, invariant, self.searches, self.locale.zone)
        dependencies.warn(written)
        reads = reads_of(self.model, *invariant.body)
        uses_before = any(map(self.model.is_before, invariant.walk()))
        body = BodyCompiler(self.expressions, invariant.name.text, probe=self.probe, rewindable=uses_before)
        return spec.Invariant(
            name=invariant.name.text,
            sentence=invariant.sentence.value,
            span=invariant.span,
            check=self._function(body, invariant.body, "return", invariant.span),
            conditions=body.conditions,
            each=each.collection.text if each else None,
            uses_before=uses_before,
            guards_removal=any(node in self.model.on_removal for node in invariant.walk()),
            variables=reads.variables,
            fields=reads.fields,
            dependencies=list(dependencies.found),
            unbounded=frozenset(dependencies.unbounded),
        )

    def _example(self, example: s.Example) -> spec.Example:
        return spec.Example(example.title.value, example.span, [self._step(step) for step in example.steps])

    def _step(self, step: s.Node) -> spec.Step:
        span, expressions = step.span, self.expressions
        match step:
            case s.Clock(value=value):
                return spec.SetClock(span, value.value)
            case s.User(message=message):
                return spec.Say(span, message.value)
            case s.Verified(entries=entries):
                return spec.Verify(span, self._returning(expressions.entries(entries), span))
            case s.Given(assignment=assignment):
                body = BodyCompiler(expressions, "given", writes=True)
                return spec.Given(span, self._function(body, [assignment], "return", span))
            case s.Calls(invocations=invocations):
                calls = (
                    f"({self.program.constant(c.tool.text)}, {expressions.entries(c.arguments)})"
                    for c in invocations
                )
                return spec.Propose(span, self._returning(f"[{', '.join(calls)}]", span))
            case s.ExpectOutcome(status=status, rule=rule):
                status = "needs_confirmation" if status == "confirmation" else status
                return spec.ExpectOutcome(span, status, rule.text if rule else None)
            case s.ExpectWaiting(name=name):
                return spec.ExpectOutcome(span, "needs_confirmation", None, name.text)
            case s.Decide(word=word, role=role):
                return spec.Decide(span, word == "approve", role.text)
            case s.Enter(wrong=wrong):
                return spec.EnterPasscode(span, wrong)
        assert isinstance(step, s.Expect)
        condition = step.condition
        found = (
            self._returning(expressions.shown(condition.left), span)
            if isinstance(condition, s.Binary)
            else None
        )
        holds = self._returning(expressions.code(condition), span)
        return spec.Expect(span, holds, found, reads_result=bool(reads_of(self.model, condition).inputs))


class _NoContext:
    """Enough for a constant, which reads nothing but may call `next_id`."""

    def __init__(self) -> None:
        self.generated_ids: list[str] = []
