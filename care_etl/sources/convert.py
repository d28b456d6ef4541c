"""Checks a record's values and makes it a note, a patient or a reject."""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from care_etl.sources.columns import NAME_PARTS, is_patient_table
from care_etl.sources.dates import AmbiguousDate, read_time
from care_etl.sources.records import Cells, Record, RowFault, too_large
from care_etl.sources.rows import DEFAULT_SOURCE, NoteRow, PatientRow, Reject
from care_etl.sources.settings import DateOrder, SourceSettings
from care_etl.sources.statuses import Status, read_status

DATE_COLUMNS = ("note_date", "updated_at", "birth_date")
DATE_ORDER_ADVICE = "could be day first or month first. Say which with --date-order dmy or --date-order mdy."

_NULLS = frozenset(("", "NULL", "null", "(null)", r"\N", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None", "-"))
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_LONGEST_VALUE = 10_000
_UNDECODED = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile("\r\n|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff\ufffe\uffff]")
_LINE_BREAKS = ("\r\n", "\r", "\x0b", "\x0c")
# A reject must be valid Unicode too, so it keeps its undecoded bytes as private-use characters.
_KEEP_BYTES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
_RESTORE_BYTES = {kept: undecoded for undecoded, kept in _KEEP_BYTES.items()}


@dataclass(frozen=True)
class Converter:
    """Converts the records of one file or query."""

    settings: SourceSettings
    label: str
    origin: str
    settle_order: Callable[[str], DateOrder] | None = None
    """Finds a column's date order from the rest of its input."""

    def row(self, record: Record) -> NoteRow | PatientRow | Reject:
        if record.fault or isinstance(record.content, str):
            return self._reject(record, record.fault or RowFault("unreadable", "it cannot be read."))
        try:
            return self._convert(record.content)
        except RowFault as fault:
            return self._reject(record, fault)

    def _reject(self, record: Record, fault: RowFault) -> Reject:
        raw = record.content
        if isinstance(raw, dict):
            raw = json.dumps(
                raw | {"source": raw.get("source") or self._feed}, ensure_ascii=False, default=self._decoded
            )
        message = f"{', '.join(filter(None, (self.label, record.place)))}: {fault}"
        return Reject(
            reason=fault.reason, message=_storable(message), origin=_storable(self.origin), raw=_storable(raw)
        )

    @property
    def _feed(self) -> str:
        return self.settings.source or DEFAULT_SOURCE

    def _convert(self, cells: Cells) -> NoteRow | PatientRow:
        note_id, patient_id = self._id(cells, "note_id"), self._id(cells, "patient_id")
        only_merges = not (note_id or cells.get("text")) and self._id(cells, "merged_into")
        if only_merges or is_patient_table(cells):
            return PatientRow(patient_id=patient_id or _missing("patient_id"), **self._identifiers(cells))
        note = NoteRow(
            source=self._value(cells, "source") or self._feed,
            note_id=note_id or _missing("note_id"),
            patient_id=patient_id,
            status=self._status(cells),
            updated_at=self._updated_at(cells),
        )
        if note.status == "deleted":  # a fault in what is being withdrawn must not keep it on a problem list
            return note
        note.patient_id = patient_id or _missing("patient_id")
        note.text = self._text(cells)
        if note.status == "final" and not note.text.strip():
            _missing("text")
        note.note_date = self._date(cells, "note_date")
        note.note_type = self._value(cells, "note_type")
        note.encounter_id = self._value(cells, "encounter_id")
        note.replaces = self._id(cells, "replaces")
        for column, value in self._identifiers(cells).items():
            setattr(note, column, value)
        return note

    def _identifiers(self, cells: Cells) -> dict[str, Any]:
        joined_name = " ".join(filter(None, (self._value(cells, part) for part in NAME_PARTS)))
        return {
            "merged_into": self._id(cells, "merged_into"),
            "patient_name": self._value(cells, "patient_name") or joined_name or None,
            "birth_date": self._date(cells, "birth_date"),
            **{column: self._value(cells, column) for column in ("sex", "mrn", "phone", "address")},
        }

    def _status(self, cells: Cells) -> Status:
        if (self._value(cells, "is_error") or "").lower() in ("1", "1.0", "true", "t", "y", "yes"):
            return "deleted"
        return read_status(self._value(cells, "status"), self.settings.statuses)

    def _text(self, cells: Cells) -> str:
        text = self._string(cells.get("text"), "text")
        if len(text) > self.settings.max_note_chars:
            raise too_large("max_note_chars", self.settings.max_note_chars)
        return "" if text in ("NULL", r"\N") else _clean(text)

    def _id(self, cells: Cells, column: str) -> str | None:
        value = self._value(cells, column)
        if value and _ROUNDED_ID.fullmatch(value):
            raise RowFault("rounded_id", f"its {column} was rounded like 1.23E+15. Export that column as text.")
        return value

    def _value(self, cells: Cells, column: str) -> str | None:
        if cells.get(column) is None:
            return None
        value = self._string(cells[column], column)
        if len(value) > _LONGEST_VALUE:
            raise RowFault(
                "bad_value", f"its {column} is over {_LONGEST_VALUE:,} characters. Check the columns' order."
            )
        value = _clean(value).strip()
        return None if value in _NULLS else value

    def _string(self, value: object, column: str) -> str:
        if isinstance(value, dict | list):
            raise RowFault("bad_value", f"its {column} is a list or an object. Give it one plain value.")
        if isinstance(value, float | Decimal) and abs(float(value)) < 2**53 and value == int(value):
            value = int(value)  # one empty cell makes pandas store a column of ids as floats
        text = "" if value is None else self._decoded(value)
        if not text.isascii() and _UNDECODED.search(text):
            raise RowFault(
                "bad_encoding",
                f"its {column} is not valid {self.settings.encoding or 'UTF-8'}. Name the encoding with --encoding;"
                " files saved by Excel or on Windows are usually windows-1252.",
            )
        return text

    def _decoded(self, value: object) -> str:
        if isinstance(value, bytes):
            return value.decode(self.settings.encoding or "utf-8-sig", errors="surrogateescape")
        return str(value)

    def _date(self, cells: Cells, column: str) -> date | None:
        moment = self._time(cells, column)
        return moment.date() if moment else None

    def _updated_at(self, cells: Cells) -> datetime | None:
        moment = self._time(cells, "updated_at")
        return moment.astimezone(UTC).replace(tzinfo=None) if moment and moment.tzinfo else moment

    def _time(self, cells: Cells, column: str) -> datetime | None:
        if (value := self._value(cells, column)) is None:
            return None
        try:
            try:
                return read_time(value, self.settings.date_order)
            except AmbiguousDate:
                if self.settle_order is None:
                    raise RowFault("ambiguous_date", f"its {column} {DATE_ORDER_ADVICE}") from None
                return read_time(value, self.settle_order(column))
        except ValueError:
            order = f" in the order {self.settings.date_order}" if self.settings.date_order else ""
            raise RowFault("bad_date", f"its {column} is not a whole date{order}. Write it as 2024-01-31.") from None


def stored_cells(cells: Mapping[str, object]) -> Cells:
    """A reject's cells, with bytes again where it could not be decoded."""
    restored = {column: value.translate(_RESTORE_BYTES) for column, value in cells.items() if isinstance(value, str)}
    return dict(cells) | {
        column: value.encode(errors="surrogateescape") for column, value in restored.items() if _UNDECODED.search(value)
    }


def _missing(column: str) -> str:
    raise RowFault(
        f"missing_{column}", f"it has no {column}. Fill it in, or map the column with --column {column}=NAME."
    )


def _clean(text: str) -> str:
    text = _CONTROL.sub(lambda match: "\n" if match[0] in _LINE_BREAKS else " ", text.removeprefix("\ufeff"))
    return unicodedata.normalize("NFC", text)


def _storable(text: str) -> str:
    return text if text.isascii() else text.translate(_KEEP_BYTES).encode(errors="replace").decode()
