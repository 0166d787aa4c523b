"""The results store: evaluations by run id, in SQLite."""

import json
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager

from mizan_action.cases.values import sendable
from mizan_action.results.record import Result
from mizan_action.support.database import RESULTS_APPLICATION_ID, Migration, open_database, transaction
from mizan_action.support.errors import MizanError
from mizan_action.support.settings import Settings

MIGRATIONS: list[Migration] = [
    [
        """CREATE TABLE results (
            run_id TEXT PRIMARY KEY,
            run_at TEXT NOT NULL,
            template_id TEXT NOT NULL,
            document TEXT NOT NULL
        )""",
        "CREATE INDEX results_by_time ON results (run_at)",
        "CREATE INDEX results_by_template ON results (template_id, run_at)",
    ],
]


class ResultsStore:
    """Every fault is a `MizanError`. Reading a store that does not exist makes no file."""

    def __init__(self, settings: Settings) -> None:
        if (backend := settings["results-backend"]) != "sqlite":
            raise MizanError(f"results-backend '{backend}' is not offered. Set it to sqlite.")
        self._path = settings.path("results-db")

    def _open(self, *, create: bool = False) -> AbstractContextManager[sqlite3.Connection]:
        return open_database(self._path, RESULTS_APPLICATION_ID, MIGRATIONS, create=create)

    def add(self, results: Iterable[Result]) -> None:
        """Store all of the results, or none of them."""
        rows = [(each.run_id, each.run_at, each.template.id, json.dumps(each.document())) for each in results]
        with self._open(create=True) as connection, transaction(connection):
            connection.executemany("INSERT INTO results VALUES (?, ?, ?, ?)", rows)

    def get(self, run_id: str) -> Result:
        with self._open() as connection:
            key = sendable(run_id).strip().upper()
            row = connection.execute("SELECT * FROM results WHERE run_id = ?", [key]).fetchone()
        if row is None:
            raise MizanError(f"no result with run id '{run_id}'. 'mizan results list' shows what is there.")
        return self._result(row)

    def template_ids(self) -> list[str]:
        with self._open() as connection:
            return [row[0] for row in connection.execute("SELECT DISTINCT template_id FROM results")]

    def find(
        self, ids: Sequence[str] | None, namespace: str, since: str, until: str, kind: str, limit: int
    ) -> Iterator[Result]:
        """The results that match, newest first. `ids` of None means every template, and the times are inclusive."""
        filters = {
            "template_id IN (SELECT value FROM json_each(?))": ids is not None and json.dumps([*map(sendable, ids)]),
            "instr(template_id, ? || '/') = 1": sendable(namespace),
            "run_at >= ?": since,
            "run_at <= ?": until,
            "json_extract(document, '$.RunKind') = ?": kind,
        }
        given = {condition: value for condition, value in filters.items() if value}
        where = " AND ".join(given) or "1"
        statement = f"SELECT * FROM results WHERE {where} ORDER BY run_at DESC, rowid DESC LIMIT ?"
        limit = min(limit, sys.maxsize) or -1
        with self._open() as connection:
            yield from map(self._result, connection.execute(statement, [*given.values(), limit]))

    def _result(self, row: sqlite3.Row) -> Result:
        try:
            return Result.model_validate(json.loads(row["document"]))
        except ValueError:
            fix = "If a newer release stored it, upgrade mizan-action."
            raise MizanError(f"This release cannot read the result {row['run_id']} in {self._path}. {fix}") from None
