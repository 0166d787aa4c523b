"""The real action.yml and the workflows of `mizan init`, run by act with nothing but loopback to reach."""

import json
import zipfile
from pathlib import Path

import yaml

from tests.ci.act import FORKS_WORKFLOW, WORKFLOW, Runner, on_loopback_only
from tests.ci.hosted import FORK
from tests.fakes.github import READ_ONLY
from tests.repos import mizan


def start(hosted, tmp_path, inputs):
    """`mizan init`, with these inputs on the Action, and a step on either side that records what the caller sees."""
    assert mizan("init", "--full").code == 0
    workflow = yaml.safe_load((hosted.origin.root / WORKFLOW).read_bytes())
    workflow["on"] = workflow.pop(True)
    checkout, action = workflow["jobs"]["judge"]["steps"]
    facts = "command -v python3 uv mizan; env | grep -E '^(PATH|PYTHON|MIZAN|LD_|VIRTUAL)'; git status --short"
    look = f"{{ {facts}; }} | sort > {tmp_path}"
    outputs = {"OUTPUTS": "${{ toJSON(steps.judged.outputs) }}"}
    after = {"if": "always()", "env": outputs, "run": f'echo "$OUTPUTS" > {tmp_path}/outputs; {look}/after'}
    steps = [checkout, {"run": f"{look}/before"}, {**action, "id": "judged", "with": inputs}, after]
    workflow["jobs"]["judge"]["steps"] = steps
    hosted.origin.write(WORKFLOW, workflow)
    for module in ("yaml.py", "json.py", "pip.py"):
        hosted.origin.write(module, "raise SystemExit('The repository is not on the path of the Action.')")
    hosted.base = hosted.origin.commit()
    return Runner(hosted, tmp_path, checkout)


@on_loopback_only
def test_a_pull_request_fails_cold_and_passes_warm(request, needs, hosted, github, openai, tmp_path):
    hosted.origin.write("mizan.yaml", {"defaultModel": "openai:judge"})
    hosted.origin.evalset("demo/other", rows=[{"response": "Not asked for."}])
    key = 'it\'s "$(a)" key'
    runner = start(hosted, tmp_path, {"sets": "demo/set\n", "comment-key": key, "max-calls": "50"})
    judge = [
        f"--secret=OPENAI_API_KEY={openai.environment['OPENAI_API_KEY']}",
        f"--var=OPENAI_BASE_URL={openai.url}/v1",
    ]

    hosted.answer("Fine.", "Something rude.")
    hosted.propose()
    cold = runner.job(
        "pull_request", {"pull_request": hosted.pull}, hosted.merge, WORKFLOW, needs.option("--wheels"), judge
    )
    outputs = json.loads((tmp_path / "outputs").read_text())
    assert (cold.returncode, outputs["verdict"], outputs["score"]) == (1, "FAILED", "0.5"), cold.stdout
    assert [(check["name"], check["conclusion"]) for check in github.checks] == [(f"Mizan ({key})", "failure")]
    (artifact,) = (runner.store / "artifacts").iterdir()
    assert {"run.json", "report.html"} <= set(zipfile.ZipFile(artifact).namelist())
    assert Path(outputs["run-folder"], "run.json").is_file()
    assert runner.cached() == ["packages", "results"] and "google_genai" in runner.installed()
    assert (tmp_path / "before").read_text() == (tmp_path / "after").read_text()

    paid = len(openai.calls)
    hosted.answer("Fine.", "Now polite.")
    hosted.propose()
    warm = runner.job("pull_request", {"pull_request": hosted.pull}, hosted.merge, WORKFLOW, flags=judge)
    assert warm.returncode == 0, warm.stdout
    assert ["Now polite." in prompt for prompt in openai.prompts[paid:]] == [True]
    assert ["PASSED" in comment["body"] for comment in github.comments] == [True]
    assert runner.cached() == ["packages", "results", "results"]


@on_loopback_only
def test_a_fork_is_validated_with_the_small_lock_and_its_scorecard_relayed(request, needs, hosted, github, tmp_path):
    runner = start(hosted, tmp_path, {"validate-only": True})
    hosted.origin.template(version="one")
    hosted.propose(source=FORK)
    writable, github.permissions = github.permissions, READ_ONLY
    fork = runner.job("pull_request", {"pull_request": hosted.pull}, hosted.merge, WORKFLOW, needs.option("--wheels"))
    assert fork.returncode == 1 and "file=packs/demo/templates/good.yaml" in fork.stdout, fork.stdout
    assert "pydantic" in runner.installed() and not runner.installed() & {"google_genai", "mistralrs", "aiohttp"}

    github.permissions = writable
    github.add_artifact(99, "mizan-run", (runner.store / "artifacts/mizan-run.zip").read_bytes())
    source = {"id": 99, "event": "pull_request", "head_sha": hosted.head, "head_branch": "change"}
    event = {"workflow_run": {**source, "head_repository": {"full_name": FORK}}}
    relay = runner.job("workflow_run", event, hosted.base, FORKS_WORKFLOW)
    assert relay.returncode == 0, relay.stdout
    assert ["validation error" in comment["body"] for comment in github.comments] == [True]
