"""Running workflows with act, with nothing but loopback to reach."""

import functools
import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from mizan_action.scaffold.init import ACTION
from tests.fakes.actions import write_stand_ins
from tests.fakes.github import REPOSITORY, TOKEN
from tests.repos import PROJECT_ROOT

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
        options += ["-q", "-p", "no:cacheprovider", "--disable-plugin-autoload"]
        again = [sys.executable, "-m", "pytest", request.node.nodeid, *options]
        command = [needs.program("unshare"), "--map-root-user", "--net", "sh", "-c", script, "sh", *again]
        done = subprocess.run(command, cwd=PROJECT_ROOT, capture_output=True, text=True, check=False)
        if done.returncode or "1 passed" not in done.stdout:
            pytest.fail(done.stdout + done.stderr, pytrace=False)
        return None

    return pytest.mark.slow(isolated)


class Runner:
    """Each job starts on a clean machine, and only the stand-ins' store outlives it."""

    def __init__(self, hosted, folder, checkout):
        self.hosted, self.store, self.temp, self._folder = hosted, folder / "store", folder / "store/temp", folder
        action = folder / "action"
        # Other tests write bytecode meanwhile, under a temporary name that ends in digits.
        for name in ("action", "mizan_action", "packs", "requirements", "schemas"):
            shutil.copytree(PROJECT_ROOT / name, action / name, ignore=shutil.ignore_patterns("*.pyc.*"))
        definition = shutil.copy(PROJECT_ROOT / "action.yml", action / "action.yml")
        steps = yaml.safe_load(definition.read_bytes())["runs"]["steps"]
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
