"""Keeps the services' addresses and secrets out of whatever is shown or recorded."""

import re

from charter.base.text import each_text
from charter_dsl.values import Value

HIDDEN = "[hidden]"

_SHORTEST = 6
_KEPT_OF_EACH = 16
_OPENING = "[hidden "
_REFERENCE = re.compile(r"\[hidden (\w*)\]")


class Secrets:
    """Any thread may use it while one teaches it."""

    def __init__(self) -> None:
        self._values: dict[str, list[str]] = {}
        """By name, the latest first."""
        self._names: dict[str, str] = {}

    def learn(self, name: str, secret: str) -> None:
        """Under the name of its variable. A token that has been replaced stays hidden for a good while."""
        known = self._values.get(name, [])
        if len(secret) >= _SHORTEST and known[:1] != [secret]:
            self._values = self._values | {name: [secret, *known][:_KEPT_OF_EACH]}
            pairs = ((value, name) for name, values in self._values.items() for value in values)
            self._names = dict(sorted(pairs, key=lambda pair: -len(pair[0])))

    def hide(self, value: Value) -> Value:
        return _replacing(value, dict.fromkeys(self._names, HIDDEN))

    def conceal(self, value: Value) -> Value:
        """Put names in place of secrets. Text that looks like such a name is escaped, so none is forged."""
        references = {secret: f"{_OPENING}{name}]" for secret, name in self._names.items()}
        return _replacing(value, references | {_OPENING: f"{_OPENING}]"})

    def reveal(self, value: Value) -> Value:
        """Undoes `conceal`, with what each secret is now."""

        def secret(reference: re.Match[str]) -> str:
            return self._values.get(reference[1], [reference[0]])[0] if reference[1] else _OPENING

        return each_text(value, lambda text: _REFERENCE.sub(secret, text))


def _replacing(value: Value, texts: dict[str, str]) -> Value:
    def replace(text: str) -> str:
        found = [re.escape(each) for each in texts if each in text]
        return re.sub("|".join(found), lambda match: texts[match[0]], text) if found else text

    return each_text(value, replace)
