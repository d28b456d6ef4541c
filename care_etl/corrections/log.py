"""The append-only log of corrections. No manifest lists it, so a rollback leaves it alone."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import Any

import msgspec

from care_etl.chart import Chart
from care_etl.corrections.records import Correction, SetIdentifier, Step, Undo
from care_etl.home import Home

PUBLISHED_UP_TO = "(corrections)"
"""A manifest's watermark: the number of the last correction that its rows reflect."""

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS corrections (
    number INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT, patient_key TEXT, reviewer TEXT, made_at TEXT, step BLOB
);
CREATE INDEX IF NOT EXISTS by_subject ON corrections (subject);
CREATE TABLE IF NOT EXISTS erasures_due (number INTEGER PRIMARY KEY);
"""
_AMONG = "IN (SELECT value FROM json_each(?))"


class CorrectionLog:
    def __init__(self, home: Home) -> None:
        self._path = home.vault / "corrections.sqlite"

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=30)) as con, con:
            con.executescript(_SCHEMA)
            yield con

    def _execute(self, statement: str, *parameters: object) -> list[Any]:
        if not self._path.exists():
            return []
        with self._transaction() as con:
            return con.execute(statement, parameters).fetchall()

    def _select(self, condition: str, *parameters: object) -> list[Correction]:
        rows = self._execute(f"SELECT * FROM corrections WHERE {condition} ORDER BY number", *parameters)
        return [
            Correction(number, subject, patient_key, reviewer, datetime.fromisoformat(made_at), _STEP.decode(step))
            for number, subject, patient_key, reviewer, made_at, step in rows
        ]

    def add(self, subject: str, patient_key: str, reviewer: str, step: Step) -> None:
        self._path.touch(0o600)
        row = (subject, patient_key, reviewer, datetime.now(UTC).isoformat(), msgspec.json.encode(step))
        hides_words = self._hides_words(subject, step)
        with self._transaction() as con:
            number = con.execute("INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
            if hides_words:
                con.execute("INSERT INTO erasures_due VALUES (?)", [number])

    def _hides_words(self, subject: str, step: Step) -> bool:
        if isinstance(step, Undo):
            undone = self.standing([subject]).get(subject, [])[-1:]
            return any(isinstance(made.step, SetIdentifier) and not made.step.label for made in undone)
        return isinstance(step, SetIdentifier) and bool(step.label)

    def unpublished(self, watermarks: Mapping[str, str]) -> list[Correction]:
        """What the snapshot with these watermarks lacks."""
        return self._select("number > ?", int(watermarks.get(PUBLISHED_UP_TO, 0)))

    def erasures_due(self) -> list[Correction]:
        """Steps that hid words which old snapshots and exports may still hold."""
        return self._select("number IN (SELECT number FROM erasures_due)")

    def mark_erased(self, up_to: int) -> None:
        self._execute("DELETE FROM erasures_due WHERE number <= ?", up_to)

    def standing(self, subjects: Iterable[str] | None = None) -> dict[str, list[Correction]]:
        """The steps that were not undone, oldest first, for `subjects` or for all."""
        by_subject: dict[str, list[Correction]] = defaultdict(list)
        for correction in (
            self._select("true") if subjects is None else self._select(f"subject {_AMONG}", _json(subjects))
        ):
            if isinstance(correction.step, Undo):
                del by_subject[correction.subject][-1:]
            else:
                by_subject[correction.subject].append(correction)
        return {subject: corrections for subject, corrections in by_subject.items() if corrections}

    def forget(self, keys: Iterable[str]) -> None:
        """Erases every step on these patients, notes and problems, for a purge."""
        listed = _json(keys)
        self._execute(f"DELETE FROM corrections WHERE subject {_AMONG} OR patient_key {_AMONG}", listed, listed)


_STEP: msgspec.json.Decoder[Step] = msgspec.json.Decoder(Step)


def _json(keys: Iterable[str]) -> str:
    return msgspec.json.encode(list(keys)).decode()


def unpublished(home: Home, watermarks: Mapping[str, str]) -> tuple[set[str], dict[str, str]]:
    """The patients with corrections that a snapshot lacks, as after a rollback, and the watermark once it has them."""
    pending = CorrectionLog(home).unpublished(watermarks)
    watermark = {PUBLISHED_UP_TO: str(pending[-1].number)} if pending else {}
    return {correction.patient_key for correction in pending}, watermark


def attach_corrections(home: Home, charts: Sequence[Chart]) -> None:
    """Corrections hang on note and problem keys, so they follow a note through merges."""
    subjects = [[held.key for kind in (chart.notes, chart.problem_keys) for held in kind] for chart in charts]
    standing = CorrectionLog(home).standing(key for keys in subjects for key in keys)
    for chart, keys in zip(charts, subjects, strict=True):
        chart.corrections = {key: standing[key] for key in keys if key in standing}
