"""A model that gives prepared answers, for tests."""

from collections.abc import Callable

from charter.models.protocol import Completion, ModelError, RawCall, Request

Answer = str | Completion | Exception | Callable[[Request], str | Completion]


class ScriptedModel:
    """Gives its answers in order, and keeps the `requests` that it was sent. An exception is raised."""

    def __init__(self, *answers: Answer, name: str = "scripted") -> None:
        self.name = name
        self.requests: list[Request] = []
        self._answers = iter(answers)

    async def complete(self, request: Request) -> Completion:
        self.requests.append(request)
        answer = next(self._answers, ModelError("the script has no more answers"))
        if isinstance(answer, Exception):
            raise answer
        given = answer(request) if callable(answer) else answer
        return Completion(text=given) if isinstance(given, str) else given

    async def aclose(self) -> None:
        pass


def calling(tool: str, /, **arguments: object) -> Completion:
    """An answer that calls one tool. The agent understands it in every mode."""
    return Completion(calls=[RawCall(tool, arguments)])
