"""Finds names by the words that introduce them, since their case does not show them."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from charter.wording.language import Language
from charter.wording.text import fold

LONGEST_NAME = 4
"""In words."""

# Where a script has no spaces, only the length shows where a name ends.
_UNSPACED = r"[\u3400-\u9fff]"
_WORD = rf"{_UNSPACED}{{2,3}}|[^\W\d_]+(?:['’-][^\W\d_]+)*(?![\w@]|[.-]\w)"
_NAME = rf"(?:{_WORD})(?: +(?:{_WORD})){{0,{LONGEST_NAME - 1}}}"


def introduced(language: Language, text: str, is_usual: Callable[[str], bool]) -> Iterator[str]:
    """`is_usual` tells the words of the domain and the language, at which a name ends."""
    pack, common = language.vocabulary.pack, language.vocabulary.common_words
    particles = language.vocabulary.words("in_names")

    def may_be_a_name(word: str) -> bool:
        is_common = fold(word) in common or re.fullmatch(pack.not_a_name, word, re.IGNORECASE)
        return not (is_common or is_usual(word))

    def after(list_name: str) -> Iterator[list[str]]:
        for cue in pack.listed(list_name):
            phrase = re.escape(cue).replace("'", "['’]?")
            search = rf"(?<![a-z]){phrase}(?:[ .:,]+|(?<={_UNSPACED}))(?=({_NAME}))"
            yield from (each.split() for each in re.findall(search, text, re.IGNORECASE))

    for first, *rest in after("name_follows"):
        # "My name is Will", but "my name is on the parcel".
        name = [] if first.islower() and fold(first) in common else [first]
        name += takewhile(may_be_a_name, (each for each in rest if each.lower() not in particles))
        yield " ".join(name)
    for words in after("name_may_follow"):
        yield " ".join(takewhile(may_be_a_name, words))
    for cue in pack.listed("name_may_precede"):
        search = rf"(?:^|[.!?,\n]) *({_NAME}) {re.escape(cue)} *(?=$|[.!?,\n])"
        for found in re.findall(search, text, re.IGNORECASE):
            yield " ".join(takewhile(may_be_a_name, reversed(found.split())))
