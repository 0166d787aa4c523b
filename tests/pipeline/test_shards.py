"""`--shard` and `mizan merge`."""

import shutil

import pytest

from tests.fakes.openai import by_keywords, error
from tests.repos import mizan

GATE = {"threshold": 2, "gate": True, "maxErrorRate": 0.1}


def row(index, drop):
    score = 2 + index * 7 % 30 / 10 - (drop if index % 3 else 0)
    response = f"{'broken' if index == 6 else ''} score={score:.1f} n{index}"
    return {
        "id": f"c{index}",
        "response": response,
        "tags": ["even", "odd"][index % 2],
        "expected.demo/good": index > 9,
    }


def rows(drop=0):
    return [row(index, drop) for index in range(40)]


@pytest.fixture
def sharded(repo, openai):
    openai.judge = lambda prompt, request: "?" if "broken" in prompt else by_keywords(prompt, request)
    repo.template()
    repo.template("demo/rubric", "rubric", rubricGroups={"tone": ["Polite", "Short"]})
    members = ["demo/good", {"metric": "demo/rubric", "detail": True}]
    repo.write_set = lambda drop=0: repo.evalset(members=members, rows=rows(drop), aggregation=GATE)
    repo.write_set()
    repo.evalset("demo/tiny", rows=[{"response": "fine"}], aggregation={"threshold": 1})
    repo.commit()

    def run_shards(*flags, count=3):
        return [repo.run("--shard", f"{i}/{count}", "--out", f"parts/{i}", *flags) for i in range(1, count + 1)]

    repo.run_shards = run_shards
    return repo


def merged(*folders):
    return mizan("merge", *(folders or ["parts"]), "--out", "merged", "-o", "json")


def comparable(record):
    return {key: value for key, value in record.items() if key not in ("started_at", "seconds")}


@pytest.mark.parametrize(("drop", "flags", "code"), [(0, [], 0), (0, ["--tag", "odd"], 0), (1, ["--base", "main"], 1)])
def test_a_merge_is_exactly_the_unsharded_run(sharded, drop, flags, code):
    sharded.write_set(drop)
    whole = sharded.run("--no-cache", *flags)
    shards = sharded.run_shards("--no-cache", *flags)
    assert [(shard.code, shard.json["verdict"]) for shard in shards] == [(0, "SKIPPED")] * 3
    result = merged()
    assert (result.code, comparable(result.json)) == (whole.code, comparable(whole.json))
    assert sharded.judgements("merged") == sharded.judgements()
    assert result.code == code
    assert not drop or result.json["sets"][0]["members"][1]["change"]["confirmed"]


def test_a_case_keeps_its_shard_when_others_come_and_go(sharded):
    def cases_of_shard():
        sharded.run("demo/set", "--shard", "2/3")
        return {line["case"] for line in sharded.judgements()}

    before = cases_of_shard()
    sharded.evalset(rows=rows()[:0:-1])
    assert (cases_of_shard() - {"c0"}, 5 < len(before) < 25) == (before - {"c0"}, True)


def test_a_merge_needs_no_repository_and_no_judge_unless_it_must_confirm(sharded, openai, tmp_path, monkeypatch):
    sharded.run_shards("--base", "main")
    shutil.copytree("parts", tmp_path / "same")
    sharded.write_set(drop=1)
    sharded.run_shards("--base", "main")
    openai.judge = lambda *_: error(401, "No.")
    assert merged().json["verdict"] == "INCOMPLETE"
    monkeypatch.chdir(tmp_path)
    assert merged("same").json["verdict"] == "PASSED"
    result = merged(sharded.root / "parts")
    assert (result.code, "could not call a judge" in result.json["notices"][0]) == (3, True)


def truncate(repo):
    path = repo.root / "parts/2/judgements.jsonl"
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))


def other_cases(repo):
    repo.write_set(drop=1)
    repo.run("--shard", "2/3", "--out", "parts/2")


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda repo: shutil.rmtree("parts/2"), "Missing 1 shard: 2/3."),
        (lambda repo: (repo.root / "parts/2/run.json").write_text("{"), "is not a run record"),
        (lambda repo: shutil.copytree("parts/2", "parts/again"), "Shard 2/3 is given twice"),
        (lambda repo: repo.run("--shard", "2/3", "--out", "parts/2", "--model", "openai:other"), "another run"),
        (lambda repo: repo.run("--shard", "2/4", "--out", "parts/2"), "another run"),
        (other_cases, "another run"),
        (lambda repo: repo.run("--out", "parts/whole"), "not a shard"),
        (truncate, "of the shard's"),
        (lambda repo: shutil.rmtree("parts"), "Cannot read"),
    ],
)
def test_a_missing_repeated_or_foreign_shard_is_incomplete(sharded, damage, said):
    sharded.run_shards()
    damage(sharded)
    result = merged()
    assert (result.code, result.json["verdict"], said in result.stdout) == (3, "INCOMPLETE", True)


def test_a_shard_that_was_cut_short_says_so(sharded):
    assert sharded.run("--shard", "1/2", "--max-calls", 3).code == 3


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b"])
def test_a_malformed_shard_is_wrong_usage(sharded, shard):
    assert mizan("run", "--shard", shard).code == 2


def test_a_merge_never_overwrites_a_shard(sharded):
    sharded.run_shards(count=1)
    assert mizan("merge", "parts/1", "--out", "parts/1").code == 2
    assert merged().code == 0


def test_a_merge_never_overwrites_a_folder_that_it_was_given_and_cannot_use(sharded):
    sharded.run()
    before = sharded.judgements()
    assert (mizan("merge", "mizan-out").code, sharded.judgements()) == (2, before)


def test_an_earlier_merge_among_the_shards_is_named_and_is_no_foreign_shard(sharded):
    sharded.run_shards(count=1)
    first, again = (mizan("merge", "parts", "--out", "parts/merged") for _ in range(2))
    assert (first.code, again.code, "among the folders to merge" in again.stderr) == (0, 2, True)
