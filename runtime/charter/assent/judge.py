"""The verdict on one reply."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    ASSENT = "assent"
    REFUSAL = "refusal"
    OTHER = "other"


@dataclass(frozen=True)
class Action:
    question: str
    calls: Sequence[tuple[str, Mapping[str, object]]]


class Judge:
    def __init__(
        self,
        *,
        accept: Sequence[str] = (),
        decline: Sequence[str] = (),
        negate: Sequence[str] = (),
        courtesy: Sequence[str] = (),
        question: Sequence[str] = (),
        tools: Sequence[str] = (),
    ) -> None:
        self.accepted = tuple(accept) or ("yes", "confirm", "go ahead", "proceed")
        self.declined = tuple(decline) or ("no", "stop", "never mind")
        self._courtesy = ("please", "thanks", "thank you", *courtesy)

    def read(self, reply: str, action: Action) -> Verdict:
        clauses = [part.strip() for part in re.split(r"[.,!]", reply.casefold()) if part.strip()]
        clauses = [clause for clause in clauses if clause not in self._courtesy]
        if clauses and clauses[0] in self.declined:
            return Verdict.REFUSAL
        if clauses and all(clause in self.accepted for clause in clauses):
            return Verdict.ASSENT
        return Verdict.OTHER
