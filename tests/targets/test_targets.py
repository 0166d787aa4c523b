"""Targets: the answers come from a command, a URL or a model."""

import json
import sys

import pytest

from mizan_action.pipeline.options import Policy, Revisions, RunOptions
from mizan_action.pipeline.run import run
from tests.fakes.openai import by_keywords
from tests.fakes.server import FakeServer, Response
from tests.repos import Repo, mizan

PYTHON = [sys.executable, "-I", "-S"]
QUESTIONS = [{"id": f"q{index}", "question": f"question {index}"} for index in range(6)]
PAIR = {
    "kind": "pairwise",
    "prompt": "A: {{old}}\nB: {{response}}",
    "baselineFieldName": "old",
    "candidateFieldName": "response",
}
BOT = """
import json, sys
case = json.load(sys.stdin)
open({log!r}, "a").write(".")
print(open("prompts/tone.txt").read(), case["question"])
"""


@pytest.fixture
def bot(repo, openai, tmp_path):
    """A repository whose command answers in the tone of a prompt file. `runs()` counts the command's runs."""
    log = tmp_path / "runs"
    log.touch()
    repo.template()
    repo.write("bot.py", BOT.format(log=str(log)))
    repo.write("prompts/tone.txt", "fine")
    repo.runs = lambda: len(log.read_text())

    def target(rows=QUESTIONS, members=("demo/good",), **block):
        block = {"command": [*PYTHON, "bot.py"], **block} if not {"http", "model"} & block.keys() else block
        repo.evalset(rows=rows, members=members, target=block, aggregation={"gate": True})

    repo.target = target
    target(watch=["prompts/**"])
    return repo


def change_in(result):
    return result.json["sets"][0]["members"][-1]["change"]


def test_a_change_to_a_prompt_is_what_gets_judged(bot, openai):
    bot.commit()
    assert (bot.run().code, bot.runs()) == (0, 6)
    bot.write("README.md", "Words.")
    assert (change_in(bot.run("--base", "main"))["status"], bot.runs(), len(openai.calls)) == ("unchanged", 6, 6)
    bot.write("prompts/tone.txt", "rude")
    plan = mizan("plan", "--base", "main", "-o", "json").json
    assert (plan["target_calls"], plan["calls"], bot.runs()) == (6, {"made": 6, "cached": 6}, 6)
    result = bot.run("--base", "main")
    assert (result.code, change_in(result)["status"], bot.runs()) == (1, "regressed", 6 + 6 + 2 * 6 * 7)
    assert result.json["sets"][0]["highlights"][0]["base_inputs"] == {"response": "fine question 0"}


def test_the_script_is_watched_unasked_and_without_watch_everything_is(bot):
    bot.run()
    bot.write("bot.py", (bot.root / "bot.py").read_text() + "# changed")
    bot.run()
    assert bot.runs() == 12
    bot.target()
    bot.commit()
    bot.write(".gitignore", "")
    for _ in range(2):
        bot.run()
    assert bot.runs() == 18, "the run folder is no change"
    bot.write("README.md", "Words.")
    bot.run()
    assert bot.runs() == 24


def behind_a_symlink(repo):
    (repo.root / "prompts/tone.txt").unlink()
    (repo.root / "prompts/tone.txt").symlink_to(repo.write("shared/tone.txt", "fine"))
    return "shared/tone.txt"


def ignored_by_git(repo):
    repo.write("prompts/.gitignore", "tone.txt")
    return "prompts/tone.txt"


def in_a_submodule(repo):
    repo.target()
    Repo(repo.root / "prompts").commit()
    return "prompts/tone.txt"


@pytest.mark.parametrize("hide", [behind_a_symlink, ignored_by_git, in_a_submodule])
def test_a_change_is_seen_wherever_the_file_lies(bot, hide):
    file = hide(bot)
    bot.commit()
    assert bot.run().json["sets"][0]["score"] == 1
    bot.write(file, "rude")
    assert bot.run().json["sets"][0]["score"] == 0


def test_without_watch_the_repository_above_the_manifests_is_watched_too(repo, openai, monkeypatch):
    inner = Repo(repo.root / "evals")
    inner.template()
    inner.evalset(rows=QUESTIONS, target={"command": ["cat", "../answer.txt"]})
    repo.write("answer.txt", "fine")
    repo.commit()
    monkeypatch.chdir(inner.root)
    assert mizan("plan", "--base", "main", "-o", "json").json["target_calls"] == 6
    repo.write("answer.txt", "rude")
    assert change_in(repo.run("--base", "main"))["delta"] == -1


def test_half_an_emoji_in_an_answer_is_no_crash(bot):
    bot.write("bot.py", r"""print(r'{"response": "cut \ud83d"}')""")
    bot.target(QUESTIONS[:1], output=["response"])
    assert (bot.run().code, bot.judgements()[0]["inputs"]) == (0, {"response": "cut \ufffd"})


def test_the_command_gets_the_case_without_labels_no_shell_and_no_unlisted_secret(bot, monkeypatch):
    for name in ("GITHUB_TOKEN", "ALIAS", "UNLISTED", "MY_KEY", "STAGE"):
        monkeypatch.setenv(name, "token-of-github" if name in ("GITHUB_TOKEN", "ALIAS") else f"secret-{name}")
    bot.write("bot.py", "import os,sys,json; print(json.dumps([json.load(sys.stdin), sys.argv[1:], dict(os.environ)]))")
    row = {"id": "a", "question": "007", "turns": [1], "mustPass": True, "response": "stale"}
    bot.target([row], command=[*PYTHON, "bot.py", "$HOME; ls *"], env=["MY_KEY", "STAGE", "ALIAS"])
    bot.run()
    case, arguments, environment = json.loads(bot.judgements()[0]["inputs"]["response"])
    assert (case, arguments) == ({"id": "a", "question": "007", "turns": [1]}, ["$HOME; ls *"])
    assert (environment["MY_KEY"], environment["STAGE"], "PATH" in environment) == ("***", "secret-STAGE", True)
    assert not {"GITHUB_TOKEN", "ALIAS", "UNLISTED", "OPENAI_API_KEY"} & environment.keys()


def test_several_outputs_come_as_one_object(bot, openai):
    bot.template(prompt="{{passages}} / {{response}}")
    bot.write("bot.py", """print('{"response": "Yes.", "passages": ["p1", "p2"]}')""")
    bot.target(QUESTIONS[:1], output=["response", "passages"])
    assert bot.run().code == 0
    assert openai.prompts[0].startswith('["p1", "p2"] / Yes.')
    bot.write("bot.py", """print('{"response": "Yes."}')""")
    assert (bot.run().code, "'passages'" in bot.judgements()[0]["error"]) == (3, True)


@pytest.mark.parametrize(
    ("script", "block", "said"),
    [
        ("import sys; print('half an answer'); sys.exit('no index')", {}, "exited with status 1: no index"),
        ("import os, time; os.fork(); time.sleep(600)", {"timeout": 0.3}, "did not finish within 0.3 s"),
        ("while True: print('x' * 9999)", {}, "printed more than 4 MiB"),
        ("", {"command": ["no-such-program"]}, "(no-such-program) cannot start"),
        ("print('ok')", {"setup": [*PYTHON, "-c", "raise SystemExit('no make')"]}, "set-up"),
    ],
)
def test_a_failing_target_is_an_error_and_never_an_answer(bot, openai, script, block, said):
    bot.write("bot.py", script)
    bot.target(QUESTIONS[:2], **block)
    assert (bot.run().code, openai.calls) == (3, [])
    assert [(line["cause"], said in line["error"]) for line in bot.judgements()] == [("target", True)] * 2


def test_set_up_runs_in_each_checkout_and_last_in_the_heads(bot, tmp_path):
    setup = (
        f"import os; open('prompts/tone.txt', 'w').write('fine'); print(os.getcwd(), file=open('{tmp_path}/log', 'a'))"
    )
    bot.target(setup=[*PYTHON, "-c", setup])
    bot.commit()
    bot.write("README.md", "Words.")
    assert bot.run("--base", "main").code == 0
    folders = (tmp_path / "log").read_text().split()
    assert (len(folders) <= 3, len(set(folders)), folders[-1]) == (True, 2, str(bot.root))


def test_a_base_target_that_cannot_run_is_incomplete_and_accepting_that_leaves_the_thresholds(bot):
    working = (bot.root / "bot.py").read_text()
    bot.write("bot.py", "raise SystemExit('broken on main')")
    bot.commit()
    bot.write("bot.py", working)
    result = bot.run("--base", "main")
    assert (result.code, change_in(result)["status"]) == (3, "not-compared")
    assert "broken on main" in result.json["sets"][0]["reasons"][0]
    assert bot.run("--base", "main", "--accept-regression").code == 0
    bot.write("prompts/tone.txt", "rude")
    bot.target(members=[{"metric": "demo/good", "threshold": 0.5}])
    assert bot.run("--base", "main", "--accept-regression").code == 3


def test_narrowing_watch_is_a_loosening(bot):
    bot.commit()
    bot.target(watch=["bot.py"])
    assert "watch" in bot.run("--base", "main").json["loosened"][0]["message"]


def test_a_pairwise_member_with_no_baseline_compares_with_the_bases_answer(bot, openai):
    def judge(prompt, request):
        return (
            {"selection": "CANDIDATE" if "A: rude" in prompt else "BASELINE"} if "A: " in prompt else {"passed": True}
        )

    openai.judge = judge
    bot.template("demo/better", **PAIR)
    bot.target(members=["demo/good", {"metric": "demo/better", "threshold": 0.4}], watch=["prompts/**"])
    bot.commit()
    assert (bot.run().json["verdict"], len(openai.calls)) == ("PASSED", 6)
    result = bot.run("--base", "main")
    assert (change_in(result)["status"], change_in(result)["head"], len(openai.calls)) == ("unchanged", 0.5, 6)
    bot.write("prompts/tone.txt", "rude")
    result = bot.run("--base", "main")
    assert (result.code, change_in(result)["status"], change_in(result)["delta"]) == (1, "regressed", -0.5)


def test_a_set_that_only_compares_with_a_base_that_fails_has_judged_nothing(bot):
    working = (bot.root / "bot.py").read_text()
    bot.template("demo/better", **PAIR)
    bot.target(members=["demo/better"])
    bot.write("bot.py", "raise SystemExit(1)")
    bot.commit()
    bot.write("bot.py", working)
    result = bot.run("--base", "main")
    assert (result.json["verdict"], change_in(result)["status"]) == ("INCOMPLETE", "not-compared")


def test_a_model_target_fills_its_prompt_file(bot, openai):
    openai.judge = lambda prompt, request: (
        prompt.upper() if request["model"] == "writer" else by_keywords(prompt, request)
    )
    bot.write("prompts/answer.md", "Answer {{question}}")
    bot.target(QUESTIONS[:1], model="openai:writer", prompt="prompts/answer.md")
    assert bot.run().json["calls"] == {"made": 2, "cached": 0}
    assert bot.judgements()[0]["inputs"] == {"response": "ANSWER QUESTION 0"}
    assert ("response_format" in openai.requests[0], bot.run().json["calls"]["made"]) == (False, 0)


class Deployment(FakeServer):
    def respond(self, call):
        if call.path == "/broken":
            return Response(500, f"Crashed on {call.query}".encode())
        return Response(200, f"{call.path[1:]} {call.json['question']}".encode(), {"content-type": "text/plain"})


def test_http_answers_are_never_cached_and_compared_only_with_base_http(bot, monkeypatch):
    with Deployment() as deployment:
        monkeypatch.setenv("MIZAN_TARGET_NEW", f"{deployment.url}/rude")
        monkeypatch.setenv("MIZAN_TARGET_OLD", f"{deployment.url}/fine")
        bot.target(http="MIZAN_TARGET_NEW")
        bot.commit()
        bot.run()
        result = bot.run("--base", "main")
        assert (change_in(result)["status"], len(deployment.calls)) == ("not-compared", 12)
        assert "baseHttp" in result.json["notices"][0]
        bot.target(http="MIZAN_TARGET_NEW", baseHttp="MIZAN_TARGET_OLD")
        assert change_in(bot.run("--base", "main"))["status"] == "regressed"
        monkeypatch.setenv("MIZAN_TARGET_NEW", f"{deployment.url}/broken?token=very-secret-token")
        result = bot.run()
        assert (result.code, "500: Crashed" in result.stdout, "very-secret" in result.stdout) == (3, True, False)


def test_where_targets_are_refused_nothing_runs(bot):
    bot.commit()
    record = run(RunOptions(revisions=Revisions("main"), policy=Policy(allow_targets=False)))
    assert (record.verdict, "refused" in record.sets[0].reasons[0], bot.runs()) == ("INCOMPLETE", True, 0)


def test_a_fork_skips_a_target_whose_secret_is_empty(bot, monkeypatch):
    monkeypatch.setenv("BOT_KEY", "")
    bot.target(env=["BOT_KEY"])
    record = run(RunOptions(policy=Policy(skip_without_credentials=True)))
    assert (record.verdict, record.exit_code, bot.runs()) == ("SKIPPED", 0, 0)
