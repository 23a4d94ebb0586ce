"""Each team's submissions and mechanism state, in SQLite."""

import io
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.errors import InputError, RecleakError
from recleak.harden.scoring.competition import (
    FORMAT,
    READABLE_FORMATS,
    Competition,
    damaged,
    other_format,
)
from recleak.harden.scoring.team_names import find_team

_WAIT_SECONDS = 120
_POLL_SECONDS = 0.1  # Python sees Ctrl-C only between SQLite's waits.
_STOPPED = 1000  # Each harden takes this off the store's format, which stops every scorer.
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
# Made in the first transaction that records anything, so that stores of format 1 gain them too.
_LATER_TABLES = (
    "blocks (team TEXT, number INTEGER, arrays BLOB NOT NULL, PRIMARY KEY (team, number))",
    "selections (team TEXT, number INTEGER, PRIMARY KEY (team, number))",
)


@dataclass(frozen=True)
class Submission:
    """A recorded submission. A team sees `shown` alone; `public` and `private` are exact."""

    team: str
    number: int
    time: datetime
    shown: float
    public: float
    private: float | None


class Store:
    """The recorded scores, for the length of one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def team(self, name: str) -> str:
        rows = self._connection.execute("SELECT team FROM submissions WHERE number = 1")
        return find_team(name, [team for (team,) in rows])

    def submissions(self, team: str | None = None) -> list[Submission]:
        """Those of one team, or of all, oldest first."""
        rows = self._connection.execute(
            "SELECT * FROM submissions WHERE :team IS NULL OR team = :team ORDER BY rowid",
            {"team": team},
        )
        return [
            Submission(name, number, datetime.fromisoformat(moment), *scores)
            for name, number, moment, *scores in rows
        ]

    def by_team(self) -> dict[str, list[Submission]]:
        teams: dict[str, list[Submission]] = {}
        for submission in self.submissions():
            teams.setdefault(submission.team, []).append(submission)
        return teams

    def state(self, team: str) -> dict[str, Floats] | None:
        return self._arrays("SELECT arrays FROM states WHERE team = ?", team)

    def blocks(self, submission: Submission) -> dict[str, Floats]:
        """Its scores by blocks of users, for Public and Private. Format 1 has none."""
        query = "SELECT arrays FROM blocks WHERE team = ? AND number = ?"
        return self._arrays(query, submission.team, submission.number) or {}

    def record(
        self, submission: Submission, state: Mapping[str, Floats], blocks: Mapping[str, Floats]
    ) -> None:
        team, execute = submission.team, self._connection.execute
        execute(
            "INSERT INTO submissions VALUES (:team, :number, :time, :shown, :public, :private)",
            {**vars(submission), "time": submission.time.isoformat()},
        )
        execute("INSERT OR REPLACE INTO states VALUES (?, ?)", [team, packed(state)])
        execute("INSERT INTO blocks VALUES (?, ?, ?)", [team, submission.number, packed(blocks)])

    def selected(self, team: str) -> list[int]:
        rows = self._connection.execute("SELECT number FROM selections WHERE team = ?", [team])
        return sorted(number for (number,) in rows)

    def select(self, team: str, numbers: Collection[int]) -> None:
        self._connection.execute("DELETE FROM selections WHERE team = ?", [team])
        rows = [(team, number) for number in numbers]
        self._connection.executemany("INSERT INTO selections VALUES (?, ?)", rows)

    def _arrays(self, query: str, team: str, *others: int) -> dict[str, Floats] | None:
        row = self._connection.execute(query, [team, *others]).fetchone()
        try:
            return None if row is None else dict(np.load(io.BytesIO(row[0])))
        except (BadZipFile, EOFError, ValueError):
            raise sqlite3.DatabaseError("a team's record cannot be read") from None


def packed(arrays: Mapping[str, Any]) -> bytes:
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def create_store(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(_SCHEMA)


@contextmanager
def transaction(path: Path) -> Iterator[Store]:
    """Hold the store's write lock for the block. What it records is on disk when the block ends."""
    with _locked(path) as connection:
        version = _version(connection)
        if version < 0:
            raise InputError(f"harden is replacing {path}. If it was stopped, run it again.")
        if version == 0:
            raise damaged(path, "it is empty.")
        if version not in READABLE_FORMATS:
            raise other_format(path, version)
        for table in _LATER_TABLES:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        yield Store(connection)
        if not connection.total_changes:
            connection.rollback()


@contextmanager
def scoring_stopped(folder: Path) -> Iterator[None]:
    """Refuse a folder with recorded scores, and let none in while the block may replace it."""
    competition = Competition(folder)
    if not competition.store.exists():
        yield
        return
    # A mark rather than a held lock: Windows cannot move a folder that has an open file.
    with _locked(competition.store) as connection:
        if connection.execute("SELECT 1 FROM submissions").fetchone():
            raise InputError(f"{folder} holds recorded scores. Choose another --out.")
        edition = competition.edition()
        connection.execute(f"PRAGMA user_version = {_version(connection) - _STOPPED}")
    try:
        yield
    finally:
        if competition.edition() == edition:
            with _locked(competition.store) as connection:
                connection.execute(f"PRAGMA user_version = {_version(connection) + _STOPPED}")


@contextmanager
def _locked(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        # A fresh store would hand every team a fresh budget.
        raise InputError(f"The score store {path} is missing. Restore it from a backup.")
    try:
        with closing(_wait_for_lock(path)) as connection, connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise RecleakError(f"The score store {path} failed: {error}. Nothing changed.") from None
    except sqlite3.DatabaseError as error:
        raise damaged(path, f"{error}.") from None


def _wait_for_lock(path: Path) -> sqlite3.Connection:
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        address = f"{path.resolve().as_uri()}?mode=rw"
        connection = sqlite3.connect(address, timeout=_POLL_SECONDS, uri=True)
        try:
            # EXTRA also syncs the journal's removal, which is the moment of the commit.
            connection.executescript("PRAGMA synchronous = EXTRA; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            connection.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        else:
            return connection


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
