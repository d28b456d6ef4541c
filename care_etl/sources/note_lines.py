"""Joins a note that arrives as numbered lines, as Epic Clarity keeps it. The lines may come in any order."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from care_etl.sources.convert import Converter
from care_etl.sources.records import Cells, Record, RowFault, too_large
from care_etl.sources.rows import Row
from care_etl.sources.scratch import scratch_database
from care_etl.sources.values import Values, as_string

_CLARITY_DAY_ZERO = datetime(1840, 12, 31)
_CLARITY_DAYS = 100_000


def joined_rows(parts: Iterable[tuple[Converter, Iterable[Record]]], spill: Path) -> Iterator[Row]:
    """Convert the parts of one input. Notes in lines come last, since their lines may lie in any part."""
    with ExitStack() as stack:
        lines = cache(lambda: _Lines(stack.enter_context(scratch_database(spill))))
        for converter, records in parts:
            for record in records:
                if record.fault or "line" not in record.cells:
                    yield converter.row(record)
                    continue
                try:
                    lines().add(record, converter)
                except RowFault as fault:
                    yield converter.row(record._replace(fault=fault))
        if lines.cache_info().currsize:
            yield from lines().notes()


class _Lines:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._converters: list[Converter] = []
        database.execute("CREATE TABLE lines (note, revision, line, part, place, cells)")
        database.execute("CREATE INDEX in_order ON lines (note, revision, line)")

    def add(self, record: Record, converter: Converter) -> None:
        values = Values(record.cells, converter.settings)
        if not (note_id := values.id("note_id")):
            raise RowFault("missing_note_id", "it has no note_id. Fill it in at the source and load it again.")
        if not self._converters or self._converters[-1] is not converter:
            self._converters.append(converter)
        note = json.dumps([values.short("source"), note_id])
        cells = {column: as_string(value, converter.settings.encoding) for column, value in record.cells.items()}
        position = (note, _number(values, "revision") or 0, _number(values, "line"))
        self._database.execute(
            "INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?)",
            (*position, len(self._converters) - 1, record.place, json.dumps(cells)),
        )

    def notes(self) -> Iterator[Row]:
        for (note,) in self._database.execute("SELECT DISTINCT note FROM lines"):
            part, place, latest = self._one("part, place, cells", note, "ORDER BY revision DESC, line DESC")
            converter = self._converters[int(part)]
            cells = json.loads(latest)
            # CONTACT_DATE dates a revision, so the first one dates the note.
            cells["note_date"] = json.loads(self._one("cells", note, "ORDER BY revision")[0]).get("note_date")
            yield converter.row(self._with_text(Record(place, cells), note, converter))

    def _one(self, columns: str, note: str, order: str) -> tuple[str, ...]:
        query = f"SELECT {columns} FROM lines WHERE note = ? {order} LIMIT 1"
        return tuple(self._database.execute(query, (note,)).fetchone())

    def _with_text(self, latest: Record, note: str, converter: Converter) -> Record:
        """A revision with no lines, such as a signature, keeps the text of the one before."""
        query = """
            SELECT line, cells FROM lines WHERE note = :note AND line IS NOT NULL AND revision =
            (SELECT max(revision) FROM lines WHERE note = :note AND line IS NOT NULL) ORDER BY line"""
        longest = converter.settings.max_row_chars
        texts: list[tuple[float, str]] = []
        patients, times, size = set(), {str(latest.cells.get("updated_at", ""))}, 0
        for number, stored in self._database.execute(query, {"note": note}):
            line = json.loads(stored)
            if size > longest:
                break
            if (numbered := (number, line.get("text", ""))) not in texts[-1:]:  # a join can repeat a line
                texts.append(numbered)
                size += len(numbered[1]) + 1
            patients.add(line.get("patient_id"))
            times.add(line.get("updated_at", ""))
        cells = latest.cells | {
            "text": (converter.settings.line_separator or "").join(text for _, text in texts)
            if texts
            else latest.cells.get("text"),
            "updated_at": max(times) or _revision_time(latest.cells),
        }
        numbers = [number for number, _ in texts]
        fault = None
        if size > longest:
            fault = too_large("max_row_chars", longest)
        elif len(patients) > 1 or numbers not in (list(range(len(numbers))), list(range(1, len(numbers) + 1))):
            advice = (
                "its note's lines have a gap, differ under one number or name two patients. Export all of it again."
            )
            fault = RowFault("bad_lines", advice)
        return Record(latest.place, cells, fault)


def _number(values: Values, column: str) -> float | None:
    value = values.short(column)
    if value is None:
        return None
    if not value.replace(",", ".").replace(".", "", 1).isdecimal():
        advice = f"its {column} is not a number. If that column means something else, ignore it with --column {column}="
        raise RowFault("bad_lines", advice)
    return float(value.replace(",", "."))


def _revision_time(cells: Cells) -> datetime | None:
    """CONTACT_DATE_REAL counts days, and hundredths for the revisions of one day, so it orders versions."""
    try:
        days = float(str(cells.get("contact_date_real")).replace(",", "."))
    except ValueError:
        return None
    return _CLARITY_DAY_ZERO + timedelta(seconds=round(days * 86_400)) if 0 < days < _CLARITY_DAYS else None
