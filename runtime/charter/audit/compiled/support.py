"""What the compiled checks share."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from charter.audit.findings import AGENT, Finding
from charter.trace.events import AgentMessage, Event, Question, UserMessage

Path = tuple[str | int, ...]


class Flaw(NamedTuple):
    check: str
    reason: str
    """Written so that the agent can put it right."""

    def at(self, step: int) -> Finding:
        return Finding(step, AGENT, self.reason, self.check)


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each text, number or truth value inside a JSON value, with its place."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    elif value is not None:
        yield path, value


def replaced(value: Any, path: Path, leaf: Any) -> Any:
    """A copy of a JSON value with one leaf changed."""
    if not path:
        return leaf
    changed = value.copy()
    changed[path[0]] = replaced(value[path[0]], path[1:], leaf)
    return changed


def name_of(path: Path) -> str:
    return next(key for key in reversed(path) if isinstance(key, str))


def talk(events: Sequence[Event]) -> str:
    """All that the customer has written or read."""
    return "\n".join(
        event.text for event in events if isinstance(event, UserMessage | AgentMessage | Question)
    )
