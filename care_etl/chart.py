"""All that is held on one patient. The published rows are a function of this and the models."""

from datetime import datetime

from msgspec import Struct

from care_etl.corrections.records import Correction
from care_etl.records import Concept, Identifier, Relation
from care_etl.sources.rows import NoteRow, PatientRow


class Analysis(Struct, omit_defaults=True):
    """What the stages found in a note. It is kept in the vault, so that an unchanged note is not read again."""

    version: str
    found: list[Identifier]
    """What the note gives away by itself, at raw offsets."""
    identifiers: list[Identifier] = []
    """What is removed, given the whole chart: in order, at raw offsets. This is also the offset map."""
    concepts: list[Concept] | None = None
    """At offsets into the text with class tags. None until extraction has run."""
    relations: list[Relation] = []


class Note(Struct):
    key: str
    digest: str
    row: NoteRow
    is_current: bool
    """Neither deleted nor replaced."""
    is_new: bool = False
    """This load read it."""
    analysis: Analysis | None = None
    vectors: bytes | None = None
    """The concepts' encoder states, while the note is between stages."""
    layout: bytes | None = None
    """Its tokens and sentences, while it is between tasks."""
    failure: str | None = None


class MintedKey(Struct):
    minted_at: datetime
    key: str
    identity: str
    """What the problem is known by; see `care_etl.problems`."""
    anchor: str = ""
    """The first mention behind it, which the key follows when its identity changes."""
    retired: bool = False


class Chart(Struct):
    key: str
    patient_id: str | None
    notes: list[Note] = []
    known: list[PatientRow] = []
    problem_keys: list[MintedKey] = []
    """Oldest first. After a merge it holds both patients' keys."""
    corrections: dict[str, list[Correction]] = {}
    """Reviewers' standing steps, oldest first, by note key or problem key."""

    @property
    def readable_notes(self) -> list[Note]:
        return [note for note in self.notes if note.is_current and not note.failure]
