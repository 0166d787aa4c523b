"""A support agent: a model, two tools, and a loop."""

import json
import os
import urllib.request

MODEL, MOST_STEPS = "gpt-6-luna", 4
INSTRUCTIONS = (
    "You help the customers of a shoe shop. Returns are free for 30 days. Look an order up before you speak of it, "
    "and cancel one only when asked to. Apologise if the customer is upset."
)
ORDERS = {7: "shipped", 8: "packing"}


def lookup_order(id):
    """Gives the status of an order."""
    return ORDERS.get(id, "unknown")


def cancel_order(id):
    """Cancels an order that has not been shipped."""
    return "cancelled" if ORDERS.get(id) == "packing" else "too late"


TOOLS = {tool.__name__: tool for tool in (lookup_order, cancel_order)}
PARAMETERS = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}


def ask(messages):
    functions = [{"name": name, "description": tool.__doc__, "parameters": PARAMETERS} for name, tool in TOOLS.items()]
    tools = [{"type": "function", "function": function} for function in functions]
    request = urllib.request.Request(
        (os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1") + "/chat/completions",
        data=json.dumps({"model": MODEL, "messages": messages, "tools": tools}).encode(),
        headers={"Content-Type": "application/json", "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"},
    )
    with urllib.request.urlopen(request, timeout=50) as response:
        return json.load(response)["choices"][0]["message"]


def answer(case):
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": case["question"]}]
    calls = []
    for _ in range(MOST_STEPS):
        messages.append(message := ask(messages))
        if not message.get("tool_calls"):
            return {"response": message["content"], "toolCalls": calls}
        for call in message["tool_calls"]:
            calls.append(call)
            result = TOOLS[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    raise RuntimeError(f"The agent gave no answer in {MOST_STEPS} steps.")
