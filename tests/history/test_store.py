"""The branch, its format, and reading it back."""

import gzip
import json
import re

import pytest

from mizan_action.history import snapshot
from mizan_action.history.archive import Archive
from mizan_action.history.branch import BRANCH, RemoteBranch, local_branch
from mizan_action.history.nightly import earlier_nights
from mizan_action.support.git import GitError
from tests.history.years import MEMBERS, Years, commit_files
from tests.racing import race
from tests.repos import PROJECT_ROOT, Repo, mizan, responses

APPEND = """
import sys
from pathlib import Path
from mizan_action.history.branch import remote_branch
with remote_branch(Path(), "") as branch:
    wait_for_the_others()  # All have now seen the same tip.
    branch.append({sys.argv[1]: b"run"}, "Record")
"""


@pytest.fixture
def origin(repo, tmp_path):
    repo.commit()
    repo.git("init", "--quiet", "--bare", "../origin.git")
    repo.git("remote", "add", "origin", "../origin.git")
    bare = Repo(tmp_path / "origin.git")
    bare.git("config", "uploadpack.allowFilter", "true")
    return bare


@pytest.fixture
def years(tmp_path):
    return Years(tmp_path / "out", [f"c{number}" for number in range(12)], MEMBERS[:2])


def opened(origin, tmp_path):
    (tmp_path / "scratch").mkdir()
    return RemoteBranch(tmp_path / "scratch", str(origin.root))


def listed(*arguments):
    return [run["started_at"][8:10] for run in mizan("history", "-o", "json", *arguments).json["runs"]]


@pytest.mark.parametrize("earlier", [[], ["old"]])
def test_runs_that_push_at_once_all_land(origin, earlier):
    commit_files(origin.root, [{name: b""} for name in earlier])
    race(APPEND, "abcd")
    assert origin.git("ls-tree", "--name-only", BRANCH).split() == [*"abcd", *earlier]
    assert origin.git("rev-list", "--count", BRANCH) == str(4 + len(earlier)) and not origin.git(
        "fsck", "--no-dangling"
    )


def test_a_push_that_a_rule_rejects_is_given_up(origin, tmp_path):
    origin.write("hooks/pre-receive", "#!/bin/sh\necho Protected branch >&2; echo >> tries; exit 1\n").chmod(0o755)
    with pytest.raises(GitError, match="Protected branch"):
        opened(origin, tmp_path).append({"a": b""}, "Record")
    assert (origin.root / "tries").read_text() == "\n" * 3


def test_only_the_files_that_are_read_are_fetched(origin, years, tmp_path, monkeypatch):
    monkeypatch.setattr("mizan_action.history.nightly.REMEMBERED_NIGHTS", 3)
    last = [years.night() for _ in range(9)][-1]
    years.commit(origin.root)
    branch = opened(origin, tmp_path)
    assert [night.started_at[8:10] for night in earlier_nights(Archive(branch), last.run)] == ["07", "08", "09"]
    branch.append({"new": b"run"}, "Record")
    kinds = Repo(tmp_path / "scratch").git("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").split()
    assert (kinds.count("blob"), kinds.count("commit")) == (4, 2)


def test_history_fetches_if_it_can(repo, origin, years):
    assert listed() == [] and "no run is recorded" in mizan("history").stderr
    for _ in range(3):
        years.night()
    years.commit(origin.root)
    assert (listed("--no-fetch"), listed(), listed("--limit=2")) == ([], ["03", "02", "01"], ["03", "02"])
    repo.git("remote", "set-url", "origin", "../gone.git")
    offline = mizan("history")
    assert offline.code == 0 and "Cannot fetch" in offline.stderr
    assert all(word in offline.stdout for word in ("2025-01-03 03:17", "support/polite", "steady"))


def test_history_of_one_set_by_id_or_path(repo, years, tmp_path):
    repo.evalset("support/replies", rows=responses("Hi."))
    repo.commit()
    years.night()
    years.set_id = "support/other"
    years.night()
    years.commit(repo.root)
    assert listed("support/replies", "--limit=1") == listed("evalsets/replies.yaml") == ["01"]
    unknown = mizan("history", "support/replys")
    assert unknown.code == 2 and "support/replies" in unknown.stderr


def test_a_run_is_one_row_of_a_usual_terminal(repo, years, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    repo.commit()
    for drop in [0] * 8 + [3]:
        years.night(drop)
    years.commit(repo.root)
    assert re.search("2025-01-09 03:17 +night .* FAILED, drifted", mizan("history").stdout)


def test_history_needs_a_repository(repo):
    result = mizan("history")
    assert result.code == 2 and "not in a git repository" in result.stderr


def test_damaged_and_newer_records_are_skipped_with_a_warning(repo, years):
    repo.commit()
    for _ in range(6):
        years.night()
    (first, _), (second, _), _, _, (_, fifth_cases), (_, sixth_cases) = years.runs
    unaligned = json.loads(gzip.decompress(years.runs[4][fifth_cases]))
    unaligned["sets"]["support/replies"]["ids"].pop()
    damage = {first: b"{", second: b'{"format": 3}', "README.md": b"Ours.", sixth_cases: b"\x1f\x8b cut"}
    damage[fifth_cases] = gzip.compress(json.dumps(unaligned).encode())
    commit_files(repo.root, [*years.runs, damage])
    result = mizan("history", "--html=site", "-o", "json")
    assert len(result.json["runs"]) == 4
    assert (result.stderr.count("is damaged"), result.stderr.count("a newer release")) == (3, 1)
    years.contents |= damage
    drift = years.night().run.sets[0].members[0].drift
    assert (drift.status, drift.nights) == ("steady", 4)


def test_format_1_opens(repo):
    sample = PROJECT_ROOT / "tests/samples/history-v1"
    repo.commit()
    commit_files(repo.root, [{str(path.relative_to(sample)): path.read_bytes() for path in sample.rglob("*.json*")}])
    archive = Archive(local_branch(repo.root, fetch=False))
    (ids,) = archive.ids()
    runs, cases, texts = archive.runs(ids), archive.cases(ids), archive.texts(ids)
    assert [(run.kind, run.verdict) for run in runs.values()] == [
        ("push", "PASSED"),
        *[("night", "PASSED")] * 2,
        ("night", "FAILED"),
    ]
    member = cases[ids[-1]].sets["support/replies"].members["support/helpful"]
    assert (len(member.scores), member.watch.anchor, member.watch.drifted) == (8, ids[1:3], ids[3:])
    assert texts[ids[-1]].sets["support/replies"]["c0"].inputs == {"response": "No."}
    assert runs[ids[-1]].sets[0].members[0].setup == ["detail"]
    assert mizan("history", "--html=site").code == 0


def test_format_2_opens(repo):
    sample = PROJECT_ROOT / "tests/samples/history-v2"
    repo.commit()
    commit_files(repo.root, [{str(path.relative_to(sample)): path.read_bytes() for path in sample.rglob("*.json*")}])
    archive = Archive(local_branch(repo.root, fetch=False))
    judged, invalid = archive.runs(archive.ids()[0]).values()
    checks, scored = judged.sets
    assert (judged.known_sets, scored.aggregation.scale) == (["demo/checks", "demo/set"], (0, 1))
    assert (checks.assertions.failed, checks.reasons) == (1, ["1 of 4 cases failed an assertion: c0."])
    assert archive.cases([judged.id])[judged.id].sets["demo/checks"].assertions.scores == [0, 1, 1, 1]
    assert (invalid.sets, invalid.verdict, len(invalid.reasons)) == ([], "FAILED", 2)


def test_a_night_claims_to_detect_only_a_drop_that_can_happen(years):
    drift = [years.night() for _ in range(3)][-1].run.sets[0].members[0].drift
    assert drift.detectable > 4 and years.record.sets[0].members[0].drift.detectable is None


def test_of_a_large_set_the_same_cases_are_kept_whatever_their_order(years, monkeypatch):
    monkeypatch.setattr(snapshot, "MOST_CASES", 4)
    first = years.night()
    years.ids.reverse()
    kept = [each.cases.sets["support/replies"].ids for each in (first, years.night())]
    assert len(kept[0]) == 4 and kept[0] == kept[1][::-1] and first.run.sets[0].members[0].scored == 12


def test_another_setup_starts_a_new_reference_and_going_back_resumes_the_old_one(repo, years):
    for _ in range(3):
        years.night()
    changed = years.night(3, setup=["select tone", "detail"]).run.sets[0].members[0].drift
    assert (changed.status, changed.differences[0].detail) == ("learning", "from none to select tone, detail")
    assert years.night().run.sets[0].members[0].drift.nights == 3
    repo.commit()
    years.commit(repo.root)
    assert "2025-01-04 support/helpful changed: the setup" in mizan("history").stdout


def test_a_drift_that_is_still_open_does_not_call_a_rise_a_drop(tmp_path):
    years = Years(tmp_path, [f"c{number}" for number in range(40)], MEMBERS[:1])
    for drop in [0] * 14 + [0.25] * 7:
        years.night(drop)
    drift = years.night().run.sets[0].members[0].drift
    assert drift.status == "drifted" and drift.delta > 0
    assert "too soon" in years.record.sets[0].reasons[0] and "dropped" not in years.record.sets[0].reasons[0]


def test_a_metric_that_a_set_has_twice_is_two_members(tmp_path):
    night = Years(tmp_path, ["a", "b"], [MEMBERS[0]] * 2).night()
    assert list(night.cases.sets["support/replies"].members) == ["support/helpful", "support/helpful#2"]


def test_a_local_run_is_in_results_but_apart_from_single_evaluations(repo, openai):
    repo.template(kind="pointwise")
    repo.evalset(rows=responses("Fine.", "Something rude."))
    repo.run("--shard=1/2")
    repo.run()
    assert mizan("eval", "run", "--metric=demo/good", "--field=response=Fine.").code == 0
    rows = mizan("results", "list", "-o", "json").json
    assert [(row["RunKind"], row["Outcome"]["Score"]) for row in rows] == [("single", 5), ("set-run", 3)]
    assert "3 (mean)" in mizan("results", "list").stdout
    shown = mizan("results", "show", rows[1]["RunID"]).stdout
    assert "demo/set" in shown and not any(unknown in shown for unknown in ("SamplingCount", "Flip", "Inputs"))
    for command in ("summary", "trend"):
        single, runs = (mizan("results", command, "--metric=demo/good", "-ojson", *flag) for flag in ([], ["--runs"]))
        assert (single.json[0]["mean"], runs.json[0]["mean"]) == (5, 3) and "--runs" in single.stderr


def test_a_broken_results_store_only_warns(repo, openai, monkeypatch):
    repo.template()
    repo.evalset(rows=responses("Fine."))
    monkeypatch.setenv("MIZAN_RESULTS_DB", str(repo.write("notes.txt", "Mine.")))
    result = repo.run()
    assert result.code == 0 and "not in `mizan results`" in result.stderr
