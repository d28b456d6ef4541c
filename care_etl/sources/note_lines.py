"""Joins a note that arrives as numbered lines, as Epic Clarity keeps it. The lines may come in any order."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

from care_etl.sources.convert import Converter
from care_etl.sources.records import Record, RowFault, missing, too_large
from care_etl.sources.rows import Row
from care_etl.sources.scratch import scratch_database
from care_etl.sources.values import Values, as_string

_CLARITY_DAY_ZERO = datetime(1840, 12, 31)
_CLARITY_DAYS = 100_000
_LATEST = "SELECT part, place, cells FROM lines WHERE note = ? ORDER BY revision DESC, line DESC LIMIT 1"
_EARLIEST = "SELECT cells FROM lines WHERE note = ? ORDER BY revision LIMIT 1"
# A revision with no lines, such as a signature, keeps the text of the one before.
_LATEST_LINES = """
    SELECT line, cells FROM lines
    WHERE note = :note AND revision = (SELECT max(revision) FROM lines WHERE note = :note AND line IS NOT NULL)
    ORDER BY line"""
_BAD_LINES = (
    "its note's lines are not numbered 1, 2, 3 within a numbered revision, or name two patients. Export all of the note"
    " again. If the column `line` means something else, ignore it with --column line="
)


def joined_rows(parts: Iterable[tuple[Converter, Iterable[Record]]], spill: Path) -> Iterator[Row]:
    """Convert the parts of one input. Notes in lines come last, since their lines may lie in any part."""
    with ExitStack() as stack:
        lines = None
        for converter, records in parts:
            for record in records:
                if record.fault or "line" not in record.cells:
                    yield converter.row(record)
                    continue
                lines = lines or _Lines(stack.enter_context(scratch_database(spill)))
                try:
                    lines.add(record, converter)
                except RowFault as fault:
                    yield converter.row(record._replace(fault=fault))
        if lines:
            yield from lines.notes()


class _Lines:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._converters: list[Converter] = []
        database.execute("CREATE TABLE lines (note, revision, line, part, place, cells)")
        database.execute("CREATE INDEX in_order ON lines (note, revision, line)")

    def add(self, record: Record, converter: Converter) -> None:
        values = Values(record.cells, converter.settings)
        note = json.dumps([values.short("source"), values.id("note_id") or missing("note_id")])
        cells = {column: as_string(value, converter.settings.encoding) for column, value in record.cells.items()}
        revision, line = _number(values.short("revision") or "0"), _number(values.short("line"))
        if revision is None or (line is None and (values.short("line") or cells.get("text", "") not in ("", "NULL"))):
            revision, line = math.inf, -1  # a line that cannot be placed fails its whole note
        if not self._converters or self._converters[-1] is not converter:
            self._converters.append(converter)
        stored = (note, revision, line, len(self._converters) - 1, record.place, json.dumps(cells))
        self._database.execute("INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?)", stored)

    def notes(self) -> Iterator[Row]:
        for (note,) in self._database.execute("SELECT DISTINCT note FROM lines"):
            part, place, latest = self._database.execute(_LATEST, (note,)).fetchone()
            (earliest,) = self._database.execute(_EARLIEST, (note,)).fetchone()
            # CONTACT_DATE dates a revision, so the first one dates the note.
            cells = json.loads(latest) | {"note_date": json.loads(earliest).get("note_date")}
            converter = self._converters[part]
            yield converter.row(self._with_text(Record(place, cells), note, converter))

    def _with_text(self, latest: Record, note: str, converter: Converter) -> Record:
        longest = converter.settings.max_row_chars
        texts: list[tuple[float | None, str]] = []
        patients, updated_at, size = set(), str(latest.cells.get("updated_at", "")), 0
        for number, stored in self._database.execute(_LATEST_LINES, {"note": note}):
            line = json.loads(stored)
            if (numbered := (number, line.get("text", ""))) not in texts[-1:]:  # a join can repeat a line
                texts.append(numbered)
                size += len(numbered[1]) + 1
            if size > longest:
                return latest._replace(fault=too_large("max_row_chars", longest))
            patients.add(line.get("patient_id"))
            updated_at = max(updated_at, line.get("updated_at", ""))
        cells = latest.cells | {
            "text": (converter.settings.line_separator or "").join(text for _, text in texts),
            "updated_at": updated_at or _revision_time(str(latest.cells.get("contact_date_real"))),
        }
        numbers = [number for number, _ in texts]
        is_whole = len(patients) < 2 and any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))
        return Record(latest.place, cells, None if is_whole else RowFault("bad_lines", _BAD_LINES))


def _number(value: str | None) -> float | None:
    try:
        number = float((value or "").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _revision_time(contact_date_real: str) -> datetime | None:
    """It counts days, and hundredths for the revisions of one day, so it orders versions."""
    days = _number(contact_date_real) or 0
    return _CLARITY_DAY_ZERO + timedelta(seconds=round(days * 86_400)) if 0 < days < _CLARITY_DAYS else None
