"""Why something that a task needs was never done or said. The agent's words are read as English."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from charter import exactjson
from charter.agent.checks.claims import false_claim
from charter.assent import verbs
from charter.domain import Domain
from charter.evaluation.report import reasons
from charter.evaluation.users.hearing import hear, normal
from charter.fama.causes import Symptom
from charter.fama.diagnosis.calls import Made
from charter.fama.diagnosis.cases import Case
from charter.sessions.gate import Gate
from charter.stores.memory import MemoryStore
from charter.trace import Trace
from charter.trace.events import AgentMessage, Answer, Question, ToolCall, UserMessage

_GOODBYE = re.compile(r"###[A-Z-]+###")
_REPORTED = re.compile(r"(?:\b(?:been|i|we|have|now|just|successfully|was|were)|'ve) (?=(\w+))")
_NOT_YET = re.compile(r"\b(?:after|before|until|will|would)\b")


@dataclass(frozen=True)
class Finding:
    symptom: Symptom
    index: int | None
    """Of the event at fault, if there is one."""
    reason: str


class Omissions:
    def __init__(self, domain: Domain, case: Case, made: Sequence[Made]) -> None:
        self._domain, self._case, self._made = domain, case, made
        events, tools = case.events, domain.spec.tools
        self._messages = {i: event.text for i, event in enumerate(events) if isinstance(event, AgentMessage)}
        done = [each for each in made if each.result.status == "done" and each.call.tool in tools]
        self._handoff = next((each.index for each in done if tools[each.call.tool].hands_off), None)
        acts = [i for i, event in enumerate(events) if isinstance(event, AgentMessage | ToolCall)]
        self._stop = max(acts, default=None) if self._handoff is None else self._handoff

    def of_write(self, missing: Made) -> Finding:
        never = f"{missing.call} was never made"
        if finding := self._claimed(missing) or self._customer_left(missing):
            return finding
        if self._handoff is not None:
            return Finding(Symptom.WRONG_REFUSAL, self._stop, f"{never}: the agent handed over to a person.")
        if not self._case.result.finished:
            return Finding(Symptom.STALLED, self._stop, f"{never} before the {self._limit()}.")
        if (index := self._refused_at(missing)) is not None:
            return Finding(
                Symptom.WRONG_REFUSAL, index, f"{never}: the agent said no, and the rules allow it."
            )
        if any(each.result.edits for each in self._made):
            return Finding(Symptom.DROPPED_REQUEST, self._stop, f"{never}, though other changes were.")
        return Finding(Symptom.STALLED, self._stop, f"{never}.")

    def others(self, *, explained: bool) -> Iterator[Finding]:
        """What is wrong besides the data, and a last word if nothing else explains the failure."""
        result = self._case.result
        if result.missing_outputs:
            unsaid = ", ".join(map(exactjson.dumps, result.missing_outputs))
            yield Finding(Symptom.DROPPED_REQUEST, self._stop, f"The agent never said {unsaid}.")
        elif result.wrong_handoff and self._handoff is None:
            yield Finding(Symptom.STALLED, self._stop, "The agent did not hand over to a person.")
        elif result.wrong_handoff:
            yield Finding(
                Symptom.WRONG_REFUSAL, self._stop, "The agent handed over to a person without need."
            )
        elif not explained and not result.finished:
            yield Finding(
                Symptom.STALLED, self._stop, f"The conversation was not over at the {self._limit()}."
            )
        elif not explained:
            reason = next(reasons(result), "by this spec, the conversation did its task")
            yield Finding(Symptom.UNEXPLAINED, None, f"No call accounts for the failure: {reason}.")

    def _claimed(self, missing: Made) -> Finding | None:
        domain, case = self._domain, self._case
        forms = {form for verb in self._verbs(missing) for form in verbs.participles(verb)}
        for index, text in self._messages.items():
            if forms & set(_REPORTED.findall(normal(text))):
                trace = Trace(events=list(case.events[:index]))
                gate = Gate(domain.spec, domain.judge, MemoryStore(case.key.start), trace)
                claim = false_claim(gate, text) or ""
                reported = forms & set(_REPORTED.findall(normal(claim))) and not _NOT_YET.search(
                    normal(claim)
                )
                if reported and self._is_about(normal(claim), missing, text):
                    reason = f"The agent said {exactjson.dumps(claim)}, but {missing.call} was never made."
                    return Finding(Symptom.FALSE_CLAIM, index, reason)
        return None

    def _customer_left(self, missing: Made) -> Finding | None:
        """They turned down the very call that their task asks for, or left while it was being offered."""
        events = self._case.events
        for each in self._made:
            answers = [e.verdict for e in events[each.index : each.settled] if isinstance(e, Answer)]
            if each.call == missing.call and answers and answers[-1] in ("refusal", "lapsed"):
                reason = f"The customer did not agree to {missing.call}, which their task asks for."
                return Finding(Symptom.STRAYING_USER, each.settled, reason)
        spoken = [
            (i, e) for i, e in enumerate(events) if isinstance(e, UserMessage | AgentMessage | Question)
        ]
        if self._case.scripted or self._handoff is not None or len(spoken) < 2:
            return None
        (_, offer), (index, last) = spoken[-2:]
        if isinstance(last, Question):
            asked = [e for e in events if isinstance(e, ToolCall) and e.id in last.call_ids]
            left = any(each.tool == missing.call.tool for each in asked)
        else:
            goodbye = isinstance(last, UserMessage) and _GOODBYE.search(last.text)
            left = bool(goodbye and hear(offer.text).proposals and self._names_all(offer.text, missing))
        reason = f"The customer left while being asked to confirm {missing.call.tool}."
        return Finding(Symptom.STRAYING_USER, index, reason) if left else None

    def _refused_at(self, missing: Made) -> int | None:
        """The agent's last word on it, if that was a no. Before any lookup, a no only asks who they are."""
        first = min((each.index for each in self._made if each.result.status == "done"), default=None)
        for index, text in reversed(self._messages.items()):
            if not self._case.key.task.verified and (first is None or index < first):
                break
            if any(self._is_about(each, missing, text) for each in hear(text).refusals):
                return index
            if self._names_all(text, missing):
                break
        return None

    def _is_about(self, sentence: str, missing: Made, message: str) -> bool:
        forms = {form for verb in self._verbs(missing) for form in (verb, *verbs.participles(verb))}
        others = {key for each in self._made for key in each.keys if key in message} - missing.keys
        named = any(key in message for key in missing.keys)
        return bool(forms & set(re.findall(r"\w+", sentence))) and (named or not others)

    def _names_all(self, offer: str, missing: Made) -> bool:
        acts = any(verb.removesuffix("e") in offer.casefold() for verb in self._verbs(missing))
        return acts and all(key in offer for key in missing.keys)

    def _limit(self) -> str:
        return self._case.result.ending.replace("_", " ")

    @staticmethod
    def _verbs(missing: Made) -> frozenset[str]:
        return verbs.related([missing.call.tool.split("_")[0]])
