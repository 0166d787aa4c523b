"""The real action.yml and the workflows of `mizan init`, run by act with nothing but loopback to reach."""

import functools
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from mizan_action.scaffold.init import ACTION
from tests.ci.hosted import FORK
from tests.fakes.actions import write_stand_ins
from tests.fakes.github import READ_ONLY, REPOSITORY, TOKEN
from tests.repos import PROJECT_ROOT, mizan

ISOLATED = "ISOLATED_FROM_THE_NETWORK"
WORKFLOW, FORKS_WORKFLOW = ".github/workflows/mizan.yml", ".github/workflows/mizan-forks.yml"


def on_loopback_only(test):
    """Run the test again in a network namespace of its own, where its fake servers then start too."""

    @functools.wraps(test)
    def isolated(request, needs, **fixtures):
        needs.program("act")
        options = [f"--wheels={needs.option('--wheels')}"]
        if os.environ.get(ISOLATED):
            return test(request, needs, **fixtures)
        if description := request.config.getoption("--github-openapi"):
            options.append(f"--github-openapi={description}")
        script = f'{needs.program("ip")} link set lo up && {ISOLATED}=1 exec "$@"'
        again = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", request.node.nodeid, *options]
        command = [needs.program("unshare"), "--map-root-user", "--net", "sh", "-c", script, "sh", *again]
        done = subprocess.run(command, cwd=PROJECT_ROOT, capture_output=True, text=True, check=False)
        if done.returncode or "1 passed" not in done.stdout:
            pytest.fail(done.stdout + done.stderr, pytrace=False)
        return None

    return isolated


class Runner:
    """Each job starts on a clean machine, and only the stand-ins' store outlives it."""

    def __init__(self, hosted, folder, checkout):
        self.hosted, self.store, self.temp, self._folder = hosted, folder / "store", folder / "store/temp", folder
        action = folder / "action"
        for name in ("action", "mizan_action", "packs", "requirements", "schemas"):
            shutil.copytree(PROJECT_ROOT / name, action / name, ignore=shutil.ignore_patterns("__pycache__"))
        steps = yaml.safe_load(shutil.copy(PROJECT_ROOT / "action.yml", action / "action.yml").read_bytes())["runs"][
            "steps"
        ]
        self._flags = [f"--local-repository={ACTION}={action}", *write_stand_ins([checkout, *steps], self.store)]

    def job(self, event_name, event, commit, workflow, wheels=None, flags=()):
        """Without `wheels`, any attempt to install fails."""
        shutil.rmtree(self.temp, ignore_errors=True)
        self.temp.mkdir()
        (self._folder / "event.json").write_text(json.dumps(event))
        checkout = self.hosted.checkout(commit).root
        url, wheels = self.hosted.github.url, wheels or self.temp
        variables = {"GITHUB_API_URL": url, "GITHUB_SERVER_URL": url, "GITHUB_REPOSITORY": REPOSITORY}
        variables |= {"SHA_REF": commit, "CLONE": checkout, "PIP_CONFIG_FILE": os.devnull}
        variables |= {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels, "UV_OFFLINE": 1, "UV_FIND_LINKS": wheels}
        command = ["act", event_name, f"--eventpath={self._folder / 'event.json'}", f"--workflows={workflow}"]
        command += ["--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-", "--no-cache-server"]
        command += ["--no-skip-checkout"]
        command += [f"--secret=GITHUB_TOKEN={TOKEN}", *(f"--env={name}={value}" for name, value in variables.items())]
        # act hands its own environment to the job, so it gets a bare one.
        bare = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "ACT_DISABLE_VERSION_CHECK": "1"}
        merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run([*command, *self._flags, *flags], cwd=checkout, env=bare, check=False, **merged)

    def cached(self):
        return sorted(entry.name.split("-")[1] for entry in (self.store / "cache").iterdir())

    def installed(self):
        return {path.name.split("-")[0] for path in self.temp.glob("mizan/packages-*/lib/*/site-packages/*.dist-info")}


def start(hosted, tmp_path, inputs):
    """`mizan init`, with these inputs on the Action, and a step on either side that records what the caller sees."""
    assert mizan("init").code == 0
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
    runner = start(hosted, tmp_path, {"sets": "demo/set\n", "comment-key": key, "max-calls": "10"})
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
