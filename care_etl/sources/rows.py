"""What every reader gives: notes in one shape, and the rows that could not be read."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

DEFAULT_SOURCE = "default"

Status = Literal["final", "draft", "deleted"]


class _KnownIdentifiers(Struct, kw_only=True):
    """Several names, record numbers, phones or addresses are joined by `; `, the main one first."""

    merged_into: str | None = None
    """The patient id that this row's patient now goes by."""
    patient_name: str | None = None
    birth_date: date | None = None
    sex: str | None = None
    mrn: str | None = None
    phone: str | None = None
    address: str | None = None


class NoteRow(_KnownIdentifiers, kw_only=True):
    """One version of a note as a source gave it. Raw: it may be written only inside the vault."""

    source: str = DEFAULT_SOURCE
    note_id: str
    patient_id: str | None = None
    """Missing only on a row that removes its note."""
    text: str = ""
    note_date: date | None = None
    note_type: str | None = None
    encounter_id: str | None = None
    updated_at: datetime | None = None
    """In UTC, with no zone attached."""
    status: Status = "final"
    """`deleted` stands for entered-in-error too. A source's `superseded` is `final`: only `replaces` retires a note."""
    replaces: str | None = None


class PatientRow(_KnownIdentifiers, kw_only=True):
    """A patient's known identifiers from a patient table or a FHIR Patient. Raw, like a note."""

    patient_id: str


class Reject(Struct, kw_only=True):
    reason: str
    """A short code, such as `missing_patient_id`."""
    message: str
    """What is wrong, where (input and row by number) and what to do. Safe to print: no value and no file name."""
    origin: str
    """The file or source that it came from. Raw, like `raw`."""
    raw: str
    """The row as a JSON object under our column names if it got that far, or else its text."""


class Watermark(Struct):
    """How far a source has been read. It is stored by the same commit as the rows before it."""

    source: str
    value: str


Row = NoteRow | PatientRow | Reject | Watermark


class SourceState(Struct):
    """What the readers need from the vault."""

    watermarks: Mapping[str, str]
    known_note_ids: Callable[[str], Iterable[str]]
    """The current note ids of a source, for the id check."""
    spill: Path
    """A folder inside the vault, the only place for temporary data."""
