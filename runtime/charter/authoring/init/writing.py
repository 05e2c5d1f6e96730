"""A draft as the text of a spec."""

from collections.abc import Iterable, Iterator

from charter.authoring.init import names
from charter.authoring.init.draft import FieldDraft, SpecDraft, ToolDraft, quoted
from charter.base.text import printable

_LONGEST_DESCRIPTION = 600

_HEADER = """\
# A draft. Each TODO marks something that is closed to customers until you finish it.
# The types are a first guess: check each `one of`, `optional` and `money`, and narrow each `anything`.
# After each change, run `charter check {name}.charter`."""

_CLOSED_RULE = """\
# TODO: take each tool off this rule, and give it one that says who may see its records. With a line
# `session customer_id: optional text`, set by a tool or by your application, that could be:
#   require orders[order_id].customer_id == session.customer_id
rule not_open_yet "Nobody may see the records until the spec says who may." {{
  on {tools}
  require false
}}"""

_HANDOFF = """\
tool {tool} "Hand the conversation to a person." {{
  input summary: text
  handoff
}}

# `charter check` plays each example. Add one whenever you finish a tool or add a rule.
example "A customer asks for a person" {{
  user "I would like to speak to a person."
  call {tool}(summary: "They asked for a person.")
  expect done
}}"""


def spec_of(draft: SpecDraft, name: str) -> str:
    return "\n\n".join(filter(None, _declarations(draft, name))) + "\n"


def one_line(text: str) -> str:
    """Safe in a comment and on a terminal."""
    return " ".join(printable(text).split())


def _declarations(draft: SpecDraft, name: str) -> Iterator[str]:
    description = _prose(draft.description or "Say here what this agent is for.")
    yield f"{_HEADER.format(name=name)}\ndomain {name} {description}"
    yield draft.currency and f"currency {quoted(draft.currency)}"
    for type, fields in draft.types.items():
        yield _block(f"type {type}", map(_field, fields))
    yield "\n".join(f"data {each}: {shape.text}" for each, (shape, _) in draft.data.items())
    yield from (_block(f"spreadsheet {each}", lines) for each, lines in draft.sheets.items() if lines)
    for service in draft.services.values():
        comment = "# The names in capitals are environment variables. Only a live conversation needs them."
        yield f"{comment}\n" + _block(f"service {service.name} {_prose(service.description)}", service.lines)
    for tool in draft.tools.values():
        sentence = tool.description or f"{tool.name.replace('_', ' ').capitalize()}."
        yield _block(f"tool {tool.name} {_prose(sentence)}", _body(tool))
    if showing := [each.name for each in draft.tools.values() if each.returns]:
        yield _CLOSED_RULE.format(tools=", ".join(showing))
    yield _HANDOFF.format(tool=names.unused("transfer_to_human", draft.tools))


def _body(tool: ToolDraft) -> Iterator[str]:
    yield from (f"input {_field(each)}" for each in tool.inputs)
    if tool.returns:
        yield f"return {tool.returns}"
        return
    yield "# TODO: replace the next line with what the tool does, and add rules for who may use it."
    yield f'require false otherwise "`{tool.name}` has no behaviour yet, so nothing was done."'
    yield from (f"# {one_line(hint)}" for hint in tool.hints)


def _field(field: FieldDraft) -> str:
    default = "" if field.default is None else f" = {field.default}"
    description = f" {_prose(field.description)}" if field.description else ""
    remarks = [f"was {quoted(field.original)}" if field.original != field.name else "", field.remark]
    comment = one_line("; ".join(filter(None, remarks)))
    return f"{field.name}: {field.shape.text}{default}{description}" + (f"  # {comment}" if comment else "")


def _prose(text: str) -> str:
    text = " ".join(text.split())
    return quoted(text if len(text) <= _LONGEST_DESCRIPTION else text[:_LONGEST_DESCRIPTION] + "…")


def _block(opening: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{opening} {{", *(f"  {line}" for line in lines), "}"])
