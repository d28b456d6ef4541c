"""What one target has received. It is an SQLite file in the vault and no part of a load, so it never rolls back."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock

from care_etl.export.summary import ExportSummary
from care_etl.home import Home
from care_etl.store.files import make_folder

_SCHEMA = """
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
BEGIN;
CREATE TABLE IF NOT EXISTS conditions (
    problem_key TEXT PRIMARY KEY, patient_key TEXT NOT NULL, patient_id TEXT, code TEXT, digest BLOB,
    accepted INTEGER NOT NULL, withdrawn INTEGER NOT NULL, forgotten INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_patient ON conditions (patient_key);
CREATE TABLE IF NOT EXISTS pending (patient_key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS exports (number INTEGER PRIMARY KEY, summary TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
COMMIT;
"""
_AMONG = "patient_key IN (SELECT value FROM json_each(?))"


class Entry(NamedTuple):
    """A Condition that the target has, or may have."""

    problem_key: str
    patient_key: str
    patient_id: str | None
    """Only for an identified target, whose retraction must name the patient."""
    code: str | None
    digest: bytes | None
    """Of what was accepted. None when the target may hold anything, so that it is sent again."""
    accepted: bool = True
    """Some version of it is known to have arrived."""
    withdrawn: bool = False
    forgotten: bool = False
    """The patient was purged, and the entry goes once it is withdrawn."""


def ledger_names(home: Home) -> list[str]:
    """Every target that was ever exported, whether or not the settings still have it."""
    return sorted(path.parent.name for path in (home.vault / "ledgers").glob("*/ledger.sqlite"))


@contextmanager
def open_ledger(home: Home, name: str) -> Iterator["Ledger"]:
    """Wait to be the target's only exporter. What is not committed is rolled back."""
    home.create()
    folder = home.vault / "ledgers" / name
    make_folder(folder)
    with FileLock(folder / "lock", mode=0o600), closing(sqlite3.connect(folder / "ledger.sqlite")) as database:
        (folder / "ledger.sqlite").chmod(0o600)
        database.executescript(_SCHEMA)
        yield Ledger(folder, database)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Ledger:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self._database = database
        self._run = database.execute

    def commit(self) -> None:
        self._database.commit()

    def rollback(self) -> None:
        self._database.rollback()

    def fact(self, name: str) -> str | None:
        return next((value for (value,) in self._run("SELECT value FROM facts WHERE name = ?", [name])), None)

    def set_fact(self, name: str, value: str) -> None:
        self._run("REPLACE INTO facts VALUES (?, ?)", [name, value])

    def entries(self, patient_keys: Sequence[str], problem_keys: Sequence[str] = ()) -> list[Entry]:
        """Those of any of the patients, and of any of the problems."""
        query = f"SELECT * FROM conditions WHERE {_AMONG} OR problem_key IN (SELECT value FROM json_each(?))"
        return [Entry(*row) for row in self._run(query, [_json(patient_keys), _json(problem_keys)])]

    def record(self, entry: Entry) -> None:
        if entry.forgotten and entry.digest:
            self._run("DELETE FROM conditions WHERE problem_key = ?", [entry.problem_key])
        else:
            self._run("REPLACE INTO conditions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", entry)

    def doubt(self, entry: Entry) -> None:
        """Note that `entry` is about to be sent. If no answer comes, it can still be taken back later."""
        [held] = self.entries((), [entry.problem_key]) or [entry._replace(code=None, accepted=False)]
        self.record(held._replace(digest=None))

    def doubt_everything(self) -> None:
        self._run("UPDATE conditions SET digest = NULL")

    def drop_withdrawn(self) -> None:
        self._run("DELETE FROM conditions WHERE withdrawn")

    def has_entries(self) -> bool:
        return self._run("SELECT 1 FROM conditions LIMIT 1").fetchone() is not None

    def forget(self, patient_keys: list[str]) -> None:
        keys = [_json(patient_keys)]
        self._run(f"DELETE FROM pending WHERE {_AMONG}", keys)
        self._run(f"UPDATE conditions SET code = NULL, digest = NULL, forgotten = true WHERE {_AMONG}", keys)
        self._run(f"INSERT INTO pending SELECT DISTINCT patient_key FROM conditions WHERE {_AMONG}", keys)

    def add_pending(self, patient_keys: Iterable[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO pending VALUES (?)", ((key,) for key in patient_keys))

    def add_everyone_pending(self) -> None:
        self._run("INSERT OR IGNORE INTO pending SELECT patient_key FROM conditions")

    def pending(self, after: str, limit: int) -> list[str]:
        query = "SELECT patient_key FROM pending WHERE patient_key > ? ORDER BY patient_key LIMIT ?"
        return [key for (key,) in self._run(query, [after, limit])]

    def clear_pending(self) -> None:
        self._run("DELETE FROM pending")

    def log(self, summary: ExportSummary) -> None:
        self._run("REPLACE INTO exports VALUES (?, ?)", [summary.number, _json(summary)])

    def history(self) -> list[ExportSummary]:
        rows = self._run("SELECT summary FROM exports ORDER BY number")
        return [msgspec.json.decode(row, type=ExportSummary) for (row,) in rows]

    def next_number(self) -> int:
        [(number,)] = self._run("SELECT coalesce(max(number), 0) + 1 FROM exports")
        return int(number)
