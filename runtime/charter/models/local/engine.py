"""Continuous batching: every pass through the network advances all requests in flight."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import torch
from torch import Tensor

from charter.models.local.answer import Answer, Vocabulary
from charter.models.local.guesses import Phrases
from charter.models.local.network import Chunk, Network
from charter.models.local.prefixes import PrefixCache
from charter.models.local.prompt import Prompter
from charter.models.local.threads import ThreadShare
from charter.models.protocol import Completion, ModelError, Request, Usage

MOST_REQUESTS = 16
MOST_TOKENS_PER_PASS = 256
ACTIVE_BYTES = 3 << 30
PREFIX_BYTES = 2 << 30
# A prompt's end is always computed, since the answer starts from its logits. With this many tokens it goes
# through the same 8-bit weights as it did uncached, so that the cache does not change the answer.
_FRESH_TOKENS = 5
# Room for a conversation's next turn, so that the memory serves again.
_SLACK = 384


@dataclass(eq=False)
class _Job:
    result: Future[Completion]
    prompt: list[int]
    answer: Answer
    memory: Tensor
    cached: int
    computed: int
    phrases: Phrases = field(default_factory=Phrases)
    learned: int = 0

    @property
    def tokens(self) -> list[int]:
        return self.prompt + self.answer.tokens

    def advance(self, chunk: Chunk, rows: Tensor) -> None:
        """Take in a pass. Its rows count for as long as the answer turns out as the chunk guessed."""
        certain = len(chunk.tokens) - chunk.outputs + 1
        self.computed += certain
        for logits, guessed in zip(rows, [*chunk.tokens[certain:], None], strict=True):
            if self.computed == len(self.tokens) and not self.answer.done:
                self.answer.extend(logits)
            if self.tokens[self.computed : self.computed + 1] != [guessed]:
                return
            self.computed += 1


class Engine:
    """Takes requests from any thread, and does all its work on one of its own."""

    def __init__(self, network: Network, prompter: Prompter, vocabulary: Vocabulary, context: int) -> None:
        self._network = network
        self._prompter = prompter
        self._vocabulary = vocabulary
        self._context = context
        self._prefixes = PrefixCache(PREFIX_BYTES // network.memory(1).nbytes)
        self._phrases = Phrases()
        self._threads = ThreadShare()
        self._waiting: deque[tuple[Request, Future[Completion]]] = deque()
        self._active: list[_Job] = []
        self._spare: list[Tensor] = []
        self._closed = False
        self._worker = ThreadPoolExecutor(1, "charter-model")

    def submit(self, request: Request) -> Future[Completion]:
        """Queue a request. Cancelling the future stops the work on it."""
        if self._closed:
            raise ModelError("the model was closed")
        result: Future[Completion] = Future()
        self._waiting.append((request, result))
        self._worker.submit(self._drain)
        return result

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown()
        with _failing([job.result for job in self._active] + [result for _, result in self._waiting]):
            raise ModelError("the model was closed")

    def _drain(self) -> None:
        with torch.inference_mode():
            while (self._active or self._waiting) and not self._closed:
                with _failing(job.result for job in self._active):
                    if plan := self._plan():
                        self._threads.adjust()
                        self._step(plan)
                finished = [job for job in self._active if job.result.done()]
                self._spare += [job.memory for job in finished]
                self._active = [job for job in self._active if job not in finished]

    def _plan(self) -> list[tuple[_Job, Chunk]]:
        """Share out one pass, oldest request first.

        A request is let in only when the pass has room, so it finds the prefixes of those before it.
        """
        plan: list[tuple[_Job, Chunk]] = []
        room = MOST_TOKENS_PER_PASS
        while room and (len(plan) < len(self._active) or self._admit()):
            job = self._active[len(plan)]
            plan.append((job, self._next_chunk(job, room)))
            room -= len(plan[-1][1].tokens)
        return plan

    def _next_chunk(self, job: _Job, room: int) -> Chunk:
        tokens = job.tokens
        due = tokens[job.computed : job.computed + room]
        job.phrases.learn(tokens, job.learned)
        job.learned = len(tokens)
        # Alone, a request does not guess from earlier answers, so that asking again gives the same answer.
        sources = [job.phrases, self._phrases] if len(self._active) > 1 else [job.phrases]
        guessed = job.answer.guess(tokens, sources, room - len(due))
        return Chunk(due + guessed, job.computed, job.memory, outputs=1 + len(guessed))

    def _admit(self) -> bool:
        held = sum(job.memory.nbytes for job in self._active)
        while self._waiting and len(self._active) < MOST_REQUESTS and held < ACTIVE_BYTES:
            request, result = self._waiting.popleft()
            if result.cancelled():
                continue
            with _failing([result]):
                self._active.append(self._start(request, result))
                return True
        return False

    def _start(self, request: Request, result: Future[Completion]) -> _Job:
        if request.max_tokens < 1:
            raise ModelError(f"max_tokens must be at least 1, not {request.max_tokens}")
        room = max(0, self._context - request.max_tokens)
        prompt = self._prompter.encode(request.messages, request.tools, room)
        answer = Answer(request, self._vocabulary)
        memory = self._memory_for(len(prompt) + request.max_tokens)
        cached = self._prefixes.restore(prompt[:-_FRESH_TOKENS], memory)
        return _Job(result, prompt, answer, memory, cached, computed=cached)

    def _memory_for(self, tokens: int) -> Tensor:
        """That of a finished request if one fits, since the first touch of new memory is slow."""
        for place, memory in enumerate(self._spare):
            if tokens <= memory.shape[-2] <= 2 * (tokens + _SLACK):
                return self._spare.pop(place)
        memory = self._network.memory(tokens + _SLACK)
        held = sum(each.nbytes for each in [memory, *self._spare, *(job.memory for job in self._active)])
        while self._spare and held > ACTIVE_BYTES:
            held -= self._spare.pop(0).nbytes
        return memory

    def _step(self, plan: list[tuple[_Job, Chunk]]) -> None:
        outputs = self._network.run([chunk for _, chunk in plan])
        for (job, chunk), rows in zip(plan, outputs, strict=True):
            with _failing([job.result]):
                job.advance(chunk, rows)
                if chunk.start < len(job.prompt) or job.answer.done:
                    self._prefixes.store(job.tokens[: job.computed], job.memory)
                if job.answer.done:
                    self._phrases.learn(job.tokens, len(job.prompt))
                    answer = job.answer
                    usage = Usage(len(job.prompt), len(answer.tokens), job.cached)
                    job.result.set_result(
                        Completion(
                            answer.text, truncated=answer.truncated, usage=usage, logprobs=answer.logprobs
                        )
                    )


@contextmanager
def _failing(results: Iterable[Future[Completion]]) -> Iterator[None]:
    """Hand an error to the callers it concerns, and carry on for the others."""
    try:
        yield
    except Exception as error:
        failure = error
        if not isinstance(error, ModelError):
            failure = ModelError(f"the model failed: {type(error).__name__}: {error}")
            failure.__cause__ = error
        for result in results:
            with suppress(InvalidStateError):  # cancelled meanwhile
                result.set_exception(failure)
