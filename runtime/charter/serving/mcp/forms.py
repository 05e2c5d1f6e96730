"""What the person is asked through elicitation, and what their answer amounts to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mcp.types import ElicitResult

from charter.trace.events import Question
from charter_dsl.spec import Slot

CONFIRM = "confirm"
CODE = "code"
MAX_TYPED = 1_000


@dataclass(frozen=True)
class ElicitationForm:
    message: str
    fields: Mapping[str, Mapping[str, Any]]

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "object", "properties": dict(self.fields), "required": list(self.fields)}


def for_question(question: Question) -> ElicitationForm:
    if question.passcode:
        return ElicitationForm(
            question.text, {CODE: {"type": "string", "title": "Code", "maxLength": MAX_TYPED}}
        )
    return ElicitationForm(
        question.text, {CONFIRM: {"type": "boolean", "title": "Confirm", "default": False}}
    )


def identification(inputs: Sequence[Slot]) -> ElicitationForm:
    """Nothing is filled in or shown: a value that the model supplied would prove nothing."""
    fields = {
        each.name: {
            "type": "string",
            "title": each.name.replace("_", " ").capitalize(),
            "maxLength": MAX_TYPED,
        }
        for each in inputs
    }
    return ElicitationForm("Please type your own details, so that we know who you are.", fields)


def is_assent(answer: ElicitResult) -> bool:
    """Sending the form is not enough, and nor is a value that is merely truthy."""
    return answer.action == "accept" and (answer.content or {}).get(CONFIRM) is True


def typed_into(form: ElicitationForm, answer: ElicitResult) -> str:
    """The person's own words, a field to a line. Labels are left out, or they would count as said."""
    content = (answer.content or {}) if answer.action == "accept" else {}
    values = [content.get(name) for name in form.fields]
    texts = [str(each).strip() for each in values if type(each) in (str, int, float)]
    return "\n".join(text for text in texts if 0 < len(text) <= MAX_TYPED)
