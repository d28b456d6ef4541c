"""The tables that a load writes for analysts. Views over them are in `sql/`."""

from care_etl.analytics.tables import LOAD_FINDINGS, MEASUREMENTS, PROBLEM_CHANGES
from care_etl.publish.rejected import REJECTED_ROWS
from care_etl.store.schema import NOTE_KEY, PATIENT_KEY, Column, Table

MENTION_KEY = Column("mention_key", "VARCHAR", "The note's key and the mention's place in the note.")
PROBLEM_KEY = Column("problem_key", "VARCHAR", "Minted once; it outlasts new evidence, recoding and upgrades.")

NOTES = Table(
    "notes",
    "current note, with findings or not",
    ("note_key",),
    (
        NOTE_KEY,
        PATIENT_KEY,
        Column("note_date", "DATE", "The clinical date, shifted like every date of this patient."),
        Column("note_type", "VARCHAR", "The source's type or title, de-identified."),
        Column("encounter_key", "VARCHAR", "The encounter's pseudonym."),
        Column("text", "VARCHAR", "The de-identified text, which published offsets point into."),
        Column("model_version", "VARCHAR", "A hash of the models, rules and settings that read the note."),
        Column("review", "VARCHAR", "corrected, checked (as a whole), reopened (its text changed since), or null."),
    ),
)
MENTIONS = Table(
    "mentions",
    "concept in a note",
    ("mention_key",),
    (
        MENTION_KEY,
        NOTE_KEY,
        PATIENT_KEY,
        Column("start_char", "INTEGER", "Where it starts in notes.text, in characters from 0."),
        Column("end_char", "INTEGER", "Where it ends, excluded."),
        Column("text", "VARCHAR", "The words of the mention."),
        Column("category", "VARCHAR", "disease, symptom, treatment, dosage, test, result, substance or practitioner."),
        Column(
            "assertion", "VARCHAR", "present, absent, uncertain, hypothetical or someone_else; null if none applies."
        ),
        Column(
            "cue", "VARCHAR", "The words or heading behind the assertion; null when the context as a whole decided."
        ),
        Column("past", "BOOLEAN", "The sentence says that it is over."),
        Column("allergy", "BOOLEAN", "A treatment that the patient is allergic to."),
        Column("relative", "VARCHAR", "Whose it is, when it is someone else's and the note says."),
        Column("section", "VARCHAR", "The section it stands in; none before the first heading."),
        Column("code", "VARCHAR", "ICD-10-CM; null when no code fits safely."),
        Column("confidence", "DOUBLE", "The chance that the category and the assertion are right."),
        Column("code_confidence", "DOUBLE", "The chance that the code's three-character category is right."),
        Column("rule_derived", "BOOLEAN", "A rule, not the model, set the assertion, as for a negated result."),
        Column("sentence_start", "INTEGER", "Where its sentence starts in notes.text."),
        Column("sentence_end", "INTEGER", "Where its sentence ends, excluded."),
    ),
)
RELATIONS = Table(
    "relations",
    "related pair of mentions",
    ("head_key", "tail_key"),
    (
        NOTE_KEY,
        PATIENT_KEY,
        Column("head_key", "VARCHAR", "The mention that treats, causes, reveals or suggests."),
        Column("tail_key", "VARCHAR", "The problem that it bears on."),
        Column(
            "relation", "VARCHAR", "treats, improves, fails, causes, stopped_for, reveals, investigates or suggests."
        ),
        Column("confidence", "DOUBLE", "The classifier's chance for this relation."),
        Column("rule_derived", "BOOLEAN", "Not stated: the treatment stands under the problem's heading in a plan."),
    ),
)
PROBLEMS = Table(
    "problems",
    "patient and problem, across notes",
    ("problem_key",),
    (
        PROBLEM_KEY,
        PATIENT_KEY,
        Column("name", "VARCHAR", "The usual clinical name; the note's words where no code says as much."),
        Column("kind", "VARCHAR", "disease or symptom."),
        Column("code", "VARCHAR", "A billable ICD-10-CM code of the release in use; null when none fits safely."),
        Column("certainty", "VARCHAR", "present, uncertain or refuted."),
        Column("clinical_status", "VARCHAR", "active, remission, inactive or resolved. A refuted problem is inactive."),
        Column("listed", "BOOLEAN", "Whether it belongs on a problem list; a passing symptom does not."),
        Column("first_noted", "DATE", "The shifted date of the first note that mentions it. This is not its onset."),
        Column("last_noted", "DATE", "The shifted date of the last note that supports it; copied text does not count."),
        Column("confidence", "DOUBLE", "The chance that the notes really give the patient this problem."),
        Column("code_confidence", "DOUBLE", "The chance that the code's three-character category is right."),
        Column("doubt", "VARCHAR", "For an uncertain problem: hedge (probable) or rule_out (one to be excluded)."),
        Column("history_only", "BOOLEAN", "The notes give it only as something in the past, as with an old stroke."),
        Column("status_reason", "VARCHAR", "stated, history, denied, lapsed, or dropped (at discharge)."),
        Column("status_noted", "DATE", "The shifted date of the note that decided the status; null if it lapsed."),
        Column("note_count", "INTEGER", "Notes that support it, not counting copied text."),
        Column("review", "VARCHAR", "A reviewer's verdict: accepted, rejected (so not listed), recoded, or null."),
        Column("reopened", "BOOLEAN", "Its notes have changed since a reviewer's verdict, so it needs another look."),
    ),
)
PROBLEM_EVIDENCE = Table(
    "problem_evidence",
    "problem and mention that supports it or ends it",
    ("problem_key", "mention_key"),
    (
        PROBLEM_KEY,
        MENTION_KEY,
        NOTE_KEY,
        PATIENT_KEY,
        Column("sentence", "VARCHAR", "The de-identified sentence that holds the mention."),
        Column("note_date", "DATE", "The note's shifted date."),
        Column("role", "VARCHAR", "affirms, suspects, recalls (as history), ends (over, or in remission) or refutes."),
        Column("copied_forward", "BOOLEAN", "The text is copied from an earlier note, so it decides nothing."),
        Column("decisive", "BOOLEAN", "The one mention of each problem that its status rests on."),
    ),
)
PROBLEM_LINKS = Table(
    "problem_links",
    "problem, slot of its frame and mention that fills the slot",
    ("problem_key", "slot", "mention_key"),
    (
        PROBLEM_KEY,
        Column("slot", "VARCHAR", "treatment, cause, associated or proof."),
        MENTION_KEY,
        NOTE_KEY,
        PATIENT_KEY,
        Column("note_date", "DATE", "The note's shifted date."),
        Column("name", "VARCHAR", "The words of the treatment or test, or the other problem's name."),
        Column("relation", "VARCHAR", "The relation that links the two, as in `relations`."),
        Column("dosage", "VARCHAR", "The dosage that is written beside a treatment."),
        Column("other_problem_key", "VARCHAR", "The other problem, where the mention is one."),
        Column("rule_derived", "BOOLEAN", "Not stated: the treatment stands under the problem's heading in a plan."),
    ),
)
LOADS = Table(
    "loads",
    "load",
    ("load_id",),
    (
        Column("load_id", "INTEGER", "Counts from 1."),
        Column("kind", "VARCHAR", "run, or the command that made it."),
        Column("started_at", "TIMESTAMP", "In UTC."),
        Column("finished_at", "TIMESTAMP", "In UTC."),
        Column("seconds", "DOUBLE", "From start to commit."),
        Column("read", "BIGINT", "Rows read: the sum of the next six columns."),
        Column("loaded", "BIGINT", "New notes, and new versions of notes."),
        Column("unchanged", "BIGINT", "Rows that were already held, and repeats within the input."),
        Column("superseded", "BIGINT", "Rows that lost to a newer version, or that another note replaces."),
        Column("deleted", "BIGINT", "Rows that removed a note."),
        Column("excluded", "BIGINT", "Drafts, and rows of excluded note types or patients."),
        Column("rejected", "BIGINT", "Rows kept in the vault with the reason why they could not be loaded."),
        Column("patients", "BIGINT", "Patients whose rows were rebuilt."),
        Column("model_version", "VARCHAR", "A hash of the models, rules and settings."),
        Column("software_version", "VARCHAR", "The release of care-etl."),
    ),
    by_patient=False,
)

WAREHOUSE_TABLES = (
    *(NOTES, MENTIONS, RELATIONS, PROBLEMS, PROBLEM_EVIDENCE, PROBLEM_LINKS, MEASUREMENTS),
    *(LOADS, REJECTED_ROWS, PROBLEM_CHANGES, LOAD_FINDINGS),
)
