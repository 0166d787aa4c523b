"""Code metrics, and the checks `python` and `command`."""

import sys

import pytest

from mizan_action.pipeline.options import Policy, RunOptions
from mizan_action.pipeline.run import run
from tests.repos import Repo, mizan, responses

PYTHON = [sys.executable, "-I", "-S"]
FUNCTION, COMMAND = {"python": "checks.py:score"}, {"command": [*PYTHON, "checks.py"]}
both_kinds = pytest.mark.parametrize("code", [FUNCTION, COMMAND], ids=["python", "command"])


@pytest.fixture
def checks(repo, tmp_path):
    """Writes checks.py, whose score is an expression of `case`. It leaves a mark when it runs."""

    def write(expression="'fine' in case['response']"):
        start = f"import json, os, sys\nopen({str(write.mark)!r}, 'w')\nscore = lambda case: {expression}\n"
        repo.write(
            "checks.py", start + "if __name__ == '__main__':\n    print(json.dumps(score(json.load(sys.stdin))))"
        )

    write.mark = tmp_path / "ran"
    write()
    return write


def member(repo, code=FUNCTION, rows=None, **spec):
    repo.template(kind="code", prompt="", code=code)
    repo.evalset(rows=rows or responses("fine", "rude"), **spec)


def asserting(repo, *items, **keys):
    repo.write("evalsets/bot.yaml", {"assert": list(items), "cases": [{"id": "a", "response": "fine"}], **keys})


@both_kinds
def test_a_member_gets_the_whole_case_with_its_types_and_no_label(repo, checks, code):
    checks("{'score': case['n'] * 2, 'explanation': ' '.join(sorted(case))}")
    member(repo, code, [{"id": "a", "text": "Hi", "n": 3, "expected": 6}], inputs={"text": "response"})
    record = repo.run().json
    assert (record["verdict"], [each["rule"] for each in record["findings"]]) == ("PASSED", [])
    assert [(each["score"], each["explanation"]) for each in repo.judgements()] == [(6, "id n response text")]


@pytest.mark.parametrize(
    ("expression", "options", "verdict"),
    [
        ("True", {}, "PASSED"),
        ("False", {}, "FAILED"),
        ("1", {}, "PASSED"),
        ("0.7", {}, "FAILED"),
        ("0.7", {"min": 0.7}, "PASSED"),
        ("7", {"min": 8}, "FAILED"),
        ("7", {}, "INCOMPLETE"),
        ("{'pass': True, 'score': 0.2, 'reason': 'Near.'}", {}, "PASSED"),
        ("{'pass': False, 'score': 1}", {"min": 0.5}, "FAILED"),
        ("None", {}, "INCOMPLETE"),
        ("'false'", {}, "INCOMPLETE"),
        ("{'pass': 'no', 'score': 1}", {}, "INCOMPLETE"),
        ("1 / 0", {}, "INCOMPLETE"),
    ],
)
def test_what_passes_a_check(repo, checks, expression, options, verdict):
    checks(expression)
    asserting(repo, FUNCTION | options)
    assert repo.run().json["verdict"] == verdict


def test_an_error_stays_one_under_not_and_a_placeholder_is_not_filled(repo, checks):
    checks("sys.argv[1] == '{{response}}'")
    asserting(repo, {"command": [*COMMAND["command"], "{{response}}"]}, {"not": {"command": ["false"]}})
    repo.run()
    assert [(each["score"], each["status"]) for each in repo.judgements()] == [(1, "ok"), (None, "error")]


def test_a_metric_check_passes_on_true(repo, checks):
    repo.template(kind="code", prompt="", code=FUNCTION)
    asserting(repo, {"metric": "demo/good"})
    assert repo.run().json["verdict"] == "PASSED"


def test_a_missing_function_is_a_finding_and_a_plan_runs_nothing(repo, checks):
    member(repo)
    assert mizan("plan").code == 0
    member(repo, {"python": "checks.py:scor"})
    asserting(repo, {"python": "checks.py:scor"})
    found = mizan("validate", "-o", "json").json["findings"]
    assert [each["fix"] for each in found if each["severity"] == "error"] == ["Did you mean 'score'?"] * 2
    assert not checks.mark.exists()


def test_both_sides_are_scored_by_the_heads_code_and_a_change_is_listed(repo, checks):
    repo.write("checks.py", "from words import WORD\nscore = lambda case: WORD in case['response']")
    repo.write("words.py", "WORD = 'fine'")
    member(repo)
    asserting(repo, FUNCTION)
    base = repo.commit()
    assert repo.run("--base", base).json["loosened"] == []
    repo.write("words.py", "WORD = 'e'")
    record = repo.run("--base", base).json
    assert sorted(each["message"] for each in record["loosened"]) == [
        "The code of the assertions that use checks.py:score changed.",
        "demo/good: its code changed.",
    ]
    rude = [each for each in repo.judgements() if each["case"] == "c1"]
    assert {(each["side"], each.get("purpose", "answers"), each["score"]) for each in rude} == {
        ("head", "answers", 1),
        ("base", "answers", 1),
        ("base", "judge", 0),
    }


@both_kinds
def test_the_code_never_gets_the_github_token(repo, checks, code, monkeypatch):
    for name, value in {"GITHUB_TOKEN": "ghs_made_up", "OTHER": "ghs_made_up", "STAGE": "test"}.items():
        monkeypatch.setenv(name, value)
    checks("'ghs_made_up' not in os.environ.values() and os.environ['STAGE'] == 'test'")
    member(repo, code | {"env": ["OTHER", "STAGE"]})
    repo.run()
    assert [each["score"] for each in repo.judgements()] == [1, 1]


@pytest.mark.parametrize("use", ["member", "metric", "python", "command"])
def test_no_code_runs_where_targets_are_refused(repo, checks, use):
    member(repo)
    if use != "member":
        (repo.root / "evalsets/set.yaml").unlink()
        asserting(repo, {"metric": {"metric": "demo/good"}, "python": FUNCTION, "command": COMMAND}[use])
    assert run(RunOptions(policy=Policy(allow_targets=False))).verdict == "INCOMPLETE"
    assert not checks.mark.exists()


def test_no_file_outside_the_repository_is_read_for_a_manifest(repo, tmp_path):
    member(repo, {"python": "../private.py:score"})
    seen = []
    for name in ("first", "second"):
        (tmp_path / "private.py").write_text(f"def {name}(): ...")
        record = run(RunOptions(policy=Policy(allow_targets=False)))
        seen.append((record.findings, record.sets[0].members[0].hash))
    assert seen[0] == seen[1]


def test_calibrate_and_eval_run_the_repositorys_code(repo, checks):
    member(repo, rows=responses("fine", "also fine", expected="PASS"))
    assert mizan("calibrate", "demo/set").code == 0
    assert checks.mark.exists()
    assert mizan("eval", "run", "--metric", "demo/good", "--field", "response=fine", "-o", "json").json["Score"] == 1
    assert mizan("eval", "run", "--set", "evalsets/set.yaml", "--field", "response=fine").code == 0


def test_an_imported_templates_code_never_runs(repo, checks, tmp_path):
    other = Repo(tmp_path / "other")
    other.template("theirs/code", kind="code", prompt="", code=COMMAND)
    other.commit()
    repo.write("mizan.yaml", {"imports": [{"source": other.root.as_uri(), "ref": "main"}]})
    locked = mizan("lock")
    assert locked.code == 0, locked
    repo.evalset(members=["theirs/code"], rows=responses("fine", expected="PASS"))
    asserting(repo, {"metric": "theirs/code"})
    assert [each["verdict"] for each in repo.run().json["sets"]] == ["INCOMPLETE"] * 2
    assert mizan("calibrate", "demo/set").code == 3
    for _ in ("from the imports", "from the registry"):
        result = mizan("eval", "run", "--metric", "theirs/code", "--field", "response=fine")
        assert result.code == 1 and "is never run" in result.stderr
        assert mizan("registry", "import", other.root).code == 0
    assert not checks.mark.exists()
