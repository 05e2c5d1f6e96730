"""Combines the built-in packs with the phrases that a spec lists."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from charter.assent.pack import AssentPack, listed, pack_for, spellings
from charter.assent.reader import ANSWERING, PhraseReader, Vetoes
from charter.assent.words import Words, split, trim

Lines = Mapping[str, Sequence[str]]
"""The phrases of a `confirmations` or `language` block, by keyword."""


@dataclass(frozen=True)
class _Language:
    code: str
    pack: AssentPack
    lines: Lines

    def own(self, kind: str) -> frozenset[Words]:
        return phrases(self.lines.get(kind, ()))

    def with_built_in(self, kind: str) -> frozenset[Words]:
        return self.own(kind) | spellings(getattr(self.pack, kind))


class Languages:
    """A domain's languages, its own first. The `common` lines hold in all of them."""

    def __init__(self, common: Lines, by_code: Mapping[str, Lines]) -> None:
        self._common = _Language("", AssentPack(), common)
        self._all = [_Language(code, pack_for(code), lines) for code, lines in by_code.items()]
        if not self._shown("accept", self._all[0].pack.accept):
            # A confirm button must have something to send.
            self._all.insert(0, _Language("en", pack_for("en"), {}))
        first = self._all[0].pack
        self.accepted = self._shown("accept", f"{first.plain_yes},{first.accept}")
        self.declined = self._shown("decline", first.decline or pack_for("en").decline)
        self.vetoes = self._vetoes()

    def readers(self) -> list[PhraseReader]:
        common = self._common.own("accept")
        # "Confirm" is an answer only in some places, so a language that does not know which may not read it.
        placed = {
            phrase
            for phrase in common
            if any(each.pack.lexicon.get(phrase, frozenset()) & ANSWERING for each in self._all)
        }
        readers = []
        for each in self._all:
            replaced = bool(common or each.own("accept"))
            accepted = (
                each.own("accept") | {p for p in common if p not in placed or p in each.pack.lexicon}
                if replaced
                else spellings(each.pack.plain_yes) | spellings(each.pack.accept)
            )
            courtesies = self._common.own("courtesy") | each.own("courtesy")
            readers.append(
                PhraseReader(each.code, each.pack, accepted, not replaced, courtesies, self.vetoes)
            )
        return readers

    def _shown(self, kind: str, built_in: str) -> tuple[str, ...]:
        return (*self._common.lines.get(kind, ()), *self._all[0].lines.get(kind, ())) or listed(built_in)

    def _vetoes(self) -> Vetoes:
        def everywhere(kind: str) -> frozenset[Words]:
            return self._common.own(kind).union(*(each.with_built_in(kind) for each in self._all))

        # The common lines replace what is built in for the domain's own language, and add to the others.
        languages = self._all[1:] if self._common.own("decline") else self._all
        by_language = (each.own("decline") or spellings(each.pack.decline) for each in languages)
        refusals = phrases(self.declined).union(*by_language)
        markers = everywhere("question")
        return Vetoes(refusals, markers, refusals | markers | everywhere("negate"))


def with_plain_yes(common: Lines, by_code: Mapping[str, Lines]) -> Mapping[str, Lines]:
    """Where `common` accepts one language's plain yes, has each of the others accept its own.

    Otherwise a spec that lists "yes" would ask a customer in Spanish and leave them no way to agree.
    """
    accepted = phrases(common.get("accept", ()))
    missing = [code for code in by_code if not accepted & spellings(pack_for(code).plain_yes)]
    if len(missing) == len(by_code):
        return by_code
    return {
        code: {"accept": listed(pack_for(code).plain_yes), **lines} if code in missing else lines
        for code, lines in by_code.items()
    }


def phrases(texts: Iterable[str]) -> frozenset[Words]:
    return frozenset(words for text in texts if (words := trim(split(text))))
