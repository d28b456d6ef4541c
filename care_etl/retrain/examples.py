"""Turns labelled notes into the examples that each layer learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from care_etl.assertions.outcomes import outcome_of, outcomes_for
from care_etl.deidentify.offsets import with_tags
from care_etl.learning.lexicon import Floats, Hashes
from care_etl.learning.linear import Features, LinearLayer
from care_etl.learning.reading import Reading, pool
from care_etl.learning.tagger import gold_tags, token_features
from care_etl.learning.token_features import TokenContext
from care_etl.models import Models
from care_etl.records import RELATIONS_BY_PAIR, Concept, Identifier, LabelledNote, Relation
from care_etl.relations.pairs import UNRELATED, candidate_pairs, gold_labels
from care_etl.text.tokens import Indices

_LEARNING_GROUPS = {
    "identifiers": ("word", "neighbours", "shape"),
    "categories": ("word", "neighbours", "shape"),
    "assertions": ("word", "neighbours"),
    "relations": ("word", "neighbours", "between"),
}
_IMPOSSIBLE = np.float32(-1e4)


class Lesson(NamedTuple):
    note: LabelledNote
    unlabelled: frozenset[str] = frozenset()
    """Classes that the note's source never labels, so that their absence teaches nothing."""


class Examples(NamedTuple):
    """One row for each token, concept or pair of a note."""

    scores: Floats
    """What the layer says now."""
    hashed: Hashes
    gold: Indices


def starting_layers(models: Models) -> dict[str, LinearLayer]:
    """Each gains the hashed groups that it lacks, with no weight yet."""
    layers = {
        "identifiers": models.identifiers.tagger.layer,
        "categories": models.concepts.tagger.layer,
        "assertions": models.assertions.layer,
        "relations": models.relations.layer,
    }
    return {
        name: replace(layer, groups=tuple(dict.fromkeys([*layer.groups, *_LEARNING_GROUPS[name]])))
        for name, layer in layers.items()
    }


class Teacher:
    def __init__(self, models: Models) -> None:
        self._models = models
        self.layers = starting_layers(models)

    def read(self, lesson: Lesson) -> tuple[dict[str, Examples], Reading | None]:
        """The examples by layer, and the gold concepts as extraction would see them."""
        note = lesson.note
        raw = self._models.identifiers.context(note.text)
        if not len(raw.document.tokens):
            return {}, None
        identifiers = list(_apart(note.phi))
        text, to_tagged = with_tags(note.text, identifiers)
        order = sorted(range(len(note.concepts)), key=lambda number: note.concepts[number].start)
        concepts = to_tagged.concepts(note.concepts[number] for number in order)
        tagged = self._models.concepts.context(self._models.document(text))
        examples = {
            "identifiers": self._of_tokens("identifiers", raw, identifiers, lesson),
            "categories": self._of_tokens("categories", tagged, concepts, lesson),
        }
        if not concepts:
            return examples, None
        reading = Reading(tagged.document, concepts, np.empty((0, 0), np.float16))
        reading.vectors, reading.relations = pool(tagged.states, reading.ranges), _renumbered(note.relations, order)
        return examples | self._of_mentions(reading) | self._of_pairs(reading, lesson), reading

    def _of_tokens(
        self, name: str, context: TokenContext, spans: Sequence[Identifier | Concept], lesson: Lesson
    ) -> Examples:
        layer = self.layers[name]
        classes = [label.removeprefix("B-") for label in layer.labels[1::2]]
        features, gold = token_features(context, layer.groups), gold_tags(context.document, spans, classes)
        return _labelled_only(Examples(layer.scores(features), features.hashed, gold), layer, lesson)

    def _of_mentions(self, reading: Reading) -> dict[str, Examples]:
        layer, context = self.layers["assertions"], self._models.assertions.context(reading)
        if not (concepts := [reading.concepts[number] for number in context.concepts]):
            return {}
        features = self._models.assertions.features(context, layer.groups)
        scores = _among(layer, features, [outcomes_for(concept.label) for concept in concepts])
        outcomes = [outcome_of(concept) for concept in concepts]
        stated = [row for row, outcome in enumerate(outcomes) if outcome]
        gold = np.array([layer.labels.index(outcome) for outcome in outcomes if outcome], np.int64)
        return {"assertions": Examples(scores[stated], features.hashed[stated], gold)}

    def _of_pairs(self, reading: Reading, lesson: Lesson) -> dict[str, Examples]:
        if not (pairs := candidate_pairs(reading)):
            return {}
        layer, concepts = self.layers["relations"], reading.concepts
        features = self._models.relations.features(reading, pairs, layer.groups)
        possible = [(UNRELATED, *RELATIONS_BY_PAIR[concepts[head].label, concepts[tail].label]) for head, tail in pairs]
        labels = (
            label if label in allowed else UNRELATED
            for label, allowed in zip(gold_labels(reading, pairs), possible, strict=True)
        )
        gold = np.array([layer.labels.index(label) for label in labels], np.int64)
        examples = Examples(_among(layer, features, possible), features.hashed, gold)
        return {"relations": _labelled_only(examples, layer, lesson)}


def _among(layer: LinearLayer, features: Features, possible: Sequence[Sequence[str]]) -> Floats:
    allowed = [[label in labels for label in layer.labels] for labels in possible]
    return np.where(allowed, layer.scores(features), _IMPOSSIBLE)


def _labelled_only(examples: Examples, layer: LinearLayer, lesson: Lesson) -> Examples:
    """Label 0 means "nothing here" in the taggers and in the pair classifier."""
    is_unlabelled = np.array([label.rpartition("-")[2] in lesson.unlabelled for label in layer.labels])
    kept = (examples.gold > 0) | ~is_unlabelled[examples.scores.argmax(axis=1)]
    return Examples(examples.scores[kept], examples.hashed[kept], examples.gold[kept])


def _apart(identifiers: Sequence[Identifier]) -> Iterator[Identifier]:
    """Another tool's labels may be out of order or overlap."""
    end = 0
    for identifier in sorted(identifiers, key=lambda span: (span.start, -span.end)):
        if identifier.end > end:
            yield Identifier(max(identifier.start, end), end := identifier.end, identifier.label)


def _renumbered(relations: Sequence[Relation], order: Sequence[int]) -> list[Relation]:
    place = {number: position for position, number in enumerate(order)}
    stated = (link for link in relations if not link.rule_derived)
    return [msgspec.structs.replace(link, head=place[link.head], tail=place[link.tail]) for link in stated]
