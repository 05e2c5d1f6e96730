"""Telling the customer that something was done when it was not.

It acts only on English sentences of the model's own, so the customer's language makes no difference.
"""

import re
from collections.abc import Iterator
from typing import Any

from charter.agent.checks.evidence import ConversationSoFar
from charter.agent.hooks import Context, Hook, SendBack
from charter.agent.prompt import rules_text
from charter.agent.steps import Call, Step
from charter.assent import verbs
from charter.base import exactjson
from charter.wording import Mentions

_ADVERBS = r"(?:(?:now|just|already|also|all|both|successfully) )*"
_CLAIM = re.compile(
    rf"\b(?:(?P<own>(?:i|we)(?:['’]ve| have)?(?: gone ahead and)?|is now|are now)"
    rf"|(?:has|have|ve|s) {_ADVERBS}been|(?:is|are) being|was|were|is|are|will {_ADVERBS}be)"
    rf" {_ADVERBS}(?=(?P<verb>\w+))"
)
_HEDGE = re.compile(r"\b(?:no|nothing|none|if|once|when|unless|whether|only)\b")
_COMPLETED = re.compile(r"(?:i|we)\b|(?:is|are) now|.*\bbeen")
_DOUBT = re.compile(r"\b(?:not|cannot|after|until|before|that)\b|n['’]t")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_IDENTIFIER = re.compile(r"\b(?=[\w-]*\d{3})[a-z][\w-]+", re.A)
_ANY_WRITE = {
    "processed",
    "initiated",
    "started",
    "refunded",
    "credited",
    "issued",
    "submitted",
    "successful",
}


class FalseClaims(Hook):
    async def review(self, context: Context, step: Step) -> SendBack | None:
        if step.calls or not (claim := false_claim(context.gate, step.text)):
            return None
        feedback = (
            f"Your message was not sent, because no tool has done this: {claim!r} "
            "Call the tool now, or tell the customer what stands in the way."
        )
        return SendBack("false_claim", feedback)


def false_claim(scene: ConversationSoFar, text: str, *, beyond_doubt: bool = False) -> str | None:
    """The first sentence of `text` that reports a write which neither a call nor a result bears out.

    `beyond_doubt` leaves out forecasts and history, and lets a write bear out a claim under any verb.
    """
    tools = write_verbs(scene)
    for sentence in _SENTENCE_END.split(text):
        lowered = sentence.casefold()
        for claim in () if sentence.endswith("?") else _CLAIM.finditer(lowered):
            word = claim["verb"]
            named = {verb for verb in tools if word in verbs.participles(verb)}
            if not (named or word in _ANY_WRITE) or _HEDGE.search(lowered, 0, claim.start()):
                continue
            if beyond_doubt and (not _COMPLETED.match(claim[0]) or _DOUBT.search(lowered, 0, claim.start())):
                continue
            meant = named if named and not (beyond_doubt and _IDENTIFIER.search(lowered)) else tools
            doers = {tool for verb in meant for tool in tools[verb]}
            forms = {word}.union(*map(verbs.participles, named))
            subjects = _IDENTIFIER.findall(lowered)
            if not any(
                not subjects or any(map(Mentions(evidence).__contains__, subjects))
                for evidence in _evidence(scene, doers, set() if claim["own"] else forms)
            ):
                return sentence
    return None


def write_verbs(scene: ConversationSoFar) -> dict[str, set[str]]:
    """The tools that each verb can mean, going by the first word of their names."""
    tools: dict[str, set[str]] = {}
    for name, tool in scene.spec.tools.items():
        for verb in verbs.related([name.split("_")[0]]) if tool.writes else ():
            tools.setdefault(verb, set()).add(name)
    return tools


def _evidence(scene: ConversationSoFar, doers: set[str], forms: set[str]) -> Iterator[str]:
    """Calls that made such a write, and results that say it had been made before, latest first."""
    for proposed, result, _, _ in reversed(scene.trace.index.settled_calls):
        call = Call(proposed.tool, proposed.arguments)
        if result.status == "done" and call.tool in doers:
            yield f"{call} {exactjson.dumps(result.result)}"
        elif forms:
            yield from (f"{call} {each}" for each in _records_saying(forms, [result.result, result.message]))
    if forms & _ANY_WRITE and forms & set(re.findall(r"\w+", rules_text(scene.spec).casefold())):
        yield "the rules say so"


def _records_saying(forms: set[str], value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if forms & set(re.findall(r"[^\W_]+", value.casefold())):
            yield value
    elif isinstance(value, dict):
        for item in value.values():
            found = list(_records_saying(forms, item))
            yield from [exactjson.dumps(value)] if found and isinstance(item, str) else found
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _records_saying(forms, item)
