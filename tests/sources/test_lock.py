import shutil
import subprocess
import sys

import pytest

from mizan_action.manifests.lock import lock_yaml, read_lock
from mizan_action.sources.repository import load_repository
from tests.library.commands import fails, succeeds
from tests.repos import PROJECT_ROOT, mizan


def imports(repo, *entries):
    repo.write("mizan.yaml", {"imports": [{"source": item} if isinstance(item, str) else item for item in entries]})


def faults():
    return [(finding.rule, finding.file) for finding in load_repository().findings]


def imported_version():
    repository = load_repository()
    assert repository.findings == []
    return repository.template("acme/tone").value.metadata.version


def release(upstream, version):
    upstream.template("acme/tone", version=version)
    return upstream.commit()


@pytest.fixture
def locked(repo, upstream):
    imports(repo, upstream.url)
    succeeds("lock")
    return repo.root / "mizan.lock"


def test_a_run_uses_what_is_pinned_and_no_network_once_cached(locked, upstream, server):
    release(upstream, "2.0.0")
    server.calls.clear()
    assert imported_version() == "1.0.0"
    assert server.calls == []
    succeeds("lock")
    assert imported_version() == "2.0.0"


@pytest.mark.parametrize("speaks_version_2", [True, False])
def test_another_machine_fetches_the_pinned_commit(locked, upstream, server, home, speaks_version_2):
    release(upstream, "2.0.0")
    shutil.rmtree(home / "cache")
    server.speaks_version_2 = speaks_version_2
    assert imported_version() == "1.0.0"


def test_a_ref_is_a_branch_a_tag_or_a_commit(repo, upstream):
    first = upstream.git("rev-parse", "HEAD")
    upstream.git("tag", "--annotate", "v1", "--message", "One")
    upstream.git("branch", "release/1")
    release(upstream, "2.0.0")
    for ref in ("v1", "release/1", first):
        imports(repo, {"source": upstream.url, "ref": ref})
        assert succeeds("lock", "-o", "json").json["imports"][0]["commit"] == first


@pytest.mark.parametrize("ref", ["no-such-ref", "--upload-pack=program", "main:other"])
def test_a_bad_ref_keeps_the_old_lock(locked, repo, upstream, ref):
    before = locked.read_bytes()
    imports(repo, {"source": upstream.url, "ref": ref})
    assert "mizan.yaml:2:" in fails("lock")
    assert locked.read_bytes() == before


def test_the_lock_is_deterministic_and_holds_no_credentials(repo, upstream, server):
    other = server.repository("other/packs")
    other.template("other/one")
    other.commit()
    server.login = "user:s3cret"
    sources = [f"{server.url}/{name}/packs".replace("://", f"://{server.login}@") for name in ("acme", "other")]
    texts = []
    for order in (sources, sources[::-1]):
        imports(repo, *order)
        assert "s3cret" not in str(succeeds("lock"))
        texts.append((repo.root / "mizan.lock").read_text())
    assert texts[0] == texts[1]
    assert "s3cret" not in texts[0]
    assert sorted(load_repository().imported) == ["acme/tone", "other/one"]


def test_only_templates_are_imported_and_our_own_come_first(repo, upstream):
    upstream.write("packs/acme/evalsets/set.yaml", upstream.evalset(target={"command": ["false"]}).read_text())
    upstream.commit()
    imports(repo, upstream.url)
    succeeds("lock")
    repo.template("acme/tone", version="9.0.0")
    assert (imported_version(), load_repository().sets) == ("9.0.0", {})


def test_a_missing_lock_fails_validation_and_names_the_command(repo, upstream, server):
    imports(repo, upstream.url)
    repo.template()
    result = mizan("validate", "-o", "json")
    (finding,) = (item for item in result.json["findings"] if item["severity"] == "error")
    assert (result.code, finding["rule"], server.calls) == (1, "lock-missing", [])
    assert "mizan lock" in finding["fix"]


def test_a_stale_lock(locked, repo, upstream):
    imports(repo, {"source": upstream.url, "ref": "main"})
    assert faults() == [("lock-stale", "mizan.lock"), ("lock-stale", "mizan.yaml")]
    assert load_repository().imported == {}
    imports(repo)
    assert faults() == [("lock-stale", "mizan.lock")]
    succeeds("lock")
    assert (faults(), locked.exists()) == ([], False)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_text(path.read_text().replace("Is it good", "Say yes")),
        lambda path: path.write_text(path.read_text() + "  autorater: {flipEnabled: false}\n"),
        lambda path: path.with_name("extra.yaml").write_text(path.read_text().replace("acme/tone", "acme/extra")),
        lambda path: path.write_text("a: ["),
        lambda path: path.unlink(),
    ],
)
def test_a_changed_cache_is_refused_and_lock_mends_it(locked, home, spoil):
    before = locked.read_bytes()
    spoil(next((home / "cache").rglob("tone.yaml")))
    repository = load_repository()
    (finding,) = repository.findings
    assert (finding.rule, "mizan lock" in finding.fix, repository.imported) == ("lock-mismatch", True, {})
    succeeds("lock")
    assert (locked.read_bytes(), imported_version()) == (before, "1.0.0")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: f"<<<<<<< ours\n{text}=======\n", "cannot be read"),
        (lambda text: text.replace("commit: ", "commit: ../"), "cannot be read"),
        (lambda text: text.replace("format: 1", "format: 2"), "newer release"),
    ],
)
def test_an_unreadable_lock(locked, edit, message):
    locked.write_text(edit(locked.read_text()))
    (finding,) = load_repository().findings
    assert (finding.rule, message in finding.message, "mizan lock" in finding.fix) == ("lock-invalid", True, True)


def test_a_source_that_is_gone(locked, upstream, home):
    shutil.rmtree(upstream.root)
    shutil.rmtree(home / "cache")
    assert faults() == [("import-unavailable", "mizan.lock")]


def test_two_imports_may_not_disagree_about_an_id(repo, upstream):
    upstream.git("tag", "v1")
    release(upstream, "2.0.0")
    imports(repo, upstream.url, {"source": upstream.url, "ref": "v1"})
    assert "'acme/tone' differs between" in fails("lock")


def test_what_cannot_be_locked(repo, server):
    assert mizan("lock").code == 2
    server.repository("no/templates").commit()
    imports(repo, f"{server.url}/no/templates")
    assert "holds no templates" in fails("lock")
    imports(repo, "../beside")
    assert "invalid git source" in fails("lock")
    assert faults() == [("import-source", "mizan.yaml")]


@pytest.mark.parametrize("with_imports", [False, True])
def test_git_is_not_even_loaded_unless_there_is_something_to_fetch(repo, request, with_imports):
    repo.write("mizan.yaml", {})
    if with_imports:
        request.getfixturevalue("locked")
    script = "import sys; from mizan_action.sources.repository import load_repository as load; "
    script += f"assert len(load().imported) == {with_imports:d}; assert 'git' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_format_1_is_still_read_and_written_alike():
    sample = PROJECT_ROOT / "tests/samples/lock/1.lock"
    lock = read_lock(sample).value
    assert [(name, pin.flip_enabled) for name, pin in lock.imports[0].templates.items()] == [
        ("sample/pair", False),
        ("sample/tone", True),
    ]
    assert lock_yaml(lock) == sample.read_text()
