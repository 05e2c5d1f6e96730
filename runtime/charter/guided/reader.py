"""The short questions that the model is asked. Its answers are held to schemas, and checked again."""

import math
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import cycle
from typing import Any, NamedTuple

from charter.base import exactjson
from charter.models.protocol import Completion, Message, Request, object_schema

Complete = Callable[[Request], Awaitable[Completion]]
Example = tuple[str, Any]

MOST_WORDS = 1200
"""How many characters of the customer's words a prompt holds."""
_LONGEST_LABEL = 200
_NOT_SAID, _NO_SOURCE = "not said", "none"
_MOST_EXAMPLE_CHANGES = 8

# What a sentence can do besides asking for a change. Small models sort best into plain words like these.
QUESTION, PERSON, WITHDRAW = "Ask for information", "Talk to a person", "Take back a request"
DETAIL, SMALL_TALK = "Give information", "Small talk"
THIS_CHAT = "The change that is being made in this chat: its total, refund, price and details"


class Intent(NamedTuple):
    wants: Sequence[str]
    confidence: float | None
    """None if the model does not give log-probabilities."""

    def is_sure(self, level: float) -> bool:
        return self.confidence is None or self.confidence >= level


class Reader:
    def __init__(self, complete: Complete, about: str, wordings: Mapping[str, Sequence[str]]) -> None:
        """`wordings` are sentences in which customers have asked for each change."""
        self._complete = complete
        self._about = about
        self._wordings = wordings

    async def sort(self, sentence: str, in_hand: str | None, changes: Sequence[str]) -> Intent:
        """What one sentence does: it asks for some of `changes`, or does one of the general things."""
        kinds = [*changes, QUESTION, PERSON, WITHDRAW, DETAIL, SMALL_TALK]
        system = "\n".join(
            [
                f"You sort a customer's sentences for a support desk. {self._about}",
                "Say what the customer does or wants in the sentence:",
                *(f"- {kind}" for kind in kinds),
                "The request that is being dealt with stands in brackets before the sentence.",
            ]
        )
        schema = {"type": "array", "items": {"enum": kinds}, "minItems": 1, "maxItems": 3}
        text = _in_context(sentence, in_hand)
        examples = _sorted_examples(tuple(changes)) + _turns(
            (_in_context(wording, None), {"wants": [change]})
            for change in changes
            for wording in self._wordings[change]
        )
        answer, confidence = await self._ask(system, examples, text, {"wants": schema})
        wants = answer["wants"] if isinstance(answer.get("wants"), list) else []
        return Intent(list(dict.fromkeys(each for each in wants if each in kinds)) or [DETAIL], confidence)

    async def choose_several(self, question: str, labels: Sequence[str], words: str) -> list[str]:
        system = "You read what a customer wrote, and say which of the options answer the question."
        schema = {"type": "array", "items": {"enum": list(labels)}, "maxItems": len(labels)}
        answer, _ = await self._ask(
            system, _turns(_SEVERAL), _listed(question, labels, words), {"options": schema}
        )
        return [
            each for each in labels if isinstance(answer.get("options"), list) and each in answer["options"]
        ]

    async def source(self, sources: Sequence[str], question: str, level: float) -> int | None:
        """The position of the source that would answer a question."""
        system = (
            "A customer asks a support desk a question. Say which of the sources holds the answer. "
            f'If none does, answer "{_NO_SOURCE}".'
        )
        shown = [each[:_LONGEST_LABEL] for each in sources]
        schema = {"source": {"enum": list(dict.fromkeys([*shown, _NO_SOURCE]))}}
        answer, confidence = await self._ask(system, _turns(_SOURCES), _sourced(shown, question), schema)
        sure = confidence is None or confidence >= level
        return shown.index(answer["source"]) if sure and answer.get("source") in shown else None

    async def extract(
        self, purpose: str, fields: Mapping[str, tuple[str, Mapping[str, Any]]], words: str
    ) -> Mapping[str, Any]:
        """A value or null for each of `fields`, which gives their descriptions and schemas."""
        system = (
            "You fill in a form from a customer's words. Copy each value exactly as the customer wrote it. "
            "Write null for a field that the customer has not given. Never guess."
        )
        described = {name: description for name, (description, _) in fields.items()}
        schemas = {name: schema for name, (_, schema) in fields.items()}
        answer, _ = await self._ask(system, _turns(_FORMS), _form(purpose, described, words), schemas, 300)
        return answer

    async def choose(
        self, question: str, labels: Sequence[str], words: str
    ) -> tuple[int | None, float | None]:
        """The position of the label that the words mean, if any, and how sure the model is."""
        system = (
            "You read what a customer wrote, and say which option they mean. "
            f'If their words do not settle it, answer "{_NOT_SAID}".'
        )
        lines = _numbered(labels)
        schema = {"enum": [*lines, _NOT_SAID]}
        answer, confidence = await self._ask(
            system, _turns(_CHOICES), _choice(question, labels, words), {"option": schema}
        )
        return lines.index(answer["option"]) if answer.get("option") in lines else None, confidence

    async def _ask(
        self,
        system: str,
        examples: Sequence[Message],
        text: str,
        fields: Mapping[str, Any],
        tokens: int = 120,
    ) -> tuple[Mapping[str, Any], float | None]:
        messages = [{"role": "system", "content": system}, *examples, {"role": "user", "content": text}]
        request = Request(messages=messages, schema=object_schema(fields), max_tokens=tokens, logprobs=True)
        completion = await self._complete(request)
        try:
            parsed = exactjson.loads(completion.text)
        except ValueError:
            parsed = None
        return parsed if isinstance(parsed, dict) else {}, _confidence(completion)


def _confidence(completion: Completion) -> float | None:
    """The chance of the answer's values. A server's doubt about its layout does not count."""
    if not completion.logprobs:
        return None
    written, total = "", 0.0
    for token, logprob in completion.logprobs:
        if ":" in written and token.strip(' \n"[]{}'):
            total += logprob
        written += token
    return math.exp(total)


def _in_context(sentence: str, in_hand: str | None) -> str:
    return f"[{in_hand or 'No request yet'}] {sentence[:MOST_WORDS]}"


def _turns(examples: Iterable[Example]) -> list[Message]:
    """Worked examples, as a conversation that the model has already had."""
    return [
        {"role": role, "content": content}
        for asked, answered in examples
        for role, content in (("user", asked), ("assistant", exactjson.dumps(answered)))
    ]


@lru_cache(maxsize=64)
def _sorted_examples(changes: tuple[str, ...]) -> list[Message]:
    """Made from the spec's own offers, so that they fit any domain."""
    first, middle, last = (changes[0], changes[len(changes) // 2], changes[-1]) if changes else [None] * 3
    examples = [
        ("Hello, can you help me with something?", None, [SMALL_TALK]),
        ("My email is sam@example.com.", first, [DETAIL]),
        ("I don't know the number, sorry.", first, [DETAIL]),
        ("How much did that cost?", first, [QUESTION]),
        ("Never mind, leave it as it is.", middle, [WITHDRAW]),
        ("Please use my card for that.", middle, [DETAIL]),
        ("Put me through to a human.", None, [PERSON]),
        ("If not, the other one is fine.", last, [DETAIL]),
        ("Thanks for doing that, that is all!", None, [SMALL_TALK]),
        ("I'd like to know what you have on file.", None, [QUESTION]),
        ("It was a mistake, and I don't need it.", first, [DETAIL]),
    ]
    wishes = {each: each[:1].lower() + each[1:] for each in changes[:_MOST_EXAMPLE_CHANGES]}
    both = [each for each in (middle, last) if each in wishes and each != first]
    if len(set(both)) == 2:
        examples.insert(6, (f"Can you also {wishes.pop(both[0])}, and {wishes.pop(both[1])}?", first, both))
    forms = cycle(
        [
            "I need to {}, the one from last week.",
            "I want to {}.",
            "Could you {}, please?",
            "Is it possible to {}?",
        ]
    )
    for place, (change, wish) in enumerate(wishes.items()):
        examples.insert(min(2 + 3 * place, len(examples) - 1), (next(forms).format(wish), None, [change]))
    return _turns((_in_context(text, in_hand), {"wants": wants}) for text, in_hand, wants in examples)


def _numbered(labels: Sequence[str]) -> list[str]:
    """Short labels are answered in their own words, which small models do better than by number."""
    if len(set(labels)) == len(labels) and all(len(label) <= 50 for label in labels):
        return list(labels)
    return [str(number) for number in range(1, len(labels) + 1)]


def _choice(question: str, labels: Sequence[str], words: str) -> str:
    if _numbered(labels) == list(labels):
        return _listed(question, labels, words)
    return _listed(question, [f"{number}: {label}" for number, label in enumerate(labels, 1)], words)


def _listed(question: str, labels: Sequence[str], words: str) -> str:
    lines = (f"- {label[:_LONGEST_LABEL]}" for label in labels)
    return "\n".join([f"Customer: {words[-MOST_WORDS:]}", f"Question: {question}", *lines])


def _sourced(sources: Sequence[str], question: str) -> str:
    return "\n".join(["Sources:", *(f"- {each}" for each in sources), f"Question: {question[:MOST_WORDS]}"])


def _form(purpose: str, fields: Mapping[str, str], words: str) -> str:
    lines = (f"- {name}: {text[:_LONGEST_LABEL]}".removesuffix(": ") for name, text in fields.items())
    return "\n".join([f"Form: {purpose}", *lines, f"Customer: {words[-MOST_WORDS:]}"])


_DELIVERY = ["by post", "by courier", "collect in person"]
_ROOMS = [
    "Room 4, single bed, garden view, second floor, breakfast included",
    "Room 9, double bed, sea view, third floor, breakfast included",
]
_CHOICES: list[Example] = [
    (_choice("How should it reach you?", _DELIVERY, "I can pick it up myself."), {"option": _DELIVERY[2]}),
    (_choice("How should it reach you?", _DELIVERY, "I need a new card, please."), {"option": _NOT_SAID}),
    (_choice("Which room?", _ROOMS, "Not the garden, I want to see the water."), {"option": "2"}),
    (_choice("Do you want a reminder?", ["Yes", "No"], "Book me in for Friday."), {"option": _NOT_SAID}),
]
_LOAN, _RENEW = ["Atlas", "Cookbook", "Dictionary"], "Which books do you want to renew?"
_SEVERAL: list[Example] = [
    (
        _listed(_RENEW, _LOAN, "Renew the atlas from my loan with the cookbook and dictionary."),
        {"options": _LOAN[:1]},
    ),
    (_listed(_RENEW, _LOAN[1:], "I still need the cookbook and the dictionary."), {"options": _LOAN[1:]}),
]
_LIBRARY = [
    "Look up a loan and when it is due",
    "Opening hours and address",
    "Books can be renewed twice.",
    THIS_CHAT,
]
_SOURCES: list[Example] = [
    (_sourced(_LIBRARY, "When do I have to bring the atlas back?"), {"source": _LIBRARY[0]}),
    (_sourced(_LIBRARY, "How often am I allowed to renew?"), {"source": _LIBRARY[2]}),
    (_sourced(_LIBRARY, "And how much will that come to?"), {"source": THIS_CHAT}),
    (_sourced(_LIBRARY, "What is your renewal policy?"), {"source": _LIBRARY[2]}),
    (_sourced(_LIBRARY, "What time do you close?"), {"source": _LIBRARY[1]}),
    (_sourced(_LIBRARY, "Will it rain tomorrow?"), {"source": _NO_SOURCE}),
]
_FORMS: list[Example] = [
    (
        _form("Book a visit", {"surname": "", "phone": "", "town": ""}, "Hi, this is Ana Ruiz, from Lugo."),
        {"surname": "Ruiz", "phone": None, "town": "Lugo"},
    ),
    (
        _form(
            "Report a fault", {"device": "", "serial": "On the label."}, "I'd like to report a fault, please."
        ),
        {"device": None, "serial": None},
    ),
]
