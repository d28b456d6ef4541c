"""A gold note as each task sees it when all the tasks before it are right."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from care_etl.assertions.outcomes import outcome_of
from care_etl.deidentify.offsets import with_tags
from care_etl.deidentify.spans import merged
from care_etl.learning.linear import Features, LinearLayer
from care_etl.learning.reading import Reading
from care_etl.learning.tagger import gold_tags, token_features
from care_etl.learning.token_features import TokenContext
from care_etl.models import Models
from care_etl.records import LabelledNote
from care_etl.relations.pairs import candidate_pairs, gold_labels
from care_etl.text.tokens import Indices

TAGGING_TASKS = ("identifiers", "categories")


class HasLayer(Protocol):
    layer: LinearLayer


def decider(models: Models, task: str) -> HasLayer:
    if task in TAGGING_TASKS:
        return models.identifiers.tagger if task == "identifiers" else models.concepts.tagger
    return models.assertions if task == "assertions" else models.relations


def in_order(note: LabelledNote) -> LabelledNote:
    """With its concepts sorted, and with none of the relations that rules derived."""
    order = sorted(range(len(note.concepts)), key=lambda number: note.concepts[number].start)
    place = {number: position for position, number in enumerate(order)}
    links = [replace(r, head=place[r.head], tail=place[r.tail]) for r in note.relations if not r.rule_derived]
    return replace(note, concepts=[note.concepts[number] for number in order], relations=links)


class Example:
    """Keeps its parse and features, so folds and ablations do not compute them again."""

    def __init__(self, note: LabelledNote, models: Models) -> None:
        self.note, self.models = in_order(note), models
        self._identifiers = merged(note.phi)
        self._tagged_text, self.offsets = with_tags(note.text, self._identifiers)

    @cached_property
    def raw(self) -> TokenContext:
        return self.models.identifiers.context(self.note.text)

    @cached_property
    def tagged(self) -> TokenContext:
        return self.models.concepts.context(self.models.document(self._tagged_text))

    @cached_property
    def reading(self) -> Reading:
        reading = self.models.concepts(self.tagged.document, self.offsets.concepts(self.note.concepts))
        reading.relations = self.note.relations
        return reading

    def gold(self, task: str) -> Indices:
        """For each token, mention or pair, its position in the layer's labels; -1 where the note gives none."""
        labels = decider(self.models, task).layer.labels
        if not self.note.text.strip():
            return np.empty(0, np.int64)
        if task in TAGGING_TASKS:
            classes = [label.removeprefix("B-") for label in labels[1::2]]
            if task == "identifiers":
                return gold_tags(self.raw.document, self._identifiers, classes)
            return gold_tags(self.tagged.document, self.reading.concepts, classes)
        names: Sequence[str | None]
        if task == "assertions":
            mentions = self.models.assertions.context(self.reading).concepts
            names = [outcome_of(self.reading.concepts[number]) for number in mentions]
        else:
            names = gold_labels(self.reading, candidate_pairs(self.reading))
        return np.array([labels.index(name) if name else -1 for name in names], np.int64)

    def features(self, task: str, groups: Sequence[str]) -> Features:
        """One row for each of `gold(task)`, which must not be empty."""
        if task in TAGGING_TASKS:
            return token_features(self.raw if task == "identifiers" else self.tagged, groups)
        if task == "assertions":
            return self.models.assertions.features(self.models.assertions.context(self.reading), groups)
        return self.models.relations.features(self.reading, candidate_pairs(self.reading), groups)
