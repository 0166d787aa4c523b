"""action.yml, its steps, and every workflow that we have or write."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.repos import PROJECT_ROOT, mizan

TOOLS = Path(sys.executable).parent
JUDGES = ("local", "gemini-3.5-flash", "gemini:gemini-3.5-flash", "openai:judge")


@pytest.fixture
def workflows(repo, monkeypatch):
    for number, judge in enumerate(JUDGES):
        monkeypatch.setenv("MIZAN_DEFAULT_MODEL", judge)
        pinned = [f"--action=acme/mizan-action@{'a' * 40}"] if number else []
        assert mizan("init", "--full", number, *pinned).code == 0
    ours = [*PROJECT_ROOT.glob(".github/workflows/*"), *PROJECT_ROOT.glob("examples/*/.github/workflows/*")]
    return [*repo.root.glob("*/.github/workflows/*"), *ours]


def assert_clean(*command):
    done = subprocess.run(command, cwd=PROJECT_ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_zizmor_finds_nothing(workflows):
    assert_clean(TOOLS / "zizmor", "--offline", "--strict-collection", "action.yml", *workflows)


def test_the_files_match_githubs_schemas(workflows):
    assert_clean(TOOLS / "check-jsonschema", "--builtin-schema=vendor.github-actions", "action.yml")
    assert_clean(TOOLS / "check-jsonschema", "--builtin-schema=vendor.github-workflows", *workflows)


def test_actionlint_and_shellcheck_find_nothing(workflows, needs):
    assert_clean(needs.program("actionlint"), *workflows)
    assert_clean(needs.program("shellcheck"), "action/step.sh")


@pytest.fixture
def step(tmp_path):
    def run(name, **variables):
        output = tmp_path / "output"
        output.write_text("")
        runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": str(output), "GITHUB_EVENT_NAME": "push"}
        command = [sys.executable, "-I", "-S", PROJECT_ROOT / "action/steps.py", name]
        subprocess.run(command, env=runner | variables, check=True, capture_output=True)
        return dict(line.split("=", 1) for line in output.read_text().splitlines())

    return run


def test_inputs_become_arguments_whatever_they_hold(step):
    inputs = {"SETS": "a/b, my sets/c.yaml\n--no-cache\n", "TAGS": "x,y", "MAX_COST": "1.5", "MODEL": "a\nb=c"}
    plan = step("plan", **{f"ACTION_{name}": value for name, value in inputs.items()})
    flags = ["--model=a\nb=c", "--max-cost=1.5", "--tag=x", "--tag=y"]
    assert json.loads(plan["arguments"])[2:] == [*flags, "--", "a/b", "my sets/c.yaml", "--no-cache"]


def test_a_misspelt_switch_is_refused(step):
    with pytest.raises(subprocess.CalledProcessError) as raised:
        step("plan", ACTION_VALIDATE_ONLY="yes")
    assert b"validate-only must be true or false" in raised.value.stderr


@pytest.mark.parametrize(
    ("variables", "lock", "restores_model"),
    [
        ({}, "run.txt", True),
        ({"ACTION_MODEL": "local:org/model"}, "run.txt", True),
        ({"ACTION_MODEL": "openai:judge"}, "run.txt", False),
        ({"MIZAN_MODEL_DIR": "/models"}, "run.txt", False),
        ({"ACTION_VALIDATE_ONLY": "True"}, "validate.txt", False),
        ({"GITHUB_EVENT_NAME": "workflow_run"}, "validate.txt", False),
    ],
)
def test_only_what_the_run_needs_is_installed_and_restored(step, variables, lock, restores_model):
    plan = step("plan", **variables)
    assert (Path(plan["lock"]).name, bool(plan["models"])) == (lock, restores_model)


@pytest.mark.parametrize("spellings", [(".", "", "./"), ("evals", "./evals", "evals/")])
def test_a_folder_has_one_cache_however_it_is_spelt(step, spellings):
    """The reusable workflow passes an empty path where the Action's own default is a dot."""
    (prefix,) = {step("plan", ACTION_FOLDER=folder)["results-prefix"] for folder in spellings}
    assert prefix != step("plan", ACTION_FOLDER="other")["results-prefix"]


def test_the_model_is_saved_again_only_when_it_changed(step):
    plan = step("plan")
    weights = Path(plan["models"]) / "weights"
    keys = [step("keys", ACTION_PLAN=json.dumps(plan))["models-key"]]
    weights.parent.mkdir(parents=True)
    for content in ("part", "whole", "whole"):
        weights.write_text(content)
        keys.append(step("keys", ACTION_PLAN=json.dumps(plan))["models-key"])
    assert keys[0] == "" and keys[1] != keys[2] == keys[3] and keys[3].startswith(plan["models-prefix"])
