"""Reads a customer's message into changes to the agenda."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from charter.guided import reader
from charter.guided.agenda import PERSON, QUESTION, clear
from charter.guided.answering import take_if_answerable
from charter.guided.editing import Editor
from charter.guided.filling import Filler
from charter.guided.form import Blank, RequestDenied
from charter.guided.matching import is_question, sentences
from charter.guided.options import Option
from charter.guided.reader import Intent
from charter.guided.replies import Replies
from charter.guided.scene import CARRY_ON, CONFIRMATION, CONFLICT, DROP, OFFERS, REPAIR, Scene
from charter.trace.events import AgendaItem, Prompt
from charter.trace.masks import without_stand_ins
from charter.wording.text import has_question_mark
from charter_dsl.spec import Tool
from charter_dsl.values import FAULTS, Value

_MOST_SENTENCES = 12
_MOST_TOOLS_SHOWN = 24
_GUESSING = 0.15
_SURE = 0.75
_NOTHING = Intent([reader.DETAIL], None)


class Listener:
    """Serves one message."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._book = scene, scene.book
        self._prompt = scene.agenda.prompts[-1] if scene.agenda.prompts else Prompt(None, "")
        self._item = scene.agenda.get(self._prompt.item)
        self._replies: Replies | None = None
        self._in_hand: list[str] = []
        """The sentences that are about the request in hand."""
        self._latest: list[AgendaItem] = []
        """The requests of the last sentence that made any. Details that follow belong to them."""
        self._doubtful: list[str] = []
        """Sentences that may be questions."""
        self._withdrawn = False
        self.first: AgendaItem | None = None
        """The request that the customer has asked to go on with."""
        self.insists = False
        """Whether they have chosen anew, so that a call which they refused may be proposed again."""

    async def listen(self, text: str) -> None:
        scene, prompt, item = self._scene, self._prompt, self._item
        if item and item.tool in scene.spec.tools:
            self._replies = await self._replies_about(item)
        if (numbers := self._plain_choice(text)) and self._pick(numbers, text):
            return
        parts = _at_most(sentences(text), _MOST_SENTENCES)
        if prompt.subject == REPAIR and parts and self._pick(self._choice_in(parts[0]), text):
            parts, self._prompt = parts[1:], replace(prompt, subject="")
        for sentence, reading in zip(parts, await self._sort(parts), strict=True):
            self._take(sentence, reading)
        reply = " ".join(self._in_hand)
        if item and item.status == "open" and reply:
            await self._apply(item, reply)
        elif reply and prompt.subject == OFFERS and not self._latest:
            takes_the_one = prompt.values[1:] == [DROP] and self._book.opens_with("yes", reply)
            self._pick([1] if takes_the_one else scene.matcher.numbers(reply, prompt.labels), reply)
        elif reply and self._latest:
            self._latest[0].words = [*self._latest[0].words, reply]
        for sentence in self._doubtful:
            await take_if_answerable(scene, sentence)

    async def _replies_about(self, item: AgendaItem) -> Replies:
        filler, asked = Filler(self._scene, item), None
        if self._prompt.subject in self._scene.tool(item).fields:
            with suppress(RequestDenied, *FAULTS):
                blank = await filler.next_blank()
                asked = blank if isinstance(blank, Blank) and blank.name == self._prompt.subject else None
        waits_for_identity = not item.sources
        return Replies(self._scene, item, asked, [] if waits_for_identity else await filler.answered())

    def _plain_choice(self, text: str) -> list[int]:
        labels = [label.casefold() for label in self._prompt.labels]
        if (plain := text.strip(" .!").casefold()) in labels:
            return [labels.index(plain) + 1]
        return self._scene.matcher.bare_numbers(text, len(labels))

    async def _sort(self, parts: Sequence[str]) -> list[Intent]:
        """One after another, since a detail is only known for one by the request that it follows."""
        scene, readings = self._scene, []
        in_hand = self._item.tool if self._item else None
        for sentence in parts:
            if self._needs_no_reading(sentence):
                readings.append(_NOTHING)
                continue
            tools = self._likely_changes(sentence, in_hand)
            context = next((offer for offer, tool in tools.items() if tool == in_hand), None)
            wants, confidence = await scene.reader.sort(sentence, context, list(tools))
            if wants[1:] and confidence is not None and confidence < _GUESSING:
                wants = _NOTHING.wants
            readings.append(Intent([tools.get(each, each) for each in wants], confidence))
            in_hand = next((tools[each] for each in reversed(wants) if each in tools), in_hand)
        return readings

    def _needs_no_reading(self, sentence: str) -> bool:
        """It only says yes or no, gives a value, or repeats words of the list that it answers."""
        book, language = self._book, self._scene.language
        sentence = without_stand_ins(self._scene.spec, sentence)
        for cue in "yes", "no", "option":
            sentence = book.cue(cue).sub(" ", sentence)
        listed = (
            set(language.terms(" ".join(self._prompt.labels)))
            if self._replies and self._replies.asked
            else set()
        )
        plain = all(not term.isalpha() or term in listed for term in language.terms(sentence))
        return plain and not has_question_mark(sentence)

    def _likely_changes(self, sentence: str, in_hand: str | None) -> dict[str, str]:
        """Tools' names by how they are put to the model, which is in the spec's own language."""
        scene = self._scene
        options = [
            Option(tool.name, f"{tool.name} {scene.title(tool.name)}") for tool in scene.catalogue.changes
        ]
        likeliest = {each.value for each in scene.matcher.likeliest(options, sentence, _MOST_TOOLS_SHOWN)}
        return {
            offer: name for offer, name in scene.catalogue.by_offer.items() if name in {*likeliest, in_hand}
        }

    def _take(self, sentence: str, reading: Intent) -> None:
        scene, wants = self._scene, reading.wants
        tools = [scene.spec.tools[name] for name in wants if name in scene.spec.tools]
        answers = bool(self._replies and self._replies.answers(sentence))
        is_asked = is_question(sentence)
        is_idle = not scene.agenda.open and wants == [reader.SMALL_TALK]
        if (tools and reader.QUESTION in wants) or (
            is_asked and not answers and (is_idle or wants == [reader.DETAIL])
        ):
            self._doubtful += [sentence] * scene.says_something(sentence)
        if tools and reader.PERSON in wants:
            scene.agenda.add(PERSON, [sentence])
        drops = self._book.hears("drop", sentence) and all(
            tool.name == getattr(self._item, "tool", "") for tool in tools
        )
        if self._item and (drops or (reader.WITHDRAW in wants and not tools)):
            self._withdrawn |= drops or reading.is_sure(_SURE)
            self._in_hand.append(sentence)
        elif tools:
            self._take_requests(sentence, tools, answers)
        elif reader.QUESTION in wants and (is_asked or (reading.is_sure(_SURE) and not answers)):
            self._latest = [scene.agenda.add(QUESTION, [each]) for each in self._questions_in(sentence)]
        elif reader.PERSON in wants and not answers:
            certain = reading.is_sure(_SURE) and not self._book.hears("if", sentence)
            handoff = scene.catalogue.handoff
            self._latest = [scene.agenda.add(handoff.name if handoff and certain else PERSON, [sentence])]
        elif self._latest and not answers:
            self._add_to_latest(sentence)
        else:
            self._in_hand.append(sentence)

    def _questions_in(self, sentence: str) -> list[str]:
        """ "What is my balance, and where is my parcel?" is two."""
        clauses = self._book.cue("and").split(sentence)
        apart = len(clauses) == 2 and all(len(self._scene.language.terms(each)) > 1 for each in clauses)
        return clauses if apart else [sentence]

    def _take_requests(self, sentence: str, tools: Sequence[Tool], answers: bool) -> None:
        scene, item, replies = self._scene, self._item, self._replies
        adds = self._book.hears("also", sentence)
        corrects = not adds and (self._book.hears("instead", sentence) or self._was_refused())
        latest: list[AgendaItem] = []
        for tool in tools:
            if (
                item
                and replies
                and self._is_in_hand(tool, sentence, answers=answers, adds=adds, corrects=corrects)
            ):
                self._in_hand += [] if sentence in self._in_hand else [sentence]
            elif not any(scene.tool(each) in scene.catalogue.twins(tool) for each in latest):
                latest.append(self._request_for(tool, sentence))
        keeps_to_it = item and any(
            scene.spec.tools.get(item.tool) in scene.catalogue.twins(each) for each in tools
        )
        if (
            item
            and replies
            and latest
            and corrects
            and not keeps_to_it
            and not self._in_hand_is_wanted(sentence)
        ):
            self._replace(item, latest[0])
        self._latest = latest

    def _is_in_hand(self, tool: Tool, sentence: str, *, answers: bool, adds: bool, corrects: bool) -> bool:
        scene, item, replies = self._scene, self._item, self._replies
        assert item and replies
        if scene.tool(item) in scene.catalogue.twins(tool):
            return corrects or not replies.names_another_record(sentence)
        # "Use my gift card" is an answer, though it sounds like a wish to change how an order is paid.
        answers = answers and not (replies.asked and Editor(scene, item).is_subject(replies.asked))
        return not adds and (
            (answers and not (corrects and replies.asked and replies.asked.several))
            or replies.corrects(sentence)
        )

    def _in_hand_is_wanted(self, sentence: str) -> bool:
        """A new request replaces the one in hand only if the customer has not just agreed to that."""
        agreed = bool(self._in_hand) and self._book.opens_with("yes", self._in_hand[0])
        return agreed or bool(self._replies and self._replies.names_another_record(sentence))

    def _was_refused(self) -> bool:
        return (
            bool(self._in_hand)
            and self._book.opens_with("no", self._in_hand[0])
            and self._prompt.subject in (CONFIRMATION, REPAIR)
        )

    def _request_for(self, tool: Tool, sentence: str) -> AgendaItem:
        """Requests for one tool stay together until it is known whether they are about one record."""
        scene = self._scene
        twins = [each.name for each in scene.catalogue.twins(tool)]
        waiting = (each for each in scene.agenda.open if each.tool in twins and not each.sources)
        item = next(waiting, None) or scene.agenda.add(tool.name)
        item.words = [*item.words, sentence]
        return item

    def _replace(self, old: AgendaItem, new: AgendaItem) -> None:
        """A change of mind keeps the record that was chosen."""
        scene = self._scene
        before, after = (scene.catalogue.subject(scene.tool(each)) for each in (old, new))
        if before and after and before.type == after.type and before.name in old.inputs:
            new.inputs, new.sources = (
                {after.name: old.inputs[before.name]},
                {after.name: old.sources[before.name]},
            )
        scene.withdraw(old)
        self.first = new

    def _add_to_latest(self, sentence: str) -> None:
        for item in self._latest:
            item.words = [*item.words[:-1], " ".join([*item.words[-1:], sentence])]

    async def _apply(self, item: AgendaItem, reply: str) -> None:
        scene, book, prompt, replies = self._scene, self._book, self._prompt, self._replies
        if prompt.subject in (REPAIR, CONFLICT, OFFERS, PERSON) and self._pick(self._choice_in(reply), reply):
            return
        item.words = [*item.words, scene.matcher.without_picks(reply, prompt.labels)]
        if replies is None:
            return
        is_turned_down = replies.turns_down(prompt, reply)
        self._withdrawn |= is_turned_down
        answered = self.insists = not is_turned_down and await replies.answer(prompt, reply)
        changes_mind = any(book.hears(cue, reply) for cue in ("also", "instead", "but"))
        doubts = not (answered or book.opens_with("yes", reply)) and scene.says_something(reply)
        if self._withdrawn and not answered and not replies.names_a_part(reply):
            if replies.asked and replies.asked.partners[1:]:
                Editor(scene, item).none_fits(replies.asked)
            else:
                scene.withdraw(item)
        elif (changes_mind or doubts) and not (answered and not book.hears("also", reply)):
            await replies.amend(reply)

    def _choice_in(self, reply: str) -> list[int]:
        prompt = self._prompt
        if prompt.subject == PERSON:
            return [n for n, cue in enumerate(("yes", "no"), 1) if self._book.opens_with(cue, reply)]
        if prompt.subject == REPAIR and self._book.opens_with("yes", reply):
            return [prompt.values.index(CARRY_ON) + 1] if CARRY_ON in prompt.values else []
        if numbers := self._scene.matcher.numbers(reply, prompt.labels, loosely=False):
            return numbers
        # "The items" picks that line. "Use PayPal for the items" says more, and is a correction.
        heads = [Option(number, label.partition(":")[0]) for number, label in enumerate(prompt.labels, 1)]
        named = [
            each.value for group in self._scene.matcher.best(heads, sentences(reply)[0]) for each in group
        ]
        is_short = len(self._scene.language.terms(sentences(reply)[0])) <= 3
        return named if len(named) == 1 and is_short else []

    def _pick(self, numbers: Sequence[int], reply: str) -> bool:
        prompt = self._prompt
        if not numbers:
            return False
        if self._replies and self._replies.asked:
            self.insists = self._replies.pick(prompt, numbers, reply)
            return self.insists
        if prompt.subject not in (REPAIR, CONFLICT, OFFERS, PERSON) or (numbers[1:] and not prompt.several):
            return False
        for number in numbers:
            self._follow(prompt.values[number - 1])
        return True

    def _follow(self, choice: Value) -> None:
        """Act on an option of one of the runtime's own lists."""
        scene, item, subject = self._scene, self._item, self._prompt.subject
        if choice in (DROP, CARRY_ON):
            self.insists = choice == CARRY_ON
            if item and choice == DROP:
                scene.withdraw(item)
            elif not item:
                scene.tell("all_right")
        elif subject == CONFLICT:
            for id in self._prompt.values:
                if id != choice and (other := scene.agenda.get(id)):
                    scene.withdraw(other)
        elif subject == REPAIR and item:
            clear(item, choice)
        elif item and subject == PERSON:
            item.tool = choice
        elif choice in scene.spec.tools and not (item and item.tool == choice):
            self.first = scene.agenda.add(choice, self._recent_words())

    def _recent_words(self) -> list[str]:
        """What the customer said before they were shown the offers may already give the details."""
        scene = self._scene
        messages = (
            each for each in scene.gate.trace.index.customer_messages[-2:] if not self._plain_choice(each)
        )
        return [scene.matcher.without_picks(each, self._prompt.labels) for each in messages]


def _at_most(parts: Sequence[str], most: int) -> list[str]:
    """A long message is read in fewer, longer pieces, so that none of it is passed over."""
    size = -(-len(parts) // most) or 1
    return [" ".join(parts[start : start + size]) for start in range(0, len(parts), size)]
