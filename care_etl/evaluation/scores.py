"""The figures of the model card, counted note by note."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field

import numpy as np

from care_etl.records import PROBLEM_CATEGORIES, Concept, Identifier, LabelledNote, Span

_WORD = re.compile(r"[^\W_]+")
_DAMAGEABLE = PROBLEM_CATEGORIES | {"treatment", "test"}
_COARSE = {"disease": "problem", "symptom": "problem", "treatment": "treatment", "test": "test"}


@dataclass
class Tally:
    """`gold` and `predicted` count cases; `found` the gold ones that were hit, `right` the predictions that hit."""

    gold: int = 0
    found: int = 0
    predicted: int = 0
    right: int = 0

    @property
    def recall(self) -> float:
        return self.found / max(self.gold, 1)

    @property
    def precision(self) -> float:
        return self.right / max(self.predicted, 1)

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


@dataclass
class Scores:
    tallies: dict[str, dict[str, Tally]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(Tally)))
    """By figure, then by class and "all"."""
    shares: dict[str, Counter[bool]] = field(default_factory=lambda: defaultdict(Counter))

    def share(self, figure: str) -> float:
        return self.shares[figure][True] / max(self.shares[figure].total(), 1)

    def _count(self, figure: str, gold: str | None, predicted: str | None, is_hit: bool) -> None:
        for name in (gold, "all") if gold else ():
            self.tallies[figure][name].gold += 1
            self.tallies[figure][name].found += is_hit
        for name in (predicted, "all") if predicted else ():
            self.tallies[figure][name].predicted += 1
            self.tallies[figure][name].right += is_hit

    def _compare(self, figure: str, gold: Set[tuple[object, str]], predicted: Set[tuple[object, str]]) -> None:
        for case in gold | predicted:
            is_gold, is_predicted = case in gold, case in predicted
            self._count(
                figure, case[1] if is_gold else None, case[1] if is_predicted else None, is_gold == is_predicted
            )

    def add_identifiers(self, gold: LabelledNote, predicted: Sequence[Identifier]) -> None:
        truths, removals = word_labels(gold.text, gold.phi), word_labels(gold.text, predicted)
        for (truth, _), (removal, is_whole) in zip(truths, removals, strict=True):
            self._count("identifiers", truth, None, is_whole)
            self._count("identifiers", None, removal, truth is not None)
        for concept in gold.concepts:
            if concept.label in _DAMAGEABLE:
                self.shares["concepts damaged"][_touches(concept, predicted)] += 1

    def add_concepts(self, gold: LabelledNote, predicted: Sequence[Concept]) -> None:
        """`predicted` was found in the raw text."""
        for (truth, _), (guess, _) in zip(
            *(word_labels(gold.text, c) for c in (gold.concepts, predicted)), strict=True
        ):
            self._count("categories", truth, guess, truth == guess)
        self._compare("exact spans", *({((c.start, c.end), c.label) for c in cs} for cs in (gold.concepts, predicted)))
        for name in set(_COARSE.values()):
            truths, guesses = ([c for c in cs if _COARSE.get(c.label) == name] for cs in (gold.concepts, predicted))
            for concept in truths:
                self._count("overlapping spans", name, None, _touches(concept, guesses))
            for concept in guesses:
                self._count("overlapping spans", None, name, _touches(concept, truths))
        self._compare("problem list", _problem_list(gold.concepts), _problem_list(predicted))

    def add_given(self, gold: LabelledNote, predicted: LabelledNote) -> None:
        """`predicted` has the gold spans and categories."""
        for truth, guess in zip(gold.concepts, predicted.concepts, strict=True):
            if truth.label in PROBLEM_CATEGORIES and truth.assertion:
                self._count("assertions", truth.assertion, guess.assertion, truth.assertion == guess.assertion)
                self.shares["assertion accuracy"][truth.assertion == guess.assertion] += 1
            if truth.code:
                self.shares["codes"][truth.code[:3] == (guess.code or "")[:3]] += 1
        stated = ([link for link in note.relations if not link.rule_derived] for note in (gold, predicted))
        self._compare("relations", *({((link.head, link.tail), link.label) for link in links} for links in stated))


def _touches(span: Span, others: Iterable[Span]) -> bool:
    return any(other.start < span.end and span.start < other.end for other in others)


def word_labels(text: str, spans: Sequence[Identifier | Concept]) -> list[tuple[str | None, bool]]:
    """For each word, the label of a span that touches it, and whether spans cover all of it."""
    covering = np.zeros(len(text), np.int64)
    for number, span in enumerate(spans, 1):
        covering[span.start : span.end] = number
    numbers, labels = covering.tolist(), [None, *(span.label for span in spans)]
    words = (numbers[word.start() : word.end()] for word in _WORD.finditer(text))
    return [(labels[max(word)], all(word)) for word in words]


def _problem_list(concepts: Iterable[Concept]) -> set[tuple[object, str]]:
    return {(concept.code[:3], "problem") for concept in concepts if concept.is_patients_problem and concept.code}
