"""How fresh and how complete the warehouse is. Nothing in it identifies a patient."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from care_etl.home import Home
from care_etl.load.plan import Work
from care_etl.operations.backfill import BOOKMARK
from care_etl.operations.purge import unfinished_purge
from care_etl.publish.tables import LOADS
from care_etl.store.catalog import open_catalog
from care_etl.store.manifest import now, retained_loads
from care_etl.store.snapshot import open_snapshot, published_manifest
from care_etl.store.vault_tables import PURGED, RAW_NOTES, REJECTS
from care_etl.version import model_version

_LOADS_SHOWN = 10


class Status(Struct):
    load_id: int
    hours_since_run: float | None
    """Since inputs were last read; a compaction or a review makes nothing fresher."""
    last_run_at: datetime | None
    notes: int
    patients: int
    active_problems: int
    unpublished_notes: dict[str, int]
    """By the reason: deleted, replaced, excluded or failed."""
    rejects: dict[str, int]
    """By reason."""
    purged_ids: int
    model_version: str
    notes_by_version: dict[str, int]
    outdated_notes: int
    home_format: int
    watermarks: dict[str, str]
    retained_loads: list[int]
    unfinished: list[str]
    recent_loads: list[dict[str, Any]]


def read_status(home: Home) -> Status:
    state, version = published_manifest(home), model_version(home.model_files, home.settings.deidentify)
    with open_catalog(home) as con:
        [(active_problems,)] = con.sql("SELECT count(*) FROM active_problems").fetchall()
    with open_snapshot(home, state, RAW_NOTES, REJECTS, PURGED, LOADS) as con:

        def count_by(column: str, rows: str) -> dict[str, int]:
            return dict(con.sql(f"SELECT {column}, count(*) FROM {rows} GROUP BY ALL ORDER BY 2 DESC, 1").fetchall())

        [(patients, purged, last_run_at)] = con.sql("""
            SELECT
                (SELECT count(DISTINCT patient_key) FROM raw_notes WHERE state = 'published'),
                (SELECT count(*) FROM purged),
                (SELECT max(finished_at) FROM loads WHERE kind IN ('run', 'backfill'))""").fetchall()
        versions = count_by("version", "raw_notes WHERE state = 'published'")
        recent = con.sql(f"FROM loads ORDER BY load_id DESC LIMIT {_LOADS_SHOWN}").to_arrow_table().to_pylist()
        return Status(
            load_id=state.load_id,
            hours_since_run=last_run_at and (now() - last_run_at).total_seconds() / 3600,
            last_run_at=last_run_at,
            notes=sum(versions.values()),
            patients=patients,
            active_problems=active_problems,
            unpublished_notes=count_by("state", "raw_notes WHERE state != 'published'"),
            rejects=count_by("reason", "rejects"),
            purged_ids=purged,
            model_version=version,
            notes_by_version=versions,
            outdated_notes=sum(versions.values()) - versions.get(version, 0),
            home_format=state.format,
            watermarks={name: value for name, value in state.watermarks.items() if not name.startswith("(")},
            retained_loads=[number for number in retained_loads(home) if number],
            unfinished=_unfinished(home, list(state.watermarks)),
            recent_loads=recent,
        )


def _unfinished(home: Home, watermarks: list[str]) -> list[str]:
    found = {
        "purge": unfinished_purge(home).exists(),
        "backfill": any(name.startswith(BOOKMARK) for name in watermarks),
        "scheduled load": any(Work(home, folder.name).detached.exists() for folder in home.work.glob("*/")),
    }
    return [name for name, is_unfinished in found.items() if is_unfinished]
