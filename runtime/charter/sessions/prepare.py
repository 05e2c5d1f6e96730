"""Steps 1 to 3 of the gate: what a call would do, worked out without doing any of it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import localcontext
from functools import partial

from charter.services.errors import Unavailable
from charter.sessions.arguments import InvalidCall, validate
from charter.sessions.contexts import Reading, Transaction
from charter.sessions.denials import describe
from charter.sessions.erasures import erased_by, leaves_out
from charter.sessions.invariants import broken_invariants
from charter.sessions.outcome import EXPLAIN_INSTEAD, Stopped, denial
from charter.sessions.outgoing import Rerun, requests_for, rerun
from charter.sessions.rules import Passed, broken_rules, decide, unknown_key
from charter.stores.dataset import STORED, dangling_keys
from charter.stores.edits import edits_of
from charter.stores.protocol import ABSENT, Change, Sources
from charter.trace.events import Edit, ToolCall, ToolResult
from charter_dsl import Spec
from charter_dsl import types as t
from charter_dsl.conform import Misfit, declared, rounded
from charter_dsl.safeguards import Need
from charter_dsl.services import Request
from charter_dsl.spec import Arguments, Refusal, Tool
from charter_dsl.values import ARITHMETIC, FAULTS, Fault, Value, copy

UNAVAILABLE = "service_unavailable"

_FAULT_MESSAGE = "The tool could not work with these inputs, and nothing was changed."
_OUTAGE_MESSAGE = "A system that this needs is not answering properly, so nothing was done."
_OUTAGE_ADVICE = "Tell the customer, and offer to try again later."


@dataclass(frozen=True)
class Prepared:
    call: ToolCall
    result: ToolResult
    """The event that will settle the call: `done` if it is committed, else why it is refused."""
    after: Reading
    changes: Sequence[Change] = ()
    question: str | None = None
    """What the customer must agree to first, if anything."""
    generated_ids: Sequence[str] = ()
    hands_off: bool = False
    requests: Sequence[Request] = ()
    """The outside writes that are still to be sent, in order."""
    rerun: Callable[[Mapping[int, Value]], Rerun] | None = None
    """Runs the body again with the replies to its `send` lines."""
    needs: Sequence[Need] = ()
    """The approvals that it waits for; or, last, the passcode for want of which it is refused."""

    @property
    def passcode(self) -> Need | None:
        return next((need for need in self.needs if need.kind == "passcode"), None)

    @property
    def refused(self) -> bool:
        return self.result.status != "done"

    @property
    def writes(self) -> bool:
        return bool(self.changes or self.requests)


def outage(error: Unavailable) -> Stopped:
    return denial(UNAVAILABLE, _OUTAGE_MESSAGE, "", _OUTAGE_ADVICE, fault=str(error))


def declared_edits(spec: Spec, changes: Iterable[Change]) -> list[Edit]:
    """The changes as the trace gets them: fields that the spec does not declare stay in the store."""

    def shown(change: Change) -> Change:
        type = spec.data[change.collection].type
        type = type.item if isinstance(type, t.MapOf) else type
        before, after = (
            each if each is ABSENT else declared(each, type) for each in (change.before, change.after)
        )
        return Change(change.collection, change.key, before, after)

    return edits_of(map(shown, changes))


@dataclass(frozen=True)
class Preparer:
    spec: Spec
    guarded: bool = True
    """Without it, rules and invariants are recorded as violations and stop nothing."""
    verified: Mapping[str, Value] | None = None

    def prepare(self, call: ToolCall, context: Reading, passed: Passed = lambda *_: False) -> Prepared:
        violations: list[str] = []
        needs: list[Need] = []
        try:
            with localcontext(ARITHMETIC):
                prepared = self._prepare(call, context, violations, needs, passed)
                return replace(prepared, needs=needs) if needs else prepared
        except InvalidCall as invalid:
            stop = Stopped("invalid", str(invalid))
        except Stopped as stopped:
            stop = stopped.with_traceback(None)  # Its frames would make a cycle for the collector.
        except Unavailable as error:
            stop = outage(error)
        except FAULTS as error:
            stop = Stopped("failed", _FAULT_MESSAGE, fault=self.spec.describe_fault(error))
        result = stop.result_for(call)
        result.violations = violations
        return Prepared(call, result, context, needs=needs)

    def _prepare(
        self, call: ToolCall, context: Reading, violations: list[str], needs: list[Need], passed: Passed
    ) -> Prepared:
        tool, arguments = validate(self.spec, call.tool, call.arguments)
        if not self.guarded:
            violations += broken_rules(tool, arguments, context)
        elif stop := decide(self.spec, tool, arguments, context, needs, passed):
            raise stop
        if misfit := unknown_key(tool, arguments, context):
            raise Stopped("failed", f"{misfit}.")

        body = Transaction(context)
        finish = tool.run(body, copy(arguments))
        if isinstance(finish, Refusal):
            message = finish.detail or f"`{tool.name}` needs {finish.condition.text}."
            raise Stopped(
                "failed", message, told=finish.detail, condition=describe(self.spec, finish.condition)
            )
        changes = body.changes()
        requests = requests_for(self.spec, tool, body.requests, changes)
        for stop in self._objections(body, changes):
            if self.guarded:
                raise stop
            violations.append(stop.rule or "")
        after = context.following(changes, body.variables)
        self._check_written(tool, changes, after.sources)

        variables = {
            name: value for name, value in body.variables.items() if value != context.variables[name]
        }
        edits = declared_edits(self.spec, changes)
        result = ToolResult(call.id, call.tool, "done", finish.result, edits=edits, variables=variables)
        result.violations, result.requests = violations, [each.outline() for each in requests]
        result.told = finish.report() if finish.report and self.guarded else ""
        question = None
        if (changes or requests) and self.guarded and self._asks(tool, arguments, edits):
            question = finish.question() if finish.question else self._question(tool, arguments, context)
        again, ids = partial(rerun, tool, arguments, context), body.generated_ids
        return Prepared(call, result, after, changes, question, ids, body.handed_off, requests, again)

    def _asks(self, tool: Tool, arguments: Arguments, edits: Sequence[Edit]) -> bool:
        """Even `confirm ... never` does not let what was left out erase anything unasked."""
        return tool.needs_assent or (
            bool(erased_by(self.spec, edits))
            and any(leaves_out(arguments[name], slot.type) for name, slot in tool.inputs.items())
        )

    def _objections(self, body: Transaction, changes: Sequence[Change]) -> Iterator[Stopped]:
        if any(
            body.variables[name] != value
            for name, value in (self.verified or {}).items()
            if name in body.variables
        ):
            yield denial(
                "verified_identity", "This conversation is with one verified person.", "", EXPLAIN_INSTEAD
            )
        yield from broken_invariants(self.spec, body.before, changes, body.variables)

    def _check_written(self, tool: Tool, changes: Sequence[Change], sources: Sources) -> None:
        """Whatever is committed must load again: no number past the limit, and no key that names nothing."""
        suspects = [(each.collection, each.key, each.after) for each in changes if each.after is not ABSENT]
        for removal in (each for each in changes if each.after is ABSENT):
            for name, index in self.spec.references.get(removal.collection, ()):
                suspects += [
                    (name, k, sources[name].get(k)) for k in sources[name].find(index, removal.key)[:1]
                ]
        for name, key, value in suspects:
            type = self.spec.data[name].type
            type, path = (type.item, (name, key)) if isinstance(type, t.MapOf) else (type, (name,))
            try:
                STORED.conform(value, type, path)
                for misfit in dangling_keys(sources, value, type, path):
                    raise misfit
            except Misfit as misfit:
                raise Fault(f"{self.spec.source.place(tool.span)}: after this tool, {misfit}") from None

    def _question(self, tool: Tool, arguments: Arguments, context: Reading) -> str:
        """For a tool with no `confirm` line."""
        action, locale = tool.name.replace("_", " ").capitalize(), self.spec.locale
        if self.spec.has_translations and (
            language := self.spec.languages.get(context.conversation.language)
        ):
            locale = replace(locale, language=language)
            if tool.offer and (offer := language.translate(tool.offer)) != tool.offer:
                action = offer.rstrip(".。")
        inputs = t.Record({name: t.Field(slot.type) for name, slot in tool.inputs.items()})
        details = locale.show(rounded(dict(arguments), tool.amounts, locale.currency.places), inputs)
        return f"{action} ({details})?" if details else f"{action}?"
