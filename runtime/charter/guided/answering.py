"""Answers questions with a look-up, a rule or an article. The model picks the source, and writes nothing."""

from charter.guided.agenda import QUESTION
from charter.guided.articles import Quote, articles_about, quote
from charter.guided.describing import Typed
from charter.guided.options import Option
from charter.guided.reader import THIS_CHAT
from charter.guided.scene import Scene
from charter.trace.events import AgendaItem, ToolResult
from charter_dsl.languages import label_of
from charter_dsl.spec import Tool

_MOST_LINES = 12
_MOST_SOURCES = 12
_SURE = 0.3
_THIS_CONVERSATION = Option(None, THIS_CHAT)


async def find_source(scene: Scene, question: AgendaItem) -> None:
    """Make the question a request for a look-up, or else answer it at once."""
    _answer(scene, question, await _source_for(scene, " ".join(question.words)))


async def take_if_answerable(scene: Scene, sentence: str) -> None:
    """A sentence that the model did not take for a question is one after all if something answers it."""
    if (source := await _source_for(scene, sentence)) and source is not _THIS_CONVERSATION:
        _answer(scene, scene.agenda.add(QUESTION, [sentence]), source)


def _answer(scene: Scene, question: AgendaItem, source: Option | None) -> None:
    if source is None:
        question.status = "refused"
        scene.tell("no_answer")
    elif isinstance(source.value, Quote):
        quote(scene, question, source.value)
    elif source.value:
        question.tool = source.value
    else:
        question.status = "done"
        changes = [scene.book.say("see_next")] if _is_changing(scene) else _reports(scene)[-_MOST_LINES:]
        scene.questions += question.words
        scene.notes += changes if source is _THIS_CONVERSATION else [source.label]


async def _source_for(scene: Scene, words: str) -> Option | None:
    tools = [Option(tool.name, _purpose(scene, tool)) for tool in scene.catalogue.look_ups]
    rules = _rules_about(scene, words)
    others = [
        *rules,
        *await articles_about(scene, words),
        *[_THIS_CONVERSATION] * bool(_is_changing(scene) or _reports(scene)),
    ]
    sources = [*scene.matcher.likeliest(tools, words, _MOST_SOURCES - len(others)), *others]
    if named := _plainly_named(scene, tools, words):
        return named
    place = await scene.reader.source([each.label for each in sources], words, _SURE) if sources else None
    if place is not None:
        return sources[place]
    if rules and scene.book.hears("policy", words):
        return Option(None, " ".join(rule.label for rule in rules))
    return _plainly_named(scene, sources, words)


def _plainly_named(scene: Scene, sources: list[Option], words: str) -> Option | None:
    """The one source that has most of the question's words, and at least two."""
    said = set(scene.language.terms(words))
    shared = {each: len(said.intersection(scene.language.terms(each.label))) for each in sources}
    named = [each for each, count in shared.items() if count >= 2 and 2 * count > len(said)]
    return named[0] if len(named) == 1 else None


def _is_changing(scene: Scene) -> bool:
    return any(each.tool in scene.catalogue.by_offer.values() for each in scene.agenda.open)


def _reports(scene: Scene) -> list[str]:
    """The reports of the writes that this conversation has made."""
    results = scene.gate.trace.index.of(ToolResult)
    return [each.told for each in results if each.status == "done" and each.edits and each.told]


def report(scene: Scene, item: AgendaItem, result: ToolResult) -> None:
    """Tell what a call that is `done` did or found."""
    tool = scene.tool(item)
    typed = Typed(result.result, tool.result)
    scene.questions += [] if tool.writes else item.words
    if result.told or tool.hands_off:
        scene.notes += (
            [result.told] if result.told and (tool.writes or result.told not in scene.notes) else []
        )
    elif tool.writes:
        obvious = list(scene.gate.variables.values())
        summary = scene.describer.summary(typed, obvious, names_amounts=True) if result.result else ""
        scene.notes.append("\n".join(filter(None, [scene.book.say("done"), summary])))
    else:
        scene.notes.append(_telling_lines(scene, scene.describer.lines(typed), " ".join(item.words)))


def _purpose(scene: Scene, tool: Tool) -> str:
    """Where the spec has no offer, the fields that a tool returns tell what it can answer."""
    fields = getattr(tool.result, "fields", None)
    if tool in scene.catalogue.sign_ins and fields and tool.offer == tool.description:
        return f"The customer's own {', '.join(scene.describer.name(name) for name in fields)}"
    holds = f" ({', '.join(map(label_of, fields))})" if fields and tool.offer == tool.description else ""
    return f"{tool.offer}{holds}"


def _rules_about(scene: Scene, words: str) -> list[Option]:
    """The rules that share words with the question. Those on signing in answer nothing."""
    said = set(scene.language.terms(words))
    rules = [
        Option(None, scene.book.translate(rule.sentence))
        for rule in scene.spec.rules
        if not (rule.check_ownership or rule.reads.conversation)
        and (rule.reads.inputs or not rule.reads.variables)
    ]
    return scene.matcher.likeliest(
        [each for each in rules if said & set(scene.language.terms(each.label))], words, 3
    )


def _telling_lines(scene: Scene, lines: list[str], words: str) -> str:
    """The lines that the question names, or else all, up to a limit."""
    options = [Option(None, line) for line in lines]
    # "Which has not been delivered?" is about the lines that it does not name.
    narrows = len(lines) > 1 and not any(scene.book.hears(cue, words) for cue in ("not", "except", "other"))
    named = [hit.option for hit in scene.matcher.hits(options, words)] if narrows else []
    shown = [each.label for each in (named or options)]
    more = [scene.book.say("and_more", count=len(shown) - _MOST_LINES)] if shown[_MOST_LINES:] else []
    if len(shown) == 1:
        return shown[0][:1].upper() + shown[0][1:]
    return "\n".join(f"- {line}" for line in [*shown[:_MOST_LINES], *more]) or scene.book.say("nothing")
