"""Applies what the customer says about the request in hand: an answer, or a correction."""

from collections.abc import Sequence
from dataclasses import replace

from charter.guided.agenda import put
from charter.guided.asking import question_for
from charter.guided.choosing import Chooser
from charter.guided.editing import Editor
from charter.guided.form import Blank
from charter.guided.matching import sentences
from charter.guided.options import Option
from charter.guided.scene import NONE_OF_THESE, SHOW_MORE, Scene
from charter.guided.subjects import unlisted_id
from charter.guided.typing_in import sole_value, typed_blanks, typed_values
from charter.trace.events import AgendaItem, Prompt
from charter.wording.text import has_question_mark
from charter_dsl import types as t
from charter_dsl.values import Value


class Replies:
    def __init__(
        self, scene: Scene, item: AgendaItem, asked: Blank | None, answered: Sequence[Blank]
    ) -> None:
        """`asked` is the blank that the last question was about, if it was about one."""
        self._scene = scene
        self._item = item
        self._editor = Editor(scene, item)
        self.asked = asked
        self._answered = answered

    def pick(self, prompt: Prompt, numbers: Sequence[int], reply: str) -> bool:
        """Choose from the list by number."""
        blank, values = self.asked, [prompt.values[number - 1] for number in numbers]
        if blank is None or not values or (values[1:] and not prompt.several):
            return False
        if values == [NONE_OF_THESE]:
            self._editor.none_fits(blank)
        elif _is_more(values[0]):
            self._scene.first_option = values[0][1]
        elif chosen := _options_for(values, blank.options):
            self._editor.choose(blank, chosen, reply)
        else:
            return False
        return True

    async def answer(self, prompt: Prompt, reply: str) -> bool:
        """Whether the reply gave anything that was asked for."""
        scene, blank = self._scene, self.asked
        if blank is None:
            return False
        if self.pick(prompt, scene.matcher.numbers(reply, prompt.labels, loosely=False), reply):
            return True
        typed = await self._typed(blank, reply) if blank.is_typed_first else None
        is_whole = typed and replace(blank, value=typed.get(blank.name)).is_filled
        if prompt.labels and not is_whole and await self._answer_in_words(blank, prompt, reply):
            return True
        if typed is None and not blank.closed:
            typed = await self._typed(blank, reply)
        for name, value in (typed or {}).items():
            if name == blank.name:
                self._editor.store(blank, value, reply)
            else:
                put(self._item, name, value, reply)
        return bool(typed)

    def answers(self, sentence: str) -> bool:
        """Whether the sentence names one of the options that were asked about."""
        return bool(self.asked and self._chooser(self.asked).touched(sentence))

    def turns_down(self, prompt: Prompt, reply: str) -> bool:
        """Whether, asked to choose a detail, the customer says only that they do not want the request."""
        scene, blank, parts = self._scene, self.asked, sentences(reply)
        if not (blank and blank.closed) or blank.several or self._editor.is_subject(blank):
            return False
        refusals = list(filter(None, map(self._chooser(blank).request_words.refusal_in, parts)))
        if not (refusals or scene.book.hears("drop", reply)):
            return False
        for clause in refusals:
            # The "no" of "No lo cancele" does not name the option "No".
            parts = [each.replace(clause, scene.book.cue("do_not").sub(" ", clause)) for each in parts]
        picks = scene.matcher.numbers(reply, prompt.labels) or scene.book.ordinals(reply)
        return not (picks or any(map(self.answers, parts)) or self.names_another_record(reply))

    def corrects(self, sentence: str) -> bool:
        """Whether it names another option for something that is settled, the record aside."""
        return any(
            self._others_named(blank, sentence)
            for blank in self._answered
            if not self._editor.is_subject(blank)
        )

    def names_a_part(self, sentence: str) -> bool:
        return any(
            blank.several and len(blank.value or ()) > 1 and self._chooser(blank).touched(sentence)
            for blank in self._answered
        )

    def names_another_record(self, sentence: str) -> bool:
        for blank in filter(self._editor.is_subject, self._answered):
            named = [each.value for group in self._chooser(blank).records(sentence) for each in group]
            strange = self._scene.matcher.strange_ids(blank.options, sentence)
            if named or strange:
                return blank.value not in named
            return self._scene.book.hears("other", sentence) and self._scene.book.hears("also", sentence)
        return False

    async def amend(self, words: str) -> None:
        """Change what the words correct. What they cast doubt on without settling is asked again."""
        before = self._item.inputs
        for blank in self._answered:
            if blank.options:
                await self._amend_choice(blank, words)
        typed = [blank for blank in self._answered if not blank.closed and blank.position is None]
        typed = [blank for blank in typed if not (blank.several and blank.options)]
        typed = [blank for blank in typed if self._item.inputs.get(blank.name) == before.get(blank.name)]
        values = await typed_values(self._scene, self._scene.tool(self._item), typed, words)
        for blank in typed:
            if blank.name in values and values[blank.name] != blank.value:
                self._editor.store(blank, values[blank.name], words)

    async def _answer_in_words(self, blank: Blank, prompt: Prompt, reply: str) -> bool:
        scene, chooser = self._scene, self._chooser(blank)
        if self._editor.is_subject(blank) and blank.closed and (id := unlisted_id(scene, blank, reply)):
            scene.tell("not_found", value=id)
            return False
        if self._editor.is_subject(blank) and (
            chooser.only_asks_about(reply) or chooser.refuses_a_record(reply)
        ):
            return False
        chosen = _yes_or_no(scene, blank, reply)
        if not chosen and self._editor.is_subject(blank):
            chosen = chooser.all_meant(reply)
        if not chosen and scene.book.opens_with("none", reply) and not chooser.touched(reply):
            self._editor.none_fits(blank)
            return True
        more = [each for each in prompt.values if _is_more(each)]
        if more and scene.book.hears("more", reply) and len(chooser.touched(reply)) != 1:
            scene.first_option = 0 if chooser.touched(reply) else more[0][1]
            return True
        shown = _options_for(prompt.values, blank.options)
        loose = scene.matcher.numbers(reply, prompt.labels)
        numbered = _options_for([prompt.values[number - 1] for number in loose], blank.options)
        if set(numbered) <= set(chooser.touched(reply) or numbered) and self.pick(prompt, loose, reply):
            return True
        if chosen := chosen or await chooser.from_reply(reply, shown, question_for(self._scene, blank)):
            self._editor.choose(blank, chosen, reply)
        return bool(chosen)

    async def _typed(self, blank: Blank, reply: str) -> dict[str, Value]:
        """The values that a reply gives, for this blank and for others that are still empty."""
        scene, item = self._scene, self._item
        if (value := sole_value(scene, blank, reply)) is not None:
            return {blank.name: value}
        if not blank.slot.required and any(scene.book.opens_with(cue, reply) for cue in ("no", "none")):
            return {blank.name: None}
        others = [each for each in typed_blanks(scene.tool(item)) if each.name not in item.inputs]
        blanks = list({each.name: each for each in [*others, blank]}.values())
        values = await typed_values(scene, scene.tool(item), blanks, reply, blank)
        is_free_text = (
            blank.type == t.TEXT
            and not (blank.options or blank.slot.unmasked)
            and not has_question_mark(reply)
        )
        return values or ({blank.name: reply.strip()} if is_free_text and scene.says_something(reply) else {})

    async def _amend_choice(self, blank: Blank, words: str) -> None:
        book, chooser, others = self._scene.book, self._chooser(blank), self._others_named(blank, words)
        if blank.several:
            held, named = _options_for(blank.value, blank.options), await chooser.from_reply(words, [], "")
            narrows = any(book.hears(cue, words) for cue in ("not", "except", "instead", "but"))
            if others and book.hears("also", words) and set(others) <= set(named):
                self._editor.choose(blank, [*held, *others], words)
            elif narrows and named and set(named) < set(held):
                self._editor.choose(blank, named, words)
            elif others or (narrows and held[1:] and 0 < len(chooser.named_among_several(words)) < len(held)):
                self._editor.reopen(blank)
        elif others:
            chosen = others if len(chooser.touched(words)) == 1 else []
            chosen = chosen or await chooser.from_remarks(words, question_for(self._scene, blank))
            if not chosen or not self._editor.choose(blank, chosen, words):
                self._editor.reopen(blank)

    def _others_named(self, blank: Blank, words: str) -> list[Option]:
        """The other options that the words name. An echo of the present ones names none."""
        chooser = self._chooser(blank)
        held = _options_for(blank.value if blank.several else [blank.value], blank.options)
        if blank.several:
            return [each for each in chooser.named_among_several(words) if each not in held]
        if blank.partners and held and chooser.is_all_true_of(held[0], words):
            return []
        touched = chooser.touched(words)
        if (
            not blank.partners
            and set(held) & set(touched)
            and not self._scene.book.hears("not", self._scene.without_opening_no(words))
        ):
            return []
        return [each for each in touched if each not in held]

    def _chooser(self, blank: Blank) -> Chooser:
        return Chooser(self._scene, self._item, blank)


def _is_more(value: Value) -> bool:
    return isinstance(value, list) and value[:1] == [SHOW_MORE]


def _options_for(values: Sequence[Value] | None, options: Sequence[Option]) -> list[Option]:
    """A value that is given twice takes two options, as for two items that are alike."""
    chosen: list[Option] = []
    for value in values or ():
        chosen += [each for each in options if each not in chosen and each.value == value][:1]
    return chosen


def _yes_or_no(scene: Scene, blank: Blank, reply: str) -> list[Option]:
    for cue, values in ("yes", (True, "yes")), ("no", (False, "no")):
        if scene.book.opens_with(cue, reply):
            return [
                each for each in blank.options if type(each.value) in (bool, str) and each.value in values
            ]
    return []
