"""The customer's last k messages, repeated once they are no longer near."""

from collections.abc import Sequence

from charter.agent.hooks import Context
from charter.base import exactjson
from charter.fama.causes import Symptom
from charter.fama.modules.module import Module
from charter.fama.transcript import line_of
from charter.trace.events import Advice, Answer, Event, UserMessage

DEFAULT_K = 6
NEAR = 4000
"""Characters from the end of the conversation: about a thousand tokens."""
_HEADING = "Earlier, the customer wrote:"


class Memory(Module):
    summary = "repeats the customer's earlier messages once they have scrolled far back"
    treats = (Symptom.INVENTED_VALUE, Symptom.MISHEARD, Symptom.DROPPED_REQUEST)
    task = (
        "In a few short lines, restate what the customer has asked for and the values that they gave "
        "in their last {k} messages. Where they changed their mind, keep the latest."
    )

    @property
    def k(self) -> int:
        return int(self.block.get("memory_k", DEFAULT_K))

    @classmethod
    def bears_on(cls, events: Sequence[Event]) -> bool:
        return bool(faded(events, events, len(events)))

    def fields(self) -> dict[str, object]:
        return {"k": self.k}

    def wants_helper(self, context: Context) -> bool:
        return self.opens_a_turn(context)

    async def compiled(self, context: Context) -> str:
        messages = faded(context.gate.trace.events, context.events, self.k)
        return "\n".join([_HEADING, *messages]) if messages else ""


def faded(events: Sequence[Event], shown: Sequence[Event], k: int) -> list[str]:
    """Quote each of the last `k` messages that the end of `shown` neither holds nor repeats."""
    near: set[str] = set()
    distance = 0
    for event in reversed(shown):
        if isinstance(event, UserMessage):
            near.add(exactjson.dumps(event.text))
        elif isinstance(event, Advice) and event.text.startswith(_HEADING):
            near.update(event.text.split("\n"))
        distance += len(line_of(event))
        if distance > NEAR:
            break
    # A yes that the gate has acted on must not come back as if it answered something else.
    messages = [
        exactjson.dumps(event.text)
        for event, following in zip(events, [*events[1:], None], strict=False)
        if isinstance(event, UserMessage)
        and not (isinstance(following, Answer) and following.verdict == "assent")
    ]
    return [each for each in dict.fromkeys(messages[-k:]) if each not in near]
