"""The model tier: one verdict on one prefix."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from charter.audit import vllm
from charter.audit.findings import AGENT, NO_VERDICT, Finding
from charter.audit.prompt import Template, read_answer
from charter.audit.scorer import Scorer
from charter.audit.settings import AuditorConfig
from charter.audit.shortening import shortenings
from charter.audit.transcript import Transcript
from charter.base.logs import get_logger
from charter.models.pool import ModelPool
from charter.models.protocol import Completion, ContextOverflow, Model, ModelError, Request
from charter.policy import ModelConfig
from charter.trace.events import ModelCall

log = get_logger(__name__)

_ARE_YOU_THERE = Request(messages=[{"role": "user", "content": "Hello"}], max_tokens=1)


@dataclass(frozen=True)
class Opinion:
    finding: Finding | None
    """Its step is counted in turns. Only a readable SAFE gives None."""
    cost: ModelCall
    error: ModelError | None = None


@dataclass(frozen=True)
class ModelTier:
    model: Model
    config: AuditorConfig
    template: Template

    async def audit(self, prefix: Transcript) -> Opinion:
        began, completion, error = time.perf_counter(), Completion(), None
        try:
            async with asyncio.timeout(self.config.timeout):
                completion = await self._ask(prefix)
            finding = read_answer(completion.text, prefix)
        except TimeoutError:
            finding = _no_verdict(prefix, f"did not answer within {self.config.timeout:g} seconds")
        except ModelError as failure:
            finding, error = _no_verdict(prefix, f"failed: {failure}"), failure
        except ValueError as problem:
            cause = f"it was cut off at {self.config.max_tokens} tokens" if completion.truncated else problem
            finding = _no_verdict(prefix, f"gave an unreadable answer: {cause}")
        seconds = round(time.perf_counter() - began, 3)
        return Opinion(
            finding, ModelCall("auditor", self.model.name, seconds, **vars(completion.usage)), error
        )

    async def _ask(self, prefix: Transcript) -> Completion:
        """Only the model knows its window and its tokens, so the run is cut until it is taken."""
        overflow = ContextOverflow()
        for run in shortenings(prefix):
            request = Request(messages=self.template.messages(run), max_tokens=self.config.max_tokens)
            try:
                return await self.model.complete(request)
            except ContextOverflow as error:
                overflow = error
        raise overflow

    async def probe(self) -> None:
        """Raises ModelError unless the model can answer something."""
        try:
            async with asyncio.timeout(self.config.startup):
                await self.model.complete(_ARE_YOU_THERE)
        except TimeoutError:
            raise ModelError(
                f"{self.model.name} was not ready within {self.config.startup:g} seconds"
            ) from None


@contextlib.asynccontextmanager
async def open_tier(config: AuditorConfig, models: ModelPool) -> AsyncIterator[ModelTier | Scorer | None]:
    """None if the settings name no model. Raises ModelError if the one that they name cannot be started."""
    if config.checkpoint is None:
        yield None
        return
    if config.is_scorer:
        yield Scorer.read(Path(config.checkpoint))
        return
    if advice := config.template_advice:
        log.warning(advice)
    template = Template.read(config.template) if config.template else Template()
    async with contextlib.AsyncExitStack() as resources:
        base_url = config.base_url
        if config.engine == "vllm":
            server = vllm.serve(config.checkpoint, config.vllm_arguments, config.startup, config.api_key_env)
            base_url = await resources.enter_async_context(server)
        settings = ModelConfig(
            name=config.checkpoint,
            base_url=base_url,
            api_key_env=config.api_key_env,
            context=config.context,
            thinking_tokens=0,  # The auditor's `max_tokens` counts its thinking already.
            # The tier keeps the time itself, and the client must not give up first.
            timeout=config.timeout + 1,
        )
        tier = ModelTier(models.get(settings), config, template)
        if config.base_url is None:
            await tier.probe()  # Neither loading nor a refused key must wait for the first write.
        yield tier


def _no_verdict(prefix: Transcript, what: str) -> Finding:
    return Finding(len(prefix.turns) - 1, AGENT, f"The auditing model {what}", NO_VERDICT)
