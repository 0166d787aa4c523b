"""The SQLite files that we keep: versioned, migrated in a transaction, and never someone else's."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from mizan_action.support.errors import MizanError

Migration = Sequence[str]
"""The statements that lead from one schema version to the next. A released migration never changes."""

REGISTRY_APPLICATION_ID = int.from_bytes(b"MZAt")
RESULTS_APPLICATION_ID = int.from_bytes(b"MZAr")
_ROLES = {
    REGISTRY_APPLICATION_ID: ("template registry", "MIZAN_REGISTRY_DB"),
    RESULTS_APPLICATION_ID: ("results store", "MIZAN_RESULTS_DB"),
}
_SQLITE_MAGIC = b"SQLite format 3\0"
_APPLICATION_ID_BYTES = slice(68, 72)
_LOCK_WAIT_SECONDS = 60


@contextmanager
def open_database(
    path: Path, application_id: int, migrations: Sequence[Migration], *, create: bool = True
) -> Iterator[sqlite3.Connection]:
    """A connection in autocommit mode, at the newest schema. Every fault of the database is a `MizanError`.

    Without `create`, a database that does not exist yet reads as an empty one, and no file is made.
    """
    role = _ROLES[application_id][0]
    try:
        exists = _is_ours(path, application_id)
        if create and not exists:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
    except OSError as error:
        raise MizanError(f"Cannot open the {role} at {path}: {error.strerror}.") from None
    try:
        location = path.absolute() if exists or create else ":memory:"
        with closing(sqlite3.connect(location, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            _migrate(connection, path, application_id, migrations)
            yield connection
    except sqlite3.Error as error:
        raise MizanError(f"Cannot use the {role} at {path}: {error}.") from None


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """A transaction that takes the write lock first, so that what is read inside still holds when it is written."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def _is_ours(path: Path, application_id: int) -> bool:
    """Whether our database is there. Another file is refused by its header, since SQLite may write to what it opens."""
    try:
        with path.open("rb") as stream:
            header = stream.read(100)
    except FileNotFoundError:
        return False
    found = int.from_bytes(header[_APPLICATION_ID_BYTES]) if header.startswith(_SQLITE_MAGIC) else None
    if not header or found == application_id:
        return bool(header)
    role, variable = _ROLES[application_id]
    if found is None:
        what = "not a SQLite database"
    elif found in _ROLES:
        what = f"Mizan Action's {_ROLES[found][0]}"
    else:
        what = "another program's SQLite database, probably the original Mizan's"
    raise MizanError(
        f"{path} is {what}, so it cannot serve as the {role} and was left untouched. "
        f"Unset {variable}, or point it at a new file. To bring templates over from the original Mizan, run "
        "'mizan registry export --all --out DIR' there, then 'mizan registry import DIR' here."
    )


def _migrate(connection: sqlite3.Connection, path: Path, application_id: int, migrations: Sequence[Migration]) -> None:
    def pending() -> Sequence[Migration]:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise MizanError(
                f"{path} was written by a newer release (schema {version}; this one reads up to {len(migrations)}) "
                "and was left untouched. Upgrade mizan-action."
            )
        return migrations[version:]

    if not pending():
        return
    with transaction(connection):
        # Asked again under the lock, because another process may have got there first.
        for migration in pending():
            for statement in migration:
                connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {application_id}")
        connection.execute(f"PRAGMA user_version = {len(migrations)}")
