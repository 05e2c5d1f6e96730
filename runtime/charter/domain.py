"""A compiled spec, ready to start sessions."""

import hashlib
import os
import uuid
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from charter.assent import Judge
from charter.base import bundled
from charter.base.errors import InputError
from charter.base.files import read_text
from charter.base.workers import finish
from charter.services.live import LiveStore
from charter.sessions.clock import Clock
from charter.sessions.gate import Gate
from charter.sessions.session import Session
from charter.sessions.vault import sealing_key
from charter.stores import backups
from charter.stores.dataset import STORED, Dataset, dangling_keys, feeds_of
from charter.stores.feeds import Feed
from charter.stores.files import version_of
from charter.stores.layout import Layout
from charter.stores.memory import MemoryStore
from charter.stores.misreadings import misreadings
from charter.stores.protocol import Sources, Store
from charter.stores.starts import Starts
from charter.trace import Trace
from charter.trace.events import Sending, ToolResult
from charter.trace.masks import masked
from charter_dsl import Spec, compile_spec
from charter_dsl.conform import Misfit
from charter_dsl.diagnostics import suggest
from charter_dsl.parser import MAX_SPEC_SIZE
from charter_dsl.schema import input_schema

if TYPE_CHECKING:
    from charter.help.centre import HelpCentre
    from charter.services.links import Links
    from charter.stores.database import Database

Data = str | os.PathLike[str] | Mapping[str, Any] | Dataset | None
"""A folder of JSON, CSV or Excel files, the same values in memory, or None for the spec's own."""


def load(target: str | os.PathLike[str]) -> "Domain":
    """Compile the spec at a path, or the bundled one of that name. Raises SpecError."""
    names = bundled.domain_paths()
    path = names[target] if isinstance(target, str) and target in names else Path(target)
    if not path.suffix and not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a very long name
        raise InputError(
            f"{target}: this is not a spec file or a bundled domain; {suggest(str(target), names)}"
        )
    return Domain(compile_spec(read_text(path, limit=MAX_SPEC_SIZE), str(path)), path)


class Domain:
    def __init__(self, spec: Spec, path: Path) -> None:
        self.spec = spec
        self.path = path
        self.data_folder = path.absolute().parent / "data"
        self.help_path = path.absolute().parent / spec.help.replace("\\", "/") if spec.help else None
        self._links: Links | None = None
        self._datasets: dict[Path, tuple[object, Dataset]] = {}

    @property
    def name(self) -> str:
        return self.spec.name

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.spec.source.text.encode()).hexdigest()[:16]

    @cached_property
    def judge(self) -> Judge:
        return Judge.of(self.spec)

    @cached_property
    def help_centre(self) -> "HelpCentre | None":
        """Its articles are read once. Raises InputError if they cannot be."""
        if self.help_path is None:
            return None
        from charter.help.centre import HelpCentre

        return HelpCentre(self.spec, self.help_path)

    @cached_property
    def tool_schemas(self) -> list[dict[str, Any]]:
        """The tools in OpenAI's layout."""
        return [
            {
                "type": "function",
                "function": {"name": name, "description": tool.description, "parameters": input_schema(tool)},
            }
            for name, tool in self.spec.tools.items()
        ]

    @cached_property
    def policy_text(self) -> str:
        """The rules and the guidance, as a model's prompt gives them."""
        return self.spec.policy_text

    def dataset(self, data: Data = None) -> Dataset:
        """The data in memory, with its indexes built, so that no conversation waits for one."""
        if isinstance(data, Dataset):
            return data
        dataset = self.unindexed_dataset(data)
        dataset.build_indexes()
        return dataset

    def unindexed_dataset(self, data: str | os.PathLike[str] | Mapping[str, Any] | None = None) -> Dataset:
        """A folder is read once, and again only when one of its files has changed."""
        if isinstance(data, Mapping):
            return Dataset(self.spec, data)
        if data is None and not self.data_folder.exists():
            return Dataset(self.spec, {})
        folder = self.data_folder if data is None else Path(data).absolute()
        version = version_of(folder)
        if folder not in self._datasets or self._datasets[folder][0] != version:
            feeds = backups.read(self.spec, folder, self.spec.data)
            self._datasets[folder] = version, Dataset(self.spec, feeds, folder)
        return self._datasets[folder][1]

    def feeds(self, data: Data = None) -> list[Feed]:
        """The same data as `dataset`, to be read an entry at a time."""
        given = self.starts(data).data
        if given is None:
            given = self.data_folder if self.data_folder.exists() else {}
        found = backups.read(self.spec, given, self.spec.data) if isinstance(given, Path) else given
        return list(feeds_of(self.spec, found))

    def open(self, location: str | os.PathLike[str], data: Data = None) -> "Database":
        """The store in an SQLite file or at a PostgreSQL URL. Only a new one is filled from `data`."""
        from charter.stores.database import Database

        database = Database(location)
        try:
            self.attach(database, data)
        except BaseException:
            database.close()
            raise
        return database

    def attach(self, database: "Database", data: Data = None) -> None:
        """Make a database that is already connected ready for this spec, as `open` does."""
        # A broken article or a weak key stops a server as it starts, not its first customer.
        _ = self.help_centre, sealing_key()
        database.adopt(self.starts(data), lambda: self.feeds(data))
        database.keep_session_layout(self.hash, Layout.of(self.spec, self.spec.variables))

    def starts(self, data: Data = None) -> Starts:
        given = data.values() if isinstance(data, Dataset) else data
        return Starts(
            self.spec,
            self.data_folder,
            given if isinstance(given, Mapping | None) else Path(given).absolute(),
        )

    def connect(self) -> "Links":
        """Read the services' addresses and secrets from the environment, once. Nothing is sent yet."""
        from charter.services.links import Links

        self._links = self._links or Links(self.spec.services, os.environ)
        return self._links

    def disconnect(self) -> None:
        """Close the connections to services now, rather than when the process ends."""
        if self._links:
            self._links.close()
            self._links = None

    def session(
        self,
        data: Data = None,
        now: str | date | None = None,
        *,
        verified: Mapping[str, Any] | None = None,
        guarded: bool = True,
        policy: Mapping[str, Any] | None = None,
        store: Store | None = None,
        live: bool = False,
    ) -> Session:
        """Start a conversation, on its own copy of `data` or on a `store` that others share.

        `verified` gives session variables that the host has checked and that no tool can change.
        Without `guarded`, nothing is asked or stopped, and the trace records what would have been denied.
        Only a `live` conversation uses the spec's services; any other uses its local data and behaviour.
        """
        if live and not guarded:
            raise InputError("a live conversation cannot be unguarded")
        store = self._with_services(store or MemoryStore(self.dataset(data).sources), live)
        fixed = Clock(self.spec.locale.zone, self.spec.now if now is None else now).fixed
        trace = Trace(
            id=uuid.uuid4().hex,
            domain=self.name,
            spec_hash=self.hash,
            policy=policy,
            verified={
                name: self._identity(name, value, store.sources) for name, value in (verified or {}).items()
            },
            now=fixed.now if fixed else None,
            guarded=guarded,
            labels={"live": True} if isinstance(store, LiveStore) else {},
        )
        store.begin(trace)
        return Session(self._gate(store, trace))

    def resume(self, store: "Database", id: str, *, live: bool = False) -> Session:
        """Go on with a stored conversation. A yes to its open question is decided by the present spec."""
        gate = self._gate(self._with_services(store, live), store.conversations.trace(id))
        if (was_live := bool(gate.trace.labels.get("live"))) != isinstance(gate.store, LiveStore):
            began = "with" if was_live else "without"
            raise InputError(
                f"conversation {id} began {began} live services, and can go on only {began} them"
            )
        if gate.trace.spec_hash != self.hash:
            for problem in self._misreadings(gate, store.session_layout(gate.trace.spec_hash)):
                raise InputError(f"conversation {id} does not fit the changed spec: {problem}")
        if gate.trace.events and isinstance(gate.trace.events[-1], Sending):
            finish(gate.refresh())
        return Session(gate)

    def _gate(self, store: Store, trace: Trace) -> Gate:
        gate = Gate(self.spec, self.judge, store, trace)
        gate.articles.centre = self.help_centre
        return gate

    def _misreadings(self, gate: Gate, old: Layout | None) -> Iterator[str]:
        """How this spec would misread a conversation that began under another."""
        for name, slot in self.spec.variables.items():
            try:
                if STORED.conform(gate.variables[name], slot.type, (name,)) != gate.variables[name]:
                    yield f"`{name}` is now written in another form"
            except Misfit as misfit:
                yield str(misfit)
        results = [event for event in gate.trace.events if isinstance(event, ToolResult)]
        held = gate.trace.variables()
        new = Layout.of(self.spec, self.spec.variables)
        # It may have set variables of a spec that came between the two.
        old = old.including(held) if old else new.guessed_from(held)
        yield from (each.problem for each in misreadings(old, new, held))
        reads = [rule.reads for rule in self.spec.rules] + [tool.reads for tool in self.spec.tools.values()]
        if any(each.conversation for each in reads):
            for result in results:
                if (result.edits or result.requests) and result.tool not in self.spec.tools:
                    yield f"it made a change with `{result.tool}`, which `called` could no longer find"

    def _with_services(self, store: Store, live: bool) -> Store:
        return LiveStore(self.spec, store, self.connect()) if live and self.spec.services else store

    def _identity(self, name: str, value: Any, sources: Sources) -> Any:
        variables = self.spec.variables
        if name not in variables:
            raise InputError(
                f"verified: the session has no `{name}`; {suggest(name, variables) or 'it has no variables'}"
            )
        try:
            if value is None:
                raise Misfit("has no value", (name,))
            value = STORED.conform(value, variables[name].type, (name,))
            for misfit in dangling_keys(sources, value, variables[name].type, (name,)):
                raise misfit
        except Misfit as misfit:
            raise InputError(f"verified: {masked(self.spec, str(misfit))}") from None
        return value
