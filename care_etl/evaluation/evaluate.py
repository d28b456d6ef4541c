"""Runs the models over gold notes and scores them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, cast

from msgspec.structs import replace

from care_etl.annotate import annotate
from care_etl.evaluation.scores import Scores
from care_etl.learning.reading import Reading
from care_etl.models import Models
from care_etl.records import Category, Concept, Identifier, IdentifierClass, LabelledNote
from care_etl.systems.examples import Example, in_order

FIGURES = {
    "identifiers": ("identifiers", "concepts damaged"),
    "categories": ("categories", "exact spans", "overlapping spans"),
    "assertions": ("assertions", "assertion accuracy"),
    "relations": ("relations",),
}
"""What each task decides by itself."""


class Prediction(NamedTuple):
    gold: LabelledNote
    """Its concepts are in order."""
    found: LabelledNote
    """The identifiers and concepts that were found."""
    given: LabelledNote
    """The gold concepts, with predicted assertions and relations."""


def predict(note: LabelledNote, models: Models) -> Prediction:
    """As a load would."""
    gold = in_order(note)
    return Prediction(gold, annotate(gold, models), annotate(gold, models, given_concepts=True))


def predict_alone(example: Example, tasks: Collection[str]) -> Prediction:
    """As the papers measure: each task has the gold results of those before it, and no rule follows a tagger."""
    gold, models = example.note, example.models
    found, given = LabelledNote(gold.id, gold.text), replace(gold, relations=[])
    if "identifiers" in tasks:
        tagged = models.identifiers.tagger(example.raw)
        found.phi = [Identifier(span.start, span.end, cast(IdentifierClass, span.label)) for span in tagged]
    if "categories" in tasks:
        tagged = models.concepts.tagger(example.tagged)
        concepts = (Concept(span.start, span.end, cast(Category, span.label)) for span in tagged)
        found.concepts = example.offsets.inverse().concepts(concepts)
    if "assertions" in tasks:
        bare = [Concept(concept.start, concept.end, concept.label) for concept in example.reading.concepts]
        models.assertions(Reading(example.reading.document, bare, example.reading.vectors))
        given.concepts = example.offsets.inverse().concepts(bare)
    if "relations" in tasks:
        reading = Reading(example.reading.document, example.reading.concepts, example.reading.vectors)
        models.relations(reading)
        given.relations = reading.relations
    return Prediction(gold, found, given)


def score(predictions: Iterable[Prediction]) -> Scores:
    scores = Scores()
    for gold, found, given in predictions:
        scores.add_identifiers(gold, found.phi)
        scores.add_concepts(gold, found.concepts)
        scores.add_given(gold, given)
    return scores


def evaluate(notes: Iterable[LabelledNote], models: Models) -> Scores:
    return score(predict(note, models) for note in notes)
