"""Takes patients' earlier published rows out of every old snapshot at once, as when an identifier was missed."""

from collections.abc import Iterable

from care_etl.home import Home
from care_etl.publish.tables import WAREHOUSE_TABLES
from care_etl.store.erasure import erase_rows, every_row
from care_etl.store.parquet import register_keys
from care_etl.store.retention import remove_expired
from care_etl.store.snapshot import exclusively, open_session
from care_etl.store.vault_tables import CHARTS, MERGES, RAW_NOTES
from care_etl.store.views import create_views, live_rows

# Before a merge or a move, the same notes were published under other patients' keys.
_WITH_EARLIER_KEYS = """
CREATE TABLE erasing AS
WITH RECURSIVE merged(key) AS (FROM given UNION SELECT merged_key FROM merges JOIN merged ON patient_key = key)
FROM merged
UNION SELECT patient_key FROM {notes}
WHERE note_key IN (SELECT note_key FROM {notes} WHERE patient_key IN (FROM merged))
"""
_IS_THEIRS = "patient_key IN (FROM erasing)"


def erase_superseded_rows(home: Home, patient_keys: Iterable[str]) -> int:
    """Call it after the load that corrects the patients. It is safe to repeat, and returns the files rewritten.

    The current load reads the same afterwards. A rollback rebuilds these patients from the vault, corrections included.
    """
    with exclusively(home) as state, open_session(home) as con:
        remove_expired(home)
        register_keys(con, "given", patient_keys)
        create_views(con, home, state, [MERGES])
        con.execute(_WITH_EARLIER_KEYS.format(notes=every_row(home, RAW_NOTES)))
        charts = live_rows(home, state, CHARTS)
        con.execute(f"CREATE TABLE live AS SELECT patient_key || segment FROM {charts} WHERE {_IS_THEIRS}")
        is_superseded = f"{_IS_THEIRS} AND (patient_key || segment) NOT IN (FROM live)"
        return sum(erase_rows(con, home, table, is_superseded) for table in WAREHOUSE_TABLES if table.by_patient)
