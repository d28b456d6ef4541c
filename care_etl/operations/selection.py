"""The part of the notes that a backfill or a reprocess is limited to."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from care_etl.load.merges import Merges
from care_etl.sources.rows import NoteRow, PatientRow
from care_etl.store.duck import literal
from care_etl.store.keys import Keys

CHUNK_NOTES = 10_000


@dataclass(frozen=True)
class Selection:
    """Dates are true clinical dates, both included. A limit on dates leaves undated notes out."""

    since: date | None = None
    until: date | None = None
    note_types: Collection[str] = ()
    patient_ids: Collection[str] = ()

    @property
    def is_everything(self) -> bool:
        return not (self.since or self.until or self.note_types or self.patient_ids)

    def admits(self, row: NoteRow | PatientRow) -> bool:
        """A deletion has no date or type, and always passes: it may withdraw a note that was admitted."""
        if isinstance(row, NoteRow) and row.status == "deleted":
            return True
        if self.patient_ids and row.patient_id not in self.patient_ids:
            return False
        if isinstance(row, PatientRow):
            return True
        if self.note_types and (row.note_type or "").lower() not in map(str.lower, self.note_types):
            return False
        if row.note_date is None:
            return not (self.since or self.until)
        return (self.since or date.min) <= row.note_date <= (self.until or date.max)

    def condition(self, keys: Keys, merges: Merges) -> str:
        """The same limits as SQL on `raw_notes`."""
        types = ", ".join(f"lower({literal(name)})" for name in self.note_types)
        patients = ", ".join(literal(merges.survivor(keys.patient(given))[0]) for given in self.patient_ids)
        conditions = (
            f"note_date >= {literal(self.since)}" if self.since else "",
            f"note_date <= {literal(self.until)}" if self.until else "",
            types and f"lower(note_type) IN ({types})",
            patients and f"patient_key IN ({patients})",
        )
        return " AND ".join(filter(None, conditions)) or "true"


EVERYTHING = Selection()
