"""Has the models read again the notes whose version is old."""

from collections.abc import Iterator

from care_etl.home import Home
from care_etl.load.commit import LoadSummary
from care_etl.load.merges import Merges
from care_etl.load.plan import Intake
from care_etl.load.runner import Progress, complete, has_old_version, plan_load, process_shards, started, unwatched
from care_etl.operations.selection import CHUNK_NOTES, EVERYTHING, Selection
from care_etl.publish.tables import PROBLEMS
from care_etl.store.keys import Keys
from care_etl.store.parquet import register_keys
from care_etl.store.snapshot import open_snapshot, published_manifest
from care_etl.store.vault_tables import MERGES, RAW_NOTES
from care_etl.store.views import rows_in

CHANGE_COLUMNS = ("patient_key", "problem_key", "change", "before", "after")

_CHUNKS = """
WITH patients AS (SELECT patient_key, count(*) AS notes FROM raw_notes WHERE {condition} GROUP BY patient_key),
placed AS (SELECT *, (sum(notes) OVER (ORDER BY patient_key) - notes) // {size} AS chunk FROM patients)
SELECT list(patient_key) FROM placed GROUP BY chunk ORDER BY chunk
"""
_CHANGES = """
WITH described AS (
    SELECT
        is_new, patient_key, problem_key,
        concat_ws(', ', name, code, certainty, clinical_status, if(listed, 'listed', 'not listed')) AS description
    FROM (
        SELECT false AS is_new, * FROM problems WHERE patient_key IN (FROM requested)
        UNION ALL BY NAME SELECT true AS is_new, * FROM {rebuilt} WHERE patient_key IN (FROM requested)
    )
), paired AS (
    SELECT
        patient_key, problem_key,
        max(description) FILTER (NOT is_new) AS old, max(description) FILTER (is_new) AS new,
        CASE WHEN old IS NULL THEN 'added' WHEN new IS NULL THEN 'removed' ELSE 'changed' END AS change
    FROM described GROUP BY patient_key, problem_key
)
SELECT patient_key, problem_key, change, old, new
FROM paired WHERE old IS DISTINCT FROM new ORDER BY patient_key, change, old, new
"""


def reprocess(
    home: Home, selection: Selection = EVERYTHING, chunk_notes: int = CHUNK_NOTES, progress: Progress = unwatched
) -> list[LoadSummary]:
    """Each chunk is a load of its own, so a repeat goes on where this stopped. With nothing to do there is no load."""
    summaries = []
    for intake in _chunks(home, selection, chunk_notes, progress):
        with started(home) as (work, base):
            summaries.append(complete(work, base, intake))
    return summaries


def preview(
    home: Home, selection: Selection = EVERYTHING, chunk_notes: int = CHUNK_NOTES, progress: Progress = unwatched
) -> Iterator[tuple[str | None, ...]]:
    """Rows of `CHANGE_COLUMNS`: what `reprocess` would change in the problem lists. Nothing is published."""
    for intake in _chunks(home, selection, chunk_notes, progress):
        with started(home) as (work, base), open_snapshot(home, base, PROBLEMS) as con:
            register_keys(con, "requested", intake.patients)
            plan_load(work, base, intake)
            process_shards(work)
            changes = con.sql(_CHANGES.format(rebuilt=rows_in(work.outputs(PROBLEMS), PROBLEMS.columns))).fetchall()
        yield from changes


def _chunks(home: Home, selection: Selection, chunk_notes: int, progress: Progress) -> Iterator[Intake]:
    with open_snapshot(home, published_manifest(home), RAW_NOTES, MERGES) as con:
        condition = f"{has_old_version(home)} AND {selection.condition(Keys.of(home), Merges(con))}"
        chunks = con.sql(_CHUNKS.format(condition=condition, size=chunk_notes)).fetchall()
    for done, (patients,) in enumerate(chunks):
        progress(done, len(chunks))
        yield Intake("reprocess", patients=patients, redo=condition, is_whole_input=False)
