"""The built-in functions. To add one, add its entry to the list of its subject."""

from charter_dsl.library import conversation, dates, lists, numbers, texts
from charter_dsl.library.builtin import Builtin, Kind, Site, is_ordered

__all__ = ["BUILTINS", "CONVERSATION", "SECTIONS", "TOUCHED", "Builtin", "Kind", "Site", "is_ordered"]

SECTIONS = {
    "Lists and maps": lists.FUNCTIONS,
    "Numbers": numbers.FUNCTIONS,
    "Text": texts.FUNCTIONS,
    "Dates and times": dates.FUNCTIONS,
    "The conversation": conversation.FUNCTIONS,
}
_ALL = [each for section in SECTIONS.values() for each in section]

BUILTINS = {each.name: [form for form in _ALL if form.name == each.name] for each in _ALL}
CONVERSATION = {each.name for each in conversation.FUNCTIONS}
TOUCHED = ("changed", "created", "removed")
"""With `before`, the forms that only an invariant can use."""
