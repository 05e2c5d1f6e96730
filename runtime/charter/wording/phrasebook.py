"""The runtime's own sentences in one language, and the words that it listens for in a choice."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from charter.wording.pack import base_code
from charter.wording.text import any_of
from charter_dsl import Spec

_FOLDER = Path(__file__).with_name("sentences")
HOLE = re.compile(r"\{(\w+)\}")


@cache
def built_in(code: str) -> dict[str, dict[str, Any]]:
    """The tables `say` and `words` of a language; empty for one that is not built in."""
    path = _FOLDER / f"{base_code(code)}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else {"say": {}, "words": {}}


class Phrasebook:
    def __init__(self, spec: Spec, code: str) -> None:
        self._spec, self.code = spec, code
        self._sentences: dict[str, str] = {}
        self._cues: dict[str, re.Pattern[str]] = {}
        # A sentence that a language lacks is said in the spec's own, or else in English.
        for each in "en", next(iter(spec.languages)), code:
            written = spec.languages[each].sentences if each in spec.languages else {}
            self._sentences |= built_in(each)["say"] | {name: line.text for name, line in written.items()}
        self._words: dict[str, list[str]] = dict(built_in(code)["words"])
        for name, words in spec.languages[code].words.items():
            self._words[name] = [*self._words.get(name, ()), *words.values]
        self._words.setdefault("do_not", self._words.get("not", []))

    def say(self, name: str, /, **values: object) -> str:
        return HOLE.sub(lambda hole: str(values.get(hole[1], hole[0])), self._sentences[name])

    def translate(self, text: str) -> str:
        return self._spec.translate(text, self.code)

    def listing(self, texts: Sequence[str]) -> str:
        return self.say("and").join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))

    def cue(self, name: str) -> re.Pattern[str]:
        """Finds any word of a list, whole."""
        if name not in self._cues:
            self._cues[name] = _pattern("|".join(self._words.get(name, ())))
        return self._cues[name]

    def hears(self, name: str, text: str) -> bool:
        return bool(self.cue(name).search(text))

    def opens_with(self, name: str, text: str) -> bool:
        return bool(self.cue(name).match(re.sub(r"^\W+", "", text)))

    def ordinals(self, text: str) -> list[int]:
        return [n for n, word in enumerate(self._words.get("ordinals", ()), 1) if _pattern(word).search(text)]


@lru_cache(maxsize=1024)
def _pattern(alternatives: str) -> re.Pattern[str]:
    words = alternatives.split("|")
    return re.compile(any_of([*words, *(word.replace("'", "’") for word in words)]), re.IGNORECASE)


@lru_cache(maxsize=64)
def phrasebook(spec: Spec, code: str) -> Phrasebook:
    return Phrasebook(spec, code)
