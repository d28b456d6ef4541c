"""What analysts may know about the rows that could not be loaded."""

from care_etl.store.schema import Column, Table

REJECTED_ROWS = Table(
    "rejected_rows",
    "row that could not be loaded, and that no later row has made good",
    ("reject_key",),
    (
        Column("reject_key", "VARCHAR", "The row's pseudonym; the row itself is in the vault."),
        Column("note_key", "VARCHAR", "The note that it is a version of; null if its id could not be read."),
        Column("patient_key", "VARCHAR", "The pseudonym of the patient id in it; null if that could not be read."),
        Column("reason", "VARCHAR", "A short code, such as bad_date or processing_failed."),
        Column("rejected_at", "TIMESTAMP", "When it was first rejected, in UTC."),
    ),
    by_patient=False,
)
