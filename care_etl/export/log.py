"""Says what was sent, with no identifier: to analysts in a small Parquet file, and to auditors in the vault."""

from pathlib import Path

import msgspec
from filelock import FileLock

from care_etl.export.summary import ExportSummary
from care_etl.home import Home
from care_etl.store.duck import connect, literal
from care_etl.store.files import atomically
from care_etl.store.schema import Column, Table
from care_etl.store.views import rows_in

EXPORTS = Table(
    "exports",
    "export that sent something, or tried to",
    ("target", "number"),
    (
        Column("target", "VARCHAR", "The target's name in the settings."),
        Column("number", "INTEGER", "Counts the target's exports from 1."),
        Column("load_id", "INTEGER", "The load that was exported."),
        Column("started_at", "TIMESTAMP", "In UTC."),
        Column("identified", "BOOLEAN", "Whether it carried real identifiers."),
        Column("full", "BOOLEAN", "Whether everything was sent again, changed or not."),
        Column("finished", "BOOLEAN", "False if the server could not be reached, or the export was cut short."),
        Column("new", "BIGINT", "Conditions that the target did not have."),
        Column("updated", "BIGINT", "Conditions that were sent again."),
        Column("refuted", "BIGINT", "Conditions that were sent as refuted."),
        Column("withdrawn", "BIGINT", "Conditions that were sent as entered-in-error."),
        Column("refused", "BIGINT", "Conditions that the server did not accept; the next export tries them again."),
    ),
    by_patient=False,
)


def _path(home: Home) -> Path:
    return home.warehouse / "exports" / "log.parquet"


def export_rows(home: Home) -> str:
    """SQL for the rows of `EXPORTS`. A view over it shows later exports too, without a new catalog."""
    if not _path(home).exists():
        publish_log(home, "", [])
    return rows_in([_path(home)], EXPORTS.columns)


def audit(home: Home, summary: ExportSummary) -> None:
    """An identified export is logged as it starts and as it ends, so that one that is killed still shows."""
    if summary.identified:
        (path := home.vault / "identified-exports.log").touch(0o600)
        with path.open("ab") as log:
            log.write(msgspec.json.encode(summary) + b"\n")


def publish_log(home: Home, target: str, history: list[ExportSummary]) -> None:
    """Replace the target's rows by its ledger's."""
    shape = literal(msgspec.json.encode([{column.name: column.type for column in EXPORTS.columns}]).decode())
    rows = f"SELECT unnest(from_json({literal(msgspec.json.encode(history).decode())}, {shape}), recursive := true)"
    with FileLock(home.vault / "exports.lock", mode=0o600), atomically(_path(home)) as draft, connect() as con:
        if _path(home).exists():
            rows = f"FROM {export_rows(home)} WHERE target <> {literal(target)} UNION ALL {rows}"
        con.execute(f"COPY ({rows}) TO {literal(draft)} (FORMAT parquet)")
