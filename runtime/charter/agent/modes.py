"""The three ways to have a model call tools. Each writes requests and history, and reads answers."""

import dataclasses
import functools
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from charter.agent import handback
from charter.agent.parsing import calls_in_text, read_call
from charter.agent.schemas import narrowed, reduced, signature
from charter.agent.steps import Call, Step, Unreadable
from charter.base import exactjson
from charter.models.protocol import Completion, Message, RawCall, Request, call_schema, object_schema
from charter.models.thinking import json_answer, without_thinking
from charter.policy import Mode
from charter.wording.text import has_question_mark
from charter_dsl import Spec
from charter_dsl.schema import input_schema

REPLY = "<reply>"
"""Stands for a message to the customer among the names of tools."""
NOTE = "[Note to the agent, hidden from the customer: {}]"
"""How advice is shown to a model."""

# To the end of the line, since a note may hold brackets of its own.
_ECHOED_NOTE = re.compile(r"\[?Note to the agent\b.*", re.I)


class Native:
    """The server's own function calling."""

    hands_back = True
    """Servers want a model's thinking back only among their own tool calls."""

    def __init__(self, spec: Spec) -> None:
        self._functions: list[dict[str, Any]] = [
            {"name": name, "description": tool.description, "parameters": reduced(input_schema(tool))}
            for name, tool in spec.tools.items()
        ]
        self._tools = {each["name"]: each["parameters"] for each in self._functions}

    def instructions(self) -> str:
        return "In each turn, either call a tool or write to the customer."

    def shape(self, request: Request, withheld: Collection[str]) -> Request:
        # The tools open the prompt, so leaving one out would cost the server's whole prefix cache.
        tools = [{"type": "function", "function": each} for each in self._functions]
        return dataclasses.replace(request, tools=tools)

    def requiring(self, request: Request, tool: str, allowed: Mapping[str, Sequence[Any]]) -> Request:
        """A shaped request that only a call of `tool` can answer, with values that are `allowed`."""
        parameters = narrowed(self._tools[tool], allowed)
        if request.tools:
            return dataclasses.replace(request, must_call={"name": tool, "parameters": parameters})
        return dataclasses.replace(request, schema=call_schema(tool, parameters))

    def write_reply(self, text: str, thought: str) -> str:
        return text

    def write_call(self, call: Call, number: int, thought: str, result: str) -> list[Message]:
        # Nine letters and digits, and one call a message, suit the strictest chat templates.
        call_id = f"call{number:05d}"
        function = {"name": call.tool, "arguments": exactjson.dumps(call.arguments)}
        calls = [{"id": call_id, "type": "function", "function": function}]
        return [
            {"role": "assistant", "content": "", "tool_calls": calls},
            {"role": "tool", "tool_call_id": call_id, "content": result},
        ]

    def read(self, completion: Completion) -> Step:
        """Raises Unreadable."""
        if completion.truncated:
            raise Unreadable("cut_off", "Your answer was too long and was cut off. Be brief.")
        text = self._spoken(completion.text)
        step = self._calling(completion.calls) if completion.calls else self._read_text(text)
        if _ECHOED_NOTE.search(step.text):
            spoken = _ECHOED_NOTE.sub("", step.text).strip()
            step = dataclasses.replace(step, text=spoken, repairs=[*step.repairs, "echoed_note"])
        if not step.calls and not step.text:
            raise Unreadable("empty", "Your answer was empty. Call a tool or write to the customer.")
        if self.hands_back and completion.handback:
            step = dataclasses.replace(step, thought=handback.as_thought(completion.handback))
        if text != completion.text.strip():
            return dataclasses.replace(step, repairs=[*step.repairs, "leaked_thinking"])
        return step

    def _spoken(self, text: str) -> str:
        return without_thinking(text)

    def _read_text(self, text: str) -> Step:
        if calls := calls_in_text(text, self._tools):
            return dataclasses.replace(self._calling(calls), repairs=["call_in_text"])
        return Step(text)

    def _calling(self, raw_calls: Sequence[RawCall]) -> Step:
        calls: list[Call] = []
        for raw in raw_calls:
            if (call := read_call(raw, self._tools)) not in calls:
                calls.append(call)
        return Step(calls=calls, repairs=["doubled_call"] if len(calls) < len(raw_calls) else [])

    def _tool_list(self) -> str:
        lines = (
            f"- {each['name']}: {each['description']} Arguments: {signature(each['parameters'])}"
            for each in self._functions
        )
        return "Tools:\n" + "\n".join(lines)


class React(Native):
    """Plain text: a thought, then an action or a reply."""

    hands_back = False
    _LABEL = re.compile(r"^[ *]*(Thought|Action Input|Action|Reply|Observation)\**:\**", re.M)

    def instructions(self) -> str:
        return (
            f"{self._tool_list()}\n\n"
            "Write every turn in one of two forms. To call a tool:\n"
            'Thought: one short sentence\nAction: {"name": "TOOL", "arguments": {...}}\n'
            "To write to the customer:\n"
            "Thought: one short sentence\nReply: your message"
        )

    def shape(self, request: Request, withheld: Collection[str]) -> Request:
        return dataclasses.replace(request, stop=["\nObservation:"])

    def write_reply(self, text: str, thought: str) -> str:
        return f"Thought: {thought}\nReply: {text}" if thought else f"Reply: {text}"

    def write_call(self, call: Call, number: int, thought: str, result: str) -> list[Message]:
        action = f"Action: {_as_json(call)}"
        return [
            {"role": "assistant", "content": f"Thought: {thought}\n{action}" if thought else action},
            {"role": "user", "content": f"Observation: {result}"},
        ]

    def _read_text(self, text: str) -> Step:
        # A required call is held to a schema, so it comes without a label.
        _, *pieces = self._LABEL.split(f"Action: {text}" if text.startswith('{"name"') else text)
        if not pieces:
            return super()._read_text(text)
        parts: dict[str, str] = {}
        for label, body in zip(pieces[::2], pieces[1::2], strict=True):
            # Whatever follows the first action or reply rests on results that the model imagined.
            if parts.keys() & {"Action", "Reply"} and label != "Action Input":
                break
            parts[label] = body.strip()
        if "Reply" in parts:
            step = super()._read_text(parts["Reply"])
        elif parts.get("Action") in self._tools:
            step = self._calling([RawCall(parts["Action"], parts.get("Action Input"))])
        elif calls := calls_in_text(parts.get("Action", ""), self._tools):
            step = self._calling(calls)
        else:
            raise Unreadable("bad_format", "After the thought, write `Action:` with JSON, or `Reply:`.")
        return dataclasses.replace(step, thought=parts.get("Thought", ""))


class Constrained(Native):
    """One JSON call, which the decoder holds to a schema. For models that cannot call tools.

    Talking to the customer is a call too. Given a choice between calling and talking, a small model talks.
    """

    hands_back = False

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._ask = self._add_talk("ask_customer", "Ask for a value that is missing.", "question")
        self._tell = self._add_talk(
            "tell_customer", "Report the outcome, once nothing is left to do.", "message"
        )

    def instructions(self) -> str:
        form = '{"name": "TOOL", "arguments": {...}}'
        return f"{self._tool_list()}\n\nIn every turn, call exactly one tool: {form}"

    def shape(self, request: Request, withheld: Collection[str]) -> Request:
        talk = [self._ask, self._tell]
        names = [name for name in self._tools if name not in withheld and name not in talk]
        if REPLY not in withheld or not names:
            names += talk
        choices = [call_schema(name, self._tools[name]) for name in names]
        return dataclasses.replace(request, schema={"anyOf": choices})

    def write_reply(self, text: str, thought: str) -> str:
        return _as_json(
            Call(self._ask, {"question": text})
            if has_question_mark(text)
            else Call(self._tell, {"message": text})
        )

    def write_call(self, call: Call, number: int, thought: str, result: str) -> list[Message]:
        return [
            {"role": "assistant", "content": _as_json(call)},
            {"role": "user", "content": f"Result of {call.tool}: {result}"},
        ]

    def _spoken(self, text: str) -> str:
        return json_answer(text)

    def _read_text(self, text: str) -> Step:
        calls = calls_in_text(text, self._tools)
        if not calls and text.startswith("{"):
            raise Unreadable("bad_format", 'Answer with a JSON object that has "name" and "arguments".')
        if not calls:  # some servers take a schema and ignore it
            return Step(text, repairs=["schema_ignored"])
        return self._calling(calls[:1])

    def _calling(self, raw_calls: Sequence[RawCall]) -> Step:
        step = super()._calling(raw_calls)
        if actions := [call for call in step.calls if call.tool not in (self._ask, self._tell)]:
            return dataclasses.replace(step, calls=actions)
        return super()._read_text(without_thinking(" ".join(map(str, step.calls[0].arguments.values()))))

    def _add_talk(self, name: str, description: str, field: str) -> str:
        while name in self._tools:
            name += "_"
        self._tools[name] = object_schema({field: {"type": "string"}})
        self._functions.append({"name": name, "description": description, "parameters": self._tools[name]})
        return name


MODES = {"native": Native, "react": React, "constrained": Constrained}


@functools.lru_cache(maxsize=64)
def mode_for(name: Mode, spec: Spec) -> Native:
    return MODES[name](spec)


def _as_json(call: Call) -> str:
    return exactjson.dumps({"name": call.tool, "arguments": call.arguments})
