"""Streams the inputs' rows into the vault as Parquet, under their keys."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing

import msgspec
import pyarrow.parquet as pq

from care_etl.errors import CareEtlError
from care_etl.load.plan import Counts, Intake, Work
from care_etl.settings import LoadSettings
from care_etl.sources.read import read_inputs
from care_etl.sources.rows import NoteRow, PatientRow, Reject, Row, SourceState, Watermark
from care_etl.sources.settings import SourceSettings
from care_etl.store.catalog import current_manifest
from care_etl.store.keys import Keys
from care_etl.store.parquet import arrow_schema, to_arrow
from care_etl.store.schema import PATIENT_KEY, Column
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import MERGES, RAW_NOTES, REJECTS, REPLACED

_POSITION = Column("position", "BIGINT", "The row's place in the input.")
_PATIENT_ID = Column("patient_id", "VARCHAR", "The site's id for the patient.")
STAGED = {
    "notes": (_POSITION, _PATIENT_ID, *RAW_NOTES.columns),
    "patients": (PATIENT_KEY, _PATIENT_ID, Column("row", "VARCHAR", "The `PatientRow` as JSON.")),
    "merges": (_POSITION, *MERGES.columns),
    "replaced": REPLACED.columns,
    "rejects": REJECTS.columns,
}
_BATCH_ROWS, _BATCH_CHARACTERS = 20_000, 16 << 20
MESSAGES_SHOWN = 5


class _Staging:
    def __init__(self, work: Work, name: str) -> None:
        self._columns = STAGED[name]
        self._writer = pq.ParquetWriter(work.folder / f"{name}.parquet", arrow_schema(self._columns))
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


def stage_rows(work: Work, rows: Iterable[Row], kind: str = "run") -> Intake:
    intake, keys, settings = Intake(kind), Keys.of(work.home), work.home.settings.load
    excluded_patients = frozenset(settings.exclude_patients)
    with ExitStack() as stack:
        staged = {name: stack.enter_context(closing(_Staging(work, name))) for name in STAGED}
        for position, row in enumerate(rows):
            if isinstance(row, Watermark):
                intake.watermarks[row.source] = row.value
            elif isinstance(row, Reject):
                intake.counts.rejected += 1
                intake.reject_messages = [*intake.reject_messages, row.message][:MESSAGES_SHOWN]
                staged["rejects"].add(**reject_row(row, keys))
            elif row.patient_id in excluded_patients or _is_unwanted(row, settings):
                intake.counts.excluded += 1
            else:
                _stage(row, position, staged, keys)
    return intake


def _is_unwanted(row: NoteRow | PatientRow, settings: LoadSettings) -> bool:
    if isinstance(row, PatientRow) or row.status == "deleted":
        return False
    is_excluded_type = (row.note_type or "").casefold() in map(str.casefold, settings.exclude_note_types)
    return is_excluded_type or (row.status == "draft" and not settings.include_drafts)


def _stage(row: NoteRow | PatientRow, position: int, staged: dict[str, _Staging], keys: Keys) -> None:
    patient_key, as_json = keys.patient(row.patient_id or ""), msgspec.json.encode(row).decode()
    if row.merged_into and row.patient_id and row.merged_into != row.patient_id:
        survivor = {"patient_key": keys.patient(row.merged_into), "patient_id": row.merged_into}
        staged["merges"].add(position=position, merged_key=patient_key, **survivor)
    if isinstance(row, PatientRow):
        staged["patients"].add(patient_key=patient_key, patient_id=row.patient_id, row=as_json)
        return
    if row.replaces and row.replaces != row.note_id:
        staged["replaced"].add(note_key=keys.note(row.source, row.replaces))
    staged["notes"].add(
        position=position,
        patient_id=row.patient_id,
        note_key=keys.note(row.source, row.note_id),
        patient_key=patient_key,
        source=row.source,
        note_id=row.note_id,
        updated_at=row.updated_at,
        deleted=row.status == "deleted",
        digest=keys.derive("row", as_json),
        size=len(row.text),
        row=as_json,
    )


def reject_row(reject: Reject, keys: Keys) -> dict[str, object]:
    return {"reject_key": keys.derive("reject", reject.reason, reject.raw), **msgspec.structs.asdict(reject)}


def check_rejects(counts: Counts, messages: Sequence[str], settings: LoadSettings) -> None:
    is_too_many = counts.rejected > max(settings.tolerated_rejects, settings.max_rejected_share * counts.read)
    if is_too_many:
        raise CareEtlError(
            f"{counts.rejected:,} of {counts.read:,} rows were rejected, so nothing was published. Correct the input, "
            "or raise max_rejected_share under [load] in care-etl.toml. The first were:\n  " + "\n  ".join(messages)
        )
