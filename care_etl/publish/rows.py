"""The warehouse rows of one chart."""

from collections.abc import Iterator

from care_etl.analytics.measurements import measurement_rows
from care_etl.chart import Chart
from care_etl.corrections.concepts import corrected_analysis
from care_etl.corrections.verdicts import note_review, with_verdicts
from care_etl.deidentify.render import Renderer
from care_etl.problems.rows import problem_rows
from care_etl.publish.notes import PublishedNote, published_note
from care_etl.publish.tables import MENTIONS, NOTES, RELATIONS
from care_etl.resources import ModelFiles
from care_etl.store.keys import Keys
from care_etl.store.schema import TableRow


def warehouse_rows(chart: Chart, renderer: Renderer, keys: Keys, files: ModelFiles) -> Iterator[TableRow]:
    notes = []
    for note in chart.readable_notes:
        if note.analysis:
            notes.append(published_note(note, corrected_analysis(chart, note, note.analysis), renderer))
            yield from _note_rows(notes[-1], chart.key, keys, note_review(chart, note))
            yield from measurement_rows(notes[-1], chart.key)
    yield from with_verdicts(chart, problem_rows(chart, notes, keys, files))


def _note_rows(note: PublishedNote, patient_key: str, keys: Keys, review: str | None) -> Iterator[TableRow]:
    yield NOTES, {
        "note_key": note.key,
        "patient_key": patient_key,
        "note_date": note.date,
        "note_type": note.type,
        "encounter_key": note.encounter_id and keys.derive("encounter", note.encounter_id),
        "text": note.text,
        "model_version": note.version,
        "review": review,
    }  # fmt: skip
    for number, concept in enumerate(note.concepts):
        sentence_start, sentence_end = concept.sentence or (concept.start, concept.end)
        yield MENTIONS, {
            "mention_key": note.mention_key(number),
            "note_key": note.key,
            "patient_key": patient_key,
            "start_char": concept.start,
            "end_char": concept.end,
            "text": note.text[concept.start : concept.end],
            "category": concept.label,
            "assertion": concept.assertion,
            "cue": concept.cue,
            "past": concept.past,
            "allergy": concept.allergy,
            "relative": concept.relative,
            "section": concept.section,
            "code": concept.code,
            "confidence": concept.confidence,
            "code_confidence": concept.code_confidence,
            "rule_derived": concept.rule_derived,
            "sentence_start": sentence_start,
            "sentence_end": sentence_end,
        }  # fmt: skip
    for relation in note.relations:
        yield RELATIONS, {
            "note_key": note.key,
            "patient_key": patient_key,
            "head_key": note.mention_key(relation.head),
            "tail_key": note.mention_key(relation.tail),
            "relation": relation.label,
            "confidence": relation.confidence,
            "rule_derived": relation.rule_derived,
        }  # fmt: skip
