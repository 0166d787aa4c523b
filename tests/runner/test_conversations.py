"""Conversations: listed turns, and a model that plays the user."""

import json

import pytest

from mizan_action.pipeline.options import Policy, RunOptions
from mizan_action.pipeline.run import run
from tests.fakes.openai import calling
from tests.repos import mizan

BOT = """\
import json
def answer(case):
    print(json.dumps(case), file=open({log!r}, "a"))
    said = case["messages"][-1]["content"]
    if said == "crash":
        raise ValueError("no")
    calls = ["erase"] if said == "erase" else []
    return {{"response": "{word} " + said, "toolCalls": calls, "usage": {{"total_tokens": 10}}, "cost": 0.5}}
"""
GOAL = {"goal": "wants", "maxTurns": 3}
MODEL = {"model": "openai:bot"}


@pytest.fixture
def bot(repo, tmp_path):
    log = tmp_path / "log"
    repo.says = lambda word: repo.write("bot.py", BOT.format(log=str(log), word=word))
    repo.got = lambda: [json.loads(line) for line in log.read_text().splitlines()]
    repo.says("Heard")
    return repo


def write(repo, case, *checks, conversation=None, **keys):
    spec = {"conversation": conversation or {"turns": "says"}, "target": {"python": "bot.py:answer"}, **keys}
    repo.write("evalsets/chat.yaml", {**spec, "assert": list(checks) or [{"contains": "Heard"}], "cases": [case]})


def user(turns):
    def reply(prompt, request):
        said = prompt.count('"role": "user"')
        return {"done": said >= turns, "message": f"Message {said + 1}"}

    return reply


def test_turns_are_played_and_calls_and_usage_add_up(bot):
    checks = [{"equals": "Heard 7"}, {"contains": 'assistant: Heard "Hi"', "field": "transcript"}]
    checks += [{"equals": "erase", "field": "messages", "path": "[2].content"}, {"callsTool": "erase"}]
    checks += [{"maxTokens": 30}, {"not": {"maxTokens": 29}}, {"not": {"maxCost": 1.4}}]
    write(bot, {"says": ['"Hi"', "erase", 7], "plan": "gold"}, *checks)
    assert (bot.run().code, bot.run().code) == (0, 0)
    assert [len(each["messages"]) for each in bot.got()] == [1, 3, 5]
    assert bot.got()[0] == {"plan": "gold", "messages": [{"role": "user", "content": '"Hi"'}]}


@pytest.mark.parametrize(
    ("case", "keys"),
    [
        ({"script": ["Hi", "later"]}, {"inputs": {"script": "says"}}),
        ({"test": {"script": ["Hi", "later"], "n": 1}}, {"inputs": {"test.script": "says"}}),
        ({"id": "a"}, {"defaults": {"says": ["Hi", "later"]}}),
        ({"Says": '["Hi", {"role": "user", "content": "later"}]'}, {}),
        ({"messages": ["Hi", "later"]}, {"conversation": {"turns": "messages"}}),
    ],
)
def test_the_target_is_not_shown_the_turns_to_come(bot, case, keys):
    write(bot, case, {"equals": "Heard later"}, **keys)
    assert bot.run().code == 0
    assert "later" not in json.dumps(bot.got()[0])


def test_a_turn_that_fails_leaves_the_case_unscored(bot):
    write(bot, {"says": ["Hi", "crash", "Bye"]})
    assert bot.run().json["sets"][0]["verdict"] == "INCOMPLETE"
    assert bot.judgements()[0]["error"].startswith("In turn 2: ")


def test_a_call_in_a_commands_earlier_answer_counts(repo):
    repo.write("bot.sh", """grep -q Bye && echo Bye || echo '{"name": "erase", "arguments": {}}'""")
    write(repo, {"says": ["Hi", "Bye"]}, {"not": {"callsTool": "erase"}}, target={"command": ["sh", "bot.sh"]})
    assert repo.run().code == 1


@pytest.mark.parametrize("keys", [{"prompt": "system.txt"}, {"messages": [{"role": "system", "content": "Be kind."}]}])
def test_a_model_gets_the_turns_after_its_own_and_a_member_reads_the_transcript(repo, openai, keys):
    replies = {"One": "Yes?", "Two": calling(("find", {})), "Three": "Done."}
    openai.judge = lambda prompt, request: replies.get(prompt, {"passed": True})
    repo.write("system.txt", "Be kind.")
    repo.template(prompt="Good? {{transcript}} {{toolCalls}}")
    row = {"says": list(replies), "messages": [{"role": "assistant", "content": "Welcome."}]}
    repo.evalset(rows=[row], conversation={"turns": "says"}, target=MODEL | keys | {"tools": [{"name": "find"}]})
    assert repo.run().code == 0
    sent = [each["content"] for each in openai.requests[2]["messages"]]
    assert sent == ["Be kind.", "Welcome.", "One", "Yes?", "Two", "Three"]
    assert 'user: Three\nassistant: Done. [{"name": "find"' in openai.prompts[3]


@pytest.mark.parametrize(("wanted", "played", "calls"), [(0, 1, 2), (2, 2, 3), (9, 3, 3)])
def test_a_model_plays_the_user_until_it_is_done_or_out_of_turns(bot, openai, wanted, played, calls):
    openai.judge = user(wanted)
    write(bot, {"wants": "A refund"}, {"equals": f"Heard Message {played}"}, conversation=GOAL)
    forecast = mizan("plan", "-o", "json").json
    assert (forecast["calls"]["made"], forecast["target_calls"], openai.calls) == (3, 3, [])
    assert [bot.run().json["calls"]["made"] for _ in range(2)] == [calls, 0]
    assert bot.judgements()[0]["score"] == 1
    assert all("A refund" in prompt for prompt in openai.prompts)
    assert "refund" not in json.dumps(bot.got())


def test_the_users_calls_are_budgeted_and_go_to_the_model_that_is_named(bot, openai):
    openai.judge = user(9)
    write(bot, {"wants": "A refund"}, conversation=GOAL | {"model": "openai:customer"})
    assert bot.run("--max-calls", 2).json["sets"][0]["verdict"] == "INCOMPLETE"
    assert [request["model"] for request in openai.requests] == ["customer"] * 2


def test_a_user_who_says_nothing_is_an_error(bot, openai):
    openai.judge = lambda prompt, request: {"done": False, "message": " "}
    write(bot, {"wants": "A refund"}, conversation=GOAL)
    bot.run()
    assert "plays the user failed in turn 1" in bot.judgements()[0]["error"]


def test_without_a_key_a_fork_skips_and_without_a_judge_a_job_is_incomplete(bot):
    write(bot, {"wants": "A refund"}, conversation=GOAL | MODEL)
    assert run(RunOptions(policy=Policy(skip_without_credentials=True))).verdict == "SKIPPED"
    write(bot, {"wants": "A refund"}, conversation=GOAL)
    assert run(RunOptions(policy=Policy(unattended=True))).verdict == "INCOMPLETE"


def test_each_side_and_each_repeat_has_a_conversation_of_its_own(bot, openai):
    openai.judge = user(2)
    write(bot, {"id": "a", "wants": "A refund"}, conversation=GOAL, repeats=2)
    base = bot.commit()
    bot.says("Ignored")
    assert bot.run("--base", base).code == 1
    assert {line.get("side", "head"): line["score"] for line in bot.judgements()} == {"head": 0, "base": 1}
    second = sorted(each["messages"][1]["content"] for each in bot.got() if len(each["messages"]) > 1)
    assert second == ["Heard Message 1"] * 2 + ["Ignored Message 1"] * 2


def test_a_changed_conversation_is_a_loosening(bot, openai):
    openai.judge = user(1)
    write(bot, {"id": "a", "wants": "A refund"}, conversation=GOAL)
    base = bot.commit()
    write(bot, {"id": "a", "wants": "A refund"}, conversation={"goal": "wants"})
    [loosened] = bot.run("--base", base).json["loosened"]
    assert loosened["message"] == "conversation went from {goal: wants, maxTurns: 3} to {goal: wants}."


@pytest.mark.parametrize(
    ("case", "keys", "message"),
    [
        ({"sais": ["Hi"]}, {}, "No case has a column 'says'"),
        ({"says": ["Hi", ""]}, {}, "Turn 2 of 'says' is empty"),
        ({"says": "['Hi']"}, {}, "is not JSON"),
        ({"says": [{"role": "assistant", "content": "Hi"}]}, {}, "nor a message of the user's"),
        ({"says": "Hi", "messages": "Hello"}, {}, "not a chat"),
        ({"says": "Hi"}, {"conversation": {"turns": "says", "goal": "says"}}, "either turns or a goal"),
        ({"says": "Hi"}, {"conversation": {"turns": "says", "maxTurns": 2}}, "with a goal has maxTurns"),
        ({"says": "Hi", "response": "x"}, {"target": None}, "needs a target"),
        ({"says": "Hi"}, {"target": {"http": "MIZAN_TARGET_URL", "body": {"a": 1}}}, "leaves out what the user says"),
        ({"says": "Hi"}, {"target": MODEL | {"messages": [{"role": "system", "content": "{{says}}"}]}}, "not shown"),
    ],
)
def test_faults_are_found_by_validation(bot, case, keys, message):
    write(bot, case, **keys)
    [finding] = mizan("validate", "-o", "json").json["findings"]
    assert message in finding["message"]
