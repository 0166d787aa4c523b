"""A model target's messages, tools and params."""

import json

import pytest

from tests.fakes.openai import calling
from tests.fakes.vertex import Calling
from tests.repos import mizan

SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}}
LOOKUP = {"name": "lookup", "description": "Finds an order 📦.", "parameters": SCHEMA}
ASK = {"role": "user", "content": "{{question}}"}
CALL = {"role": "assistant", "tool_calls": [{"function": {"name": "lookup", "arguments": '{"id": "{{order}}"}'}}]}
RESULT = {"role": "tool", "content": "Order {{order}} has shipped."}


def write(repo, check, case=None, **keys):
    target = {"model": "openai:bot", "messages": [ASK], **keys}
    case = {"question": "Where is it?", "order": 7, **(case or {})}
    repo.write("evalsets/bot.yaml", {"target": target, "assert": [check], "cases": [case]})


def test_messages_are_filled_once_and_sent_with_the_params(repo, openai):
    openai.judge = lambda prompt, request: "Fine."
    repo.write("system.txt", "It is about order {{order}}.")
    history = [{"role": "user", "content": "{{order}}"}, {"role": "assistant", "content": "Yes?"}]
    repo.write("chat.yaml", [{"role": "system", "content": {"file": "system.txt"}}, "{{history}}", ASK])
    case = {"question": '"{{order}}"?', "history": json.dumps(history)}
    write(repo, {"equals": "Fine."}, case, messages="chat.yaml", params={"temperature": 0.7})
    assert repo.run().code == 0
    system, last = {"role": "system", "content": "It is about order 7."}, {"role": "user", "content": '"{{order}}"?'}
    assert openai.requests == [{"model": "bot", "messages": [system, *history, last], "temperature": 0.7}]


@pytest.mark.parametrize("tools", [[LOOKUP], [{"type": "function", "function": LOOKUP}], "tools.json"])
def test_a_reply_that_only_calls_a_tool_is_an_answer_and_is_cached(repo, openai, tools):
    openai.judge = lambda prompt, request: calling(("lookup", {"id": 7}))
    repo.write("tools.json", json.dumps({"tools": [LOOKUP]}, indent="\t"))
    for order, code in ((7, 0), (8, 1)):
        write(repo, {"callsTool": {"name": "lookup", "args": {"id": order}}}, tools=tools)
        assert repo.run().code == code
    assert [request["tools"] for request in openai.requests] == [[{"type": "function", "function": LOOKUP}]]


def test_an_answer_that_only_spells_a_call_has_made_none(repo, openai):
    openai.judge = lambda prompt, request: {"name": "lookup", "arguments": {}}
    write(repo, {"callsTool": "lookup"}, tools=[LOOKUP])
    assert repo.run().code == 1


def test_a_member_reads_the_calls(repo, openai):
    openai.judge = lambda prompt, request: calling(("lookup", {})) if "tools" in request else {"passed": True}
    repo.template(prompt="Right calls? {{toolCalls}}")
    repo.evalset(rows=[{"question": "Hi"}], target={"model": "openai:bot", "messages": [ASK], "tools": [LOOKUP]})
    assert repo.run().code == 0
    assert '[{"name": "lookup", "arguments": {}}]' in openai.prompts[-1]


@pytest.mark.parametrize("model", ["openai:bot", "gemini-3.5-flash"])
def test_a_chat_may_end_with_a_tools_result(repo, openai, vertex, model):
    openai.judge, vertex.judge = lambda *_: calling(("notify", {})), lambda seen: Calling(("notify", {}))
    write(repo, {"callsTool": "notify"}, model=model, messages=[ASK, CALL, RESULT], tools=[LOOKUP, {"name": "notify"}])
    assert repo.run().code == 0
    sent = json.dumps(openai.requests or vertex.seen[0].body).replace("\\", "")
    assert '{"id": 7}' in sent
    assert "Order 7 has shipped." in sent


def test_a_model_that_takes_no_tools_says_so(repo):
    write(repo, {"not": {"callsTool": "lookup"}}, model="local", tools=[LOOKUP])
    assert repo.run().json["sets"][0]["verdict"] == "INCOMPLETE"
    assert "cannot take tools" in repo.judgements()[0]["error"]


@pytest.mark.parametrize(
    ("keys", "place", "message"),
    [
        ({"messages": [ASK, {"role": "usr", "content": "x"}]}, "bot.yaml:6", "Message 2 needs a role"),
        ({"messages": [ASK, {"role": "user", "content": "{{ordr}}"}]}, "bot.yaml:7", "{{ordr}} in the target's mess"),
        ({"messages": [{"role": "system", "content": "x"}]}, "bot.yaml:3", "neither the user's nor a tool's"),
        ({"messages": [ASK, CALL, ASK | {}]}, "bot.yaml:3", "not followed by its result"),
        ({"messages": "absent.yaml"}, "bot.yaml:3", "There is no file"),
        ({"messages": "bad.yaml"}, "bad.yaml:2", "Message 2 needs a role"),
        ({"tools": "bad.json"}, "bad.json:2", "not JSON"),
        ({"tools": [{"name": "a", "paramters": {}}]}, "bot.yaml:7", "unknown key 'paramters'"),
        ({"tools": [{"name": "a"}, {"name": "a"}]}, "bot.yaml:8", "Two tools are named a"),
        ({"prompt": "bad.json"}, "bot.yaml:3", "has both"),
        ({"model": None, "command": ["true"]}, "bot.yaml:3", "Only a model target has messages"),
    ],
)
def test_faults_are_found_on_their_lines(repo, keys, place, message):
    repo.write("bad.yaml", "- {role: user, content: Hi}\n- Hello\n")
    repo.write("bad.json", "[\n{name}]")
    write(repo, {"contains": "a"}, **keys)
    [finding] = mizan("validate", "-o", "json").json["findings"]
    assert f"{finding['file']}:{finding['line']}".endswith(place), finding
    assert message in finding["message"]
