import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from mizan_action.support.database import REGISTRY_APPLICATION_ID, RESULTS_APPLICATION_ID, open_database
from mizan_action.support.errors import MizanError
from tests.library.commands import actions, create, fails, get, ids, succeeds
from tests.racing import race
from tests.repos import PROJECT_ROOT

FIRST, SECOND = ["CREATE TABLE a (x)"], ["ALTER TABLE a ADD y", "CREATE TABLE b (x)"]

WRITER = """
import sys
from mizan_action.library.authoring import edited_template, new_template
from mizan_action.library.registry import open_registry
from mizan_action.support.errors import MizanError
from mizan_action.support.settings import load_settings

settings = load_settings()
wait_for_the_others()
for number in range(5):
    with open_registry(settings) as registry:
        registry.create(new_template(f"w{sys.argv[1]}/t{number}", {}, settings))
        try:
            registry.create(new_template("all/shared", {}, settings))
        except MizanError as error:
            assert "already exists" in str(error), error
        registry.update("all/shared", lambda old: edited_template(old, {"name": old.metadata.name + "x"}))
"""
KILLED_IMPORT = """
import os, signal
from mizan_action.cli import main
from mizan_action.library.registry import Registry

put = Registry.put

def put_then_die(registry, entry):
    put(registry, entry)
    if entry.template.id == "a/t5":
        os.kill(os.getpid(), signal.SIGKILL)

Registry.put = put_then_die
main()
"""


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump()), connection.execute("PRAGMA user_version").fetchone()


def migrate(path, *migrations, application_id=REGISTRY_APPLICATION_ID):
    with open_database(path, application_id, migrations):
        pass


def test_migrations_run_once_in_order_and_keep_rows(tmp_path):
    with open_database(tmp_path / "x.db", REGISTRY_APPLICATION_ID, [FIRST]) as connection:
        connection.execute("INSERT INTO a VALUES (1)")
    for _ in range(2):
        with open_database(tmp_path / "x.db", REGISTRY_APPLICATION_ID, [FIRST, SECOND]) as connection:
            assert [dict(row) for row in connection.execute("SELECT * FROM a")] == [{"x": 1, "y": None}]


def test_a_failed_migration_changes_nothing(tmp_path):
    migrate(tmp_path / "x.db", FIRST)
    before = dump(tmp_path / "x.db")
    with pytest.raises(MizanError, match="syntax error"):
        migrate(tmp_path / "x.db", FIRST, SECOND, ["NOT SQL"])
    assert dump(tmp_path / "x.db") == before


def of_another_program(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE templates (id); PRAGMA user_version = 1")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (of_another_program, "'mizan registry export --all --out DIR' there"),
        (lambda path: path.write_text("notes"), "is not a SQLite database"),
        (lambda path: migrate(path, FIRST, application_id=RESULTS_APPLICATION_ID), "is Mizan Action's results store"),
        (lambda path: migrate(path, FIRST, *[[]] * 98), "newer release (schema 99"),
    ],
)
def test_a_file_that_is_not_ours_to_use_is_untouched(tmp_path, monkeypatch, make, message):
    path = tmp_path / "registry.db"
    make(path)
    before = path.read_bytes()
    monkeypatch.setenv("MIZAN_REGISTRY_DB", str(path))
    assert message in fails("registry", "list")
    assert message in fails("registry", "create", "--id", "a/b")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_an_empty_file_is_taken_and_a_damaged_one_is_named(tmp_path, monkeypatch):
    path = tmp_path / "what? #1.db"
    path.touch()
    monkeypatch.setenv("MIZAN_REGISTRY_DB", str(path))
    create("a/b")
    path.write_bytes(path.read_bytes()[:200])
    assert f"Cannot use the template registry at {path}" in fails("registry", "list")
    monkeypatch.setenv("MIZAN_REGISTRY_DB", str(tmp_path))
    assert "Is a directory" in fails("registry", "list")


def test_eight_processes_create_and_write_at_once():
    race(WRITER, range(8))
    assert len(ids()) == 8 * 5 + 1
    assert get("all/shared")["Name"] == "x" * 8 * 5


def test_a_kill_during_an_import_leaves_the_registry_as_it_was(repo, registry_file):
    create("a/t0", "--name", "Mine")
    before = registry_file.read_bytes()
    for number in range(7):
        # Large enough that SQLite writes to the file before the transaction ends.
        repo.template(f"a/t{number}", prompt="x" * 600_000)
    killed = subprocess.run([sys.executable, "-c", KILLED_IMPORT, "registry", "import", "."], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert registry_file.stat().st_size > len(before)
    assert ids() == ["a/t0"]
    assert registry_file.read_bytes() == before
    assert len(actions(".")) == 7


@pytest.mark.parametrize(
    "sample", sorted((PROJECT_ROOT / "tests/samples/registry").glob("*.sql")), ids=lambda path: path.name
)
def test_every_released_schema_opens(sample, registry_file):
    registry_file.parent.mkdir(parents=True)
    with closing(sqlite3.connect(registry_file)) as connection:
        connection.executescript(sample.read_text())
    entry = get("sample/tone")
    assert entry["ContentHash"] == "sha256:85ba1de5157795d373e0020f05d202bbafd74bfe327fcc517d9770cfd8b2add6"
    assert (entry["Source"], entry["Dirty"], entry["FlipEnabled"]) == ("pack:sample@packs/sample", True, False)
    succeeds("registry", "update", "sample/tone", "--name", "Still writable")
