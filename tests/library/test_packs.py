import stat

import pytest

from mizan_action.evals import dry_run as trial
from tests.fakes.openai import error
from tests.library.commands import actions, create, fails, get, succeeds
from tests.repos import mizan

COMPLETE = ["--prompt", "Rate {{response}}", "--input", "response:text:true", "--license", "MIT", "--description", "D"]


def files_of(folder):
    return {path.name: path.read_bytes() for path in (folder / "templates").iterdir()}


def test_author_export_validate_and_import_elsewhere(repo, monkeypatch):
    hashes = [create(f"acme/{slug}", *COMPLETE, "--model", "local")["ContentHash"] for slug in ("tone", "clarity")]
    create("other/one")
    assert succeeds("pack", "init", "packs/acme", "--name", "acme").stdout == (
        'initialized pack "packs/acme" (namespace "acme")\n'
    )
    assert {path.name for path in (repo.root / "packs/acme").iterdir()} == {"evalsets", "mizan-pack.yaml", "templates"}
    succeeds("pack", "validate", "packs/acme")
    assert succeeds("pack", "add", "packs/acme", "--from", "acme/tone", "-o", "json").json == {
        "Dest": "packs/acme",
        "Written": 1,
        "Skipped": 0,
        "Entries": [{"ID": "acme/tone", "Path": "templates/tone.yaml", "Action": "written", "Reason": ""}],
    }
    assert succeeds("registry", "export", "--out", "packs/acme", "--namespace", "acme").stdout.splitlines() == [
        "2 written, 0 skipped (dest: packs/acme)",
        "  written: acme/clarity -> templates/clarity.yaml",
        "  written: acme/tone -> templates/tone.yaml",
    ]
    assert stat.S_IMODE((repo.root / "packs/acme/templates/tone.yaml").stat().st_mode) == 0o600
    assert succeeds("pack", "validate", ".").stdout == "OK: no defects found.\n\n0 error(s), 0 warning(s)\n"
    monkeypatch.setenv("MIZAN_REGISTRY_DB", "elsewhere.db")
    assert set(actions(".").values()) == {"inserted"}
    assert [get(name)["ContentHash"] for name in ("acme/tone", "acme/clarity")] == hashes


def test_our_additions_survive_the_registry(repo):
    additions = {
        "scale": {"min": 0, "max": 1, "better": "low"},
        "examples": [{"fields": {"response": "Hi"}, "expected": False}],
    }
    repo.template("a/b", autorater={"model": "local:../models/small", "flipEnabled": False}, **additions)
    actions(".")
    entry = get("a/b")
    assert entry | additions | {"AutoraterModel": "local:../models/small"} == entry
    succeeds("registry", "export", "--all", "--out", "out")
    assert actions("out") == {"a/b": "unchanged"}


def test_real_packs_export_import_and_export_alike(needs, repo, monkeypatch):
    packs = sorted(path.parent for path in needs.option("--corpus").rglob("templates"))
    assert packs
    for number, pack in enumerate(packs):
        first, second = repo.root / f"first{number}", repo.root / f"second{number}"
        for source, out in ((pack, first), (first, second)):
            monkeypatch.setenv("MIZAN_REGISTRY_DB", f"{out}.db")
            actions(source)
            succeeds("registry", "export", "--all", "--out", out)
        assert files_of(first) == files_of(second)
        assert set(actions(pack).values()) == {"unchanged"}


@pytest.mark.parametrize("selection", [[], ["--all", "--id", "a/b"], ["--all=false"]])
def test_export_takes_exactly_one_selection(repo, selection):
    assert "exactly one of" in fails("registry", "export", "--out", "out", *selection)


def test_two_ids_with_one_slug_write_nothing(repo):
    for name in ("a/first", "a/same", "b/same"):
        create(name)
    assert "a/same and b/same" in fails("registry", "export", "--all", "--out", "out")
    assert not (repo.root / "out").exists()


def test_a_malformed_id_is_skipped(repo):
    assert "not exported" in succeeds("registry", "create", "--id", "a/../../up").stderr
    assert succeeds("registry", "export", "--all", "--out", "out").stdout.startswith("0 written, 1 skipped")
    assert not list(repo.root.parent.rglob("*.yaml"))


@pytest.mark.parametrize(("link", "target"), [("templates", "kept"), ("templates/b.yaml", "kept/b.yaml")])
def test_export_does_not_write_through_a_symlink(repo, link, target):
    create("a/b")
    kept = repo.write("kept/b.yaml", "mine")
    (repo.root / "out" / link).parent.mkdir(parents=True)
    (repo.root / "out" / link).symlink_to(repo.root / target)
    assert "symlink" in fails("pack", "add", "out", "--from", "a/b")
    assert kept.read_text() == "mine"


def test_init_refuses_what_it_would_spoil(repo):
    manifest = repo.write("pack/mizan-pack.yaml", "mine")
    assert "already exists" in fails("pack", "init", "pack", "--name", "a")
    assert "invalid pack name" in fails("pack", "init", "new", "--name", "My Pack")
    assert "Cannot make a pack" in fails("pack", "init", manifest, "--name", "a")
    assert manifest.read_text() == "mine"


def test_validate_lists_findings_by_file(repo):
    create("a/b", "--prompt", "{{response}}", "--version", "1.0", "--description", "D", "--model", "local")
    succeeds("pack", "add", "pack", "--from", "a/b")
    result = mizan("pack", "validate", "pack", "-o", "json")
    heading, *findings, blank, totals = result.stdout.splitlines()
    assert (result.code, heading, blank, totals) == (1, "templates/b.yaml:", "", "2 error(s), 1 warning(s)")
    assert sorted(line[:10] for line in findings) == ["  [ERROR] ", "  [ERROR] ", "  [warn ] "]
    assert "undeclared placeholder {{response}}" in result.stdout
    assert result.stderr.startswith("error: ")


def test_validate_needs_a_folder_with_packs(repo):
    (repo.root / "packs").mkdir()
    assert "no packs found" in fails("pack", "validate", ".")
    assert "is not a directory" in fails("pack", "validate", "missing")


def test_a_dry_run_makes_one_call_for_each_text_template(repo, openai):
    repo.template("a/text", autorater={"samplingCount": 4})
    repo.template("a/photo", inputs=[{"name": "response", "modality": "image"}])
    succeeds("pack", "validate", ".")
    assert not openai.calls
    printed = succeeds("pack", "validate", ".", "--dry-run").stdout
    assert "dry run skipped: a/photo" in printed and "dry run ok: a/text" in printed
    assert len(openai.calls) == 1
    openai.judge = lambda *_: error(400, "Refused.")
    assert "failed for 1 template" in fails("pack", "validate", ".", "--dry-run")


def test_a_dry_run_calls_nothing_after_an_error_or_past_its_time(repo, openai, monkeypatch):
    repo.template("a/good")
    broken = repo.write("packs/a/templates/bad.yaml", "a: [")
    assert "validation failed" in fails("pack", "validate", ".", "--dry-run")
    broken.unlink()
    monkeypatch.setattr(trial, "TIME_LIMIT_SECONDS", 0)
    assert "dry run failed" in fails("pack", "validate", ".", "--dry-run")
    assert not openai.calls


def test_a_new_pack_passes_and_says_how_to_fill_it(repo):
    succeeds("pack", "init", "fresh", "--name", "fresh")
    assert "mizan pack add" in succeeds("pack", "validate", "fresh").stdout
