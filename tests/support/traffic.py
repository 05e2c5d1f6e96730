"""A bookshop's store with conversations in it, as a server would leave them."""

import asyncio
import shutil

import charter
from charter.base import bundled
from charter.guided.reader import PERSON, QUESTION, WITHDRAW
from charter.trace.events import Rating
from tests.support.reader import GuidedChat, StandInReader

NOW = "2026-04-15T12:00:00"
LATE_RETURN = ["I am Ada Moreno, ada@example.com. I want to return B-1002."]
"""It was delivered 45 days before NOW, and she has 30."""
LONGER_WINDOW = ("then 60 days else 30 days", "then 60 days else 50 days")
GUIDED = {
    "resolved": (["I am elif.kaya@example.net. Cancel B-2031, I changed my mind.", "yes"], True),
    "refused": (LATE_RETURN, False),
    "uncovered": (["Do you gift wrap birthday presents"], None),
    "withdrawn": (["I am hana.sato@example.net. Swap B-2062 for the hardback.", "no", "forget it"], None),
    "unfinished": (["Please cancel my order."], None),
    "person": (["Let me speak to a person."], None),
    "no_request": (["Hello"], None),
}
"""By how the conversation ends: what the customer says, and their thumb."""


class Reader(StandInReader):
    """It takes a swap, which no tool covers, for a return."""

    def __init__(self):
        wants = {"cancel": "Cancel", "return": "Return", "swap": "Return"}
        super().__init__(wants | {"?": QUESTION, "a person": PERSON, "forget it": WITHDRAW})

    def _answer(self, asked, fields):
        emails = [word.strip(".,") for word in asked.rpartition("Customer: ")[2].split() if "@" in word]
        return {"email": next(iter(emails), None)} if "email" in fields else super()._answer(asked, fields)


def copy_of_the_bookshop(folder):
    """The path of its spec."""
    source = bundled.domain_paths()["bookshop"]
    shutil.copytree(source.parent, folder)
    return folder / source.name


def changed(spec, *replacements):
    text = spec.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    spec.write_text(text)
    return charter.load(spec)


def converse(domain, store, messages, helpful=None, **session):
    """In guided mode. Returns the conversation's id."""
    chat = GuidedChat(domain, Reader(), store=store, now=NOW, **session)
    chat.say(*messages)
    if helpful is not None:
        asyncio.run(chat.gate.record(Rating(helpful)))
    return chat.gate.trace.id
