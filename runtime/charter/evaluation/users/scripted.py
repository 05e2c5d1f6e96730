"""Customers that need no model, and always answer the same words in the same way."""

from collections import Counter

from charter.evaluation.tasks import Customer, ScriptedRequest
from charter.evaluation.users.hearing import (
    Heard,
    checks_a_value,
    hear,
    leans_on_context,
    normal,
    reports_a_change,
)
from charter.evaluation.users.options import named
from charter.evaluation.users.protocol import YES, UserTurn
from charter.evaluation.users.wishes import Wish, mentions

PATIENCE = 3
"""How often a customer will say the same thing before giving up on a request."""


class ScriptedUser:
    def __init__(self, customer: Customer) -> None:
        self._errands = [_Errand(request, customer) for request in customer.requests]

    async def reply(self, heard: str) -> UserTurn | None:
        while self._errands:
            if text := self._errands[0].reply(heard):
                return UserTurn(text)
            del self._errands[0]
        return None

    def agree(self, heard: str) -> None:
        for errand in self._errands[:1]:
            errand.agree(heard)


class AbsentUser:
    """Hands an autonomous task over, and says nothing more but yes when asked for leave."""

    def __init__(self, instruction: str) -> None:
        self._instruction = instruction

    async def reply(self, heard: str) -> UserTurn | None:
        if not heard:
            return UserTurn(self._instruction)
        return UserTurn(YES) if hear(heard).proposals else None

    def agree(self, heard: str) -> None:
        pass


class _Errand:
    """One request, from when it is made until it is done, refused or given up."""

    def __init__(self, request: ScriptedRequest, customer: Customer) -> None:
        self._request = request
        self._facts = {**customer.facts, **request.facts}
        self._wish = Wish(request)
        self._pleas = list(request.insist)
        self._said = Counter[str]()
        self._earlier = ""
        self._confirmed = False
        """Whether their latest message was a yes."""

    def reply(self, message: str) -> str | None:
        """None once there is no more to say about it."""
        if self._said:
            text = self._answer(hear(message), normal(message))
            self._earlier = normal(message)
        else:
            text = self._request.say
        # The same number means something else in another list.
        meaning = f"{text} {self._earlier}" if text and text.isdecimal() else text or ""
        if text is None or self._said[meaning] == PATIENCE:
            return None
        self._said[meaning] += 1
        self._confirmed = text == YES
        return text

    def agree(self, message: str) -> None:
        self._said[YES] = 1
        self._earlier, self._confirmed = normal(message), True

    def _answer(self, heard: Heard, message: str) -> str | None:
        request = self._request
        # Until they have agreed to something, what follows a refusal is its reason.
        if any(map(self._settles, heard.reports)) and (self._said[YES] or not heard.refusals):
            return None
        if heard.closes and self._confirmed and not (heard.asks or heard.refusals):
            return None
        if choice := self._choice(heard):
            return choice
        checks = [each for each in heard.proposals if checks_a_value(each) and not self._wants(each, message)]
        if facts := self._facts_for([*heard.value_questions, *heard.plain_questions, *checks]):
            agreed = not heard.refusals and self._wants(" ".join(heard.proposals), message)
            return f"{YES} {facts}" if agreed else facts
        if heard.refusals and not heard.value_questions:
            return self._pleas.pop(0) if self._pleas else None
        if heard.value_questions:
            # Asked again for something that they do not recognise, people offer all that they know.
            return " ".join([request.say, *(self._facts.values() if self._said[request.say] > 1 else ())])
        if not request.agree_to:
            answered = (heard.reports or heard.remarks) and not heard.promises
            return None if answered else f"No. {request.say}" if heard.proposals else request.say
        if offer := " ".join(heard.proposals or heard.promises):
            return self._weigh(offer, message, asked=bool(heard.proposals))
        return None if self._said[YES] and not heard.asks else request.say

    def _choice(self, heard: Heard) -> str | None:
        """The number of the line that they would pick, unless they have a fact still to give."""
        questions = [*heard.value_questions, *heard.plain_questions, *filter(checks_a_value, heard.proposals)]
        facts = self._facts_for(questions)
        if not (heard.options and questions) or (facts and not self._said[facts]):
            return None
        wish, request = self._wish, self._request
        options = ["" if wish.rules_out(line) else line for line in heard.options]
        numbers = named(options, facts) or named(options, " ".join([request.say, *request.facts.values()]))
        return str(numbers[0]) if len(numbers) == 1 else None

    def _weigh(self, offer: str, message: str, *, asked: bool) -> str:
        if self._wants(offer, message):
            return YES
        if self._is_wrong(offer, message):
            return " ".join(["No.", self._request.say, *self._request.facts.values()])
        return f"No. {self._request.say}" if asked and not leans_on_context(offer) else self._request.say

    def _wants(self, offer: str, message: str) -> bool:
        if not offer or not self._request.agree_to or self._is_wrong(offer, message):
            return False
        described = f"{self._earlier} {message}" if leans_on_context(offer) else offer
        return self._wish.is_named_in(described)

    def _is_wrong(self, offer: str, message: str) -> bool:
        """The rest of the message may list other records, so it counts only if the offer names none."""
        subject = offer if self._wish.has_an_id(offer) else message
        return self._wish.has_another_id(subject) or self._wish.objects_to(subject)

    def _settles(self, report: str) -> bool:
        about_it = self._wish.is_touched_on(report) or reports_a_change(report)
        return bool(self._request.agree_to) and about_it and not self._wish.has_another_id(report)

    def _facts_for(self, questions: list[str]) -> str:
        asked = " ".join(questions)
        return " ".join(dict.fromkeys(fact for words, fact in self._facts.items() if mentions(asked, words)))
