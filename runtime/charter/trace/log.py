"""A conversation's events and their file: a header line, then one event a line."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

from charter.base import exactjson
from charter.base.errors import InputError
from charter.base.files import read_text, replace_file
from charter.trace import events
from charter.trace.events import Event
from charter.trace.index import AnyProjection, EventIndex, Projections
from charter.trace.reads import Reads

FORMAT = "charter-trace"
VERSION = 1

_Stored = TypeVar("_Stored", "Trace", Event)

_KINDS = {
    re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(): kind
    for name, kind in vars(events).items()
    if isinstance(kind, type) and issubclass(kind, Event) and kind is not Event
}
_NAMES = {kind: name for name, kind in _KINDS.items()}


@dataclass(kw_only=True)
class Trace:
    id: str = ""
    domain: str = ""
    spec_hash: str = ""
    policy: Mapping[str, Any] | None = None
    verified: Mapping[str, Any] = field(default_factory=dict)
    now: str | None = None
    """The fixed clock that the conversation began with, if it had one."""
    guarded: bool = True
    labels: dict[str, Any] = field(default_factory=dict)
    """What the host knows about the conversation, such as its task and trial."""
    events: list[Event] = field(default_factory=list)
    reads: Reads = field(default_factory=Reads, init=False, compare=False, repr=False)
    _projections: Projections = field(default_factory=Projections, init=False, compare=False, repr=False)

    @property
    def index(self) -> EventIndex:
        return self.projection(EventIndex)

    def projection(self, kind: type[AnyProjection]) -> AnyProjection:
        """The one instance of `kind` for this trace, which has followed every event so far."""
        return self._projections.get(kind, self.events)

    def header(self) -> dict[str, Any]:
        names = (name for name in _FIELDS[Trace] if name != "events")
        return {"format": FORMAT, "version": VERSION} | {name: getattr(self, name) for name in names}

    def variables(self) -> dict[str, Any]:
        """What the host verified and the tools have set, as recorded."""
        held = dict(self.verified)
        for event in self.events:
            if isinstance(event, events.ToolResult):
                held |= event.variables
        return held

    @classmethod
    def from_header(cls, header: Any) -> "Trace":
        """Raises ValueError for anything but a header that this release can read."""
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise ValueError("this is not a Charter trace")
        if header.get("version") != VERSION:
            raise ValueError(
                f"the trace has format version {header.get('version')}; upgrade Charter to read it"
            )
        return _build(cls, {name: header[name] for name in header.keys() - {"format", "version", "events"}})

    def save(self, path: str | Path) -> None:
        lines = [self.header(), *map(encode_event, self.events)]
        replace_file(Path(path), "".join(exactjson.dumps(line) + "\n" for line in lines))

    @classmethod
    def load(cls, path: str | Path) -> "Trace":
        path = Path(path)
        trace = None
        for number, line in enumerate(read_text(path, limit=exactjson.MAX_FILE_SIZE).split("\n"), 1):
            if not line.strip():
                continue
            fields = exactjson.parse(line, path, line=number)
            try:
                if trace is None:
                    trace = cls.from_header(fields)
                else:
                    trace.events.append(decode_event(fields))
            except ValueError as error:
                raise InputError(f"{path}:{number}: {error}") from None
        if trace is None:
            raise InputError(f"{path}: the file is empty")
        return trace


def encode_event(event: Event) -> dict[str, Any]:
    fields = {name: getattr(event, name) for name in _FIELDS[type(event)]}
    return {"event": _NAMES[type(event)], **fields}


def decode_event(fields: Any) -> Event:
    """Raises ValueError for anything but an encoded event."""
    name = fields.get("event") if isinstance(fields, dict) else None
    if not isinstance(name, str) or name not in _KINDS:
        raise ValueError("this line is not an event of a known kind")
    return _build(_KINDS[name], {key: value for key, value in fields.items() if key != "event"})


_DATACLASSES: list[type] = [Trace, *_NAMES]
_FIELDS = {kind: {each.name: each for each in dataclasses.fields(kind) if each.init} for kind in _DATACLASSES}


def _build(kind: type[_Stored], values: dict[str, Any]) -> _Stored:
    declared = _FIELDS[kind]
    for name, value in values.items():
        if name not in declared:
            raise ValueError(f"`{name}` is not a field of this line")
        if declared[name].type is float and isinstance(value, int | Decimal):
            values[name] = float(value)
        elif not _fits(value, declared[name].type):
            raise ValueError(f"`{name}` holds the wrong kind of value")
    for name, each in declared.items():
        if name not in values and each.default is each.default_factory is dataclasses.MISSING:
            raise ValueError(f"`{name}` is missing")
    return kind(**values)


def _fits(value: Any, annotation: Any) -> bool:
    if type(value) is annotation or annotation is Any:
        return True
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return value in arguments
    if origin is UnionType:
        return any(_fits(value, each) for each in arguments)
    if origin is Sequence:
        return isinstance(value, list) and all(_fits(item, arguments[0]) for item in value)
    if annotation is events.Edit:
        return isinstance(value, dict) and _fits(value.get("path"), Sequence[str])
    return isinstance(value, origin or annotation)
