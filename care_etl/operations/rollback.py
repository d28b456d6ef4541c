"""Returns to an earlier load, by a new load that restores it."""

from msgspec.structs import replace

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.load.commit import LoadSummary
from care_etl.load.plan import Intake, Work
from care_etl.load.runner import Progress, complete, started, unwatched
from care_etl.store.duck import literal
from care_etl.store.manifest import Manifest, read_manifest, retained_loads
from care_etl.store.schema import STALE
from care_etl.store.snapshot import STORED_TABLES, open_session, published_manifest
from care_etl.store.vault_tables import CHARTS, MERGES, REJECTS, REPLACED
from care_etl.store.views import live_rows

# The other tables are history, or must outlast a rollback.
_RESTORED = [table for table in STORED_TABLES if table.by_patient or table in (STALE, MERGES, REPLACED, REJECTS)]

_CHANGED = """
CREATE TABLE changed AS
SELECT DISTINCT patient_key FROM earlier_charts FULL JOIN present_charts USING (patient_key)
WHERE earlier_charts.segment IS DISTINCT FROM present_charts.segment
"""
# They wait, retired, for their problems to come back. Those of a merge that is undone have no one owner.
_KEYS_MINTED_SINCE = """
WITH minted AS (
    SELECT patient_key, patient_id, unnest(problem_keys -> '$[*]') AS entry
    FROM present_charts SEMI JOIN changed USING (patient_key)
    WHERE patient_key NOT IN (SELECT patient_key FROM present_merges ANTI JOIN earlier_merges USING (merged_key))
), held AS (
    SELECT unnest(problem_keys ->> '$[*].key') FROM earlier_charts SEMI JOIN changed USING (patient_key)
)
SELECT
    patient_key, patient_id, '[]' AS known,
    to_json(list(json_merge_patch(entry, '{"retired": true}')))::VARCHAR AS problem_keys
FROM minted WHERE (entry ->> 'key') NOT IN (FROM held)
GROUP BY patient_key, patient_id
"""


def rollback(home: Home, load_id: int, progress: Progress = unwatched) -> LoadSummary:
    """Patients who changed since are rebuilt from their notes and findings of then, and the corrections of now."""
    published_manifest(home)
    with started(home) as (work, present):
        if load_id not in (retained := [number for number in retained_loads(home) if number]):
            raise CareEtlError(
                f"Load {load_id} is not retained, and nothing was changed. The oldest that is, is load {retained[0]}; "
                "`care-etl status` lists them."
            )
        earlier = read_manifest(home, load_id)
        files = present.files | {table.name: earlier.files.get(table.name, []) for table in _RESTORED}
        base = replace(present, files=files, watermarks=earlier.watermarks)
        return complete(work, base, Intake("rollback", patients=_carry_over(work, earlier, present)), (), progress)


def _carry_over(work: Work, earlier: Manifest, present: Manifest) -> list[str]:
    """Returns the patients whose rows differ between the two."""
    with open_session(work.home) as con:
        for name, state in (("earlier", earlier), ("present", present)):
            for table in (CHARTS, MERGES):
                con.execute(f"CREATE VIEW {name}_{table.name} AS FROM {live_rows(work.home, state, table)}")
        con.execute(f"{_CHANGED}; COPY ({_KEYS_MINTED_SINCE}) TO {literal(work.carried)} (FORMAT parquet)")
        return [key for (key,) in con.sql("FROM changed").fetchall()]
