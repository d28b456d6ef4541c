"""The tables that hold raw identifiers."""

from care_etl.store.schema import NOTE_KEY, PATIENT_KEY, Column, Table

RAW_NOTES = Table(
    "raw_notes",
    "note ever loaded: its latest version, or the record of its deletion",
    ("note_key",),
    (
        NOTE_KEY,
        PATIENT_KEY,
        Column("source", "VARCHAR", "The feed's name."),
        Column("note_id", "VARCHAR", "The note's id in that feed."),
        Column("updated_at", "TIMESTAMP", "When the source says that this version was made."),
        Column("note_date", "DATE", "The true clinical date."),
        Column("note_type", "VARCHAR", "As the source gave it."),
        Column("draft", "BOOLEAN", "Whether this version is unsigned."),
        Column("deleted", "BOOLEAN", "Whether this version removes the note."),
        Column("state", "VARCHAR", "published, or why not: deleted, replaced, excluded or failed."),
        Column("digest", "VARCHAR", "A keyed hash of `row`."),
        Column("size", "BIGINT", "Characters of text. A note that was excluded on arrival is kept without any."),
        Column("row", "VARCHAR", "The `NoteRow` as JSON."),
        Column("analysis", "VARCHAR", "The `Analysis` as JSON; null for a note that is not published."),
        Column("version", "VARCHAR", "The models, rules and settings behind `analysis`, as a hash."),
    ),
    in_vault=True,
)
CHARTS = Table(
    "charts",
    "patient; the crosswalk",
    ("patient_key",),
    (
        PATIENT_KEY,
        Column("patient_id", "VARCHAR", "The site's id for the patient."),
        Column("known", "VARCHAR", "The `PatientRow`s from patient tables, as JSON."),
        Column("problem_keys", "VARCHAR", "Every problem key minted for the patient, as JSON."),
    ),
    in_vault=True,
)
MERGES = Table(
    "merges",
    "patient who was merged into another",
    ("merged_key",),
    (
        Column("merged_key", "VARCHAR", "The pseudonym that is no longer used."),
        PATIENT_KEY,
        Column("patient_id", "VARCHAR", "The surviving patient's id."),
    ),
    in_vault=True,
    by_patient=False,
)
REPLACED = Table(
    "replaced", "note that another note replaces", ("note_key",), (NOTE_KEY,), in_vault=True, by_patient=False
)
REJECTS = Table(
    "rejects",
    "row that could not be loaded, and that no later row has made good",
    ("reject_key",),
    (
        Column("reject_key", "VARCHAR", "A keyed hash of the reason and the row."),
        NOTE_KEY,
        PATIENT_KEY,
        Column("updated_at", "TIMESTAMP", "The row's own, if it could be read; so too the two keys."),
        Column("rejected_at", "TIMESTAMP", "When it was first rejected, in UTC."),
        Column("reason", "VARCHAR", "A short code."),
        Column("message", "VARCHAR", "What is wrong and what to do; it quotes nothing from the row."),
        Column("origin", "VARCHAR", "The file or source that the row came from."),
        Column("raw", "VARCHAR", "The row."),
    ),
    in_vault=True,
    by_patient=False,
)
PURGED = Table(
    "purged",
    "patient id that was purged, as its pseudonym",
    ("patient_key",),
    (PATIENT_KEY,),
    in_vault=True,
    by_patient=False,
)

VAULT_TABLES = (RAW_NOTES, CHARTS, MERGES, REPLACED, REJECTS, PURGED)
