"""What a test run found, as text, JSON and JUnit XML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from charter.testing.coverage import ConditionCoverage, RuleCoverage, SpecCoverage, ToolCoverage
from charter.testing.script import ScriptCall

FORMAT_VERSION = 1

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PROPERTIES = {
    "example": "the examples pass",
    "invariant": "no call that passes the rules breaks an invariant",
    "fault": "no tool or rule hits a run-time fault",
    "ownership": "no call reaches another customer's record",
    "spelling": "no text that is refused passes in another spelling",
    "leak": "no option or text shows another customer's data",
    "reach": "the options reach every call that is allowed",
    "assent": "nothing is written without assent",
    "refusal": "a refused call changes nothing",
}


@dataclass(frozen=True)
class PropertyFinding:
    kind: str
    """`example`, `invariant`, `fault`, `ownership`, `spelling`, `leak`, `reach`, `assent` or `refusal`."""
    tool: str
    cause: str
    """The example's title, the fault's place, or the name of the invariant, rule or input."""
    message: str
    example: str = ""
    """A block to paste into the spec."""
    calls: Sequence[ScriptCall] = ()

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [self.message, self.example]))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"calls": [call._asdict() for call in self.calls]}


@dataclass(frozen=True)
class PropertyReport:
    domain: str
    file: str
    data: str
    """`own`, `given` or `generated`."""
    seed: int
    conversations: int
    seconds: float = field(compare=False)
    findings: Sequence[PropertyFinding]
    coverage: SpecCoverage

    @property
    def ok(self) -> bool:
        return not self.findings

    def to_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "ok": self.ok,
            **vars(self),
            "seconds": round(self.seconds, 2),
            "calls": self.coverage.calls,
            "findings": [each.to_json() for each in self.findings],
            "coverage": self.coverage.to_json(),
            "warnings": self.coverage.gaps(),
        }

    def describe(self, *, coverage: bool = True) -> str:
        count = len(self.findings)
        verdict = f"{count} finding{'s' * (count > 1)}" if count else "ok"
        generated = ", generated data" * (self.data == "generated")
        sections = [
            *(_tables(self.coverage, self.file) if coverage else ()),
            "\n".join(f"warning: {gap}" for gap in self.coverage.gaps()),
            *map(str, self.findings),
            f"{self.domain}: {verdict} ({self.conversations:,} conversations, {self.coverage.calls:,} calls,"
            f" seed {self.seed}{generated})",
        ]
        return "\n\n".join(filter(None, sections))

    def to_junit(self) -> str:
        """JUnit XML with a case for each property that held and each finding, and a skip for each gap."""
        suite = ElementTree.Element("testsuite", name=self.domain, time=f"{self.seconds:.2f}")

        def case(name: str) -> ElementTree.Element:
            return ElementTree.SubElement(suite, "testcase", classname=self.domain, name=name, file=self.file)

        for kind, name in _PROPERTIES.items():
            findings = [each for each in self.findings if each.kind == kind]
            for finding in findings:
                parent = case(f"{name}: {finding.tool} {finding.cause}".strip())
                ElementTree.SubElement(parent, "failure", type=kind, message=finding.message).text = str(
                    finding
                )
            if not findings:
                case(name)
        gaps = self.coverage.gaps()
        for gap in gaps:
            ElementTree.SubElement(case(f"coverage: {gap}"), "skipped", message=gap)
        counts = {"tests": len(suite), "failures": len(self.findings), "errors": 0, "skipped": len(gaps)}
        suite.attrib |= {name: str(count) for name, count in counts.items()}
        root = ElementTree.Element("testsuites")
        root.append(suite)
        ElementTree.indent(root)
        text = _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
        return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _tables(coverage: SpecCoverage, own_file: str) -> Iterator[str]:
    def heading(part: RuleCoverage | ToolCoverage) -> str:
        held = part.held if isinstance(part, RuleCoverage) else 0
        return part.name + f", in {part.file}" * (part.file != own_file) + f" (held {held:,})" * bool(held)

    rows = [_row("calls", "done", "committed", name="tool")]
    for tool in coverage.tools.values():
        rows.append(
            _row(tool.calls, tool.outcomes["done"], tool.committed if tool.writes else "-", name=tool.name)
        )
    yield "\n".join(rows)
    rows = [_row("allowed", "denied", name="rule, invariant or tool, and its conditions")]
    for rule in [*coverage.rules.values(), *coverage.invariants.values()]:
        rows += [_row(rule.allowed, rule.denied, name=heading(rule)), *map(_condition_row, rule.conditions)]
    for tool in coverage.tools.values():
        if tool.conditions:
            rows += [_row("", "", name=heading(tool)), *map(_condition_row, tool.conditions)]
    yield "\n".join(rows) if rows[1:] else ""


def _condition_row(condition: ConditionCoverage) -> str:
    text = condition.text if len(condition.text) <= 72 else condition.text[:71] + "…"
    return _row(condition.allowed, condition.denied, name=f"  {condition.line}: {text}")


def _row(*cells: object, name: str) -> str:
    return "".join(f"{cell!s:>10}" for cell in cells) + f"  {name}"
