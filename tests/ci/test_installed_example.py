"""An application under src/, installed by its workflow's own step, and gated through action.yml under act."""

import shutil

import yaml

from tests.ci.act import WORKFLOW, Runner, on_loopback_only
from tests.ci.test_examples import edit
from tests.repos import PROJECT_ROOT


@on_loopback_only
def test_a_bad_pull_request_goes_red_and_a_harmless_one_green(request, needs, hosted, github, tmp_path):
    hosted.origin.git("rm", "-rq", ".")
    shutil.copytree(PROJECT_ROOT / "examples/installed", hosted.origin.root, dirs_exist_ok=True)
    hosted.base = hosted.origin.commit()
    checkout = yaml.safe_load((hosted.origin.root / WORKFLOW).read_bytes())["jobs"]["judge"]["steps"][0]
    runner = Runner(hosted, tmp_path, checkout)

    def pull_request():
        hosted.propose()
        event = {"action": "synchronize", "pull_request": hosted.pull}
        job = runner.job("pull_request", event, hosted.merge, WORKFLOW, needs.option("--wheels"))
        assert github.checks, job.stdout
        return job.returncode, github.checks[-1]["conclusion"], github.comments[0]["body"]

    edit(hosted, "src/returns/policy.py", "RETURN_DAYS = 30", "RETURN_DAYS = 3")
    code, conclusion, comment = pull_request()
    assert (code, conclusion, "`shoes`, `late`" in comment) == (1, "failure", True), comment

    edit(hosted, "src/returns/policy.py", "RETURN_DAYS = 3", "RETURN_DAYS = 30")
    edit(hosted, "src/returns/bot.py", "You can send it back", "Send it back to us")
    code, conclusion, comment = pull_request()
    assert (code, conclusion, "7 cases paired" in comment) == (0, "success", True), comment
