"""The cache's SQLite file: its tables, its upgrade, and keeping it within a size."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

LAYOUT = 2
"""Mizan 1.0.0 can still read and write this layout, so the file keeps its name."""

_BUSY_SECONDS = 30
_KEPT_SHARE = 0.8
"""Pruning goes below the limit, so that the next runs need not rewrite the file again."""
REPLIES_TABLE = """CREATE TABLE IF NOT EXISTS replies (
    key BLOB PRIMARY KEY, text TEXT NOT NULL, input_tokens INTEGER, output_tokens INTEGER, model_version TEXT NOT NULL
)"""
# Layout 1 had no row ids, and SQLite gives such a row a page of its own once it passes a kilobyte.
_UPGRADE = (
    REPLIES_TABLE,
    "ALTER TABLE replies RENAME TO earlier",
    REPLIES_TABLE,
    "INSERT INTO replies SELECT * FROM earlier",
    "DROP TABLE earlier",
    "CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID",
    f"PRAGMA user_version = {LAYOUT}",
)
# The rows of one reply share the first 32 bytes of their keys, so they stay or go together.
_PRUNE = """WITH sizes AS (
    SELECT substr(key, 1, 32) AS key, sum(length(CAST(text AS BLOB)) + 100) AS size FROM replies GROUP BY 1
), ranked AS (
    SELECT key, at, 1.0 * sum(size) OVER (ORDER BY at DESC, key) / sum(size) OVER () AS share
    FROM sizes LEFT JOIN uses USING (key)
)
DELETE FROM replies WHERE substr(key, 1, 32) IN (SELECT key FROM ranked WHERE share > ? AND coalesce(at, 0) < ?)"""


def connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            # Each write commits by itself. In WAL mode that survives a kill, and costs no fsync.
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            break
        except sqlite3.Error as error:
            # SQLite does not wait for the lock that the switch to WAL takes, so two first runs can collide.
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                connection.close()
                raise
            time.sleep(0.02)
    # A file that cannot be written is read as it is.
    with suppress(sqlite3.Error):
        _upgrade(connection)
    return connection


def _upgrade(connection: sqlite3.Connection) -> None:
    if _setting(connection, "user_version") >= LAYOUT:
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for statement in _UPGRADE:
            connection.execute(statement)
    connection.execute("VACUUM")


def note_uses(connection: sqlite3.Connection, keys: set[bytes], at: float) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        connection.executemany("INSERT OR REPLACE INTO uses VALUES (?, ?)", ((key, at) for key in sorted(keys)))


def prune(connection: sqlite3.Connection, most_bytes: float, keep_since: float) -> None:
    """Drops the replies that were used longest ago, but none that was used at `keep_since` or later."""
    size = _setting(connection, "page_count") * _setting(connection, "page_size")
    if size <= most_bytes:
        return
    before = connection.total_changes
    connection.execute(_PRUNE, (_KEPT_SHARE * most_bytes / size, keep_since))
    if connection.total_changes > before:
        connection.executescript("DELETE FROM uses WHERE key NOT IN (SELECT key FROM replies); VACUUM")


def _setting(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])
