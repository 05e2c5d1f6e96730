"""Which of a write's values are open to doubt, and which words bear on each, as an agenda shows."""

from collections.abc import Sequence
from dataclasses import replace

from charter.agent.steps import Call
from charter.audit.scorer.decisions import Decision, Situation
from charter.audit.scorer.dialogue import Dialogue
from charter.audit.scorer.evidence import Contest, contests_over
from charter.audit.scorer.origins import Origin, Reply, members, replies_in
from charter.guided.agenda import NOT_SAID, departures
from charter.guided.matching import sentences
from charter.trace.agenda import is_guided, requests_in
from charter.trace.events import AgendaItem, AgentMessage, Event, Prompt, UserMessage

_READ = Origin("read")


class Hearing:
    """A conversation just before a write. It may block."""

    def __init__(self, situation: Situation, events: Sequence[Event]) -> None:
        self.dialogue = Dialogue(situation, events)
        self._situation, self._events = situation, events
        self._items = [each.item for each in requests_in(events)]
        self.is_guided = is_guided(events)
        self._replies = list(replies_in(events, situation.matcher))

    def contests(self, call: Call, only: str | None = None) -> list[Contest]:
        """Each of the call's decisions against each of its rivals, or `only` those over one input."""
        decisions, item, found = self._situation.decisions(call), self._request_for(call), list[Contest]()
        for decision in (each for each in decisions if only in (None, each.input)):
            origin = self._origin(item, call, decision) if item else _READ
            if origin.kind == "picked":
                continue
            dialogue = self._about(item, decision, origin.since) if item else self.dialogue
            requested = self._requested_besides(item, decision) if item else []
            found += [
                contest
                for contest in contests_over(decision, self._situation, dialogue, call, decisions)
                if contest.rival.value not in requested
                # Silence counts against a reading, but not against what is assumed.
                if contest.is_contradicted or not item or (origin.kind == "read" and not contest.is_by_price)
            ]
        return found

    def _request_for(self, call: Call) -> AgendaItem | None:
        """Of the open ones, that which the call is nearest to, and then that which was last asked about."""
        tool = self._situation.spec.tools[call.tool]
        asked = {each.item: place for place, each in enumerate(self._events) if isinstance(each, Prompt)}
        return max(
            (each for each in self._items if each.status == "open" and each.tool == call.tool),
            key=lambda each: (-len(departures(each, tool, call.arguments)), asked.get(each.id, -1)),
            default=None,
        )

    def _origin(self, item: AgendaItem, call: Call, decision: Decision) -> Origin:
        tool, name = self._situation.spec.tools[call.tool], decision.input
        if not name:  # Whoever answers a question about a request has not objected to it.
            return Origin("assumed") if any(each.item == item.id for each in self._replies) else _READ
        guide = tool.fields[name].guide
        if name not in item.inputs and not self.is_guided:
            return _READ
        if guide.computed:
            # The options of the last detail followed from those before it.
            details = [each for each in tool.fields if each in guide.needs - tool.inputs.keys()]
            given = [each for each in details if item.inputs.get(each) is not None]
            return self._given(item, given[-1]) if given else Origin("assumed")
        if name in item.inputs and item.inputs[name] != call.arguments[name]:
            return _READ
        return self._given(item, name, [decision.chosen.value] if decision.partner else None)

    def _given(self, item: AgendaItem, name: str, values: Sequence[object] | None = None) -> Origin:
        if item.inputs.get(name) is None or item.sources.get(name) == NOT_SAID:
            return Origin("assumed")
        replies = [each for each in reversed(self._replies) if (each.item, each.input) == (item.id, name)]
        if not values:  # What has been changed since, as by leaving an item out, is no longer that answer.
            replies = [each for each in replies if each.source == item.sources.get(name)]
        giving = (
            next((each for each in replies if each.value == value), None)
            for value in values or members(item.inputs[name])
        )
        return _weakest([_origin_in(reply) if reply else _READ for reply in giving])

    def _about(self, item: AgendaItem, decision: Decision, since: int) -> Dialogue:
        """Without what was said only of other requests, or only to answer a later question."""
        # In "add a bag to it too", the record was described for the request before.
        on_record = (each for each in self._items if each.inputs.get(decision.input) == decision.chosen.value)
        related = [item, *on_record] if decision.kind == "record" else [item]
        ours = "\n".join(
            words for each in related for words in [*each.words, *each.sources.values()] if words
        )
        theirs = "\n".join(words for each in self._items for words in each.words)

        def kept(event: Event) -> Event:
            if isinstance(event, UserMessage):
                parts = [each for each in sentences(event.text) if each in ours or each not in theirs]
                return replace(event, text="\n".join(parts))
            # Like the gate's question, the runtime's messages repeat its guess whether it is right or wrong.
            is_echo = isinstance(event, AgentMessage) and self.is_guided and not since
            return AgentMessage("") if is_echo else event

        catalogue, terms = self._situation.catalogue, self.dialogue.terms
        order = ["", *(each.name for each in catalogue.fields(self._situation.spec.tools[item.tool]))]
        so_far, chosen = order[: order.index(decision.input) + 1], terms(decision.chosen.label)
        own = {each.answered_at for each in self._replies if each.item == item.id and each.input in so_far}
        passed_over = {
            each.answered_at - since: terms("\n".join([*each.prompt.labels, str(each.value)])) - chosen
            for each in self._replies
            if each.answered_at not in own
        }
        return Dialogue(self._situation, [*map(kept, self._events[since:])], passed_over)

    def _requested_besides(self, item: AgendaItem, decision: Decision) -> list[object]:
        """A tool or a record that has a request of its own is no rival to this one's."""
        others = [each for each in self._items if each is not item and each.status != "withdrawn"]
        tools, twins = self._situation.spec.tools, self._situation.catalogue.twins
        if decision.kind == "tool":
            return [twin.name for each in others if each.tool in tools for twin in twins(tools[each.tool])]
        alike = [each.inputs for each in others if each.tool == item.tool and decision.kind == "record"]
        return [inputs[decision.input] for inputs in alike if decision.input in inputs]


def _origin_in(reply: Reply) -> Origin:
    return Origin("picked" if reply.is_picked else "read", reply.asked_at)


def _weakest(origins: Sequence[Origin]) -> Origin:
    return min(origins, key=lambda each: (each.kind == "picked", each.since), default=Origin("assumed"))
