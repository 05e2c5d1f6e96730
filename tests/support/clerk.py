"""A stand-in for a model, which does the bookshop's simplest task."""

import asyncio
import re

from charter.models.protocol import Completion, Usage
from charter.models.scripted import calling


class Clerk:
    """A stand-in model that cancels the order named in the first message, for whoever signs it."""

    name = "clerk"

    def __init__(self, fail=lambda request: None):
        self.requests = []
        self._fail = fail

    async def complete(self, request):
        self.requests.append(request)
        await asyncio.sleep(0)
        if error := self._fail(request):
            raise error
        said = " ".join(each["content"] for each in request.messages if each["role"] == "user")
        results = [each["content"] for each in request.messages if each["role"] == "tool"]
        email, order = re.search(r"\S+@\S+\w", said), re.search(r"B-\d+", said)
        if not (email and order):
            answer = Completion("What is your email address?")
        elif not results:
            answer = calling("find_customer", email=email[0])
        elif len(results) == 1:
            answer = calling("cancel_order", order_id=order[0], reason="changed mind")
        else:
            answer = Completion(
                "I cannot do that." if "Not done" in results[-1] else "It has been cancelled."
            )
        return Completion(answer.text, answer.calls, usage=Usage(100, 10))
