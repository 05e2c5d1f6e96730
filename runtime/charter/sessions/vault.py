"""Keeps the masked values that a tool may need, from the message that gave them until the call is made.

They are encrypted, and lie beside the counts of attempts. The key is never in the store.
"""

import base64
import hashlib
import hmac
import os
import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from charter.base.errors import InputError
from charter.sessions.attempts import Attempts
from charter.sessions.questions import is_older, real_time
from charter.sessions.state import State
from charter.stores.protocol import SEALED
from charter.trace.events import End, Event, Pause, Preview, Question, ToolCall, ToolResult
from charter.trace.masks import stand_ins_in
from charter_dsl import Spec
from charter_dsl.values import Value

KEY_VARIABLE = "CHARTER_SEALING_KEY"
LONGEST_HOLD = timedelta(hours=24)
"""For a call that waits for an operator."""
MOST_KEPT = 50

_SHORTEST_KEY = 32
_NONCE_SIZE = 12
_THIS_PROCESS = secrets.token_hex(32)


def sealing_key() -> str:
    """Without the variable, only this process can read what it has sealed."""
    key = os.environ.get(KEY_VARIABLE, "").strip() or _THIS_PROCESS
    if len(key) < _SHORTEST_KEY:
        raise InputError(
            f"{KEY_VARIABLE} must be at least {_SHORTEST_KEY} characters; `openssl rand -hex 24` makes one"
        )
    return key


def keyed(digest: str) -> str:
    """A digest of a masked value that nobody can match by trying all values, unless they have the key."""
    return hmac.new(sealing_key().encode(), f"count {digest}".encode(), "sha256").hexdigest()[: len(digest)]


class Vault:
    def __init__(self, spec: Spec, state: State) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._spec = spec
        self._state = state
        self._key = SEALED + state.trace.id
        self._cipher = AESGCM(hashlib.sha256(sealing_key().encode()).digest())

    def values(self, attempts: Attempts, now: str) -> dict[str, str]:
        """By their stand-ins, those that are still kept and that this worker can read."""
        opened = {name: self._open(name, each["sealed"]) for name, each in self._kept(attempts, now).items()}
        return {name: value for name, value in opened.items() if value}

    def follow(
        self, events: Sequence[Event], arrived: Mapping[str, str], attempts: Attempts, now: str
    ) -> None:
        """Adds to `attempts` whatever these events, which are about to be committed, change."""
        kept, from_now = self._kept(attempts, now), {"at": now, "real_time": real_time(), "held": False}
        kept |= {name: {"sealed": self._seal(name, value), **from_now} for name, value in arrived.items()}
        calls = self._state.open_calls | {each.id: each for each in events if isinstance(each, ToolCall)}

        def used_by(ids: Sequence[str]) -> set[str]:
            given = stand_ins_in(self._spec, [self._unmasked(calls[id]) for id in ids if id in calls])
            return {each.text for each in given} & kept.keys()

        for event in events:
            if isinstance(event, Question | Preview | Pause):
                for name in used_by(event.call_ids):
                    kept[name] = kept[name] | from_now | {"held": isinstance(event, Pause)}
            elif isinstance(event, ToolResult):
                for name in used_by([event.id]):
                    if kept[name]["held"] or (event.status == "done" and (event.edits or event.requests)):
                        del kept[name]
            elif isinstance(event, End):
                kept.clear()
        kept = dict(list(kept.items())[-MOST_KEPT:])
        if kept != (attempts.peek(self._key) or {}).get("values", {}):
            until = datetime.now(UTC) + max(map(self._lifetime, kept.values()), default=timedelta())
            attempts.put(self._key, {"until": until.isoformat(), "values": kept} if kept else None)

    def _unmasked(self, call: ToolCall) -> list[Value]:
        tool = self._spec.tools.get(call.tool)
        if not (tool and isinstance(call.arguments, dict)):
            return []
        return [call.arguments.get(name) for name, slot in tool.inputs.items() if slot.unmasked]

    def _kept(self, attempts: Attempts, now: str) -> dict[str, Value]:
        return {
            name: each
            for name, each in (attempts.peek(self._key) or {}).get("values", {}).items()
            if not is_older(each["at"], each["real_time"], now, self._spec.locale.zone, self._lifetime(each))
        }

    def _lifetime(self, entry: Value) -> timedelta:
        return LONGEST_HOLD if entry["held"] else self._spec.lapse

    def _seal(self, stand_in: str, value: str) -> str:
        nonce = secrets.token_bytes(_NONCE_SIZE)
        sealed = self._cipher.encrypt(nonce, value.encode(), f"{self._key} {stand_in}".encode())
        return base64.b64encode(nonce + sealed).decode()

    def _open(self, stand_in: str, sealed: str) -> str | None:
        from cryptography.exceptions import InvalidTag

        raw, bound_to = base64.b64decode(sealed), f"{self._key} {stand_in}".encode()
        try:
            return self._cipher.decrypt(raw[:_NONCE_SIZE], raw[_NONCE_SIZE:], bound_to).decode()
        except InvalidTag:
            return None
