"""What compiled code needs from whoever runs it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from charter_dsl.indexes import Index
from charter_dsl.services import Request
from charter_dsl.values import Value

WHOLE = ""
"""The one key of a table that holds a `data` declaration which is not a map."""


def variable_name(name: str) -> str:
    """A session variable's name among those of collections, none of which can have it."""
    return f"session.{name}"


class Table(Protocol):
    def __getitem__(self, key: str, /) -> Value:
        """Raises KeyError for a missing entry."""

    def has(self, key: str) -> bool: ...

    def find(self, index: Index, value: Value) -> dict[str, Value]: ...

    def highest(self, prefix: str) -> Sequence[str]:
        """The key with the highest number after the prefix, if there is one."""

    def whole(self) -> dict[str, Value]: ...


class Conversation(Protocol):
    @property
    def language(self) -> str: ...

    def said(self, value: Value) -> bool: ...

    def seen(self, value: Value) -> bool: ...

    def called(self, tool: str, inputs: Mapping[str, Value]) -> bool: ...


class Context(Protocol):
    """Everything that an expression can read."""

    @property
    def tables(self) -> Mapping[str, Table]: ...

    @property
    def variables(self) -> dict[str, Value]: ...

    @property
    def conversation(self) -> Conversation: ...

    @property
    def now(self) -> str: ...

    @property
    def today(self) -> str: ...

    @property
    def generated_ids(self) -> list[str]: ...

    def ask(self, definition: str, arguments: Mapping[str, Value], stand_in: Callable[[], Value]) -> Value:
        """What a service says, if the conversation is live, and otherwise what the spec does."""


class Writing(Context, Protocol):
    """The context of a tool's body."""

    handed_off: bool
    requests: list[Request]
    replies: Mapping[int, Value]
    """By the position of their request, those that services have given so far."""

    @property
    def drafts(self) -> Context:
        """The same data, but its tables hand out private copies, and take `put` and `remove`."""

    @property
    def before(self) -> Context:
        """The data and the session as they were when the call began."""


class Written(Context, Protocol):
    """The context of an invariant: the data as a call would leave it."""

    @property
    def before(self) -> Context: ...

    @property
    def is_new(self) -> bool:
        """Whether the call created the record that is being checked."""

    @property
    def is_removed(self) -> bool:
        """Whether the call removed it. It is then read as it was."""

    def touched(self, collection: str, how: str, rewound: bool) -> list[Value]:
        """The records that were `changed`, `created` or `removed`; if `rewound`, as they were before."""

    def earlier(self, value: Value) -> Value:
        """What a record, or a record or list inside one, was when the call began."""
