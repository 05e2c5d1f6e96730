"""A customer played by a model."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Literal

from charter.evaluation.tasks import Task
from charter.evaluation.users.hearing import hear
from charter.evaluation.users.protocol import YES, UserTurn
from charter.models.protocol import Message, ModelError
from charter.models.thinking import without_thinking
from charter.trace import goodbye

Trait = Literal["impatient", "confused", "skeptical", "incoherent"]

_TRAITS: dict[Trait, str] = {
    "impatient": "You are in a hurry. Be curt, push for speed, and complain about every extra step.",
    "confused": "You find this hard to follow. Mix up terms, and now and then ask what the agent means.",
    "skeptical": "You do not trust the agent. Doubt what you are told, and ask for proof before you agree.",
    "incoherent": "You ramble. Write in fragments, with typing mistakes and stray remarks.",
}
_PROMPT = """\
You are a customer, chatting with a company's support agent. Write only the customer's next message.

Your situation:
{situation}

- Write a sentence or two, in your own words. Give details when they are needed, not all at once.
- Never make up an id, a number or any other fact. If it is not given above, say that you do not know.
- Agree only to what you want.
- When all that you came for is done or finally refused, write {goodbye} and nothing else. \
If you have just agreed to something, first wait to hear that it is done."""
_GREETING = "Hello, how can I help?"
_ATTEMPTS = 3


class UserError(ModelError):
    """The customer's model failed, which is no fault of the agent's."""


class PlayedUser:
    def __init__(
        self,
        task: Task,
        complete: Callable[[Sequence[Message]], Awaitable[str]],
        *,
        trait: Trait | None = None,
        last_words: bool = True,
    ) -> None:
        """With `last_words`, an answer that comes together with the goodbye still reaches the agent."""
        prompt = _PROMPT.format(situation=situation(task), goodbye=goodbye.GOODBYE)
        if trait:
            prompt += f"\n- {manner(trait)}"
        self._messages: list[Message] = [{"role": "system", "content": prompt}]
        self._complete = complete
        self._last_words = last_words

    async def reply(self, heard: str) -> UserTurn | None:
        self._messages.append({"role": "user", "content": heard or _GREETING})
        text = await self._write()
        self._messages.append({"role": "assistant", "content": text})
        if (words := goodbye.last_words(text)) is None:
            return UserTurn(text)
        return leaving(words, heard) if self._last_words else None

    def agree(self, heard: str) -> None:
        self.recall(heard, YES)

    def recall(self, heard: str, said: str) -> None:
        self._messages.append({"role": "user", "content": heard or _GREETING})
        self._messages.append({"role": "assistant", "content": said})

    async def _write(self) -> str:
        for _ in range(_ATTEMPTS):
            try:
                if text := without_thinking(await self._complete(list(self._messages))):
                    return text
            except ModelError as error:
                raise UserError(str(error)) from error
        raise UserError("the customer's model gave only empty answers")


def leaving(words: str, heard: str) -> UserTurn | None:
    """Words that come with a goodbye reach the agent only if it was waiting for an answer."""
    return UserTurn(words, last=True) if words and (not heard or hear(heard).asks) else None


def manner(trait: Trait) -> str:
    return f"{_TRAITS[trait]} This changes how you write, never your facts or what you want."


def situation(task: Task) -> str:
    """The task's instruction, or its script in prose."""
    if task.instruction or not task.customer:
        return task.instruction
    lines = [f"If asked: {fact}" for fact in task.customer.facts.values()]
    for number, request in enumerate(task.customer.requests, 1):
        lines.append(f"Request {number}: {request.say}")
        lines += [f"  If asked: {fact}" for fact in request.facts.values()]
        lines += [f"  If refused: {plea}" for plea in request.insist]
    return "\n".join(lines)
