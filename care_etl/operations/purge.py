"""Removes patients from every file of the home, for good."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from care_etl.corrections.log import CorrectionLog
from care_etl.errors import CareEtlError
from care_etl.export.forget import forget_patients, forget_text
from care_etl.home import Home
from care_etl.load.plan import Intake
from care_etl.load.rejects import names_a_patient
from care_etl.load.runner import complete, started
from care_etl.load.sweep import sweep
from care_etl.operations.superseded import erase_superseded_rows
from care_etl.store.catalog import catalog_links, current_manifest
from care_etl.store.duck import Connection
from care_etl.store.erasure import erase_rows, every_row
from care_etl.store.files import atomically
from care_etl.store.keys import Keys
from care_etl.store.parquet import register_keys
from care_etl.store.schema import STALE
from care_etl.store.snapshot import ALL_TABLES, exclusively, open_session, open_snapshot
from care_etl.store.vault_tables import CHARTS, MERGES, PURGED, RAW_NOTES, REJECTS

# A note that has since moved to another patient is theirs, and one that was once filed under another is not.
_WHAT_GOES = """
CREATE TABLE notes AS
SELECT note_key AS key FROM {raw_notes} WHERE patient_key IN (FROM purged) EXCEPT SELECT note_key FROM raw_notes;

CREATE TABLE problems AS
SELECT DISTINCT unnest(problem_keys ->> '$[*].key') AS key FROM {charts} WHERE patient_key IN (FROM purged);

CREATE TABLE former_holders AS
SELECT patient_key AS key FROM {raw_notes} WHERE note_key IN (FROM notes) EXCEPT FROM purged
"""
_COLUMNS = {"patient_key": "purged", "merged_key": "purged", "note_key": "notes", "reject_key": "unsplit_rejects"}


class PurgeSummary(Struct):
    load_id: int
    notes: int
    files_rewritten: int


def unfinished_purge(home: Home) -> Path:
    """It lists the keys while a purge runs, and after one that was cut short."""
    return home.vault / "purge-unfinished"


def purge(home: Home, patient_ids: Iterable[str], *, allow_unknown: bool = False) -> PurgeSummary:
    """It erases every patient who was ever purged, so it also finishes a purge that was cut short."""
    if not (home.vault / "manifests").is_dir():
        raise CareEtlError(f"{home.root} holds no notes, so nothing was purged. Pass the right --home.")
    with exclusively(home):
        keys, marker = list(map(Keys.of(home).patient, patient_ids)), unfinished_purge(home)
        if not allow_unknown:
            _check_known(home, keys)
        keys += marker.read_text().split() if marker.exists() else []
        with atomically(marker, 0o600) as draft:
            draft.write_text(" ".join(keys))
        sweep(home, everything=True)
        with started(home) as (work, base):
            load_id = complete(work, base, Intake("purge", purged=keys)).load_id
        with open_snapshot(home, current_manifest(home), PURGED, RAW_NOTES) as con:
            purged = _keys(con, "purged")
            notes, files = _erase(con, home, purged)
            former_holders = _keys(con, "former_holders")
        for link in catalog_links(home).iterdir():  # an analyst may have saved rows in an old catalog
            if link.name != str(load_id):
                link.unlink()
    forget_patients(home, purged)
    forget_text(home, former_holders)
    marker.unlink(missing_ok=True)
    return PurgeSummary(load_id, notes, files)


def _check_known(home: Home, keys: list[str]) -> None:
    """A mistyped id would look like a purge, and leave the real patient where they are."""
    held = [f"SELECT patient_key FROM {every_row(home, table)}" for table in (CHARTS, MERGES, REJECTS, PURGED)]
    held.append(f"SELECT merged_key FROM {every_row(home, MERGES)}")
    with open_session(home) as con:
        register_keys(con, "given", keys)
        unknown = set(_keys(con, " EXCEPT ".join(["given", *held])))
    if places := [str(place) for place, key in enumerate(keys, 1) if key in unknown]:
        raise CareEtlError(
            f"Nothing was purged: no patient here has the id in place {', '.join(places[:10])} of the list. "
            "Check it, leading zeros included, or pass --allow-unknown to bar it from later loads all the same."
        )


def _erase(con: Connection, home: Home, purged: list[str]) -> tuple[int, int]:
    con.execute(_WHAT_GOES.format(raw_notes=every_row(home, RAW_NOTES), charts=every_row(home, CHARTS)))
    register_keys(con, "unsplit_rejects", _unsplit_rejects(con, home, set(purged)))
    notes = _keys(con, "notes")
    CorrectionLog(home).forget([*purged, *notes, *_keys(con, "problems")])
    files = erase_superseded_rows(home, _keys(con, "former_holders"))
    files += erase_rows(con, home, RAW_NOTES, "note_key IN (FROM notes) AND patient_key NOT IN (FROM purged)")
    # The tables that say what must go come last, so that a repeat still finds it; `stale` hides rows until then.
    last = (REJECTS, RAW_NOTES, CHARTS, STALE)
    for table in (*(table for table in ALL_TABLES if table not in (*last, PURGED)), *last):
        names = [column.name for column in table.columns if column.name in _COLUMNS]
        if condition := " OR ".join(f"{name} IN (FROM {_COLUMNS[name]})" for name in names):
            files += erase_rows(con, home, table, condition)
    return len(notes), files


def _unsplit_rejects(con: Connection, home: Home, purged: set[str]) -> list[str]:
    keys = Keys.of(home)
    result = con.execute(f"SELECT reject_key, origin, raw FROM {every_row(home, REJECTS)} WHERE patient_key IS NULL")
    rows = (row for batch in iter(lambda: result.fetchmany(256), []) for row in batch)
    return [key for key, origin, raw in rows if names_a_patient(f"{origin}\n{raw}", keys, purged)]


def _keys(con: Connection, rows: str) -> list[str]:
    return [key for (key,) in con.sql(f"FROM {rows}").fetchall()]
