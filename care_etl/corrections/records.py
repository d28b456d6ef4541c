"""The steps that a reviewer can take. Every offset points into the raw note."""

import hashlib
from datetime import datetime
from typing import Literal

from msgspec import Struct

from care_etl.records import Concept, Identifier, IdentifierClass, Relation, RelationKind

Verdict = Literal["accepted", "rejected", "recoded"]


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]


class NoteStep(Struct, tag=True):
    text_hash: str
    """The text that the reviewer saw. On any other, the step is set aside."""


class SetIdentifier(NoteStep):
    start: int
    end: int
    label: IdentifierClass | None
    """None says that the span is no identifier."""
    words: str
    """A marked identifier must stay out of the patient's other notes, and of this one's next version."""


class SetConcept(NoteStep):
    start: int
    end: int
    concept: Concept | None
    """What stands in place of every concept that the span touches."""


class SetRelation(NoteStep):
    head: Concept
    tail: Concept
    label: RelationKind | None


class CheckNote(NoteStep):
    """The reviewer vouches for all of the note's labels, as they then stood."""

    identifiers: list[Identifier]
    concepts: list[Concept]
    relations: list[Relation]


class Evidence(Struct):
    text_hash: str
    mentions: list[Concept]


class Decide(Struct, tag=True):
    verdict: Verdict
    code: str | None
    name: str | None
    """Only a new code's. The old name may be a note's words, in which an identifier could yet be marked."""
    evidence: dict[str, Evidence]
    """What the reviewer judged, by note key."""


class Undo(Struct, tag=True):
    """Takes back the latest step on its subject that still stands."""


Step = SetIdentifier | SetConcept | SetRelation | CheckNote | Decide | Undo


class Correction(Struct):
    number: int
    subject: str
    """A note's key or a problem's."""
    patient_key: str
    """At the time; a merge may have changed it since."""
    reviewer: str
    made_at: datetime
    step: Step
