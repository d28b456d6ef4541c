"""Runs the models over gold notes and scores them."""

from collections.abc import Iterable

from care_etl.annotate import annotate
from care_etl.evaluation.scores import Scores
from care_etl.models import Models
from care_etl.records import LabelledNote


def evaluate(notes: Iterable[LabelledNote], models: Models) -> Scores:
    scores = Scores()
    for gold in notes:
        predicted = annotate(gold, models)
        scores.add_identifiers(gold, predicted.phi)
        scores.add_concepts(gold, predicted.concepts)
        scores.add_given(gold, annotate(gold, models, given_concepts=True))
    return scores
