"""A note as a page shows it: raw, or with class tags, or as it was published."""

from datetime import datetime

import msgspec
from msgspec import Struct

from care_etl.chart import Chart, Note
from care_etl.corrections.concepts import corrected_analysis
from care_etl.corrections.identifiers import corrected_identifiers
from care_etl.corrections.records import NoteStep, text_hash
from care_etl.corrections.verdicts import note_review
from care_etl.deidentify.offsets import with_tags
from care_etl.records import Concept, Identifier, Relation
from care_etl.review.warehouse import NotFoundError, rows
from care_etl.store.duck import Connection

NO_SUCH_NOTE = "This patient has no current note with this key. A later load may have moved or removed it."
_MENTIONS = """
SELECT start_char AS start, end_char AS "end", category AS label, assertion, past, allergy, code, cue, confidence
FROM mentions WHERE patient_key = ? AND note_key = ? ORDER BY length(mention_key), mention_key
"""
_RELATIONS = """
SELECT split_part(head_key, '-', -1)::INT AS head, split_part(tail_key, '-', -1)::INT AS tail, relation AS label
FROM relations WHERE patient_key = ? AND note_key = ?
"""


class Made(Struct):
    step: str
    reviewer: str
    at: datetime
    is_set_aside: bool


class NoteView(Struct):
    text: str
    identifiers: list[Identifier] = []
    concepts: list[Concept] = []
    relations: list[Relation] = []
    shown: str | None = None
    """A hash of `text`, which an edit sends back, since a load may change the text under an open page."""
    review: str | None = None
    history: list[Made] = []


def vault_view(chart: Chart, note: Note, *, raw: bool) -> NoteView:
    """With corrections that no load has published yet, so that an edit shows at once."""
    assert note.analysis
    if raw:
        view = NoteView(note.row.text, corrected_identifiers(chart, note, note.analysis.identifiers))
    else:
        analysis = corrected_analysis(chart, note, note.analysis)
        view = NoteView(
            with_tags(note.row.text, analysis.identifiers)[0], [], analysis.concepts or [], analysis.relations
        )
    seen = text_hash(note.row.text)
    view.shown, view.review = text_hash(view.text), note_review(chart, note)
    view.history = [
        Made(type(made.step).__name__, made.reviewer, made.made_at, made.step.text_hash != seen)
        for made in chart.corrections.get(note.key, ())
        if isinstance(made.step, NoteStep)
    ]
    return view


def published_view(con: Connection, patient_key: str, note_key: str) -> NoteView:
    keys = [patient_key, note_key]
    if not (notes := rows(con, "SELECT text, review FROM notes WHERE patient_key = ? AND note_key = ?", keys)):
        raise NotFoundError(NO_SUCH_NOTE)
    labels = {"concepts": rows(con, _MENTIONS, keys), "relations": rows(con, _RELATIONS, keys)}
    return msgspec.convert(notes[0] | labels, NoteView)
