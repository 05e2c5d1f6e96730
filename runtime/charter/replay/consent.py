"""Whether the customer in a recording agreed to a write."""

import re

from charter.assent import Action, Judge, Verdict
from charter.trace.events import AgentMessage, Answer, Event, Question, ToolCall, UserMessage

_CLAUSE = re.compile(r"[^.,;:!?\n—–。，；！？]+[?？]?")
_MAX_CLAUSES = 50


class Consent:
    """Follows a conversation's events.

    Where the runtime asked, its verdict stands. Where the agent asked in its own words, nobody can tell
    without a model what a reply agrees to, so this errs towards assent: what it rules out had no yes at all.
    """

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._question: Question | None = None
        self._verdicts: dict[str, bool] = {}
        self._agent_said = self._asked = self._reply = ""

    def follow(self, event: Event) -> None:
        match event:
            case AgentMessage():
                self._agent_said = event.text
            case UserMessage():
                self._asked, self._reply, self._agent_said = self._agent_said, event.text, ""
            case Question():
                self._question = event
            case Answer() if self._question:
                self._verdicts |= dict.fromkeys(self._question.call_ids, event.verdict == "assent")

    def covers(self, call: ToolCall) -> bool:
        if call.id in self._verdicts:
            return self._verdicts[call.id]
        action = Action(self._asked, [(call.tool, call.arguments)])
        if not self._asked or (whole := self._judge.read(self._reply, action)) == Verdict.REFUSAL:
            return False
        clauses = _CLAUSE.findall(self._reply)[:_MAX_CLAUSES]
        return whole == Verdict.ASSENT or any(self._judge.read(c, action) == Verdict.ASSENT for c in clauses)
