"""Makes a record a note, a patient or a reject."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from care_etl.sources.columns import NAME_PARTS, is_patient_table
from care_etl.sources.records import UNDECODED, Cells, Record, RowFault, missing
from care_etl.sources.rows import DEFAULT_SOURCE, NoteRow, PatientRow, Reject, Status
from care_etl.sources.settings import DateOrder, SourceSettings
from care_etl.sources.statuses import read_status
from care_etl.sources.values import Values, as_string

# A reject must be valid Unicode too, so it keeps undecoded bytes as private-use characters.
_KEEP_BYTES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
_RESTORE_BYTES = {kept: undecoded for undecoded, kept in _KEEP_BYTES.items()}
NOT_REPLAYABLE = "not_replayable"
"""Marks cells that look whole but are not, such as a note with a line missing."""


@dataclass(frozen=True)
class Converter:
    """Converts the records of one file or query."""

    settings: SourceSettings
    label: str
    origin: str
    settle_order: Callable[[str], DateOrder] | None = None

    @property
    def feed(self) -> str:
        return self.settings.source or DEFAULT_SOURCE

    def row(self, record: Record) -> NoteRow | PatientRow | Reject:
        if record.fault:
            return self._reject(record, record.fault)
        try:
            return self._convert(Values(record.cells, self.settings, self.settle_order))
        except RowFault as fault:
            return self._reject(record, fault)

    def _convert(self, values: Values) -> NoteRow | PatientRow:
        note_id, patient_id = values.id("note_id"), values.id("patient_id")
        only_merges = not (note_id or values.cells.get("text")) and values.id("merged_into")
        if only_merges or is_patient_table(values.cells):
            return PatientRow(patient_id=patient_id or missing("patient_id"), **_identifiers(values))
        version: dict[str, Any] = {
            "source": values.short("source") or self.feed,
            "note_id": note_id or missing("note_id"),
            "status": _status(values),
            "updated_at": values.utc_time("updated_at"),
        }
        if version["status"] == "deleted":  # a fault in what is being withdrawn must not keep it on a problem list
            return NoteRow(**version, patient_id=patient_id)
        text = values.text()
        return NoteRow(
            **version,
            patient_id=patient_id or missing("patient_id"),
            text=text if text.strip() or version["status"] == "draft" else missing("text"),
            note_date=values.day("note_date"),
            note_type=values.short("note_type"),
            encounter_id=values.id("encounter_id"),
            replaces=values.id("replaces"),
            **_identifiers(values),
        )

    def _reject(self, record: Record, fault: RowFault) -> Reject:
        raw = record.unread
        if record.cells:
            cells = record.cells | {"source": record.cells.get("source") or self.feed}
            cells |= {NOT_REPLAYABLE: record.unread} if record.fault else {}
            raw = json.dumps(cells, ensure_ascii=False, default=lambda value: as_string(value, self.settings.encoding))
        where = f"{self.label}, {record.place}" if record.place else self.label
        return Reject(
            reason=fault.reason,
            message=_storable(f"{where}: {fault}"),
            origin=_storable(self.origin),
            raw=_storable(raw),
        )


def stored_cells(reject: Reject) -> Cells | None:
    """The cells that a reject kept, with bytes again where they could not be decoded."""
    try:
        cells = json.loads(reject.raw.translate(_RESTORE_BYTES))
    except (ValueError, RecursionError):
        return None
    if not isinstance(cells, dict):
        return None
    return {
        column: value.encode(errors="surrogateescape") if isinstance(value, str) and UNDECODED.search(value) else value
        for column, value in cells.items()
    }


def _identifiers(values: Values) -> dict[str, Any]:
    return {
        "merged_into": values.id("merged_into"),
        "patient_name": values.short("patient_name") or " ".join(filter(None, map(values.short, NAME_PARTS))) or None,
        "birth_date": values.day("birth_date"),
        **{column: values.short(column) for column in ("sex", "mrn", "phone", "address")},
    }


def _status(values: Values) -> Status:
    if (values.short("is_error") or "").lower() in ("1", "1.0", "true", "t", "y", "yes"):
        return "deleted"
    return read_status(values.short("status"), values.settings.statuses)


def _storable(text: str) -> str:
    return text if text.isascii() else text.translate(_KEEP_BYTES).encode(errors="replace").decode()
