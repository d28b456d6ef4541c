"""Picks the names that each mention might stand for, given the words around it and the note's other problems."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from care_etl.coding.index import PADDING, NameIndex, Rows
from care_etl.coding.mentions import Mention
from care_etl.coding.phrases import CLOSEST, Phrase, Phrases
from care_etl.coding.words import Words
from care_etl.learning.lexicon import Floats
from care_etl.learning.reading import Reading

_COMPLETED, BORROWED = 7, 3
CANDIDATES = CLOSEST + _COMPLETED + BORROWED
_MOST_NEIGHBOURS = 150
"""Mentions are compared within runs of this many, which keeps the cost of a huge note linear."""
_TOKENS_BEHIND, _USES_FOR_OFTEN = 30, 3

Place = IntEnum("Place", "SAID IMPLIED ATTACHED SENTENCE PROBLEM BEHIND OFTEN NOTE NOWHERE", start=0)
"""Where a word was seen, from the best evidence to none."""
_SUPPORT = np.array([1, 0.95, 0.95, 0.7, 0.6, 0.5, 0.5, 0.3, 0], np.float32)
_ALL_ATTACHED = 0.949


class Query(NamedTuple):
    mention: Mention
    phrase: Phrase
    term_code: int
    """The code of the term that the mention spells exactly, or -1."""


class Candidates(NamedTuple):
    """A row for each query."""

    queries: Sequence[Query]
    names: Rows
    """`CANDIDATES` places in the index's names; -1 pads."""
    cover: Floats
    seen: NDArray[np.uint8]
    """The `Place` of every word of the index."""
    guesses: Rows
    """The name that fits best at first sight."""
    nearness: Floats
    """To each other mention that has a good guess of its own."""
    lending: Floats
    """The nearness of those that this one may refer back to, as "the pain" does to "headache"."""
    note_words: Rows


class CandidateFinder:
    def __init__(self, index: NameIndex, words: Words) -> None:
        self._index, self._words = index, words
        self.phrases = Phrases(index, words)

    def evidence(self, reading: Reading) -> Rows:
        """The words that each token says or implies. What the patient does not have is no evidence."""
        tokens = reading.document.tokens
        evidence: Rows = self.phrases.evidence_of_forms(tokens.forms).take(tokens.form_of, axis=0)
        for concept, (first, stop) in zip(reading.concepts, reading.ranges, strict=True):
            if concept.assertion in ("absent", "hypothetical", "someone_else"):
                evidence[first:stop] = PADDING
        return evidence

    def __call__(self, reading: Reading, queries: Sequence[Query]) -> Iterator[Candidates]:
        if not queries:
            return
        evidence = self.evidence(reading)
        uses = np.bincount(evidence.ravel())
        used = np.flatnonzero(uses > 0)
        in_note = np.full(len(self._index.word_weights), Place.NOWHERE.value, np.uint8)
        in_note[used] = np.where(uses[used] >= _USES_FOR_OFTEN, Place.OFTEN.value, Place.NOTE.value)
        in_note[np.concatenate([query.phrase.evidence for query in queries])] = Place.PROBLEM.value
        note_words = np.flatnonzero(in_note < Place.NOWHERE)
        for start in range(0, len(queries), _MOST_NEIGHBOURS):
            yield self._find(queries[start : start + _MOST_NEIGHBOURS], evidence, in_note, note_words)

    def _mark(self, seen: NDArray[np.uint8], query: Query, evidence: Rows) -> None:
        mention, phrase, sentence = query.mention, query.phrase, query.mention.sentence_tokens
        behind = evidence[max(sentence.start - _TOKENS_BEHIND, 0) : sentence.start]
        seen[behind] = np.minimum(seen[behind], Place.BEHIND.value)
        seen[evidence[sentence]] = Place.SENTENCE.value
        seen[self.phrases.evidence(f"{mention.after} ; {mention.before}")] = Place.ATTACHED.value
        seen[phrase.evidence] = Place.IMPLIED.value
        seen[phrase.evidence[: phrase.said]] = Place.SAID.value

    def _find(
        self, queries: Sequence[Query], evidence: Rows, in_note: NDArray[np.uint8], note_words: Rows
    ) -> Candidates:
        index, count = self._index, len(queries)
        names, cover = np.full((count, CANDIDATES), -1), np.zeros((count, CANDIDATES), np.float32)
        seen = np.tile(in_note, (count, 1))
        guesses, sure = np.zeros(count, np.intp), np.zeros(count, bool)
        for row, query in enumerate(queries):
            self._mark(seen[row], query, evidence)
            phrase = query.phrase
            size = phrase.pool_weights[-1]
            fit = (_SUPPORT.take(seen[row].take(phrase.pool_words)) * phrase.pool_weights[:-1]).sum(axis=0)
            scores = phrase.merit + 2 * fit
            guess = (scores + size * (fit > _ALL_ATTACHED)).argmax()
            guesses[row], sure[row] = phrase.pool[guess], phrase.cover[guess] * fit[guess] > 0.6
            scores[:CLOSEST] = np.inf
            picked = (-scores).argsort(kind="stable")[: CLOSEST + _COMPLETED]
            names[row, : len(picked)], cover[row, : len(picked)] = phrase.pool[picked], phrase.cover[picked]
        order = np.arange(count, dtype=np.float32)
        ahead = order - order[:, None]
        differs = (guesses != names[:, :1]) & (ahead != 0)
        nearness = (sure & differs) / np.sqrt(1 + np.maximum(2 * ahead, -ahead))
        kinds = [
            {*query.phrase.evidence.tolist(), *title}
            for query, title in zip(queries, index.titles[index.name_codes[guesses]].tolist(), strict=True)
        ]
        lending = nearness * np.array([[query.phrase.kind in kind for kind in kinds] for query in queries])
        lenders = np.argsort(-lending, axis=1, kind="stable")[:, :BORROWED]
        lent = np.take_along_axis(lending, lenders, axis=1) > 0
        names[:, -BORROWED:][:, :count] = np.where(lent, guesses[lenders], -1)
        return Candidates(queries, names, cover, seen, guesses, nearness, lending, note_words)
