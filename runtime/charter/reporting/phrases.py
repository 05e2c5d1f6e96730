"""What a spec says to customers, with a blank wherever a conversation fills in a value."""

from charter.domain import Domain
from charter.reporting.markup import Content, tag
from charter.testing.analysis import SpecAnalysis
from charter_dsl import syntax as s
from charter_dsl.spec import Condition, Tool


class SpecPhrases:
    def __init__(self, domain: Domain) -> None:
        nodes = list(SpecAnalysis(domain).nodes())
        self._questions = {each.name.text: each.question for each in nodes if isinstance(each, s.Confirm)}
        self._refusals = {each.span: each.otherwise for each in nodes if isinstance(each, s.Require)}

    def question(self, tool: Tool) -> Content:
        return _with_blanks(self._questions.get(tool.name))

    def refusal(self, condition: Condition) -> Content:
        return _with_blanks(self._refusals.get(condition.span))


def _with_blanks(text: s.Expression | None) -> Content:
    if text is None:
        return None
    parts = text.parts if isinstance(text, s.Template) else [text]
    return [
        part.value if isinstance(part, s.Text) else tag("var", _name_of(part).replace("_", " "))
        for part in parts
    ]


def _name_of(value: s.Expression) -> str:
    """`status` for `order.status`, `names: passengers` for `names(passengers)`, else the first name in it."""
    match value:
        case s.Member():
            return value.name.text
        case s.Call(arguments=[s.Name() | s.Member() as subject, *_]):
            return f"{value.function.text}: {_name_of(subject)}"
    return next((each.text for each in value.walk() if isinstance(each, s.Name)), "value")
