"""The `languages` line and the `language` blocks."""

import re

from charter_dsl import syntax as s
from charter_dsl.checker.model import Model
from charter_dsl.diagnostics import Problems, Span
from charter_dsl.languages import DEFAULT_LANGUAGES, LanguageLines, Sentence, Words, matching_key

_CODE = re.compile(r"[a-z]{2,3}(_[A-Za-z0-9]{2,8})*")
_MARKS = " .,;:!?-¡¿。，！？"


def read_languages(model: Model) -> dict[str, LanguageLines]:
    """Read the spec's languages, and report any of their lines that cannot be used."""
    problems = model.problems
    named: dict[str, Span | None] = {}
    for code in (code for line in model.all(s.Languages) for code in line.codes):
        if not _CODE.fullmatch(code.text):
            fix = "write a code such as `en`, `it` or `pt_BR`"
            problems.error(code.span, f"`{code.text}` is not the code of a language", fix)
        elif code.text in named:
            problems.error(code.span, f"`{code.text}` is given twice", "remove it")
        named[code.text] = code.span
    named = named or dict.fromkeys(DEFAULT_LANGUAGES)
    lines: dict[str, list[s.Node]] = {code: [] for code in named}
    for block in model.all(s.Language):
        code = block.name
        if code.text in lines:
            lines[code.text] += block.lines
        elif "languages" not in problems.excused:
            fix = f"name it: `languages {', '.join([*named, code.text])}`"
            problems.error(code.span, f"`{code.text}` is not one of this spec's languages", fix)
    return {code: _language(problems, code, named[code], lines[code]) for code in named}


def read_phrases(problems: Problems, lines: list[s.Phrases]) -> dict[str, list[str]]:
    phrases: dict[str, list[str]] = {}
    meanings: dict[str, str] = {}
    for line in lines:
        for phrase in line.phrases:
            if meanings.setdefault(phrase.value.casefold().strip(), line.kind) != line.kind:
                problems.error(phrase.span, "this phrase is in another list too", "keep it in one")
            elif not phrase.value.strip() or (line.kind == "accept" and not phrase.value.strip(_MARKS)):
                problems.error(phrase.span, "this phrase has no word in it", "remove it")
            phrases.setdefault(line.kind, []).append(phrase.value)
    return phrases


def _language(problems: Problems, code: str, span: Span | None, lines: list[s.Node]) -> LanguageLines:
    words: dict[str, Words] = {}
    sentences: dict[str, Sentence] = {}
    translations: dict[str, str] = {}
    for line in lines:
        match line:
            case s.Words(name=name, words=listed):
                earlier = words.get(name.text, Words([], name.span))
                words[name.text] = Words([*earlier.values, *(each.value for each in listed)], earlier.span)
                _check_not_blank(problems, *listed)
            case s.Say(name=name, sentence=sentence):
                if name.text in sentences:
                    problems.error(name.span, f"`{name.text}` is given twice", "keep one of them")
                sentences[name.text] = Sentence(sentence.value, name.span)
                _check_not_blank(problems, sentence)
            case s.Translation(original=original, translated=translated):
                if matching_key(original.value) in translations:
                    problems.error(original.span, "this text is translated twice", "keep one of them")
                translations[matching_key(original.value)] = translated.value
    phrases = read_phrases(problems, [line for line in lines if isinstance(line, s.Phrases)])
    return LanguageLines(code, span, phrases, words, sentences, translations)


def _check_not_blank(problems: Problems, *texts: s.Text) -> None:
    for text in texts:
        if not text.value.strip():
            problems.error(text.span, "this text has no word in it", "remove it")
