"""What an episode needs from a customer."""

from typing import NamedTuple, Protocol


class Turn(NamedTuple):
    text: str
    last: bool = False
    """The customer leaves once the agent has answered this."""


class User(Protocol):
    async def reply(self, heard: str) -> Turn | None:
        """Answer the agent, or open the conversation if `heard` is empty. None leaves it."""
