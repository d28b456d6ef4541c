"""Reads a named source's query past its watermark, and finds the notes that have vanished from it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, Select, Subquery, column, or_, select, text

from care_etl.errors import CareEtlError
from care_etl.sources.columns import Header, best_header
from care_etl.sources.connecting import connect
from care_etl.sources.records import Record, RowFault
from care_etl.sources.rows import NoteRow, Row, SourceState, Watermark
from care_etl.sources.scratch import scratch_database
from care_etl.sources.settings import SourceSettings
from care_etl.sources.values import Values
from care_etl.sources.watermarks import Progress

_FETCHED_ROWS = 200
_ALWAYS_BELIEVED = 10


class Query:
    """Making one checks that the database answers and that the query has the columns."""

    def __init__(self, name: str, settings: SourceSettings, state: SourceState) -> None:
        self.label = f"source {name}"
        self._name = name
        self._source = settings.named[name]
        self._settings = settings.of_named(name)
        self._state = state
        self._progress = Progress(self._source, state.watermarks.get(name), self.label)
        # A colon is not a parameter here, and the line break ends a closing comment.
        self._sql = text((self._source.query or "").strip().rstrip(";").replace(":", r"\:") + "\n")
        with connect(self._source, self.label) as connection:
            nothing = select(text("*")).select_from(self._sql.columns().subquery("notes")).where(text("1=0"))
            self._names = list(connection.execute(nothing).keys())
        self._header = best_header([Header(self._names, self._settings.columns)], self.label)
        self._header.check_mapping(self.label)
        self._watermark = self._watermark_position()
        if self._source.id_check and ("note_id" not in self._header.positions or "source" in self._header.positions):
            raise CareEtlError(f"{self.label}: an id check needs a query with note_id and without source.")

    def records(self) -> Iterator[Record]:
        for number, row in enumerate(self._fetch(self._changed()), 1):
            if self._watermark is not None:
                self._progress.see(row[self._watermark])
            yield Record(f"row {number}", self._header.cells(row))

    def closing_rows(self) -> Iterator[Row]:
        """To be read after the records."""
        if self._source.id_check:
            yield from self._vanished()
        if self._progress.value:
            yield Watermark(self._name, self._progress.value)

    def _watermark_position(self) -> int | None:
        if not self._source.watermark:
            return None
        names = [name.casefold() for name in self._names]
        if self._source.watermark.casefold() not in names:
            raise CareEtlError(f"{self.label}: the query does not select its watermark, {self._source.watermark}.")
        return names.index(self._source.watermark.casefold())

    def _table(self, alias: str) -> Subquery:
        return self._sql.columns(*map(column, self._names)).subquery(alias)

    def _note_id(self, table: Subquery) -> ColumnElement[Any]:
        return table.c[self._header.positions["note_id"]]

    def _changed(self) -> Select[Any]:
        notes = self._table("notes")
        if self._watermark is None or self._progress.since is None:
            return select(notes)
        in_lines = "line" in self._header.positions
        changed = self._table("changed") if in_lines else notes
        mark = changed.c[self._watermark]
        is_new = or_(mark >= self._progress.since, mark.is_(None))
        if in_lines:
            return select(notes).where(self._note_id(notes).in_(select(self._note_id(changed)).where(is_new)))
        return select(notes).where(is_new)

    def _fetch(self, statement: Select[Any]) -> Iterator[Any]:
        with connect(self._source, self.label) as connection:
            yield from connection.execution_options(yield_per=_FETCHED_ROWS).execute(statement)

    def _present_ids(self) -> Iterator[tuple[str | None]]:
        for (note_id,) in self._fetch(select(self._note_id(self._table("notes"))).distinct()):
            with suppress(RowFault):
                yield (Values({"note_id": note_id}, self._settings).id("note_id"),)

    def _vanished(self) -> Iterator[NoteRow]:
        feed = self._settings.source or self._name
        with scratch_database(self._state.spill) as scratch:
            scratch.execute("CREATE TABLE missing (note_id TEXT PRIMARY KEY) WITHOUT ROWID")
            known_ids = ((note_id,) for note_id in self._state.known_note_ids(feed))
            known = scratch.executemany("INSERT OR IGNORE INTO missing VALUES (?)", known_ids).rowcount
            missing = known - scratch.executemany("DELETE FROM missing WHERE note_id = ?", self._present_ids()).rowcount
            if missing > max(_ALWAYS_BELIEVED, known * self._source.max_missing_share):
                raise CareEtlError(
                    f"{self.label}: {missing:,} of its {known:,} notes are gone, as if its table were being refilled."
                    " If they really were deleted, raise its max_missing_share."
                )
            for (note_id,) in scratch.execute("SELECT note_id FROM missing"):
                yield NoteRow(source=feed, note_id=note_id, status="deleted")
