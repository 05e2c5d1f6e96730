"""One answer from a server, whatever it takes to get it."""

import asyncio
import dataclasses

from charter.base import exactjson
from charter.base.logs import get_logger
from charter.models.protocol import Completion, ContextOverflow, Request
from charter.models.server import replies
from charter.models.server.connection import ModelConnection
from charter.models.server.dialect import Dialect
from charter.models.server.failures import RequestRejected
from charter.models.server.window import TruncationDetector
from charter.policy import ModelConfig

log = get_logger(__name__)

THINKING_TOKENS = 2048


class ServerModel:
    def __init__(self, config: ModelConfig) -> None:
        self.name = config.name
        self._config = config
        self._connection = ModelConnection(config)
        self._dialect = Dialect(config)
        self._window = TruncationDetector()
        self._thinks = False
        """Whether thinking has used up the room for an answer. From then on it has room of its own."""

    async def complete(self, request: Request) -> Completion:
        seconds = self._config.timeout + self._config.wait
        try:
            # A moment more, so that a single request's own timeout is the one to be reported.
            async with asyncio.timeout(seconds + 0.1):
                return await self._complete(request)
        except TimeoutError:
            raise self._connection.outage(f"gave no usable answer within {seconds:g} seconds") from None

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def _complete(self, request: Request) -> Completion:
        room = THINKING_TOKENS if self._config.thinking_tokens is None else self._config.thinking_tokens
        if not self._thinks:
            completion, thought = await self._ask(request)
            if not (completion.truncated and thought and room):
                return completion
            self._thinks = True
        completion, _ = await self._ask(dataclasses.replace(request, max_tokens=request.max_tokens + room))
        return completion

    async def _ask(self, request: Request) -> tuple[Completion, bool]:
        """The completion, and whether the model thought first."""
        dialect = self._dialect
        while True:
            try:
                reply = await self._connection.post(body := dialect.body(request))
                break
            except RequestRejected as refusal:
                if not (plainer := dialect.after(refusal.failure, request)):
                    raise
                dialect = plainer
        try:
            limit = body.get("max_completion_tokens", body.get("max_tokens", request.max_tokens))
            completion, thought = replies.read_completion(reply, request, limit), replies.thought_first(reply)
        except replies.MALFORMED:
            text = reply if isinstance(reply, str) else exactjson.dumps(reply)
            raise self._connection.error("did not answer with a chat completion", text) from None
        if request.logprobs and completion.text and not replies.gave_logprobs(reply):
            dialect = dialect.without("logprobs")
        self._learn(dialect)
        self._require_whole_prompt(request, completion)
        return completion, thought

    def _learn(self, dialect: Dialect) -> None:
        """Only from a request that was answered: until then, what was left out may not have been at fault."""
        if new := sorted(dialect.learnt - self._dialect.refused):
            # That the policy's own sampling does not apply is worth a warning. The rest changes no answer.
            say = log.warning if {"temperature", "seed"}.intersection(new) else log.info
            say("the model server does not take these, so they are no longer sent", fields=new)
            self._dialect = self._dialect.without(*new)

    def _require_whole_prompt(self, request: Request, completion: Completion) -> None:
        if self._window.was_cut(request, completion.usage):
            advice = "raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)"
            # The agent may recover by forgetting older turns, and the cause would then go unseen.
            log.warning(f"the model server has cut prompts short; {advice}")
            what = f"read only {completion.usage.prompt_tokens:,} tokens of a longer prompt; {advice}"
            raise ContextOverflow(str(self._connection.error(what)))
