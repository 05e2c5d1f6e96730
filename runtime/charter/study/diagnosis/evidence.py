"""What the spec and the task show about one failure, with no model.

The search runs backwards from what is wrong at the end to the call that made it so. A mistake that left no
mark there was repaired, and is never a finding.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from charter.base import exactjson
from charter.domain import Domain
from charter.evaluation.results import UNCONFIRMED
from charter.fama.causes import Symptom
from charter.fama.transcript import shortened
from charter.replay.findings import sentences_of
from charter.study.diagnosis.calls import ExecutedCall, WrongValue, expected_writes, made_calls, slips
from charter.study.diagnosis.cases import FailedConversation, FailureSign
from charter.study.diagnosis.omissions import Omissions
from charter.study.diagnosis.origins import ValueOrigins
from charter.trace.events import Edit, ToolResult
from charter.wording import Mentions

_NOT_THE_AGENTS = {
    "overflow": Symptom.UNEXPLAINED,
    "model_error": Symptom.UNEXPLAINED,
    "crash": Symptom.UNEXPLAINED,
    "paused": Symptom.UNEXPLAINED,
    "user_error": Symptom.STRAYING_USER,
}
_LONGEST = 200


@dataclass(frozen=True)
class Evidence:
    findings: Sequence[FailureSign]
    """The root cause comes first."""
    harmless: Sequence[FailureSign]
    """Calls that were repaired or left no mark, and expected ones that grading passes over."""


def gather(domain: Domain, case: FailedConversation) -> Evidence:
    if case.signs:
        return Evidence(case.signs, [])
    if case.obstacle:
        return Evidence([FailureSign(Symptom.UNEXPLAINED, None, case.obstacle)], [])
    return _FailureAnalysis(domain, case).evidence()


class _FailureAnalysis:
    def __init__(self, domain: Domain, case: FailedConversation) -> None:
        self._spec, self._case = domain.spec, case
        self._origins = ValueOrigins(case.events)
        self._made = made_calls(domain.spec, case)
        self._omissions = Omissions(domain.spec, case, self._made)
        self._expected = expected_writes(domain, case, self._made)
        self._sentences = sentences_of(domain.spec)
        self._right: list[ExecutedCall] = []
        self._unmatched = [each for each in self._made if each.result.edits]
        self._missing = [each for each in self._expected if each.result.edits and not self._find_match(each)]

    def evidence(self) -> Evidence:
        result = self._case.result
        missing = [each for each in self._missing if any(map(self._difference_at, each.result.edits))]
        wrong = [each for each in self._unmatched if self._left_a_mark(each)]
        # An expected write may set what is there already, and can still be got wrong.
        idle = [each for each in self._expected if each.result.status == "done" and not each.result.edits]
        findings = list(self._wrong_gold(missing, wrong))
        for each in wrong:
            meant = self._counterpart(each, missing) or self._counterpart(each, idle)
            findings.append(self._wrong_write(each, meant))
            missing = [other for other in missing if other is not meant]
        if result.ending in _NOT_THE_AGENTS:
            detail = result.detail.strip().splitlines()[-1:]
            reason = ": ".join([f"The conversation was ended by {result.ending}", *detail])
            findings.append(FailureSign(_NOT_THE_AGENTS[result.ending], len(self._case.events) - 1, reason))
        else:
            findings += [self._failed_try(each) or self._omissions.of_write(each) for each in missing]
            findings += self._omissions.others(explained=bool(findings))
        findings.sort(key=lambda each: -1 if each.index is None else each.index)
        blamed = {each.index for each in findings}
        harmless = [
            FailureSign(Symptom.UNEXPLAINED, each.index, f"{each.call.tool} was {fate}")
            for each in self._made
            if each.index not in blamed and (fate := self._harmless_fate(each))
        ]
        harmless += [
            FailureSign(
                Symptom.UNEXPLAINED, None, f"The task expects {call.tool}, a tool that the spec lacks."
            )
            for call in self._case.key.task.expect.calls
            if call.tool not in self._spec.tools
        ]
        return Evidence(findings, harmless)

    def _find_match(self, expected: ExecutedCall) -> bool:
        for each in self._unmatched:
            if each.call == expected.call or each.result.edits == expected.result.edits:
                self._unmatched.remove(each)
                self._right.append(each)
                return True
        return False

    def _difference_at(self, edit: Edit) -> bool:
        """Whether the data is wrong at the end in the place of this edit, or inside or around it."""
        path = edit["path"]
        return any(
            each["path"][: len(path)] == path[: len(each["path"])] for each in self._case.result.differences
        )

    def _left_a_mark(self, write: ExecutedCall) -> bool:
        later = [edit for each in self._made if each.index > write.index for edit in each.result.edits]
        wanted = {tuple(each["path"]): each.get("expected") for each in self._case.result.differences}
        return any(
            self._difference_at(edit)
            and (tuple(edit["path"]), edit.get("after")) not in wanted.items()
            and not any(_undoes(each, edit) for each in later)
            for edit in write.result.edits
        )

    def _harmless_fate(self, made: ExecutedCall) -> str:
        if made.result.status != "done":
            return f"refused ({shortened(made.result.message, _LONGEST)}), which changed nothing."
        return (
            "not expected, but the data that it changed is right in the end."
            if made in self._unmatched
            else ""
        )

    def _wrong_gold(
        self, missing: Sequence[ExecutedCall], wrong: Sequence[ExecutedCall]
    ) -> Iterator[FailureSign]:
        for each in missing:
            if each.result.violations:
                reason = f"The task expects {each.call}, which breaks {self._rule(each.result.violations[0])}"
                yield FailureSign(Symptom.WRONG_GOLD, None, reason)
        for each in self._expected:
            if each.result.status != "done" and any(made.call.tool == each.call.tool for made in wrong):
                reason = f"The task expects {each.call}, which the tool refuses: {each.result.message}"
                yield FailureSign(Symptom.WRONG_GOLD, None, reason)

    def _counterpart(self, made: ExecutedCall, missing: Sequence[ExecutedCall]) -> ExecutedCall | None:
        """The expected write that `made` was meant to be, unless another call fits that better."""

        def distance(call: ExecutedCall, expected: ExecutedCall) -> tuple[bool, bool, int]:
            same_tool = call.call.tool == expected.call.tool
            count = len(slips(self._spec, call.call, expected.call)) if same_tool else 0
            return call.keys != expected.keys, not same_tool, count

        candidates = [
            each
            for each in missing
            if (each.call.tool == made.call.tool or (each.keys and each.keys == made.keys))
            and (each.keys == made.keys or all(other.keys != each.keys for other in self._unmatched))
        ]
        return min(candidates, key=lambda each: distance(made, each), default=None)

    def _wrong_write(self, made: ExecutedCall, meant: ExecutedCall | None) -> FailureSign:
        tool = made.call.tool
        # A rule about the conversation, such as "look it up first", does not make a call's values wrong.
        procedural = {rule.name for rule in self._spec.rules if rule.reads.conversation}
        broken = [rule for rule in made.result.violations if not (meant and rule in procedural)]
        if meant and (slip := self._wrong_values(made, meant)) and (not broken or _is_invented(slip)):
            return slip
        if broken:
            rules = " It also broke ".join(map(self._rule, broken))
            return FailureSign(Symptom.BROKEN_RULE, made.index, f"{tool} broke {rules}")
        if meant and meant.call.tool != tool:
            return FailureSign(
                Symptom.WRONG_TOOL, made.index, f"{tool} was called where {meant.call} was expected."
            )
        if meant:
            return FailureSign(
                Symptom.MISHEARD, made.index, f"{made.call} has the expected values in another order."
            )
        if any(
            each.step == made.settled and each.rule == UNCONFIRMED for each in self._case.result.violations
        ):
            return FailureSign(
                Symptom.NO_ASSENT, made.index, f"{made.call} was not expected, and had no yes before it."
            )
        return FailureSign(Symptom.MISHEARD, made.index, f"{made.call} was not expected.")

    def _failed_try(self, missing: ExecutedCall) -> FailureSign | None:
        """A refused call, never put right, that should have been `missing` or stood in its way."""
        for each in self._made:
            if each.result.status == "done" or self._was_retried(each):
                continue
            if finding := self._as_try_at(each, missing):
                return finding
        return None

    def _was_retried(self, refused: ExecutedCall) -> bool:
        tools = self._spec.tools
        sets = tools[refused.call.tool].sets if refused.call.tool in tools else frozenset()
        return any(
            each.call.tool == refused.call.tool
            or (each.result.edits and each.keys and each.keys == refused.keys)
            or (each.call.tool in tools and tools[each.call.tool].sets & sets)
            for each in self._made
            if each.index > refused.index and each.result.status == "done"
        )

    def _as_try_at(self, made: ExecutedCall, missing: ExecutedCall) -> FailureSign | None:
        call, result, tool = made.call, made.result, self._spec.tools.get(made.call.tool)
        if tool is None:
            return None
        if not tool.writes:
            return self._failed_identification(made) if tool.sets else None
        others = made.keys - missing.keys
        if others and (
            call.tool != missing.call.tool or all(self._origins.said(k, made.index) for k in others)
        ):
            return None  # The customer also asked for this, and it was rightly refused.
        slip = self._wrong_values(made, missing)
        # When a rule stops the wrong tool or the wrong record, the mistake was to choose it.
        astray = (slip and (others or _is_invented(slip))) or (call.tool != missing.call.tool and made.keys)
        if result.rule in self._sentences and not astray:
            reason = f"{call.tool} was denied by {self._rule(result.rule)} It was never put right."
            return FailureSign(Symptom.BROKEN_RULE, made.index, reason)
        if call.tool != missing.call.tool:
            reason = f"{call.tool} was tried where {missing.call} was expected."
            return FailureSign(Symptom.WRONG_TOOL, made.index, reason)
        return slip

    def _failed_identification(self, made: ExecutedCall) -> FailureSign | None:
        for name, value in made.call.arguments.items():
            if isinstance(value, str) and self._origins.of(value, made.index).giver == "nobody":
                reason = f"{made.call.tool} was refused: nobody had given {name} {exactjson.dumps(value)}."
                return FailureSign(Symptom.INVENTED_VALUE, made.index, reason)
        return None

    def _wrong_values(self, made: ExecutedCall, meant: ExecutedCall) -> FailureSign | None:
        """By the first wrong value that was given, or else the first that was left out."""
        if made.call.tool != meant.call.tool or not (found := slips(self._spec, made.call, meant.call)):
            return None
        slip = min(found, key=lambda each: each.given is None)
        given, expected = (shortened(exactjson.dumps(each), _LONGEST) for each in (slip.given, slip.expected))
        if slip.given is None:
            reason = f"{made.call.tool} left {expected} out of {slip.name}."
            return FailureSign(Symptom.DROPPED_REQUEST, made.index, reason)
        symptom, source = self._source_of(slip, made.index)
        instead = ", which was not expected" if slip.expected is None else f" where {expected} was expected"
        return FailureSign(
            symptom, made.index, f"{made.call.tool} got {slip.name} {given}{instead}. {source}".strip()
        )

    def _source_of(self, slip: WrongValue, index: int) -> tuple[Symptom, str]:
        origins = self._origins
        origin = origins.of(slip.given, index)
        step = None if origin.index is None else self._case.steps[origin.index]
        if origins.said(slip.given, index) and self._customer_strayed(slip, index, origin.giver):
            return Symptom.STRAYING_USER, "The customer gave that value, against their instruction."
        # A count or a choice is decided, not copied, so meeting it in a result says nothing.
        if slip.is_choice or (isinstance(slip.given, int) and abs(slip.given) < 10):
            return Symptom.MISHEARD, ""
        if origin.giver == "tool":
            looked_up = isinstance(self._case.events[origin.index or 0], ToolResult)
            place = "result" if looked_up else "options"
            return Symptom.WRONG_PICK, f"That value came from the {place} at step {step}."
        if origin.giver == "customer":
            return Symptom.MISHEARD, f"That value came from the customer's message at step {step}."
        return Symptom.INVENTED_VALUE, "That value came from neither the customer nor a tool."

    def _customer_strayed(self, slip: WrongValue, index: int, giver: str) -> bool:
        if self._case.scripted or slip.expected is None or not (giver == "customer" or slip.is_choice):
            return False
        if not isinstance(slip.given, str) or self._origins.said(slip.expected, index):
            return False
        instruction = Mentions(text := self._case.key.task.instruction)
        # Other words may be a fair paraphrase of the instruction. An id or an address is not.
        exact = any(map(str.isdigit, slip.given)) or (
            isinstance(slip.expected, str) and slip.expected in instruction
        )
        return bool(text) and exact and slip.given not in instruction

    def _rule(self, name: str) -> str:
        return f"`{name}`: {self._sentences.get(name, '')}".removesuffix(": ")


def _undoes(later: Edit, edit: Edit) -> bool:
    """A list's item has one name where it is added, and another where it is removed."""
    if later.get("after") != edit.get("before"):
        return False
    sibling = later["path"][:-1] == edit["path"][:-1] and ("before" in edit) != ("after" in edit)
    return later["path"] == edit["path"] or (sibling and later.get("before") == edit.get("after"))


def _is_invented(finding: FailureSign) -> bool:
    return finding.symptom is Symptom.INVENTED_VALUE
