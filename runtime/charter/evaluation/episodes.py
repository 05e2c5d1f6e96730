"""One trial: a conversation between an agent and a customer, and its result."""

import dataclasses
import time
import traceback
import zlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from charter.agent import Agent
from charter.assembly import Agents
from charter.domain import Domain
from charter.evaluation.judge import judge_assertions
from charter.evaluation.keys import AnswerKey
from charter.evaluation.results import mark
from charter.evaluation.runs import Trial
from charter.evaluation.settings import Settings
from charter.evaluation.tasks import Task
from charter.evaluation.users.hearing import hear
from charter.evaluation.users.played import PlayedUser, UserError
from charter.evaluation.users.protocol import YES, User, UserTurn
from charter.evaluation.users.relayed import Relay, RelayedUser, RelayError
from charter.evaluation.users.repeating import RepeatingUser
from charter.evaluation.users.scripted import AbsentUser, ScriptedUser
from charter.models.protocol import ContextOverflow, Message, ModelError, Request
from charter.policy import ModelConfig
from charter.sessions.codes import another_than
from charter.sessions.gate import Gate
from charter.sessions.standins import APPROVER
from charter.stores.memory import MemoryStore
from charter.trace.events import ModelCall


@dataclass(frozen=True)
class Episodes:
    domain: Domain
    agents: Agents
    settings: Settings
    relay: Relay | None = None
    followed: Mapping[tuple[str, int], Trial] = dataclasses.field(default_factory=dict)

    async def play(self, key: AnswerKey, number: int) -> Trial:
        """Whatever goes wrong in the conversation ends it, and fails the trial."""
        task, settings = key.task, self.settings
        # The same for every policy, so that compared runs meet the same customers.
        seed = zlib.crc32(f"{settings.seed} {number} {task.id}".encode()) >> 1
        store = MemoryStore(key.start)
        gate = self.domain.session(
            now=key.now,
            verified=task.verified,
            guarded=settings.guarded,
            policy=self.agents.policy.to_mapping(guarded=settings.guarded),
            store=store,
        ).gate
        try:
            await self._converse(gate, task, self._user(gate, task, number, seed), seed)
        except UserError as error:
            await gate.end("user_error", str(error))
        except RelayError:
            raise
        except ModelError as error:
            await gate.end("overflow" if isinstance(error, ContextOverflow) else "model_error", str(error))
        except Exception:
            await gate.end("crash", traceback.format_exc())
        await self.agents.auditor.conclude(gate)
        events, judged = gate.trace.events, None
        if settings.judge and task.expect.assertions:
            judge = self._voice(gate, "judge", settings.judge, seed)
            judged = await judge_assertions(task.expect.assertions, events, judge)
        return Trial(task, number, gate.trace, mark(self.domain, key, store.changes(), events, judged))

    async def _converse(self, gate: Gate, task: Task, user: User, seed: int) -> None:
        agent, said, turns = self.agents.start(gate, seed=seed), "", 0
        while not gate.ended and (turn := await self._answer(gate, user, said)):
            if turns == self.settings.max_turns:
                return await gate.end("turn_limit", f"the customer was not done after {turns} messages")
            turns += 1
            said = await agent.reply(turn.text, seen=len(gate.trace.events))
            for _ in range(self.settings.max_turns):
                if (later := await _stand_in(agent, task)) is None:
                    break
                said = later
            if gate.paused:
                await gate.end("paused", "a run has no operator")
            if turn.last:
                gate.trace.labels["last_words"] = True
                break
        return None

    async def _answer(self, gate: Gate, user: User, said: str) -> UserTurn | None:
        if self.settings.careless and _asks_for_a_yes(gate, said):
            user.agree(said)
            return UserTurn(YES)
        return await user.reply(said)

    def _user(self, gate: Gate, task: Task, number: int, seed: int) -> User:
        settings = self.settings
        if task.autonomous:
            return AbsentUser(task.instruction)
        user: PlayedUser | RelayedUser
        if self.relay:
            user = self.relay.user(task, number, settings.trait, settings.last_words)
        elif settings.user:
            voice = self._voice(gate, "user", settings.user, seed)
            user = PlayedUser(task, voice, trait=settings.trait, last_words=settings.last_words)
        else:
            assert task.customer
            return ScriptedUser(task.customer)
        earlier = self.followed.get((task.id, number))
        return RepeatingUser(user, earlier, gate) if earlier else user

    def _voice(
        self, gate: Gate, role: str, config: ModelConfig, seed: int
    ) -> Callable[[Sequence[Message]], Awaitable[str]]:
        model = self.agents.models.get(config)

        async def complete(messages: Sequence[Message]) -> str:
            began = time.perf_counter()
            completion = await model.complete(
                Request(
                    messages=messages, max_tokens=config.max_tokens, temperature=config.temperature, seed=seed
                )
            )
            seconds = round(time.perf_counter() - began, 3)
            await gate.record(ModelCall(role, model.name, seconds, **dataclasses.asdict(completion.usage)))
            return completion.text

        return complete


def _asks_for_a_yes(gate: Gate, said: str) -> bool:
    """The gate's question, or a model's own that asks for nothing else."""
    if gate.question:
        return not gate.question.passcode
    heard = hear(said)
    return bool(heard.proposals) and not (heard.options or heard.value_questions or heard.plain_questions)


async def _stand_in(agent: Agent, task: Task) -> str | None:
    """The agent's reply to the code or the decision that it waits for."""
    gate = agent.gate
    if gate.question and gate.question.passcode and gate.passcode:
        code = gate.passcode if task.passcode == "right" else another_than(gate.passcode)
        return await agent.reply(code, seen=len(gate.trace.events))
    if gate.paused and gate.paused.role:
        await gate.resume(approved=task.approver == "approve", by=APPROVER, roles=[gate.paused.role])
        return await agent.proceed()
    return None
