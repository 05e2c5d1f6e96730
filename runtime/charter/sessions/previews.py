"""An operator's own calls: what the operator is shown of them first, and the customer afterwards."""

from collections.abc import Sequence

from charter.sessions.prepare import Prepared
from charter.trace.events import Event, Notice, Preview, Question, ToolCall
from charter.wording.phrasebook import phrasebook
from charter_dsl import Spec


def terms_for(prepared: Sequence[Prepared], question: Question | None, now: str) -> Question:
    """An operator confirms every write, also one that the customer would not be asked about."""
    return question or Question(
        [each.call.id for each in prepared],
        "",
        [edit for each in prepared for edit in each.result.edits],
        [generated for each in prepared for generated in each.generated_ids],
        requests=[request for each in prepared for request in each.result.requests],
        at=now,
    )


def preview_of(terms: Question) -> Preview:
    return Preview(terms.call_ids, terms.text, terms.edits, terms.generated_ids, terms.requests, at=terms.at)


def last_previewed(events: Sequence[Event], calls: Sequence[ToolCall]) -> Question | None:
    ids = [call.id for call in calls]
    for each in reversed(events):
        if isinstance(each, Preview) and list(each.call_ids) == ids:
            return Question(
                ids, each.text, each.edits, each.generated_ids, requests=each.requests, at=each.at
            )
    return None


def announce(spec: Spec, language: str, prepared: Sequence[Prepared]) -> list[Event]:
    """In the spec's `done` words, or else by the tool's offer or name."""
    book, notices = phrasebook(spec, language), list[Event]()
    for each in prepared:
        if each.writes:
            tool = spec.tools[each.call.tool]
            title = book.translate(tool.offer) if tool.offer else tool.name.replace("_", " ").capitalize()
            notices.append(Notice(f"{book.say('staff_changed')}\n{each.result.told or title}"))
    return notices
