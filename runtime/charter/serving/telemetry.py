"""Prometheus metrics and OpenTelemetry spans. Neither holds a message, an argument or a result."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from opentelemetry import trace as spans
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from charter.models.pool import ModelPool
from charter.models.protocol import Completion, Model, Request
from charter.policy import ModelConfig
from charter.stores.database import Database
from charter.stores.protocol import Change, Sources
from charter.trace import Trace
from charter.trace.events import Alarm, Answer, End, Event, ToolResult
from charter_dsl import Spec

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"

_SLOW = (0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120)
_QUICK = (0.001, 0.002, 0.003, 0.004, 0.005, 0.0075, 0.01, 0.015, 0.025, 0.05, 0.1, 0.25, 1, 5)
_tracer = spans.get_tracer("charter")


@dataclass
class _Waited:
    seconds: float = 0.0


_waited: ContextVar[_Waited] = ContextVar("waited")


class Telemetry:
    def __init__(self, spec: Spec) -> None:
        self._tools = spec.tools
        self._registry = registry = CollectorRegistry()

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"charter_{name}", about, labels, registry=registry)

        def histogram(name: str, about: str, buckets: Sequence[float]) -> Histogram:
            return Histogram(f"charter_{name}_seconds", about, buckets=buckets, registry=registry)

        self.conversations = counter("conversations", "Conversations begun.")
        self.refusals = counter("refused_requests", "Requests that were not carried out.", "code")
        self._calls = counter("calls", "Settled tool calls.", "tool", "status", "rule")
        self._answers = counter("answers", "Closed questions.", "verdict")
        self._alarms = counter("alarms", "The auditor's alarms.", "action")
        self._endings = counter("endings", "Conversations that the agent left.", "reason")
        self._turn = histogram("turn", "The time of a turn.", _SLOW)
        self._own = histogram("turn_own", "The time of a turn, less its waits for a model.", _QUICK)
        self._model = histogram("model", "The time of a call of a model.", _SLOW)
        self._busy = Gauge(
            "charter_turns_in_progress", "Unfinished turns.", registry=registry, multiprocess_mode="livesum"
        )

    def exposition(self) -> bytes:
        """The metrics in Prometheus's format, summed over all the workers."""
        if SHARED_FOLDER not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    @contextmanager
    def turn(self, trace: Trace) -> Iterator[None]:
        began, waited = time.perf_counter(), _Waited()
        _waited.set(waited)
        attributes = {"gen_ai.conversation.id": trace.id, "gen_ai.agent.name": trace.domain}
        with _span("charter.turn", attributes), self._busy.track_inprogress():
            yield
        seconds = time.perf_counter() - began
        self._turn.observe(seconds)
        self._own.observe(max(seconds - waited.seconds, 0))

    async def complete(self, model: Model, request: Request) -> Completion:
        began = time.perf_counter()
        attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model.name}
        try:
            with _span(f"chat {model.name}", attributes) as span:
                completion = await model.complete(request)
                usage = completion.usage
                for name, count in ("input", usage.prompt_tokens), ("output", usage.completion_tokens):
                    if count is not None:
                        span.set_attribute(f"gen_ai.usage.{name}_tokens", count)
                return completion
        finally:
            seconds = time.perf_counter() - began
            self._model.observe(seconds)
            _waited.get(_Waited()).seconds += seconds

    def committed(self, events: Sequence[Event]) -> None:
        for event in events:
            match event:
                case ToolResult():
                    # A name that a model made up would become a time series of its own.
                    tool = event.tool if event.tool in self._tools else "(unknown)"
                    labels = {"tool": tool, "status": event.status, "rule": event.rule or ""}
                    self._calls.labels(**labels).inc()
                    spans.get_current_span().add_event("charter.call", labels)
                case Answer():
                    self._answers.labels(event.verdict).inc()
                case Alarm():
                    self._alarms.labels(event.action).inc()
                case End():
                    self._endings.labels(event.reason).inc()


class MeasuredDatabase(Database):
    """Events are counted as they commit, so each is counted once however many workers read it."""

    def __init__(self, location: str, telemetry: Telemetry) -> None:
        super().__init__(location)
        self._telemetry = telemetry

    def commit(
        self, trace: Trace, events: Sequence[Event], changes: Sequence[Change], basis: Sources | None = None
    ) -> None:
        super().commit(trace, events, changes, basis)
        self._telemetry.committed(events)


class MeasuredPool(ModelPool):
    def __init__(self, telemetry: Telemetry, *ready: Model) -> None:
        super().__init__(*ready)
        self._telemetry = telemetry

    def get(self, config: ModelConfig) -> Model:
        return _MeasuredModel(super().get(config), self._telemetry)


@dataclass
class _MeasuredModel:
    model: Model
    telemetry: Telemetry

    @property
    def name(self) -> str:
        return self.model.name

    async def complete(self, request: Request) -> Completion:
        return await self.telemetry.complete(self.model, request)

    async def aclose(self) -> None:
        """The pool closes the model itself."""


@contextmanager
def _span(name: str, attributes: dict[str, str]) -> Iterator[spans.Span]:
    """Only an error's class is recorded, since its message may quote the conversation."""
    with _tracer.start_as_current_span(
        name, attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as span:
        try:
            yield span
        except Exception as error:
            span.set_status(spans.StatusCode.ERROR, type(error).__name__)
            raise
