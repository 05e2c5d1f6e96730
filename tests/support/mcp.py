"""The person at an MCP client."""

from mcp import types

CANCEL = {"order_id": "B-1001", "reason": "changed mind"}
YES = types.ElicitResult(action="accept", content={"confirm": True})
MODES = ["auto", "legacy"]


class Person:
    """An elicitation callback that types `details` into a form, and gives `answer` to a question."""

    def __init__(self, answer=YES, **details):
        self.answer, self.details, self.forms = answer, details, []

    async def __call__(self, context, form):
        self.forms.append(form)
        if "confirm" in form.requested_schema["properties"]:
            return self.answer
        return types.ElicitResult(action="accept", content=self.details)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == (result.structured_content["status"] != "done")
    return result.structured_content


async def ask(client, tool, arguments):
    """The first half of a call, on the protocol in which the client calls again with the answer."""
    asking = await client.session.call_tool(tool, arguments, allow_input_required=True)
    assert isinstance(asking, types.InputRequiredResult), asking
    return asking


async def answer(client, tool, arguments, asking, reply=YES):
    responses = dict.fromkeys(asking.input_requests, reply)
    return await client.session.call_tool(
        tool,
        arguments,
        input_responses=responses,
        request_state=asking.request_state,
        allow_input_required=True,
    )
