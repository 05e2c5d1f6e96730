"""A spec for its business owner to read and sign: what each tool may do, and how well that was tested."""

from collections.abc import Iterator, Sequence

from charter.domain import Domain
from charter.reporting.limits import type_limits
from charter.reporting.listing import SourceListing
from charter.reporting.markup import Content, Html, badge, counted, facts, table, tag
from charter.reporting.masking import masking
from charter.reporting.page import Section, page
from charter.reporting.phrases import SpecPhrases
from charter.reporting.wording import as_sentence, in_words
from charter.testing import PropertyReport
from charter.testing.coverage import ConditionCoverage, RuleCoverage
from charter.trace.masks import masked
from charter_dsl.spec import ExpectOutcome, Rule, Tool

_DATA = {"own": "the spec's own data", "given": "the data that was given", "generated": "generated data"}


def spec_page(domain: Domain, tests: PropertyReport) -> str:
    spec, sheet = domain.spec, _Sheet(domain, tests)
    lead = [
        spec.description and tag("p.lead", spec.description),
        facts([("Spec", domain.path.name), ("Version", tag("code", domain.hash))]),
    ]
    writers_first = sorted(spec.tools.values(), key=lambda tool: not tool.writes)
    sections = [
        Section("summary", "Summary", sheet.summary()),
        Section("tools", "What the agent can do", [*map(sheet.tool, writers_first)]),
        Section("invariants", "What always holds", sheet.invariants()),
        Section("personal-data", "Personal data", masking(spec)),
        Section("guidance", "Asked, not enforced", _guidance(spec.guidance)),
        Section("examples", "Worked examples", sheet.examples()),
        Section("sign-off", "Sign-off", sheet.signature()),
        Section("conditions", "Exact conditions", sheet.conditions()),
    ]
    return page("Rules for sign-off", in_words(domain.name), lead, sections, ["signoff.css"])


class _Sheet:
    def __init__(self, domain: Domain, tests: PropertyReport) -> None:
        self._domain, self._spec = domain, domain.spec
        self._tests, self._coverage = tests, tests.coverage
        self._phrases = SpecPhrases(domain)
        self._numbers = {rule.name: f"R{number}" for number, rule in enumerate(self._spec.rules, 1)}
        self._failed_examples = {each.cause for each in tests.findings if each.kind == "example"}

    def summary(self) -> Content:
        spec, tests, coverage = self._spec, self._tests, self._coverage
        writers = [tool for tool in spec.tools.values() if tool.writes]
        tested = len(spec.rules) - len(coverage.never_denied)
        passing = sum(each.title not in self._failed_examples for each in spec.examples)
        figures = [
            (tested, len(spec.rules), "rules were seen to stop a request"),
            (
                sum(tool.needs_assent for tool in writers),
                len(writers),
                "kinds of change need a customer's yes",
            ),
            (passing, len(spec.examples), "worked examples go as written"),
        ]
        cards = (
            tag("div.panel", tag("p.big", part, tag("small", f" of {whole}")), tag("p", words))
            for part, whole, words in figures
            if whole
        )
        problems = (tag("li.text", each.message.split("\n")[0]) for each in tests.findings)
        gaps = [tag("li", each) for each in self._gaps()]
        return [
            tag(
                "p.prose",
                "The agent acts only through the tools below. Each request is checked against the tool's "
                "rules before anything happens, and one that breaks a rule is refused, whatever the model "
                f"says. The rules were tried in {counted(tests.conversations, 'generated conversation')} "
                f"({counted(coverage.calls, 'request')}, seed {tests.seed}) on {_DATA[tests.data]}.",
            ),
            tag("div.cards", cards),
            tag("p.callout.good", tag("b", "The tests found no problem."))
            if tests.ok
            else tag(
                "div.callout.bad",
                tag("h3", f"The tests found {counted(len(tests.findings), 'problem')}"),
                tag("ul", problems),
                tag("p", tag("code", "charter test"), " shows how each one comes about."),
            ),
            tag(
                "p.prose.muted",
                "A rule counts only the requests that reach it, so one that an earlier rule stopped is not "
                "among them. A rule on several tools has one count for them all. A request that passes "
                "every rule still does not go through if the customer says no.",
            ),
            gaps and tag("div.callout.warn", tag("h3", "Look at these before you sign"), tag("ul", gaps)),
        ]

    def tool(self, tool: Tool) -> Html:
        covered = self._coverage.tools[tool.name]
        kind = (
            "Changes data"
            if tool.writes
            else "Hands over to a person"
            if tool.hands_off
            else "Changes no data"
        )
        rows = [self._rule_row(rule) for rule in tool.rules]
        rows += [
            tag("li", tag("span.number"), tag("p", as_sentence(limit)))
            for name, slot in tool.inputs.items()
            for limit in type_limits(name.replace("_", " "), slot.type)
        ]
        rows += [
            tag("li", tag("span.number"), tag("p", "Can refuse with “", words, "”"), _tested(counts))
            for condition, counts in zip(tool.conditions, covered.conditions, strict=True)
            if (words := self._phrases.refusal(condition))
        ]
        done = covered.committed if tool.writes else covered.outcomes["done"]
        return tag(
            "article.panel.tool",
            tag("h3", in_words(tool.name), " ", badge(kind, "ask" if tool.writes else "plain")),
            tag("p", tool.description),
            tag("ul.rules", rows) if rows else tag("p.muted", "No rule limits it."),
            self._confirmation(tool),
            self._outcome(tool),
            tag(
                "p.muted",
                f"In the tests it was tried {counted(covered.calls, 'time')}, and {done:,} went through.",
            ),
            id=f"tool-{tool.name}",
        )

    def invariants(self) -> Content:
        rows = [
            tag("li", tag("span.number", f"A{number}"), tag("p", each.sentence), _held(each))
            for number, each in enumerate(self._coverage.invariants.values(), 1)
        ]
        return rows and [
            tag("p.prose", "A second line of defence: a change that would break one of these is refused."),
            tag("div.panel", tag("ul.rules", rows)),
        ]

    def examples(self) -> Content:
        rows = []
        for each in self._spec.examples:
            named = (step.rule for step in each.steps if isinstance(step, ExpectOutcome))
            numbers = dict.fromkeys(self._numbers[name] for name in named if name in self._numbers)
            verdict = (
                badge("Fails", "bad") if each.title in self._failed_examples else badge("Passes", "good")
            )
            rows.append([each.title, ", ".join(numbers), verdict])
        return rows and table("Examples", ["Example", "Refused by", "Result"], rows, "examples")

    def signature(self) -> Content:
        return [
            tag(
                "p.prose",
                "I have read these rules, and they say what the business wants. This holds for version ",
                [tag("code", self._domain.hash), f" of {self._domain.path.name}; "],
                "any change to that file gives another version.",
            ),
            tag("div.signature", (tag("p", name) for name in ("Name", "Role", "Date", "Signature"))),
        ]

    def conditions(self) -> Content:
        spec, coverage, listing = self._spec, self._coverage, SourceListing(self._domain)
        tables = [
            *(
                listing.of(
                    each, f"{self._numbers[each.name]}. {each.sentence}", coverage.rules[each.name].conditions
                )
                for each in spec.rules
            ),
            *(
                listing.of(each, f"A{number}. {each.sentence}", coverage.invariants[each.name].conditions)
                for number, each in enumerate(spec.invariants, 1)
            ),
            *(
                listing.of(each, in_words(name), coverage.tools[name].conditions)
                for name, each in spec.tools.items()
                if each.conditions
            ),
        ]
        return tables and [
            tag(
                "p.prose",
                "A rule's sentence is its author's summary. These conditions are what is enforced, so have "
                "someone who knows the spec check that the two agree.",
            ),
            tables,
            listing.definitions(),
        ]

    def _rule_row(self, rule: Rule) -> Html:
        shared = len(rule.tools) > 1 and f", on {len(rule.tools)} tools together"
        sentence = tag("p", rule.sentence)
        covered = self._coverage.rules[rule.name]
        return tag("li", tag("span.number", self._numbers[rule.name]), sentence, _tested(covered, shared))

    def _confirmation(self, tool: Tool) -> Content:
        if not tool.writes:
            return None
        if not tool.needs_assent:
            return tag("p.callout.warn", "It makes the change without asking the customer.")
        if (exchange := self._coverage.exchanges.get(tool.name)) and exchange.question:
            lead = tag("b", "The customer must say yes to a question such as: ")
            return tag("p.callout.ask", lead, tag("span.text", masked(self._spec, exchange.question)))
        if question := self._phrases.question(tool):
            return tag("p.callout.ask", tag("b", "The customer must say yes to: "), question)
        return tag(
            "p.callout.ask",
            tag("b", "The customer must say yes "),
            "first, to a question that names the action and its inputs.",
        )

    def _outcome(self, tool: Tool) -> Content:
        exchange = self._coverage.exchanges.get(tool.name)
        if not (exchange and exchange.outcome):
            return None
        return tag(
            "p",
            tag("b", "They are then told, for example: "),
            tag("span.text", masked(self._spec, exchange.outcome)),
        )

    def _gaps(self) -> Iterator[Content]:
        for name in self._coverage.never_denied:
            rule = self._coverage.rules[name]
            yield [tag("b", self._numbers[name]), f" never stopped a request in the tests: {rule.sentence}"]
        for name, tool in self._spec.tools.items():
            link = tag("a", in_words(name), href=f"#tool-{name}")
            if not self._coverage.tools[name].reached:
                yield [link, " never went through in the tests, so they say nothing about its effects."]
            if tool.writes and not tool.needs_assent:
                yield [link, " changes data without asking the customer."]
            if tool.writes and not tool.rules:
                yield [link, " changes data, and no rule limits it."]


def _tested(counts: RuleCoverage | ConditionCoverage, scope: Content = None) -> Html:
    if not counts.denied:
        verdict = badge("Never stopped one", "warn")
    else:
        verdict = badge("Tested", "good") if counts.allowed else badge("Never allowed one", "warn")
    return tag(
        "p.tested", verdict, tag("small", f"stopped {counts.denied:,}, allowed {counts.allowed:,}", scope)
    )


def _held(counts: RuleCoverage) -> Html:
    if counts.denied:
        verdict = badge(f"Had to stop {counts.denied:,}", "bad")
    else:
        verdict = badge("Held", "good") if counts.allowed else badge("Never checked", "warn")
    return tag("p.tested", verdict, tag("small", f"in {counted(counts.allowed + counts.denied, 'change')}"))


def _guidance(lines: Sequence[str]) -> Content:
    return bool(lines) and [
        tag("p.prose", "The model is told the following. Nothing guarantees that it complies."),
        tag("div.panel", tag("ul", (tag("li", line) for line in lines))),
    ]
