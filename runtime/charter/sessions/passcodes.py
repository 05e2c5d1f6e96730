"""Step-up identity: issuing a one-time code, and judging what the customer types.

The trace says that a code was asked for and whether it was right. Only its salted digest is kept, beside the
counts: in a trace, a digest of six digits would be as good as the code.
"""

import hmac
import secrets
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import localcontext

from charter.services.endpoint import Write
from charter.services.errors import Unavailable
from charter.services.live import LiveStore
from charter.sessions import codes
from charter.sessions.attempts import Attempts, key_for
from charter.sessions.contexts import Reading, Transaction
from charter.sessions.outcome import EXPLAIN_INSTEAD, Stopped, denial
from charter.sessions.prepare import outage
from charter.sessions.questions import is_older, plain, real_time
from charter.sessions.state import State
from charter.stores.protocol import CODES
from charter.trace.events import Event, Guess, Pause, Question, ToolCall
from charter.wording.phrasebook import phrasebook
from charter_dsl import Spec
from charter_dsl.safeguards import CODE, Need, Passcode
from charter_dsl.services import Request
from charter_dsl.values import ARITHMETIC, FAULTS, Value


@dataclass(frozen=True)
class Dispatch:
    """A code that is to be sent once its question has been committed."""

    code: str = field(repr=False)
    requests: Sequence[Request] = field(repr=False)
    failure: Stopped

    def send(self, store: LiveStore) -> Stopped | None:
        try:
            for request in self.requests:
                store.links.request(request, Write(str(uuid.uuid4()), None))
        except Unavailable as error:
            self.failure.fault = str(error).replace(self.code, codes.MASK)
            return self.failure
        return None


class Passcodes:
    def __init__(self, spec: Spec, state: State) -> None:
        self._spec = spec
        self._state = state
        self._key = CODES + state.trace.id

    def has_passed(self, need: Need, context: Reading, call: ToolCall, coming: Sequence[Event]) -> bool:
        """A call that waited for staff is judged as of then, however long they took."""
        passcode, zone = self._spec.passcodes[need.name], self._spec.locale.zone
        subject, events = passcode.subject(context, {}), [*self._state.trace.events, *coming]
        held = next((each for each in events if isinstance(each, Pause) and call.id in each.call_ids), None)
        now = held.at if held else context.now
        return any(
            not is_older(each.at or now, "" if held else each.real_time, now, zone, passcode.lasts)
            for each in events
            if isinstance(each, Guess) and each.outcome == "right"
            if each.passcode == need.name and each.subject == subject
        )

    def issue(
        self, need: Need, calls: Sequence[ToolCall], context: Reading, attempts: Attempts
    ) -> tuple[Question, Dispatch]:
        """Raises Stopped if no code can be sent."""
        passcode, code = self._spec.passcodes[need.name], codes.new_code()
        try:
            with localcontext(ARITHMETIC):
                subject = passcode.subject(context, {})
                self._require_allowance(need, passcode, subject, attempts)
                if refusal := passcode.send(body := Transaction(context), {CODE: code}):
                    raise self._denial(need.rule, "code_not_sent", refusal.detail)
                text = plain(passcode.question(context, {}))
        except Unavailable as error:
            raise outage(error) from None
        except FAULTS as error:
            fault = self._spec.describe_fault(error).replace(code, codes.MASK)
            raise self._denial(need.rule, "code_not_sent", fault=fault) from None
        if not body.requests:
            raise self._denial(need.rule, "code_not_sent")
        attempts.count(key_for(need.name, "codes", subject), passcode.codes)
        earlier = attempts.get(self._key) or {"salt": secrets.token_hex(16), "digests": []}
        digests = [*earlier["digests"], codes.digest(earlier["salt"], code)]
        sent = {"subject": subject, "rule": need.rule, "at": context.now, "real_time": real_time()}
        attempts.put(self._key, {"salt": earlier["salt"], "digests": digests, **sent})
        question = Question([call.id for call in calls], text, [], real_time=real_time(), passcode=need.name)
        return question, Dispatch(code, body.requests, self._denial(need.rule, "code_not_sent"))

    def masked(self, text: str, attempts: Attempts) -> str:
        """A message as it may be recorded.

        While a code is good, all that is like one goes, or the record would tell a right guess from a wrong.
        """
        if (question := self._state.question) and question.passcode:
            return codes.without_codes(text)
        if not (sent := attempts.peek(self._key)):
            return text
        return codes.without_known(text, lambda code: codes.digest(sent["salt"], code) in sent["digests"])

    def judge(self, name: str, guess: str, now: str, attempts: Attempts) -> tuple[Guess, Stopped | None]:
        """And, if no further guess is allowed, what the waiting calls come to."""
        passcode, sent = self._spec.passcodes.get(name), attempts.get(self._key)
        if not (passcode and sent):
            return Guess(name, None, "expired"), None  # The spec or the store has been replaced.
        verdict, key = Guess(name, sent["subject"], "wrong"), key_for(name, "failures", sent["subject"])
        if attempts.are_used_up(key, passcode.failures):
            verdict.outcome = "unread"
        elif is_older(sent["at"], sent["real_time"], now, self._spec.locale.zone, passcode.expires):
            verdict.outcome = "expired"
        elif hmac.compare_digest(codes.digest(sent["salt"], guess), sent["digests"][-1]):
            verdict.outcome, verdict.real_time = "right", real_time()
        else:
            attempts.count(key, passcode.failures)
        locked = attempts.are_used_up(key, passcode.failures)
        return verdict, self._denial(sent["rule"], "code_locked") if locked else None

    def asked_again(self, question: Question, sentence: str) -> Question:
        text = phrasebook(self._spec, self._state.conversation.language).say(sentence)
        return Question(question.call_ids, text, [], real_time=real_time(), passcode=question.passcode)

    def _require_allowance(self, need: Need, passcode: Passcode, subject: Value, attempts: Attempts) -> None:
        if subject is None:
            raise self._denial(need.rule, "code_not_sent", fault=f"`{need.name}` is for nobody yet")
        if attempts.are_used_up(key_for(need.name, "failures", subject), passcode.failures):
            raise self._denial(need.rule, "code_locked")
        if attempts.are_used_up(key_for(need.name, "codes", subject), passcode.codes):
            raise self._denial(need.rule, "code_too_many")

    def _denial(self, rule: str, sentence: str, detail: str = "", fault: str | None = None) -> Stopped:
        said = phrasebook(self._spec, self._state.conversation.language).say(sentence)
        stop = denial(rule, said, detail, EXPLAIN_INSTEAD, fault)
        stop.told = f"{said} {detail}".rstrip()
        return stop
