"""Compares the staged rows with the vault: what becomes of each row, and which patients must be rebuilt."""

from care_etl.errors import CareEtlError
from care_etl.load.merges import resolve_merges
from care_etl.load.plan import Counts, Intake
from care_etl.settings import LoadSettings
from care_etl.store.duck import Connection
from care_etl.store.keys import Keys
from care_etl.store.parquet import register_keys

# A purge or an exclusion covers every id that the patient goes by, so both are judged by the survivor.
_RULES = """
CREATE TABLE new_replaced AS FROM staged_replaced EXCEPT FROM replaced;
CREATE VIEW all_replaced AS FROM replaced UNION ALL FROM new_replaced;

CREATE TABLE barred AS
SELECT coalesce(survivors.patient_key, key) AS key
FROM (FROM purging UNION FROM purged) LEFT JOIN survivors ON merged_key = key;

CREATE TABLE new_purged AS
SELECT key AS patient_key FROM barred
UNION SELECT merged_key FROM survivors WHERE patient_key IN (FROM barred)
EXCEPT FROM purged;

CREATE TABLE unwanted AS
SELECT coalesce(survivors.patient_key, key) AS key FROM excluded_patients LEFT JOIN survivors ON merged_key = key
UNION FROM barred;

CREATE MACRO is_excluded(patient, note_type, draft) AS
    patient IN (FROM unwanted)
    OR coalesce(lower(note_type) IN (SELECT lower(trim(key)) FROM excluded_types), false)
    OR coalesce(draft AND {exclude_drafts}, false)
"""
# As if the rows came one at a time: a row with no `updated_at` beats all before it, and the others compete by time.
_NOTES = """
CREATE TABLE judged AS
WITH timed AS (
    SELECT
        position, note_key, patient_key, patient_id, updated_at, note_type, draft, deleted, digest, size,
        max(position) FILTER (updated_at IS NULL) OVER (PARTITION BY note_key) AS last_untimed
    FROM staged_notes
), ranked AS (
    SELECT *, row_number() OVER newest AS rank, first(digest) OVER newest AS winning_digest
    FROM timed
    WINDOW newest AS (
        PARTITION BY note_key
        ORDER BY position >= last_untimed DESC, updated_at DESC NULLS LAST, deleted DESC, position DESC
    )
), held AS (
    SELECT
        note_key, coalesce(survivors.patient_key, raw_notes.patient_key) AS patient_key,
        updated_at, deleted, digest, size, state
    FROM raw_notes SEMI JOIN timed USING (note_key) LEFT JOIN survivors ON merged_key = raw_notes.patient_key
), placed AS (
    SELECT
        new.*, held, held.patient_key AS held_by,
        coalesce(survivors.patient_key, if(new.patient_id IS NULL, held.patient_key, NULL), new.patient_key) AS owner
    FROM ranked AS new
    LEFT JOIN held USING (note_key)
    LEFT JOIN survivors ON survivors.merged_key = new.patient_key
), checked AS (
    SELECT *, is_excluded(owner, note_type, draft) AS excluded, owner IN (FROM barred) AS is_barred FROM placed
)
SELECT
    position, note_key, size, held_by, excluded, deleted,
    -- A note that moves to a purged patient leaves only a record of its removal, with the patient who had it.
    if(is_barred, held_by, owner) AS patient_key,
    if(is_barred, NULL, patient_id) AS patient_id,
    CASE
        WHEN rank > 1 THEN if(digest = winning_digest, 'unchanged', 'superseded')
        WHEN digest = held.digest AND held.state != 'failed' AND (excluded OR size = held.size) THEN 'unchanged'
        WHEN last_untimed IS NULL AND held.updated_at > updated_at THEN 'superseded'
        WHEN last_untimed IS NULL AND held.updated_at = updated_at AND held.deleted THEN 'superseded'
    END AS defeat
FROM checked;

CREATE VIEW winners AS FROM judged WHERE defeat IS NULL AND patient_key IS NOT NULL
"""
_PATIENT_ROWS = """
CREATE TABLE keyed_patients AS
SELECT coalesce(survivors.patient_key, new.patient_key) AS patient_key, new.patient_id, row
FROM staged_patients AS new LEFT JOIN survivors ON survivors.merged_key = new.patient_key;

CREATE TABLE new_patient_rows AS
SELECT DISTINCT keyed_patients.* FROM keyed_patients LEFT JOIN charts USING (patient_key)
WHERE patient_key NOT IN (FROM unwanted) AND NOT coalesce(contains(known, row), false)
"""
# `held_key` is what a patient's rows are stored under now, and `patient_key` what they will be stored under.
_TOUCHED = """
CREATE TABLE touched AS
WITH reached AS (
    SELECT patient_key AS held_key FROM winners
    UNION SELECT held_by FROM winners WHERE held_by IS NOT NULL
    UNION SELECT patient_key FROM new_patient_rows
    UNION SELECT key FROM requested
    UNION SELECT patient_key FROM new_purged
    UNION SELECT unnest([merged_key, patient_key]) FROM new_merges
    UNION SELECT patient_key FROM raw_notes
    WHERE note_key IN (FROM new_replaced)
        OR (size > 0 AND state != 'replaced' AND is_excluded(patient_key, note_type, draft) != (state = 'excluded'))
)
SELECT held_key, coalesce(survivors.patient_key, held_key) AS patient_key
FROM reached LEFT JOIN survivors ON survivors.merged_key = held_key;

CREATE TABLE redone AS
SELECT note_key FROM raw_notes
WHERE patient_key IN (FROM requested) AND ({redo}) AND NOT is_excluded(patient_key, note_type, draft)
"""
# Notes that are numbered for each patient would pass for versions of one note.
_OVERWRITTEN = """
WITH untimed AS (
    FROM judged WHERE NOT deleted AND position IN (SELECT position FROM staged_notes WHERE updated_at IS NULL)
)
SELECT count(*) FROM untimed AS lost
WHERE defeat = 'superseded' AND EXISTS (
    FROM untimed AS later
    WHERE later.note_key = lost.note_key AND later.patient_key != lost.patient_key AND later.size != lost.size
)
"""
_OUTCOMES = """
WITH outcomes AS (
    SELECT CASE
        WHEN excluded THEN 'excluded'
        WHEN defeat IS NOT NULL THEN defeat
        WHEN deleted THEN 'deleted'
        WHEN note_key IN (FROM all_replaced) THEN 'superseded'
        ELSE 'loaded'
    END AS outcome, 1 AS count FROM judged
    UNION ALL SELECT if(patient_key IN (FROM unwanted), 'excluded', 'unchanged'), 1 FROM keyed_patients
    UNION ALL SELECT unnest(['loaded', 'unchanged']), unnest([1, -1]) FROM new_patient_rows
    UNION ALL SELECT 'loaded', 1 FROM redone
)
SELECT outcome, sum(count) FROM outcomes GROUP BY outcome
"""


def judge(con: Connection, intake: Intake, settings: LoadSettings, keys: Keys) -> Counts:
    """`con` has the vault's tables and the staged ones. It is left with the tables that the SQL above makes."""
    register_keys(con, "requested", intake.patients)
    register_keys(con, "purging", intake.purged)
    register_keys(con, "excluded_patients", map(keys.patient, settings.exclude_patients))
    register_keys(con, "excluded_types", settings.exclude_note_types)
    resolve_merges(con)
    rules, touched = _RULES.format(exclude_drafts=not settings.include_drafts), _TOUCHED.format(redo=intake.redo)
    con.execute(";".join([rules, _NOTES, _PATIENT_ROWS, touched]))
    counts = intake.counts + Counts(**dict(con.sql(_OUTCOMES).fetchall()))
    [(overwritten,)] = con.sql(_OVERWRITTEN).fetchall()
    if overwritten > settings.max_rejected_share * counts.read:
        raise CareEtlError(
            f"{overwritten:,} of {counts.read:,} rows share their note_id with another patient's note, and would be "
            "lost, so nothing was published. Give each note an id that is unique in its source; or, if these are "
            "versions of a note that changed patient, add updated_at."
        )
    return counts
