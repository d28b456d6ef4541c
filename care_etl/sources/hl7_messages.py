"""Reads notes from HL7 v2 MDM and ORU messages, and patients from ADT messages."""

import re
from collections.abc import Iterator

from care_etl.sources.files import InputFile
from care_etl.sources.hl7_segments import Segment, messages, parse_segments
from care_etl.sources.records import Cells, Record, RowFault, cut_record, several

_DOCUMENT_STATUSES = {"AU": "final", "LA": "final"} | dict.fromkeys(("DI", "DO", "IN", "IP", "PA"), "draft")
_RESULT_STATUSES = {"F": "final", "C": "final", "M": "final", "X": "deleted"} | dict.fromkeys("OISAPRN", "draft")
_WITHDRAWN_LINES = ("D", "W")
_TEXT_TYPES = ("TX", "FT", "ST", "")
_MEDIA_TYPES = {"": "text/plain", "plain": "text/plain", "txt": "text/plain", "html": "text/html", "rtf": "text/rtf"}
_MERGES = ("A18", "A30", "A34", "A40")
_TIME = re.compile(r"(\d{8})(\d{0,6}(?:\.\d+)?)([+-]\d{4})?")


def read_hl7(file: InputFile) -> Iterator[Record]:
    for number, message in enumerate(messages(file), 1):
        place = f"message {number}"
        if len(message) > file.settings.max_row_chars:
            yield cut_record(place, message, file.settings.max_row_chars)
            continue
        try:
            rows = list(_rows(parse_segments(message)))
        except ValueError:
            rows = []
        if not rows:
            fault = RowFault("bad_hl7", "it is not an MDM with TXA, an ORU with OBR or an ADT with PID.")
            yield Record(place, {}, fault, message)
        yield from (Record(place, cells) for cells in rows)


def _rows(segments: list[Segment]) -> Iterator[Cells]:
    header = segments[0]
    if header.get(9) == "MDM" and _first(segments, "TXA").name:
        yield _document(header, segments)
    for patient in _groups(segments, "PID"):
        if header.get(9) == "ORU":
            yield from (_report(header, patient, order) for order in _groups(patient, "OBR"))
        elif header.get(9) == "ADT" and header.get(9, 2) in _MERGES:
            yield {"patient_id": _patient_id(_first(patient, "MRG"), 1), "merged_into": _patient_id(patient[0], 3)}
        elif header.get(9) == "ADT":
            yield _patient(patient[0])


def _document(header: Segment, segments: list[Segment]) -> Cells:
    document = _first(segments, "TXA")
    event = header.get(9, 2)
    note_id, parent = (document.get(field) or document.get(field, 3) for field in (12, 13))
    if event in ("T05", "T06") and note_id and parent in ("", note_id):
        note_id += f"+{header.get(10)}"  # an addendum sent under its parent's number must not replace it
    cancelled = event == "T11" or document.get(19) == "CA"
    return {
        "note_id": note_id,
        "note_date": _time(document.get(4) or document.get(6) or header.get(7)),
        "note_type": document.get(2, 2) or document.get(2),
        "status": "deleted" if cancelled else _DOCUMENT_STATUSES.get(document.get(17), document.get(17)),
        "replaces": parent if event in ("T09", "T10") and parent != note_id else None,
    } | _note(header, segments, next(_groups(segments, "TXA")))


def _report(header: Segment, patient: list[Segment], order: list[Segment]) -> Cells:
    request = order[0]
    number = request.get(3) or request.get(2)
    return {
        "note_id": number and f"{number}+{request.get(4)}",  # one order number can cover several studies
        "note_date": _time(request.get(7) or header.get(7)),
        "note_type": request.get(4, 2) or request.get(4),
        "status": _RESULT_STATUSES.get(request.get(25), request.get(25)),
    } | _note(header, patient, order)


def _note(header: Segment, patient: list[Segment], body: list[Segment]) -> Cells:
    observations = [segment for segment in body if segment.name == "OBX"]
    standing = [segment for segment in observations if segment.get(11) not in _WITHDRAWN_LINES]
    text = "\n".join(segment.text(5) for segment in standing if segment.get(2) in _TEXT_TYPES)
    cells = _patient(_first(patient, "PID")) | {
        "text": text,
        "encounter_id": _first(patient, "PV1").get(19),
        "updated_at": _time(header.get(7)),
    }
    if not text.strip():
        cells["attachments"] = _attachments([segment for segment in standing if segment.get(2) == "ED"])
    if observations and not standing:
        cells["status"] = "deleted"
    return cells


def _attachments(observations: list[Segment]) -> list[dict[str, str]]:
    """A long attachment is sent in pieces, over several OBX."""
    pieces: dict[str, list[str]] = {}
    for observation in observations:
        media_type = _MEDIA_TYPES.get(observation.get(5, 3).lower().removeprefix("text/"), "application/octet-stream")
        pieces.setdefault(media_type, []).append(observation.get(5, 5))
    return [{"contentType": media_type, "data": "".join(data)} for media_type, data in pieces.items()]


def _patient(person: Segment) -> Cells:
    patient_id = _patient_id(person, 3) or person.get(2)
    phones = (phone for field in (13, 14) for parts in ((1,), (6, 7)) for phone in person.joined(field, *parts))
    return {
        "patient_id": patient_id,
        "patient_name": several(person.joined(5, 2, 3, 1)),
        "birth_date": _time(person.get(7)) if _TIME.match(person.get(7)) else None,
        "sex": person.get(8),
        "mrn": several((patient_id, *person.joined(3, 1), person.get(19))),
        "phone": several(phones),
        "address": several(person.joined(11, 1, 2, 3, 4, 5, by=", ")),
    }


def _patient_id(segment: Segment, field: int) -> str:
    """The medical record number if one is marked, or else the first."""
    typed = zip(segment.joined(field, 1), segment.joined(field, 5), strict=True)
    return next((number for number, kind in typed if kind in ("MR", "MRN")), segment.get(field))


def _time(value: str) -> str:
    match = _TIME.fullmatch(value)
    return f"{match[1]}T{match[2] or '00'}{match[3] or ''}" if match else value


def _first(segments: list[Segment], name: str) -> Segment:
    return next((segment for segment in segments if segment.name == name), Segment())


def _groups(segments: list[Segment], name: str) -> Iterator[list[Segment]]:
    """Each segment of that name, with all that follow it up to the next."""
    starts = [position for position, segment in enumerate(segments) if segment.name == name]
    return (segments[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
