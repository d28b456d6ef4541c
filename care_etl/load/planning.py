"""Compares the staged rows with the vault, and deals the patients that they touch into shards."""

import math
import shutil
from collections.abc import Iterable

import msgspec

from care_etl.corrections.log import unpublished
from care_etl.load.intake import STAGED, check_rejects
from care_etl.load.plan import Intake, Plan, Work
from care_etl.store.duck import Connection, literal
from care_etl.store.manifest import Manifest
from care_etl.store.parquet import to_arrow, write_table
from care_etl.store.schema import PATIENT_KEY
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import MERGES, REJECTS, REPLACED, VAULT_TABLES
from care_etl.version import model_version

SHARD_CHARACTERS = 1_000_000
_SMALLEST_SHARD = 150_000  # less than this is not worth the start of a process

# Versions compete by `updated_at` when all of them have one, and otherwise the later row wins.
_JUDGE_NOTES = """
CREATE TABLE judged AS
WITH timed AS (
    SELECT * EXCLUDE (row), bool_and(updated_at IS NOT NULL) OVER (PARTITION BY note_key) AS is_timed FROM staged_notes
), ranked AS (
    SELECT *, row_number() OVER newest AS rank, first(digest) OVER newest AS winning_digest
    FROM timed
    WINDOW newest AS (
        PARTITION BY note_key ORDER BY if(is_timed, updated_at, NULL) DESC, is_timed AND deleted DESC, position DESC
    )
), held AS (
    SELECT note_key, patient_key, updated_at, deleted, digest, version FROM raw_notes SEMI JOIN ranked USING (note_key)
)
SELECT
    new.position, new.note_key, new.patient_id, new.size, held.patient_key AS held_by,
    coalesce(survivors.patient_key, if(new.patient_id IS NULL, held.patient_key, NULL), new.patient_key) AS patient_key,
    CASE
        WHEN rank > 1 THEN if(new.digest = winning_digest, 'unchanged', 'superseded')
        WHEN new.digest = held.digest AND (held.deleted OR held.version IS NOT NULL) THEN 'unchanged'
        WHEN held.updated_at > new.updated_at THEN 'superseded'
        WHEN held.updated_at = new.updated_at AND held.deleted THEN 'superseded'
        WHEN new.deleted THEN 'deleted'
        WHEN new.note_key IN (FROM all_replaced) THEN 'superseded'
        ELSE 'loaded'
    END AS outcome
FROM ranked AS new
LEFT JOIN held USING (note_key)
LEFT JOIN survivors ON survivors.merged_key = new.patient_key;

CREATE VIEW winners AS FROM judged WHERE outcome IN ('loaded', 'deleted')
"""
_NEW_PATIENT_ROWS = """
CREATE TABLE new_patient_rows AS
WITH keyed AS (
    SELECT DISTINCT coalesce(survivors.patient_key, new.patient_key) AS patient_key, new.patient_id, row
    FROM staged_patients AS new LEFT JOIN survivors ON survivors.merged_key = new.patient_key
)
SELECT keyed.* FROM keyed LEFT JOIN charts USING (patient_key) WHERE NOT coalesce(contains(known, row), false)
"""
# `held_key` is what a patient's rows are stored under now, and `patient_key` what they will be stored under.
_TOUCHED = """
CREATE TABLE touched AS
WITH reached AS (
    SELECT patient_key AS held_key FROM winners
    UNION SELECT held_by FROM winners WHERE held_by IS NOT NULL
    UNION SELECT patient_key FROM new_patient_rows
    UNION SELECT patient_key FROM raw_notes SEMI JOIN new_replaced USING (note_key)
    UNION SELECT patient_key FROM requested
    UNION SELECT unnest([merged_key, patient_key]) FROM new_merges
)
SELECT held_key, coalesce(survivors.patient_key, held_key) AS patient_key
FROM reached LEFT JOIN survivors ON survivors.merged_key = held_key;

CREATE TABLE sizes AS
WITH notes AS (
    SELECT patient_key, size FROM winners
    UNION ALL
    SELECT touched.patient_key, size FROM raw_notes AS held JOIN touched ON held.patient_key = held_key
    UNION ALL
    SELECT patient_key, 0 FROM touched
)
SELECT patient_key, sum(size + 100)::BIGINT AS size FROM notes GROUP BY patient_key
"""
_DEAL = """
CREATE TABLE dealt AS
SELECT patient_key, size, dense_rank() OVER (ORDER BY place) - 1 AS shard
FROM (SELECT *, (sum(size) OVER (ORDER BY patient_key) - size // 2) // {shard_size} AS place FROM sizes)
"""
_SHARD_NOTES = """
SELECT shard, dealt.patient_key, note_key, digest, row, analysis, is_new,
    NOT deleted AND note_key NOT IN (FROM all_replaced) AS is_current
FROM (
    SELECT winners.patient_key, new.note_key, digest, row, analysis, deleted, true AS is_new
    FROM staged_notes AS new JOIN winners USING (position)
    UNION ALL
    SELECT touched.patient_key, note_key, digest, row, analysis, deleted, false
    FROM raw_notes AS held JOIN touched ON held.patient_key = held_key ANTI JOIN winners USING (note_key)
) JOIN dealt USING (patient_key)
"""
_SHARD_CHARTS = """
SELECT shard, dealt.patient_key, patient_id, known, problem_keys
FROM (
    SELECT touched.patient_key, patient_id, known, problem_keys
    FROM charts JOIN touched ON charts.patient_key = held_key
    UNION ALL SELECT patient_key, patient_id, '[' || row || ']', '[]' FROM new_patient_rows
    UNION SELECT patient_key, patient_id, '[]', '[]' FROM winners
    UNION SELECT patient_key, patient_id, '[]', '[]' FROM survivors
    UNION SELECT patient_key, NULL, '[]', '[]' FROM touched
) JOIN dealt USING (patient_key)
"""


def make_plan(
    work: Work, intake: Intake, base: Manifest, workers: int, patients: Iterable[str] = (), *, reprocess: bool = False
) -> Plan:
    """`patients` are rebuilt even if no staged row touches them."""
    home = work.home
    shutil.rmtree(work.shards, ignore_errors=True)
    work.shards.mkdir()
    corrected, watermark = unpublished(home, base.watermarks)
    patients, intake.watermarks = {*patients, *corrected}, intake.watermarks | watermark
    with open_snapshot(home, base, *VAULT_TABLES) as con:
        for name in STAGED:
            staged = f"read_parquet({literal(work.folder / f'{name}.parquet')}, hive_partitioning = false)"
            con.execute(f"CREATE VIEW staged_{name} AS FROM {staged}")
        con.register("requested", to_arrow([PATIENT_KEY], [{"patient_key": key} for key in patients]))
        con.execute("CREATE TABLE new_replaced AS FROM staged_replaced EXCEPT FROM replaced")
        con.execute("CREATE VIEW all_replaced AS FROM replaced UNION ALL FROM new_replaced")
        con.execute(
            "CREATE VIEW new_rejects AS "
            "SELECT DISTINCT ON (reject_key) * FROM staged_rejects ANTI JOIN rejects USING (reject_key)"
        )
        _resolve_merges(con)
        con.execute(";".join([_JUDGE_NOTES, _NEW_PATIENT_ROWS, _TOUCHED]))

        outcomes = dict(con.sql("SELECT outcome, count(*) FROM judged GROUP BY outcome").fetchall())
        counts = msgspec.structs.replace(intake.counts, **outcomes)
        [(given, new)] = con.sql(
            "SELECT count(*), (SELECT count(*) FROM new_patient_rows) FROM staged_patients"
        ).fetchall()
        counts.loaded, counts.unchanged = counts.loaded + new, counts.unchanged + given - new
        check_rejects(counts, intake.reject_messages, home.settings.load)

        additions = (
            (table, con.sql(f"FROM new_{table.name}").to_arrow_table()) for table in (MERGES, REPLACED, REJECTS)
        )
        new_files = {table.name: [write_table(home, table, rows)] for table, rows in additions if len(rows)}
        shard_sizes = _write_shards(con, work, workers)
    version = model_version(home.model_files, home.settings.deidentify)
    plan = Plan(intake, base.load_id, version, counts, shard_sizes, new_files, reprocess)
    work.save("plan", plan)
    return plan


def _resolve_merges(con: Connection) -> None:
    """Merging joins the two patients' whole groups, so a chain or a loop of merges ends at one survivor."""
    held = con.sql("SELECT merged_key, patient_key, patient_id FROM merges").fetchall()
    merged_into = {merged: (key, patient_id) for merged, key, patient_id in held}

    def survivor(key: str, patient_id: str) -> tuple[str, str]:
        while key in merged_into:
            key, patient_id = merged_into[key]
        return key, patient_id

    new = []
    for merged, *target in con.sql("SELECT * EXCLUDE (position) FROM staged_merges ORDER BY position").fetchall():
        (merged, _), kept = survivor(merged, ""), survivor(*target)
        if merged != kept[0]:
            merged_into[merged] = kept
            new.append(merged)
    names = [column.name for column in MERGES.columns]
    for name, keys in (("survivors", merged_into), ("new_merges", new)):
        rows = [dict(zip(names, (key, *survivor(key, "")), strict=True)) for key in keys]
        con.register(name, to_arrow(MERGES.columns, rows))


def _write_shards(con: Connection, work: Work, workers: int) -> list[int]:
    [(total,)] = con.sql("SELECT sum(size) FROM sizes").fetchall()
    if total is None:
        return []
    count = min(workers * math.ceil(total / SHARD_CHARACTERS / workers), math.ceil(total / _SMALLEST_SHARD))
    con.execute(_DEAL.format(shard_size=total // count + 1))
    con.execute(f"COPY (SELECT held_key FROM touched) TO {literal(work.shards / 'touched')} (FORMAT parquet)")
    for name, query in (("notes", _SHARD_NOTES), ("charts", _SHARD_CHARTS)):
        con.execute(f"COPY ({query}) TO {literal(work.shards / name)} (FORMAT parquet, PARTITION_BY shard)")
    return [size for (size,) in con.sql("SELECT sum(size) FROM dealt GROUP BY shard ORDER BY shard").fetchall()]
