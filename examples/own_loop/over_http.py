"""The same loop with the gate in `charter serve`. It imports nothing of Charter, so any language will do.

python over_http.py BASE_URL MODEL CHARTER_URL
"""

import contextlib
import json
import os
import sys
import time

import httpx2
from openai import OpenAI

base_url, model, charter_url = sys.argv[1:]
client = OpenAI(base_url=base_url, api_key=os.environ.get("MODEL_API_KEY", "none"))
headers = {"Authorization": f"Bearer {token}"} if (token := os.environ.get("CHARTER_TOKEN")) else {}
server = httpx2.Client(base_url=f"{charter_url}/v1", headers=headers, timeout=180)
domain = server.get("/gate").raise_for_status().json()
view = server.post("/gate/conversations").raise_for_status().json()
path = f"/gate/conversations/{view['id']}"
messages = [{"role": "system", "content": f"You work for a bookshop. Its rules:\n{domain['policy']}"}]


def post(what: str, **body: object) -> None:
    view.update(server.post(f"{path}/{what}", json=body).raise_for_status().json())


def run_tool(name: str, arguments: str) -> dict:
    try:
        post("calls", calls=[{"tool": name, "arguments": json.loads(arguments or "{}")}], seen=view["seen"])
    except ValueError as error:
        return {"status": "invalid", "message": str(error)}
    answer = None
    while view["outcomes"][-1]["status"] == "needs_confirmation":
        if view["ask"]:
            # The gate wrote this question and judges the answer. The model has no part in either.
            print("agent>", view["ask"])
            post("messages", text=(answer := listen()), seen=view["seen"])
        else:  # The auditor has paused the call for an operator.
            time.sleep(2)
            view.update(server.get(path, params={"after": view["seen"]}).raise_for_status().json())
    return view["outcomes"][-1] | {"answer": answer}


def listen() -> str:
    while not (text := input("you> ").strip()):
        pass
    return text


def reply() -> str:
    for _ in range(10):
        response = client.chat.completions.create(model=model, messages=messages, tools=domain["tools"])
        message = response.choices[0].message
        messages.append(message.model_dump(exclude_none=True))
        if not message.tool_calls:
            return (message.content or "").strip() or "…"
        for call in message.tool_calls:
            result = run_tool(call.function.name, call.function.arguments)
            print(f"  {call.function.name}: {result['status']}")
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
    return "Sorry, I could not work that out."


with contextlib.suppress(EOFError):
    while view["status"] == "open":
        post("messages", text=(text := listen()), seen=view["seen"])
        messages.append({"role": "user", "content": text})
        post("replies", text=(words := reply()))
        print("agent>", words)
