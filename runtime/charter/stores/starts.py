"""What a collection begins with: the data that the host gave, the spec's sample file, or its `= value`."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from charter.base import exactjson
from charter.stores.feeds import Misfits
from charter.stores.files import DataFile, find, starting_value
from charter.stores.protocol import ABSENT
from charter_dsl import Spec
from charter_dsl.context import WHOLE
from charter_dsl.values import Value


@dataclass(frozen=True)
class Start:
    source: DataFile | Value
    """A file, which is read only if it is needed, or the value itself."""
    origin: str

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, DataFile)

    def value(self) -> Value:
        if not self.is_file:
            return self.source
        feed, misfits = self.source.feed(), Misfits()
        entries, _ = feed.by_key(misfits)
        misfits.raise_any()
        return entries if feed.is_map else entries[WHOLE]


@dataclass(frozen=True)
class Starts:
    spec: Spec
    samples: Path
    data: Path | Mapping[str, DataFile | Value] | None
    file_digests: dict[str, list[str]] = field(default_factory=dict)
    """By path, a file's size and times when it was last read, and its digest then."""

    def declared(self, name: str) -> Start:
        slot = self.spec.data[name]
        return Start(starting_value(slot), f"the starting value at {self.spec.source.place(slot.span)}")

    def own(self, name: str) -> Start:
        return _of_file(find(self.spec, name, self.samples)) or self.declared(name)

    def given(self, name: str) -> Start | None:
        if isinstance(self.data, Path):
            return _of_file(find(self.spec, name, self.data))
        if not self.data or name not in self.data:
            return None
        source = self.data[name]
        return _of_file(source) if isinstance(source, DataFile) else Start(source, "the data that was given")

    def chosen(self, name: str) -> Start:
        """What a new store would take."""
        return self.own(name) if self.data is None else self.given(name) or self.declared(name)

    def digest(self, start: Start) -> str:
        if not start.is_file:
            text = "" if start.source is ABSENT else exactjson.dumps(start.source)
            return hashlib.sha256(text.encode()).hexdigest()
        # A store that needs nothing from the file must open without it.
        with suppress(OSError), start.source.path.open("rb") as file:
            path, status = str(start.source.path.absolute()), os.fstat(file.fileno())
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if stamp not in self.file_digests.get(path, ()):
                self.file_digests[path] = [stamp, hashlib.file_digest(file, "sha256").hexdigest()]
            return self.file_digests[path][1]
        return ""

    def digests(self, name: str) -> dict[str, str]:
        """To tell later whether they have changed."""
        starts = {"own": self.own(name), "declared": self.declared(name), "given": self.given(name)}
        return {kind: self.digest(start) for kind, start in starts.items() if start}

    def has_changed(self, name: str, start: Start, digests: Mapping[str, str]) -> bool:
        """`start` is the chosen one."""
        if "updated" in digests and self.digest(start) == digests["updated"]:
            return False
        if self.given(name):
            return self.digest(start) not in (digests.get("given"), digests.get("own"))
        if start.is_file:
            # The samples are nothing to a collection that was filled from other data.
            return "given" not in digests and self.digest(start) != digests.get("own")
        return self.digest(start) != digests["declared"]


def _of_file(file: DataFile | None) -> Start | None:
    return Start(file, str(file.path)) if file else None
