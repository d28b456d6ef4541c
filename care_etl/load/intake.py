"""Streams the inputs' rows into the vault as Parquet, under their keys."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing

import msgspec
import pyarrow.parquet as pq

from care_etl.load.plan import Intake, Work
from care_etl.load.rejects import MESSAGES_SHOWN, names_a_patient, reject_row
from care_etl.sources.read import read_inputs
from care_etl.sources.rows import NoteRow, PatientRow, Reject, Row, SourceState, Watermark
from care_etl.sources.settings import SourceSettings
from care_etl.store.catalog import current_manifest
from care_etl.store.keys import Keys
from care_etl.store.manifest import Manifest
from care_etl.store.parquet import arrow_schema, to_arrow
from care_etl.store.schema import PATIENT_KEY, Column
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import MERGES, PURGED, RAW_NOTES, REJECTS, REPLACED

_POSITION = Column("position", "BIGINT", "The row's place in the input.")
_PATIENT_ID = Column("patient_id", "VARCHAR", "The site's id for the patient.")
STAGED = {
    "notes": (_POSITION, _PATIENT_ID, *RAW_NOTES.columns),
    "patients": (PATIENT_KEY, _PATIENT_ID, Column("row", "VARCHAR", "The `PatientRow` as JSON.")),
    "merges": (_POSITION, *MERGES.columns),
    "replaced": REPLACED.columns,
    "rejects": (_POSITION, *REJECTS.columns),
}
_BATCH_ROWS, _BATCH_CHARACTERS = 20_000, 16 << 20


class _Staging:
    def __init__(self, work: Work, name: str) -> None:
        self._columns = STAGED[name]
        self._writer = pq.ParquetWriter(work.staged(name), arrow_schema(self._columns))
        self._rows: list[dict[str, object]] = []
        self._characters = 0

    def add(self, **row: object) -> None:
        self._rows.append(row)
        self._characters += sum(len(value) for value in row.values() if isinstance(value, str))
        if len(self._rows) >= _BATCH_ROWS or self._characters >= _BATCH_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        if self._rows:
            self._writer.write_table(to_arrow(self._columns, self._rows))
        self._rows, self._characters = [], 0

    def close(self) -> None:
        self._flush()
        self._writer.close()


def read_sources(work: Work, inputs: Sequence[str], settings: SourceSettings) -> Iterable[Row]:
    manifest = current_manifest(work.home)

    def known_note_ids(source: str) -> list[str]:
        with open_snapshot(work.home, manifest, RAW_NOTES) as con:
            rows = con.execute("SELECT note_id FROM raw_notes WHERE source = ? AND NOT deleted", [source]).fetchall()
        return [note_id for (note_id,) in rows]

    return read_inputs(
        inputs, settings, SourceState(watermarks=manifest.watermarks, known_note_ids=known_note_ids, spill=work.folder)
    )


def stage_rows(work: Work, rows: Iterable[Row], intake: Intake, base: Manifest) -> None:
    """Adds to `intake` what is known without the vault's notes: watermarks, rejects and drafts."""
    keys, settings, purged = Keys.of(work.home), work.home.settings, _purged(work, base)
    unwanted = purged | set(map(keys.patient, settings.load.exclude_patients))
    with ExitStack() as stack:
        staged = {name: stack.enter_context(closing(_Staging(work, name))) for name in STAGED}
        for position, row in enumerate(rows):
            if isinstance(row, Watermark):
                intake.watermarks[row.source] = row.value
            elif isinstance(row, NoteRow) and row.status == "draft" and not settings.load.include_drafts:
                intake.counts.excluded += 1
            elif not isinstance(row, Reject):
                _stage(row, position, staged, keys, purged)
            elif (stored := reject_row(row, keys, settings.sources))["patient_key"] in unwanted:
                intake.counts.excluded += 1
            else:
                if not stored["patient_key"] and names_a_patient(f"{row.origin}\n{row.raw}", keys, purged):
                    stored |= {"origin": "", "raw": ""}
                intake.counts.rejected += 1
                intake.reject_messages = [*intake.reject_messages, row.message][:MESSAGES_SHOWN]
                staged["rejects"].add(position=position, **stored)


def _purged(work: Work, base: Manifest) -> set[str]:
    if not base.files.get(PURGED.name):
        return set()
    with open_snapshot(work.home, base, PURGED) as con:
        return {key for (key,) in con.sql("FROM purged").fetchall()}


def without_content(row: NoteRow, excluded_types: Sequence[str] = ()) -> NoteRow:
    """All that is kept of an excluded version: enough to retire the versions before it, and the setting's entry."""
    entries = (entry for entry in map(str.strip, excluded_types) if entry.lower() == (row.note_type or "").lower())
    kept = NoteRow(source=row.source, note_id=row.note_id, updated_at=row.updated_at, status=row.status)
    kept.note_type = next(entries, None)
    return kept


def note_columns(row: NoteRow) -> dict[str, object]:
    """The columns of `raw_notes` that come from the row alone."""
    return {
        "source": row.source,
        "note_id": row.note_id,
        "updated_at": row.updated_at,
        "note_date": row.note_date,
        "note_type": row.note_type,
        "draft": row.status == "draft",
        "deleted": row.status == "deleted",
        "size": len(row.text),
        "row": msgspec.json.encode(row).decode(),
    }


def _stage(row: NoteRow | PatientRow, position: int, staged: dict[str, _Staging], keys: Keys, purged: set[str]) -> None:
    patient_key, patient_id = keys.patient(row.patient_id or ""), row.patient_id
    if row.merged_into and patient_id and row.merged_into != patient_id:
        survivor = {"patient_key": keys.patient(row.merged_into), "patient_id": row.merged_into}
        staged["merges"].add(position=position, merged_key=patient_key, **survivor)
    if isinstance(row, PatientRow):
        staged["patients"].add(patient_key=patient_key, patient_id=patient_id, row=msgspec.json.encode(row).decode())
        return
    if row.replaces and row.replaces != row.note_id:
        staged["replaced"].add(note_key=keys.note(row.source, row.replaces))
    columns = note_columns(without_content(row) if patient_key in purged else row)
    staged["notes"].add(
        position=position,
        patient_id=patient_id,
        note_key=keys.note(row.source, row.note_id),
        patient_key=patient_key,
        digest=keys.derive("row", str(columns["row"])),
        **columns,
    )
