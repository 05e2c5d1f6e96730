"""English verbs of action: their synonyms and inflections."""

from collections.abc import Collection, Iterable

# Each row names one kind of action. A noun that differs from its verb follows the colon.
_SYNONYMS = (
    "change modify:modification update edit amend:amendment adjust:adjustment alter:alteration switch set",
    "exchange swap replace:replacement",
    "book:booking reserve:reservation schedule",
    "create:creation place open",
    "send issue:issuance grant",
    "add:addition",
    "buy:purchase purchase",
    "cancel:cancellation:cancelation",
    "remove:removal delete:deletion",
    "refund reimburse:reimbursement",
    "suspend:suspension pause",
    "activate:activation enable",
    "deactivate:deactivation disable",
    "transfer",
    "return",
    "upgrade",
    "downgrade",
    "reschedule",
    "move",
    "pay:payment",
    "charge",
    "renew:renewal",
    "close:closure",
    "resume:resumption",
    "escalate:escalation",
    "register:registration",
    "subscribe:subscription",
    "terminate:termination",
    "withdraw:withdrawal",
)
_ROWS = [[entry.split(":") for entry in row.split()] for row in _SYNONYMS]
_FAMILY = {entry[0]: frozenset(other[0] for other in row) for row in _ROWS for entry in row}
_NOUNS = {verb: nouns for row in _ROWS for verb, *nouns in row}

KNOWN = frozenset(_FAMILY)
REFUNDING = _FAMILY["cancel"] | _FAMILY["return"]
CHANGING = _FAMILY["change"]
OF_A_PERSON = frozenset({"upgrade", "downgrade", "book", "reschedule", "register", "subscribe"})
# "Go ahead with the order" agrees to placing or changing one. Of cancelling one it says the opposite.
CONSTRUCTIVE = CHANGING.union(*(_FAMILY[verb] for verb in ("book", "create", "send", "add", "buy", "pay")))


def synonyms(verb: str, taken: Collection[str]) -> frozenset[str]:
    """`verb` and the verbs that mean the same, unless other tools have `taken` those for something else."""
    return frozenset({verb, *(other for other in _FAMILY.get(verb, ()) if other not in taken)})


def related(verbs: Iterable[str]) -> frozenset[str]:
    """Every verb that may mean the same as one of `verbs`."""
    return frozenset(other for verb in verbs for other in synonyms(verb, ()))


def gerunds(verb: str) -> set[str]:
    """Both spellings, since no rule tells "cancelling" from "editing"; the wrong one is no other word."""
    return {verb.removesuffix("e") + "ing", verb + verb[-1] + "ing"}


def participles(verb: str) -> set[str]:
    irregular = {"send": "sent", "buy": "bought", "pay": "paid", "set": "set", "withdraw": "withdrawn"}
    if verb in irregular:
        return {irregular[verb]}
    return {verb.removesuffix("e") + "ed", verb + verb[-1] + "ed", verb.removesuffix("y") + "ied"}


def nouns(verb: str) -> list[str]:
    return _NOUNS.get(verb) or [verb]


def singular(noun: str) -> str:
    if noun.endswith("ies"):
        return noun[:-3] + "y"
    if noun.endswith(("sses", "xes", "ches")):
        return noun[:-2]
    return noun if noun.endswith(("ss", "us")) else noun.removesuffix("s")


def plural(noun: str) -> str:
    noun = singular(noun)
    if noun.endswith("y") and noun[-2:-1] not in "aeou":
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch")) else "s")
