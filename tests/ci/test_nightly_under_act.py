"""The workflows of `mizan init` that write the history, under act."""

import yaml

from tests.ci.act import WORKFLOW, Runner, on_loopback_only
from tests.repos import mizan

NIGHTLY = ".github/workflows/mizan-nightly.yml"


@on_loopback_only
def test_a_push_and_a_night_reach_the_history(request, needs, hosted, github, openai, tmp_path):
    assert mizan("init", "--full").code == 0
    commit = hosted.origin.commit()
    checkout, _ = yaml.safe_load((hosted.origin.root / NIGHTLY).read_bytes())["jobs"]["nightly"]["steps"]
    runner, key = Runner(hosted, tmp_path, checkout), openai.environment["OPENAI_API_KEY"]
    flags = [f"--secret=OPENAI_API_KEY={key}", f"--var=OPENAI_BASE_URL={openai.url}/v1"]
    event = {"ref": "refs/heads/main", "repository": {"default_branch": "main"}}
    for name, workflow, wheels in (("push", WORKFLOW, needs.option("--wheels")), ("schedule", NIGHTLY, None)):
        job = runner.job(name, event, commit, workflow, wheels, flags)
        assert job.returncode == 0, job.stdout
    runs = mizan("history", "-o", "json").json["runs"]
    assert [(run["kind"], run["commit"]) for run in runs] == [("night", commit), ("push", commit)]
    assert runs[0]["calls"]["made"] == runs[1]["calls"]["made"] > 0
