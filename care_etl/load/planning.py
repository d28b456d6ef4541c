"""Deals the patients that a load touches into shards, each with all that is held on them."""

import math
import shutil

from care_etl.corrections.log import unpublished
from care_etl.load.intake import STAGED
from care_etl.load.judging import judge
from care_etl.load.plan import Intake, Plan, Work
from care_etl.load.rejects import check_rejects
from care_etl.store.duck import Connection, literal
from care_etl.store.keys import Keys
from care_etl.store.manifest import Manifest
from care_etl.store.parquet import write_rows
from care_etl.store.schema import STALE
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import CHARTS, MERGES, PURGED, RAW_NOTES, REPLACED, VAULT_TABLES
from care_etl.store.views import live_rows, rows_in
from care_etl.version import model_version

SHARD_CHARACTERS = 1_000_000
_SMALLEST_SHARD = 150_000  # less than this is not worth the start of a process

_SIZES = """
CREATE TABLE sizes AS
WITH notes AS (
    SELECT patient_key, size FROM winners
    UNION ALL
    SELECT touched.patient_key, size FROM raw_notes AS held JOIN touched ON held.patient_key = held_key
    UNION ALL
    SELECT patient_key, 0 FROM touched
)
SELECT patient_key, sum(size + 100)::BIGINT AS size FROM notes WHERE patient_key NOT IN (FROM barred) GROUP BY ALL
"""
_DEAL = """
CREATE TABLE dealt AS
SELECT patient_key, size, dense_rank() OVER (ORDER BY place) - 1 AS shard
FROM (SELECT *, (sum(size) OVER (ORDER BY patient_key) - size // 2) // {shard_size} AS place FROM sizes)
"""
_SHARD_NOTES = """
WITH notes AS (
    SELECT
        winners.patient_key, new.note_key, new.digest, new.row, earlier.analysis, true AS is_new,
        excluded AS is_withheld, new.deleted, new.size, new.note_type, new.draft
    FROM staged_notes AS new JOIN winners USING (position)
    LEFT JOIN earlier ON earlier.note_key = new.note_key AND earlier.digest = new.digest
    UNION ALL
    SELECT
        touched.patient_key, note_key, digest, row, if(note_key IN (FROM redone), NULL, analysis),
        note_key IN (FROM redone), false, deleted, size, note_type, draft
    FROM raw_notes AS held JOIN touched ON held.patient_key = held_key ANTI JOIN winners USING (note_key)
)
SELECT
    shard, patient_key, note_key, digest, row, analysis, is_new, is_withheld,
    CASE
        WHEN deleted THEN 'deleted'
        WHEN note_key IN (FROM all_replaced) THEN 'replaced'
        WHEN is_withheld OR notes.size = 0 OR is_excluded(patient_key, note_type, draft) THEN 'excluded'
        ELSE 'published'
    END AS state
FROM notes JOIN dealt USING (patient_key)
"""
_SHARD_CHARTS = """
SELECT shard, dealt.patient_key, patient_id, known, problem_keys
FROM (
    SELECT touched.patient_key, patient_id, known, problem_keys
    FROM (FROM charts UNION ALL BY NAME FROM carried) AS held JOIN touched ON held.patient_key = held_key
    UNION ALL SELECT patient_key, patient_id, '[' || row || ']', '[]' FROM new_patient_rows
    UNION SELECT patient_key, patient_id, '[]', '[]' FROM winners
    UNION SELECT patient_key, patient_id, '[]', '[]' FROM survivors
    UNION SELECT patient_key, NULL, '[]', '[]' FROM touched
) JOIN dealt USING (patient_key)
"""


def make_plan(work: Work, intake: Intake, base: Manifest, workers: int) -> Plan:
    """When a load is planned a second time, what the models found the first time is kept."""
    home, version = work.home, model_version(work.home.model_files, work.home.settings.deidentify)
    for path in work.shards.glob(work.output(RAW_NOTES, "*").name):
        path.rename(work.folder / path.name)
    shutil.rmtree(work.shards, ignore_errors=True)
    work.shards.mkdir(0o700)
    corrected, watermark = unpublished(home, base.watermarks)
    intake.patients, intake.watermarks = sorted({*intake.patients, *corrected}), intake.watermarks | watermark
    with open_snapshot(home, base, *VAULT_TABLES) as con:
        for name, columns in STAGED.items():
            con.execute(f"CREATE VIEW staged_{name} AS FROM {rows_in([work.staged(name)], columns)}")
        earlier = rows_in(work.folder.glob(work.output(RAW_NOTES, "*").name), RAW_NOTES.columns)
        con.execute(
            f"CREATE VIEW earlier AS SELECT DISTINCT ON (note_key, digest) * FROM {earlier} WHERE version = '{version}'"
        )
        carried = rows_in([work.carried] if work.carried.exists() else [], CHARTS.columns)
        con.execute(f"CREATE VIEW carried AS FROM {carried}")
        counts = judge(con, intake, home.settings.load, Keys.of(home))
        check_rejects(work, intake, counts, intake.reject_messages, processed=False)
        plan = Plan(intake, base.load_id, version, counts, _write_shards(con, work, workers), _add(con, work, base))
    work.save("version", version)  # all that a shard needs of a plan, which may list millions of patients
    work.save("plan", plan)
    return plan


def _add(con: Connection, work: Work, base: Manifest) -> list[str]:
    charts = live_rows(work.home, base, CHARTS)
    additions = {
        MERGES: "FROM new_merges WHERE patient_key NOT IN (FROM barred)",
        REPLACED: "FROM new_replaced",
        PURGED: "FROM new_purged",
        STALE: f"SELECT segment, patient_key FROM {charts} WHERE patient_key IN (SELECT held_key FROM touched)",
    }
    written = []
    for table, query in additions.items():
        if len(rows := con.sql(query).to_arrow_table()):
            write_rows(work.output(table), table, rows)
            written.append(table.name)
    return written


def _write_shards(con: Connection, work: Work, workers: int) -> list[int]:
    [(total,)] = con.execute(f"{_SIZES}; SELECT sum(size) FROM sizes").fetchall()
    if total is None:
        return []
    count = min(workers * math.ceil(total / SHARD_CHARACTERS / workers), math.ceil(total / _SMALLEST_SHARD))
    con.execute(_DEAL.format(shard_size=total // count + 1))
    for name, query in (("notes", _SHARD_NOTES), ("charts", _SHARD_CHARTS)):
        con.execute(f"COPY ({query}) TO {literal(work.shards / name)} (FORMAT parquet, PARTITION_BY shard)")
    return [size for (size,) in con.sql("SELECT sum(size) FROM dealt GROUP BY shard ORDER BY shard").fetchall()]
