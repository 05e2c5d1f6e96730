"""The shapes that an assent can take.

Known words are not enough: "confirm that is correct" and "the order is fine" hold only harmless ones. So each
phrase has roles, and a reply must be a walk through the states below. Whatever has no edge is not assent.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto


class Role(Enum):
    # What any reply may say.
    STOP = auto()  # a comma or a full stop
    AND = auto()
    REMARK = auto()  # yes, sounds good, thanks
    PLEASE = auto()
    MANNER = auto()  # right away, as described
    LEAD = auto()  # I'd like to, you can
    SPEAKER = auto()  # I
    GO = auto()  # go ahead, proceed
    CONFIRM = auto()
    AGREE = auto()
    PERFORM = auto()  # process, complete
    USE = auto()
    THE = auto()
    IT = auto()
    THAT = auto()
    FACTS = auto()  # the details, the total
    IS_FINE = auto()
    BECAUSE = auto()
    OF = auto()
    FOR = auto()
    WITH = auto()
    TO = auto()
    FROM = auto()
    # What the pending action lets it say.
    VERB = auto()  # cancel
    GERUND = auto()  # cancelling
    DEED = auto()  # cancellation
    OBJECT = auto()  # what is acted on: the order, the lamp that is given back
    GOAL = auto()  # what is made: the reservation, when booking one
    KEY = auto()  # the id of what is acted on
    TERM = auto()  # 31.50, store credit
    MEANS = auto()  # a parameter's name: payment method
    ORIGIN = auto()  # what follows "from"
    TARGET = auto()  # what follows "to"


# One thing that the customer is asked about: a call, and a position in its lists.
Part = tuple[int, int]


@dataclass(frozen=True)
class Sense:
    """What a phrase can mean. `parts` is None unless it speaks of some of the pending action."""

    roles: frozenset[Role]
    assents: bool = False
    parts: frozenset[Part] | None = None


_Edges = dict[Role, str]

_ENDING: _Edges = {Role.STOP: "start", Role.AND: "and", Role.REMARK: "start"}
_LINKS: _Edges = {
    Role.OF: "of",
    Role.FOR: "for",
    Role.WITH: "with",
    Role.USE: "with",
    Role.TO: "to",
    Role.FROM: "from",
    Role.BECAUSE: "because",
}
_COMMAND: _Edges = {Role.GO: "go", Role.VERB: "verb", Role.PERFORM: "perform", Role.USE: "with"}
_CLAUSE: _Edges = {
    **_ENDING,
    **_COMMAND,
    Role.PLEASE: "please",
    Role.MANNER: "start",
    Role.LEAD: "lead",
    Role.SPEAKER: "speaker",
    Role.CONFIRM: "confirm",
    Role.AGREE: "agree",
    Role.BECAUSE: "because",
    Role.THE: "subject",
    Role.FACTS: "topic",
    Role.KEY: "done",
    Role.TERM: "term",
}
_DONE: _Edges = {**_ENDING, **_LINKS, Role.PLEASE: "done", Role.MANNER: "done"}
_OBJECT: _Edges = {Role.THE: "verb the", Role.OBJECT: "object", Role.KEY: "object"}


def _noun(state: str, *roles: Role) -> _Edges:
    return {Role.THE: state, **dict.fromkeys(roles, "done")}


_STATES: dict[str, _Edges] = {
    "start": _CLAUSE,
    "and": {**_CLAUSE, Role.STOP: "and"},
    "please": {**_CLAUSE, Role.CONFIRM: "request", Role.MANNER: "please"},
    "lead": {**_COMMAND, Role.PLEASE: "lead", Role.MANNER: "lead", Role.CONFIRM: "request"},
    "speaker": {Role.CONFIRM: "agree", Role.AGREE: "agree"},
    "go": {
        **_ENDING,
        **_COMMAND,
        Role.PLEASE: "go",
        Role.MANNER: "go",
        Role.WITH: "go with",
        Role.TO: "lead",
        Role.DEED: "done",
    },
    "go with": {
        **_noun("go with", Role.DEED, Role.GOAL, Role.IT, Role.KEY, Role.TERM, Role.MEANS),
        Role.GERUND: "verb",
    },
    "perform": _noun("perform", Role.DEED, Role.GOAL, Role.IT),
    # A bare "confirm" is an answer, but "confirm the amount" and "please confirm" ask for one.
    "confirm": {**_ENDING, **_noun("request", Role.DEED), Role.MANNER: "confirm", Role.VERB: "verb"},
    "request": _noun("request", Role.DEED),
    "agree": {
        **_ENDING,
        **_noun("agree to", Role.DEED, Role.GOAL, Role.IT, Role.KEY, Role.TERM, Role.FACTS),
        Role.PLEASE: "please",
        Role.THAT: "start",
        Role.LEAD: "lead",
        Role.TO: "agree to",
        Role.WITH: "agree to",
        Role.GERUND: "verb",
    },
    "agree to": {**_COMMAND, **_noun("agree to", Role.DEED, Role.GOAL, Role.IT, Role.TERM, Role.FACTS)},
    "verb": {**_DONE, **_OBJECT},
    "verb the": _OBJECT,
    "object": {**_DONE, Role.STOP: "object and", Role.AND: "object and"},
    "object and": {**_OBJECT, Role.AND: "object and"},
    "subject": {Role.TERM: "term", Role.DEED: "topic", Role.FACTS: "topic"},
    "topic": {Role.IS_FINE: "start"},
    "term": {**_DONE, Role.IS_FINE: "start"},
    "of": {**_noun("of", Role.KEY, Role.TERM), Role.OBJECT: "object"},
    "for": _noun("for", Role.KEY, Role.TERM),
    "with": _noun("with", Role.TERM, Role.MEANS),
    "to": _noun("to", Role.TARGET),
    "from": _noun("from", Role.ORIGIN, Role.KEY),
    "because": {Role.STOP: "because", Role.TERM: "done"},
    "done": _DONE,
}
# What follows an object may be more objects, or anything that follows a finished clause.
_ALSO = {"object": "done"}
_COMPLETE = frozenset({"start", "please", "go", "confirm", "agree", "verb", "term", "done"})


def is_assent(senses: Iterable[Sense]) -> bool:
    """Whether these phrases form whole clauses, with an accepted phrase used as an answer among them."""
    walks = {("start", False)}
    for sense in senses:
        walks = {
            (target, assented or (sense.assents and target != "request"))
            for state, assented in walks
            for role in sense.roles
            if (target := _STATES[state].get(role))
        }
        walks |= {(_ALSO[state], assented) for state, assented in walks if state in _ALSO}
    return any(assented and state in _COMPLETE for state, assented in walks)


def covers(senses: Iterable[Sense], everything: frozenset[Part]) -> bool:
    """Whether a reply that singles out parts of the action names them all, each with its own values."""
    clauses = [everything]
    under_verb = everything  # "cancel A and B" says of B, too, that it is cancelled
    fresh = True
    for sense in senses:
        if sense.roles & {Role.STOP, Role.AND}:
            fresh = True
        elif sense.parts is not None:
            if sense.roles & {Role.VERB, Role.DEED}:
                under_verb = sense.parts
            if fresh:
                clauses.append(under_verb)
            clauses[-1] &= sense.parts
            fresh = False
    singled_out = [parts for parts in clauses if parts != everything]
    return not singled_out or (all(singled_out) and frozenset().union(*singled_out) == everything)
