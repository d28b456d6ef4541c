"""Keeps each row that could not be loaded, until a later row makes it good."""

import hashlib
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import TypeVar

import msgspec

from care_etl.errors import CareEtlError
from care_etl.load.plan import Counts, Intake, Work
from care_etl.publish.rejected import REJECTED_ROWS
from care_etl.sources.convert import stored_cells
from care_etl.sources.records import RowFault
from care_etl.sources.rows import DEFAULT_SOURCE, Reject
from care_etl.sources.settings import SourceSettings
from care_etl.sources.values import Values
from care_etl.store.catalog import current_manifest
from care_etl.store.duck import Connection
from care_etl.store.keys import Keys
from care_etl.store.manifest import Files, Manifest, now, path_of, write_manifest
from care_etl.store.parquet import register_keys, write_query
from care_etl.store.snapshot import open_session, open_snapshot
from care_etl.store.vault_tables import RAW_NOTES, REJECTS
from care_etl.store.views import has_rows, rows_in, stored_rows

MESSAGES_SHOWN = 5
PROCESSING_FAILED = "processing_failed"
_POSSIBLE_IDS = (re.compile(r"[^,;\t|^~&\"'/:\\\n]+"), re.compile(r"[\w.-]+"), re.compile(r"[^\W_]+"))
_Value = TypeVar("_Value")

# A replay of an outdated row would overwrite its correction, so a version that would beat it removes it.
_IS_OUTDATED = """EXISTS (
    FROM staged_notes AS note WHERE note.note_key = reject.note_key
    AND coalesce(note.updated_at >= reject.updated_at, note.position > {position})
)"""
_SETTLED = f"""
CREATE TABLE settled AS
SELECT reject_key FROM rejects AS reject
WHERE {_IS_OUTDATED.format(position=-1)}
    OR reason IN (FROM retired_reasons)
    OR (reason = '{PROCESSING_FAILED}' AND note_key IN (SELECT note_key FROM rebuilt_notes))
EXCEPT SELECT reject_key FROM fresh
"""


def reject_row(reject: Reject, keys: Keys, settings: SourceSettings) -> dict[str, object]:
    values = Values(stored_cells(reject) or {}, settings)
    note_id, patient_id = _if_readable(values.id, "note_id"), _if_readable(values.id, "patient_id")
    return msgspec.structs.asdict(reject) | {
        "reject_key": keys.derive("reject", reject.reason, reject.raw),
        "note_key": note_id and keys.note(_if_readable(values.short, "source") or DEFAULT_SOURCE, note_id),
        "patient_key": patient_id and keys.patient(patient_id),
        "updated_at": _if_readable(values.utc_time, "updated_at"),
        "rejected_at": now(),
    }


def _if_readable(read: Callable[[str], _Value | None], column: str) -> _Value | None:
    with suppress(RowFault):
        return read(column)
    return None


def names_a_patient(text: str, keys: Keys, patient_keys: Collection[str]) -> bool:
    """For a row that could not be split into columns: whether any field or word in it is one of the patients' ids."""
    words = (word.strip() for pattern in _POSSIBLE_IDS for word in set(pattern.findall(text)))
    return bool(patient_keys) and any(keys.patient(word) in patient_keys for word in words)


def check_rejects(work: Work, intake: Intake, counts: Counts, messages: Sequence[str], *, processed: bool) -> None:
    """Fails a load that has too many. Its rejects are then added to the last load's state, which no analyst sees."""
    home, settings = work.home, work.home.settings.load
    if intake.retired_reasons:  # a replay publishes whatever it can mend
        return
    if intake.is_whole_input and 0 < counts.rejected == counts.read:
        problem, advice = "Every row was rejected", "Correct the input"
    elif counts.rejected > max(settings.tolerated_rejects, settings.max_rejected_share * counts.read):
        problem = f"{counts.rejected:,} of {counts.read:,} rows were rejected"
        advice = "Correct the input, or raise max_rejected_share under [load] in care-etl.toml"
    else:
        return
    state = current_manifest(home)
    with _session(work, state, processed=processed) as con:
        state.files[REJECTS.name] = state.files.get(REJECTS.name, []) + _new_files(con, work)
    state.key_fingerprint = Keys.of(home).fingerprint
    write_manifest(home, state)
    raise CareEtlError(
        f"{problem}, so nothing was published. {advice}. `care-etl rejects` lists them; the first were:\n  "
        + "\n  ".join(messages)
    )


def rejects_after(work: Work, base: Manifest) -> list[str]:
    """The files of `rejects` once this load is in."""
    names = list(base.files.get(REJECTS.name, ()))
    if not names and not work.plan.counts.rejected and not work.outputs(REJECTS):
        return []
    with _session(work, base, processed=True) as con:
        register_keys(con, "retired_reasons", work.plan.intake.retired_reasons)
        con.execute(f"CREATE VIEW rebuilt_notes AS FROM {rows_in(work.outputs(RAW_NOTES), RAW_NOTES.columns)}")
        con.execute(_SETTLED)
        for name in base.files.get(REJECTS.name, ()):
            rows = rows_in([path_of(work.home, REJECTS, name)], REJECTS.columns)
            if has_rows(con, f"{rows} SEMI JOIN settled USING (reject_key)"):
                names.remove(name)
                if has_rows(con, kept := f"{rows} ANTI JOIN settled USING (reject_key)"):
                    names.append(write_query(con, work.home, REJECTS, kept))
        return names + _new_files(con, work)


def rejected_rows(work: Work, files: Files) -> list[str]:
    """The analysts' copy of `rejects`. It is named after the files behind it, and written when they change."""
    if not (sources := files.get(REJECTS.name)):
        return []
    name = f"{hashlib.sha256(' '.join(sources).encode()).hexdigest()[:16]}.parquet"
    if not path_of(work.home, REJECTED_ROWS, name).exists():
        with open_session(work.home) as con:
            write_query(con, work.home, REJECTED_ROWS, stored_rows(work.home, Manifest(files=files), REJECTS), name)
    return [name]


def _session(work: Work, base: Manifest, *, processed: bool) -> Connection:
    con = open_snapshot(work.home, base, REJECTS)
    con.execute(f"CREATE VIEW staged_notes AS FROM {rows_in([work.staged('notes')], RAW_NOTES.columns)}")
    con.execute(f"""
        CREATE VIEW fresh AS
        FROM {rows_in([work.staged("rejects")], REJECTS.columns)} AS reject
        WHERE NOT {_IS_OUTDATED.format(position="reject.position")}
        UNION ALL BY NAME FROM {rows_in(work.outputs(REJECTS) if processed else (), REJECTS.columns)}""")
    return con


def _new_files(con: Connection, work: Work) -> list[str]:
    new = "(SELECT DISTINCT ON (reject_key) * FROM fresh ANTI JOIN rejects USING (reject_key))"
    return [write_query(con, work.home, REJECTS, new)] if has_rows(con, new) else []
