"""How guided mode goes on with a conversation that staff have handed back."""

from collections.abc import Sequence
from itertools import takewhile

from charter.guided.agenda import PERSON
from charter.guided.scene import ANYTHING_ELSE, Scene
from charter.trace.calls import SettledCall, settled_calls
from charter.trace.events import AgendaItem, Answer, Event, Prompt, StaffMessage, ToolResult


def take_back(scene: Scene, recent: Sequence[Event]) -> list[Event]:
    """Closes the requests that staff have dealt with. Returns the events that nobody has answered."""
    calls = list(settled_calls(recent))
    done = [each for each in calls if each.result.status == "done"]
    dropped = [each for each in calls if not each.call.by_staff and _was_agreed_to(each, recent)]
    for item in scene.agenda.open:
        tool = scene.spec.tools.get(item.tool)
        if item.tool == PERSON or (tool and tool.hands_off) or any(_is_for(item, each) for each in done):
            item.status = "done"
        elif any(_is_for(item, each) for each in dropped):
            item.status = "withdrawn"
    # What the agent last asked no longer stands, so neither a yes nor a number can answer it.
    scene.agenda.prompts.append(Prompt(None, ANYTHING_ELSE))
    unanswered = takewhile(lambda each: not _answers_the_customer(each), reversed(recent))
    return list(unanswered)[::-1]


def _is_for(item: AgendaItem, settled: SettledCall) -> bool:
    call = settled.call
    return call.tool == item.tool and all(
        call.arguments.get(name, value) == value for name, value in item.inputs.items()
    )


def _was_agreed_to(settled: SettledCall, recent: Sequence[Event]) -> bool:
    between = recent[settled.call_index : settled.result_index]
    return any(isinstance(each, Answer) and each.verdict == "assent" for each in between)


def _answers_the_customer(event: Event) -> bool:
    is_change = isinstance(event, ToolResult) and bool(event.edits or event.requests)
    return is_change or isinstance(event, StaffMessage)
