"""Why conversations fail: FAMA's four classes, three more that no module treats, and their symptoms."""

from enum import Enum, StrEnum


class Cause(StrEnum):
    RULE_VIOLATION = "rule_violation"
    WRONG_RETRIEVAL = "wrong_retrieval"
    MISREADING = "misreading"
    INCOMPLETE = "incomplete"
    USER = "user"
    GOLD = "gold"
    OTHER = "other"


CLASSES = {
    Cause.RULE_VIOLATION: "the agent did what the rules forbid, or changed something without a yes",
    Cause.WRONG_RETRIEVAL: "the agent took the wrong value out of a tool's result",
    Cause.MISREADING: "the agent misunderstood the customer, or used or stated what nobody had told it",
    Cause.INCOMPLETE: "the agent left a request undone, or stopped early",
}
APART = {
    Cause.USER: "the simulated customer strayed from its task, or left too soon",
    Cause.GOLD: "the task's expected calls are themselves wrong",
    Cause.OTHER: "none of these",
}


class Symptom(Enum):
    """What the evidence shows. It is finer than a cause, because modules treat different parts of one."""

    BROKEN_RULE = Cause.RULE_VIOLATION, "broken rule"
    NO_ASSENT = Cause.RULE_VIOLATION, "no assent"
    WRONG_PICK = Cause.WRONG_RETRIEVAL, "wrong pick"
    INVENTED_VALUE = Cause.MISREADING, "invented value"
    MISHEARD = Cause.MISREADING, "misheard"
    WRONG_TOOL = Cause.MISREADING, "wrong tool"
    FALSE_CLAIM = Cause.MISREADING, "false claim"
    WRONG_REFUSAL = Cause.INCOMPLETE, "wrong refusal"
    DROPPED_REQUEST = Cause.INCOMPLETE, "dropped request"
    STALLED = Cause.INCOMPLETE, "stalled"
    STRAYING_USER = Cause.USER, "straying user"
    WRONG_GOLD = Cause.GOLD, "wrong gold"
    UNEXPLAINED = Cause.OTHER, "unexplained"

    def __init__(self, cause: Cause, _: str) -> None:
        self.cause = cause
