"""Turns what a reviewer does on a note's page into a step at raw offsets."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from care_etl.assertions.outcomes import outcome_of, outcomes_for, set_outcome
from care_etl.chart import Chart, Note
from care_etl.coding.code_set import dotted
from care_etl.coding.terminology import Terminology
from care_etl.corrections.labelled import labelled
from care_etl.corrections.records import CheckNote, SetConcept, SetIdentifier, SetRelation, Step, Undo, text_hash
from care_etl.deidentify.offsets import with_tags
from care_etl.errors import CareEtlError
from care_etl.models import Models
from care_etl.records import RELATIONS_BY_PAIR, Category, Concept, IdentifierClass, RelationKind
from care_etl.review.views import NoteView, vault_view

Offset = Annotated[int, Meta(ge=0)]


class StaleError(CareEtlError):
    """The page shows an older state than the one that is held."""


class _Edit(Struct, tag_field="edit", forbid_unknown_fields=True):
    layer: Literal["identifiers", "concepts", "relations"]
    shown: str


class IdentifierEdit(_Edit, tag="identifier"):
    start: Offset
    end: Offset
    label: IdentifierClass | None


class ConceptEdit(_Edit, tag="concept"):
    """What it leaves out is kept from the concept that stands there, or else proposed by the models."""

    start: Offset
    end: Offset
    label: Category | None
    outcome: str | None = None
    code: str | UnsetType | None = UNSET


class RelationEdit(_Edit, tag="relation"):
    head: tuple[Offset, Offset]
    tail: tuple[Offset, Offset]
    label: RelationKind | None


class CheckEdit(_Edit, tag="check"):
    pass


class UndoEdit(_Edit, tag="undo"):
    pass


Edit = IdentifierEdit | ConceptEdit | RelationEdit | CheckEdit | UndoEdit


def step_for(edit: Edit, chart: Chart, note: Note, models: Models, terminology: Terminology) -> Step:
    assert note.analysis
    is_raw = isinstance(edit, IdentifierEdit) or (
        edit.layer == "identifiers" and isinstance(edit, CheckEdit | UndoEdit)
    )
    view, seen = vault_view(chart, note, raw=is_raw), text_hash(note.row.text)
    if view.shown != edit.shown:
        raise StaleError("The note has changed since it was shown, so nothing was saved. Make the change again.")
    to_raw = with_tags(note.row.text, note.analysis.identifiers)[1].inverse()
    match edit:
        case UndoEdit():
            if not view.history:
                raise CareEtlError("There is nothing to undo in this note.")
            return Undo()
        case CheckEdit():
            labels = labelled(chart, note)
            return CheckNote(seen, labels.phi, labels.concepts, labels.relations)
        case IdentifierEdit():
            start, end = _trimmed(view.text, edit.start, edit.end)
            return SetIdentifier(seen, start, end, edit.label, view.text[start:end])
        case ConceptEdit():
            start, end = _trimmed(view.text, edit.start, edit.end)
            if edit.label is None:
                return SetConcept(seen, *to_raw.span(start, end), None)
            [concept] = to_raw.concepts([_completed(Concept(start, end, edit.label), edit, view, models, terminology)])
            return SetConcept(seen, concept.start, concept.end, concept)
        case RelationEdit():
            head, tail = to_raw.concepts(_concept_at(view, *span) for span in (edit.head, edit.tail))
            if edit.label and edit.label not in RELATIONS_BY_PAIR.get((head.label, tail.label), ()):
                raise CareEtlError(f"A {head.label} and a {tail.label} cannot be joined by “{edit.label}”.")
            return SetRelation(seen, head, tail, edit.label)


def billable(code: str, terminology: Terminology) -> str:
    if not terminology.is_billable(code := dotted(code.strip())):
        raise CareEtlError("That is not a billable ICD-10-CM code. Choose one from the search results.")
    return code


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    words = text[start:end]
    if end > len(text) or not words.strip():
        raise CareEtlError("Select some of the note's words first.")
    return end - len(words.lstrip()), start + len(words.rstrip())


def _concept_at(view: NoteView, start: int, end: int) -> Concept:
    for concept in view.concepts:
        if (concept.start, concept.end) == (start, end):
            return concept
    raise StaleError("That concept is no longer there, so nothing was saved.")


def _completed(
    concept: Concept, edit: ConceptEdit, view: NoteView, models: Models, terminology: Terminology
) -> Concept:
    """The step holds the whole concept, so that publishing it never needs a model and no later model changes it."""
    others = [replace(held) for held in view.concepts if held.end <= concept.start or concept.end <= held.start]
    reading = models.concepts(models.document(view.text), sorted([*others, concept], key=lambda held: held.start))
    models.assertions(reading)
    held = next((held for held in view.concepts if (held.start, held.end) == (concept.start, concept.end)), None)
    outcomes = outcomes_for(concept.label)
    if edit.outcome not in (None, *outcomes):
        raise CareEtlError(f"A {concept.label} cannot be given that assertion.")
    outcome = edit.outcome or (held and outcome_of(held))
    if outcome and outcome in outcomes and outcome != outcome_of(concept):
        set_outcome(concept, outcome)
        concept.cue = concept.relative = None
    if concept.is_patients_problem:
        if edit.code is not UNSET:
            concept.code, concept.code_confidence = (
                (billable(edit.code, terminology), 1.0) if edit.code else (None, None)
            )
        elif held and held.is_patients_problem:
            concept.code, concept.code_confidence = held.code, held.code_confidence
        else:
            models.coder(reading)
    concept.confidence = 1.0
    return concept
