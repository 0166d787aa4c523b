"""Replies by the hash of their request, in SQLite. Losing it costs time and money, never a verdict."""

import hashlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mizan_action.calls.options import Caching
from mizan_action.judges.protocol import Reply
from mizan_action.support.settings import Settings

CACHE_FILE = "replies-v1.sqlite"
_TABLE = """CREATE TABLE IF NOT EXISTS replies (
    key BLOB PRIMARY KEY, text TEXT NOT NULL, input_tokens INTEGER, output_tokens INTEGER, model_version TEXT NOT NULL
) WITHOUT ROWID"""
_ROW = "(?, ?, ?, ?, ?)"
_INSERT = "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?)"
_CORRUPT = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_BUSY_SECONDS = 30
_DETAILS = ("latency", "cost", "tool_calls")
_DETAILS_SUFFIX = b"+1"
"""What the table has no column for is JSON in a second row, under the reply's key and this. 1.0.0 ignores it."""

log = logging.getLogger("mizan")


def key_of(material: Any) -> bytes:
    return hashlib.sha256(json.dumps(material).encode()).digest()


class Cache:
    """The store of replies. With no folder, or once its file fails, it keeps them in memory for this run."""

    def __init__(self, folder: Path | None = None, older: "Cache | None" = None) -> None:
        """`older` is a second cache that is read on a miss and never written to."""
        self._older = older
        self._run = os.urandom(8).hex()
        self._memory: dict[bytes, Reply] = {}
        self._path = folder / CACHE_FILE if folder else None
        self._disk: sqlite3.Connection | None = None
        self._writable = True
        if self._path:
            try:
                self._disk = _connect(self._path)
            except (OSError, sqlite3.Error) as error:
                self._recover(error)

    @classmethod
    def temporary(cls) -> "Cache":
        """For one run. It spills into a nameless file, so that memory does not grow with the replies."""
        cache = cls()
        cache._disk = sqlite3.connect("", isolation_level=None)
        cache._disk.executescript(f"PRAGMA journal_mode = OFF; {_TABLE}")
        return cache

    def get(self, key: bytes) -> Reply | None:
        return self._own(key) or (self._older.get(key) if self._older else None)

    def _own(self, key: bytes) -> Reply | None:
        if key in self._memory or self._disk is None:
            return self._memory.get(key)
        try:
            keys = (key, key + _DETAILS_SUFFIX)
            rows = {row[0]: row for row in self._disk.execute("SELECT * FROM replies WHERE key IN (?, ?)", keys)}
        except sqlite3.Error as error:
            self._recover(error)
            return None
        if key not in rows or not isinstance(rows[key][1], str):
            return None
        try:
            details = json.loads(rows[keys[1]][1]) if keys[1] in rows else {}
        except ValueError:
            return None
        is_earlier = details.pop("run", "") != self._run
        return Reply(*rows[key][1:])._replace(is_earlier=is_earlier, **details)

    def put(self, key: bytes, reply: Reply) -> None:
        rows = [key, *reply[:4]]
        if details := {name: value for name in _DETAILS if (value := getattr(reply, name)) is not None}:
            rows += [key + _DETAILS_SUFFIX, json.dumps({**details, "run": self._run}), None, None, ""]
        try:
            if self._disk and self._writable:
                # One statement, so that an answer is never kept without its tool calls.
                self._disk.execute(f"{_INSERT}, {_ROW}" if details else _INSERT, rows)
                return
        except sqlite3.Error as error:
            self._recover(error)
        self._memory[key] = reply

    def absorb(self, file: Path) -> None:
        """Take in every reply of another cache's file."""
        if self._disk is None:
            return
        try:
            self._disk.execute("ATTACH ? AS other", (str(file),))
            try:
                self._disk.execute("INSERT OR REPLACE INTO main.replies SELECT * FROM other.replies")
            finally:
                self._disk.execute("DETACH other")
        except sqlite3.Error as error:
            log.warning("Cannot add %s to the cache (%s), so its judgements are not kept.", file, error)

    def export(self, file: Path) -> None:
        """Write a copy that is whole without the write-ahead log."""
        with closing(sqlite3.connect(file)) as copy:
            if self._disk:
                self._disk.backup(copy)

    def _recover(self, error: Exception) -> None:
        """Start a corrupt file again. After any other fault, keep reading it but stop writing."""
        if self._path and getattr(error, "sqlite_errorname", "").startswith(_CORRUPT):
            log.warning("The cache %s is damaged, so it starts again empty.", self._path)
            self.close()
            try:
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
                self._disk = _connect(self._path)
                return
            except (OSError, sqlite3.Error) as second:
                error = second
        if self._writable:
            fix = "Set MIZAN_CACHE_DIR to a folder that can be written."
            log.warning("Cannot use the cache %s (%s), so new judgements are not kept. %s", self._path, error, fix)
        self._writable = False

    def close(self) -> None:
        if self._disk:
            self._disk.close()
            self._disk = None


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            # Each write commits by itself. In WAL mode that survives a kill, and costs no fsync.
            connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_TABLE}")
            return connection
        except sqlite3.Error as error:
            # SQLite does not wait for the lock that the switch to WAL takes, so two first runs can collide.
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                connection.close()
                raise
            time.sleep(0.02)


@contextmanager
def open_cache(settings: Settings, caching: Caching) -> Iterator[Cache]:
    with closing(Cache(settings.path("cache-dir")) if caching.on else Cache.temporary()) as cache:
        if caching.on and caching.new_replies:
            with closing(Cache(caching.new_replies, older=cache)) as newer:
                yield newer
        else:
            yield cache
