"""Appends to the history what a load changed. It looks only at the patients whom the load touched."""

from collections.abc import Sequence

from care_etl.analytics.tables import LOAD_FINDINGS, PROBLEM_CHANGES, TRACKED
from care_etl.home import Home
from care_etl.publish.tables import MENTIONS, PROBLEMS
from care_etl.store.catalog import current_manifest
from care_etl.store.manifest import Files, Manifest
from care_etl.store.parquet import register_keys, write_query
from care_etl.store.schema import STALE
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import CHARTS
from care_etl.store.views import has_rows, live_rows, names_of, stored_rows

_CHANGES = """
WITH touched AS (
    SELECT patient_key FROM {new_charts} UNION SELECT patient_key FROM {new_stale} UNION FROM named
), latest AS (
    FROM problem_changes SEMI JOIN touched USING (patient_key)
    QUALIFY row_number() OVER (PARTITION BY patient_key, problem_key ORDER BY load_id DESC) = 1
), was AS (
    SELECT patient_key, problem_key, struct_pack({tracked}) AS state FROM latest WHERE change != 'removed'
), now AS (
    SELECT patient_key, problem_key, struct_pack({tracked}) AS state FROM problems SEMI JOIN touched USING (patient_key)
)
SELECT
    {load_id} AS load_id, problem_key, patient_key,
    CASE WHEN was.state IS NULL THEN 'added' WHEN now.state IS NULL THEN 'removed' ELSE 'changed' END AS change,
    unnest(coalesce(now.state, was.state))
FROM was FULL JOIN now USING (patient_key, problem_key)
WHERE was.state IS DISTINCT FROM now.state
ORDER BY patient_key, problem_key
"""
_FINDINGS = """
SELECT {load_id} AS load_id, 'assertion' AS measure, assertion AS value, count(*) AS count
FROM {new_mentions} WHERE category IN ('disease', 'symptom') AND assertion IS NOT NULL GROUP BY assertion
UNION ALL
SELECT {load_id}, 'problem', left(code, 3), count(DISTINCT patient_key)
FROM {new_problems} WHERE listed AND certainty = 'present' AND clinical_status = 'active' AND code IS NOT NULL
GROUP BY left(code, 3)
"""


def history_files(home: Home, files: Files, patients: Sequence[str]) -> Files:
    """The history's files once the state `files`, not yet compacted, is committed.

    `patients` may have changed without a new file to show it, as when a rollback drops them.
    """
    published = current_manifest(home)
    new = {name: sorted(set(held) - set(published.files.get(name, ()))) for name, held in files.items()}
    if not (patients or new.get(CHARTS.name) or new.get(STALE.name)):
        return {}
    written = Manifest(files=new | {STALE.name: files[STALE.name]})
    parts = {
        "load_id": published.load_id + 1,
        "tracked": names_of(TRACKED),
        "new_stale": stored_rows(home, Manifest(files=new), STALE),
        **{f"new_{table.name}": live_rows(home, written, table) for table in (CHARTS, MENTIONS, PROBLEMS)},
    }
    appended = {}
    with open_snapshot(home, Manifest(files=files), PROBLEMS, PROBLEM_CHANGES) as con:
        register_keys(con, "named", patients)
        for table, query in ((PROBLEM_CHANGES, _CHANGES), (LOAD_FINDINGS, _FINDINGS)):
            con.execute(f"CREATE OR REPLACE TABLE found AS {query.format_map(parts)}")
            if has_rows(con, "found"):
                appended[table.name] = [*files[table.name], write_query(con, home, table, "found")]
    return appended
