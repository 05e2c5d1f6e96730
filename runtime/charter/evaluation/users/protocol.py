"""What an episode needs from a customer."""

from typing import NamedTuple, Protocol

YES = "Yes."


class UserTurn(NamedTuple):
    text: str
    last: bool = False
    """The customer leaves once the agent has answered this."""


class User(Protocol):
    async def reply(self, heard: str) -> UserTurn | None:
        """Answer the agent, or open the conversation if `heard` is empty. None leaves it."""

    def agree(self, heard: str) -> None:
        """Take note of having said yes to `heard` without reading it."""
