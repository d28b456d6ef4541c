"""The tables that a load writes only for analysis."""

from care_etl.store.schema import NOTE_KEY, PATIENT_KEY, Column, Table

MEASUREMENTS = Table(
    "measurements",
    "mention of a test that its sentence follows with a number; goals and thresholds are left out",
    ("mention_key",),
    (
        Column("mention_key", "VARCHAR", "The test's row of `mentions`."),
        NOTE_KEY,
        PATIENT_KEY,
        Column("note_date", "DATE", "The note's shifted date. The test itself may be older."),
        Column("test", "VARCHAR", "The note's words, such as EF or ejection fraction."),
        Column("result", "VARCHAR", "As it is written; of 'from 25% to 55%', the later."),
        Column("comparator", "VARCHAR", "<, <=, > or >= where the value is only a bound."),
        Column("value", "DOUBLE", "The number, or a range's lower end; null if the result is no plain quantity."),
        Column("upper_value", "DOUBLE", "A range's upper end: 45 in 40-45%."),
        Column("second_value", "DOUBLE", "The number after a stroke: 80 in 120/80."),
        Column("unit", "VARCHAR", "As it is written, and never converted; null if none is."),
    ),
)

# Loads append to the next two tables. They hold no words of a note, so a missed identifier cannot linger in them.
TRACKED = (
    Column("kind", "VARCHAR", "disease or symptom."),
    Column("code", "VARCHAR", "The ICD-10-CM code that the problem had after this load."),
    Column("certainty", "VARCHAR", "present, uncertain or refuted."),
    Column("clinical_status", "VARCHAR", "active, remission, inactive or resolved."),
    Column("listed", "BOOLEAN", "Whether it belonged on a problem list."),
)
PROBLEM_CHANGES = Table(
    "problem_changes",
    "problem and load that added, changed or removed it; `problem_history` is easier to query",
    ("patient_key", "problem_key", "load_id"),
    (
        Column("load_id", "INTEGER", "The load that made the change."),
        Column("problem_key", "VARCHAR", "The problem; it is no longer in `problems` once it is removed."),
        Column("patient_key", "VARCHAR", "The patient's pseudonym at the time; a later merge does not rewrite it."),
        Column("change", "VARCHAR", "added, changed or removed. A removal repeats the last values."),
        *TRACKED,
    ),
    by_patient=False,
)
LOAD_FINDINGS = Table(
    "load_findings",
    "load and thing counted among the patients whose rows it rebuilt",
    ("load_id", "measure", "value"),
    (
        Column("load_id", "INTEGER", "The load."),
        Column("measure", "VARCHAR", "assertion (of diseases and symptoms) or problem (active and coded)."),
        Column("value", "VARCHAR", "The assertion, or the three-character ICD-10-CM category."),
        Column("count", "BIGINT", "Mentions with that assertion, or patients with that problem."),
    ),
    by_patient=False,
)
