"""Each team's submissions and mechanism state, in SQLite."""

import io
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from recleak.core.arrays import Numbers
from recleak.core.errors import InputError, RecleakError
from recleak.harden.competition import FORMAT, require_format

_WAIT_SECONDS = 120
_SCHEMA = f"""
CREATE TABLE submissions (
    team TEXT NOT NULL,
    number INTEGER NOT NULL,
    time TEXT NOT NULL,
    shown REAL NOT NULL,
    public REAL NOT NULL,
    private REAL,
    PRIMARY KEY (team, number)
);
CREATE TABLE states (team TEXT PRIMARY KEY, arrays BLOB NOT NULL);
PRAGMA user_version = {FORMAT};
"""


@dataclass(frozen=True)
class Submission:
    """A recorded submission. A team sees `shown` alone; `public` and `private` are exact."""

    team: str
    number: int
    time: datetime
    shown: float
    public: float
    private: float | None


class Ledger:
    """The store, for the length of one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def submissions(self, team: str | None = None) -> list[Submission]:
        """Those of one team, or of all, oldest first."""
        rows = self._connection.execute(
            "SELECT * FROM submissions WHERE :team IS NULL OR team = :team ORDER BY rowid",
            {"team": team},
        )
        return [
            Submission(name, number, datetime.fromisoformat(time), *scores)
            for name, number, time, *scores in rows
        ]

    def state(self, team: str) -> dict[str, Numbers] | None:
        row = self._connection.execute(
            "SELECT arrays FROM states WHERE team = ?", [team]
        ).fetchone()
        return None if row is None else dict(np.load(io.BytesIO(row[0]), allow_pickle=False))

    def record(self, submission: Submission, state: Mapping[str, Numbers]) -> None:
        arrays = io.BytesIO()
        np.savez(arrays, allow_pickle=False, **state)
        self._connection.execute(
            "INSERT INTO submissions VALUES (:team, :number, :time, :shown, :public, :private)",
            {**vars(submission), "time": submission.time.isoformat()},
        )
        self._connection.execute(
            "INSERT OR REPLACE INTO states VALUES (?, ?)", [submission.team, arrays.getvalue()]
        )


def create_store(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(_SCHEMA)


@contextmanager
def transaction(path: Path) -> Iterator[Ledger]:
    """Hold the store's write lock for the block. What it records is on disk when the block ends."""
    if not path.is_file():
        # A fresh store would hand every team a fresh budget.
        raise InputError(f"The score store {path} is missing. Restore it from a backup.")
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            require_format(path, connection.execute("PRAGMA user_version").fetchone()[0])
            yield Ledger(connection)
    except sqlite3.Error as error:
        raise RecleakError(f"The score store {path} failed: {error}. Nothing changed.") from None
