"""The reusable workflow, called as the docs say, under act."""

import json
import zipfile

import yaml

from tests.ci.act import Runner, on_loopback_only
from tests.fakes.actions import write_stand_ins
from tests.repos import PROJECT_ROOT

SHARDED, CALLER = ".github/workflows/sharded.yml", ".github/workflows/caller.yml"
# The target ends the job that asks it about the last case, if that job has been marked.
TARGET = 'case $(cat) in *c7*) if rm "$0" 2>/dev/null; then kill -9 $PPID; fi; esac; echo "Fine $$."'


@on_loopback_only
def test_a_crashed_shard_is_incomplete_and_the_next_run_finishes(request, needs, hosted, github, openai, tmp_path):
    text = (PROJECT_ROOT / SHARDED).read_text(encoding="utf-8")
    # act's jobs share one machine, and so must take turns.
    hosted.origin.write(SHARDED, text.replace("fail-fast: false", "fail-fast: false\n      max-parallel: 1"))
    secret = {"OPENAI_API_KEY": "${{ secrets.OPENAI_API_KEY }}"}
    judge = {"uses": f"./{SHARDED}", "with": {"max-shards": 2, "calls-per-shard": "1"}, "secrets": secret}
    note = {
        "run": f'echo "${{{{ needs.judge.outputs.verdict }}}} ${{{{ needs.judge.outputs.score }}}}" > {tmp_path}/said'
    }
    after = {"needs": "judge", "if": "always()", "runs-on": "ubuntu-latest", "steps": [note]}
    hosted.origin.write(CALLER, {"on": "pull_request", "jobs": {"judge": judge, "after": after}})
    hosted.origin.git("rm", "--quiet", "-r", "evalsets")
    hosted.base = hosted.origin.commit()
    target = {"command": ["sh", "-c", TARGET, str(tmp_path / "mark")], "concurrency": 1}
    rows = [{"id": f"c{number}"} for number in range(8)]
    hosted.origin.evalset(rows=rows, target=target, aggregation={"threshold": 0.9, "gate": True})
    hosted.propose()

    checkout, _, sign_in, *_ = yaml.safe_load(text)["jobs"]["plan"]["steps"]
    runner = Runner(hosted, tmp_path, checkout)
    flags = [*write_stand_ins([sign_in], runner.store), f"--var=OPENAI_BASE_URL={openai.url}/v1"]
    flags.append(f"--secret=OPENAI_API_KEY={openai.environment['OPENAI_API_KEY']}")

    def run(wheels=None):
        done = runner.job("pull_request", {"pull_request": hosted.pull}, hosted.merge, CALLER, wheels, flags)
        record = json.loads(zipfile.ZipFile(runner.store / "artifacts/mizan-run.zip").read("run.json"))
        return done, record

    (tmp_path / "mark").touch()
    crashed, record = run(needs.option("--wheels"))
    assert (crashed.returncode, record["verdict"]) == (1, "INCOMPLETE"), crashed.stdout
    assert ["Missing 1 shard" in comment["body"] for comment in github.comments] == [True]
    assert runner.cached() == ["packages", "results"]

    finished, record = run()
    assert (finished.returncode, (tmp_path / "said").read_text()) == (0, "PASSED 1\n"), finished.stdout
    assert (record["shard"], record["sets"][0]["scored"]) == (None, 8) and record["calls"]["cached"]
    assert [check["conclusion"] for check in github.checks] == ["failure", "success"]
    assert ["PASSED" in comment["body"] for comment in github.comments] == [True]
