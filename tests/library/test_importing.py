import pytest

from mizan_action.support import limits
from tests.library.commands import actions, create, fails, get, ids, succeeds
from tests.repos import evalset_data, template_data

STRATEGIES = ("newer", "skip", "overwrite", "fork")
# Edited here, incoming version, incoming prompt: the action of each strategy.
TABLE = {
    "same": (False, "1.0.0", "Old", "unchanged unchanged unchanged unchanged"),
    "same-dirty": (True, "1.0.0", "Old", "unchanged unchanged unchanged unchanged"),
    "dirty": (True, "2.0.0", "New", "skipped skipped updated forked"),
    "newer": (False, "v1.10", "New", "updated skipped updated updated"),
    "older": (False, "1.0.0-rc.1", "New", "skipped skipped updated skipped"),
    "equal": (False, "1.0.0+build", "New", "conflicted skipped updated forked"),
    "unparseable": (False, "next", "New", "conflicted skipped updated forked"),
}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_reconciliation_table(repo, strategy):
    for slug in TABLE:
        repo.template(f"a/{slug}", prompt="Old")
    actions(".")
    for slug, (dirty, version, prompt, _) in TABLE.items():
        repo.template(f"a/{slug}", prompt=prompt, version=version)
        if dirty:
            succeeds("registry", "update", f"a/{slug}")
    repo.template("a/absent")
    expected = {f"a/{slug}": row[3].split()[STRATEGIES.index(strategy)] for slug, row in TABLE.items()}
    before = succeeds("registry", "list", "-o", "json").json

    assert actions(".", "--strategy", strategy, "--dry-run") == {"a/absent": "inserted", **expected}
    assert succeeds("registry", "list", "-o", "json").json == before
    assert actions(".", "--strategy", strategy) == {"a/absent": "inserted", **expected}

    after = {entry["ID"]: entry for entry in succeeds("registry", "list", "-o", "json").json}
    for old in before:
        new, action = after[old["ID"]], expected[old["ID"]]
        if action == "updated":
            assert (new["MetricPromptTemplate"], new["Dirty"], new["CreatedAt"]) == ("New", False, old["CreatedAt"])
        else:
            assert new == old
        assert (old["ID"].replace("a/", "a-fork/") in after) == (action == "forked")


def test_the_report(repo):
    repo.template("a/one")
    counts = "1 inserted, 0 updated, 0 skipped, 0 conflicted, 0 unchanged, 0 forked (source: ./packs/a)"
    assert succeeds("registry", "import", "./packs/a", "--dry-run").stdout.startswith(
        f"dry run (no changes written): {counts}"
    )
    assert succeeds("registry", "import", "./packs/a").stdout == f"{counts}\n  inserted: a/one\n"
    assert get("a/one")["Source"] == "pack:a@./packs/a"
    assert succeeds("registry", "import", ".", "-o", "json").json == {
        "Source": {"Type": "local", "Origin": "."},
        "Strategy": "newer",
        "DryRun": False,
        **dict.fromkeys(["Inserted", "Updated", "Skipped", "Conflicted", "Forked"], 0),
        "Unchanged": 1,
        "Entries": [{"ID": "a/one", "Action": "unchanged", "Reason": "unchanged (same content)"}],
    }


def test_a_fork_is_never_overwritten(repo):
    create("a/b", "--version", "1.0.0")
    repo.template("a/b", prompt="First")
    assert [actions(".", "--strategy", "fork")["a/b"] for _ in range(2)] == ["forked", "unchanged"]
    repo.template("a/b", prompt="Second")
    assert actions(".", "--strategy", "fork") == {"a/b": "conflicted"}
    assert get("a-fork/b")["MetricPromptTemplate"] == "First"


def test_flip_is_three_valued_although_the_hash_is_not(repo):
    repo.template("a/b", "pairwise")
    actions(".")
    absent = get("a/b")
    repo.template("a/b", "pairwise", autorater={"flipEnabled": False})
    assert actions(".") == {"a/b": "conflicted"}
    actions(".", "--strategy", "overwrite")
    explicit = get("a/b")
    assert explicit["ContentHash"] == absent["ContentHash"]
    assert (absent["FlipEnabled"], explicit["FlipEnabled"]) == (True, False)


def test_import_is_lenient(repo):
    text = """
    contentHash: ignored
    metadata: {id: a/b, version: 1.10, name: 007, tags: [2026, true], colour: red}
    spec:
      kind: classify
      choices: [yes, no, 1.50]
      inputs: [{name: response, required: yes, note: x}]
      ratingRubric: {g: {1: 10}}
      autorater: {model: publishers/google/models/gemini-3.5-flash}
    """
    repo.write("templates/b.yml", "\ufeff" + text.replace("\n", "\r\n"))
    repo.write("templates/c.yaml", "metadata: {id: a/c}\nspec: {kind: single}\n---\nsecond: document")
    actions(".")
    entry = get("a/b")
    assert (entry["Version"], entry["Name"], entry["Tags"]) == ("1.10", "007", ["2026", "true"])
    assert (entry["choices"], entry["ratingRubric"]) == (["yes", "no", "1.50"], {"g": {"1": "10"}})
    assert (entry["AutoraterModel"], entry["Inputs"][0]["Required"]) == ("gemini-3.5-flash", True)
    assert get("a/c")["Version"] == ""


@pytest.mark.parametrize(
    "content",
    [
        "a: [",
        "",
        "metadata: {id: z/a, id: z/b}\nspec: {kind: single}",
        "metadata: {id: z/a}\nspec: {kind: single, autorater: {samplingCount: many}}",
        evalset_data(),
        template_data("Z/Capital"),
        template_data("z/../../up"),
        template_data("z/bad", "compair"),
        template_data("z/bad", autorater={"model": "projects/p/locations/l/models/m"}),
        template_data("z/bad", autorater={"model": "../m"}),
    ],
)
def test_one_bad_file_stops_the_whole_import(repo, registry_file, content):
    repo.template("a/good")
    repo.write("packs/z/templates/bad.yaml", content)
    assert "./packs/z/templates/bad.yaml:" in fails("registry", "import", ".", "--namespace", "a")
    assert not registry_file.exists()


def test_only_regular_template_files_of_the_namespace_are_taken(repo, tmp_path):
    repo.template("a/one")
    repo.template("b/two")
    repo.write("packs/a/evalsets/set.yaml", evalset_data())
    outside = repo.write("../outside/templates/x.yaml", template_data("a/outside"))
    (repo.root / "packs/a/templates/link.yaml").symlink_to(outside)
    (repo.root / "packs/linked").symlink_to(tmp_path / "outside")
    assert actions(".", "--namespace", "a") == {"a/one": "inserted"}
    assert "no templates of the namespace 'c'" in succeeds("registry", "import", ".", "--namespace", "c").stderr
    assert "or else from templates/" in succeeds("registry", "import", "packs/a/templates").stderr


def test_an_id_in_two_packs_is_reconciled_with_itself(repo):
    repo.write("packs/a/templates/x.yaml", template_data("a/x", version="1.0.0"))
    repo.write("packs/b/templates/x.yaml", template_data("a/x", version="2.0.0"))
    for flags in (["--dry-run"], []):
        assert succeeds("registry", "import", ".", *flags).stdout.count("1 inserted, 1 updated") == 1
    assert get("a/x")["Version"] == "2.0.0"


@pytest.mark.parametrize("source", ["draft.yaml", "drafts/one.yaml", "missing", "missing.yaml", "./no.such/folder"])
def test_a_source_must_be_a_folder(repo, source):
    repo.write("draft.yaml", template_data())
    repo.write("drafts/one.yaml", template_data())
    assert "is not a directory" in fails("registry", "import", source)


def test_too_many_templates(repo, monkeypatch):
    monkeypatch.setattr(limits, "TEMPLATES_PER_IMPORT", 1)
    repo.template("a/one")
    repo.template("a/two")
    assert "at most 1 templates" in fails("registry", "import", ".")
    assert ids() == []
