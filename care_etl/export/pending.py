"""Finds the patients whose Conditions may have changed, so that an export reads no others.

Whatever changes a patient writes their rows in a new segment. Beside the ledger lies each patient's segment as the
last export saw it.
"""

from collections.abc import Collection
from pathlib import Path

from care_etl.export.ledger import Ledger
from care_etl.home import Home
from care_etl.store.duck import Connection, literal
from care_etl.store.files import atomically
from care_etl.store.manifest import Manifest
from care_etl.store.vault_tables import CHARTS
from care_etl.store.views import live_rows

_CURRENT = "FROM patient_segments"


def _seen_path(ledger: Ledger) -> Path:
    return ledger.folder / "seen.parquet"


def _seen(ledger: Ledger) -> str:
    return f"SELECT patient_key, segment FROM read_parquet({literal(_seen_path(ledger))}, hive_partitioning = false)"


def mark_pending(con: Connection, home: Home, manifest: Manifest, ledger: Ledger, *, everyone: bool) -> None:
    con.execute(
        f"CREATE TABLE patient_segments AS SELECT patient_key, segment FROM {live_rows(home, manifest, CHARTS)}"
    )
    changed = f"({_CURRENT} EXCEPT {_seen(ledger)}) UNION ALL ({_seen(ledger)} EXCEPT {_CURRENT})"
    if everyone or not _seen_path(ledger).exists():
        changed = _CURRENT
        ledger.add_everyone_pending()
    found = con.execute(f"SELECT DISTINCT patient_key FROM ({changed})")
    while rows := found.fetchmany(10_000):
        ledger.add_pending(key for (key,) in rows)


def mark_seen(con: Connection, ledger: Ledger) -> None:
    """Only after the pending patients are committed: a crash in between must not lose them."""
    _save(con, ledger, _CURRENT)


def unsee(con: Connection, ledger: Ledger, patient_keys: Collection[str]) -> None:
    if _seen_path(ledger).exists():
        _save(con, ledger, f"{_seen(ledger)} WHERE patient_key NOT IN ({', '.join(map(literal, patient_keys))})")


def _save(con: Connection, ledger: Ledger, query: str) -> None:
    with atomically(_seen_path(ledger), 0o600) as draft:
        con.execute(f"COPY ({query}) TO {literal(draft)} (FORMAT parquet)")
