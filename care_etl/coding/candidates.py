"""Picks each mention's candidate names, and describes how well each fits the mention, its sentence and its note."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from care_etl.coding.index import FIRST_WORD, PADDING, UNKNOWN, WIDTH, NameIndex, Rows, WordIds, padded
from care_etl.coding.mentions import Mention
from care_etl.coding.phrases import CLOSEST, Phrase, Phrases, best
from care_etl.coding.words import SIDES, Words
from care_etl.learning.lexicon import Floats
from care_etl.learning.reading import Reading

_COMPLETED, _BORROWED = 8, 4
CANDIDATES = CLOSEST + _COMPLETED + _BORROWED
_MOST_NEIGHBOURS = 150
"""Mentions are compared within runs of this many, which keeps the cost of a huge note linear."""
_TOKENS_BEHIND = 30

# Where a word was seen, as bits, from the best evidence to the weakest.
_SAID, _IMPLIED, _ATTACHED, _SENTENCE, _PROBLEM, _BEHIND, _NOTE = _PLACES = tuple(1 << bit for bit in range(7))
_BITS = np.arange(128)
_NEAREST_PLACE = np.stack([place == _BITS & -_BITS for place in (*_PLACES, 0)], axis=1).astype(np.float32)
_SUPPORT = _NEAREST_PLACE @ np.array([1, 0.9, 0.9, 0.7, 0.6, 0.5, 0.35, 0], np.float32)


class Candidates(NamedTuple):
    """A row for each mention, and `CANDIDATES` columns."""

    codes: Rows
    """Places in the index's codes; -1 pads."""
    features: Floats


class Query(NamedTuple):
    mention: Mention
    phrase: Phrase
    term_code: int
    """The code of the term that the mention spells exactly, or -1."""


class _Neighbours(NamedTuple):
    """What the note's other problems say of each mention."""

    names: Rows
    """Each mention's closest name."""
    nearness: Floats
    """From each mention to each other one that is sure and differently worded."""
    related: NDArray[np.bool_]
    """Whether the other holds or implies the mention's head word."""


class CandidateFinder:
    def __init__(self, index: NameIndex, words: Words) -> None:
        self._index, self._words = index, words
        self.phrases = Phrases(index, words)
        self._sides = np.array([index.word_id(side) for side in sorted(SIDES)])

    def __call__(self, reading: Reading, queries: Sequence[Query]) -> Candidates:
        document = reading.document
        evidence = self.phrases.evidence_of_forms(document.tokens.forms)[document.tokens.form_of]
        for concept, (first, stop) in zip(reading.concepts, reading.ranges, strict=True):
            if concept.assertion in ("absent", "hypothetical", "someone_else"):
                evidence[first:stop] = PADDING
        in_note = np.zeros(len(self._index.word_weights), np.uint8)
        in_note[evidence] = _NOTE
        for query in queries:
            in_note[query.phrase.said] = in_note[query.phrase.implied] = _NOTE | _PROBLEM
        runs = [
            self._describe(queries[start : start + _MOST_NEIGHBOURS], evidence.astype(np.intp), in_note)
            for start in range(0, len(queries), _MOST_NEIGHBOURS)
        ]
        return runs[0] if len(runs) == 1 else Candidates(*map(np.concatenate, zip(*runs, strict=True)))

    def _neighbours(self, queries: Sequence[Query], words: WordIds, heads: Rows) -> _Neighbours:
        names = np.array([query.phrase.pool[0] for query in queries])
        sure = np.array([query.phrase.sure for query in queries])
        order = np.arange(len(queries), dtype=np.float32)
        ahead = order - order[:, None]
        nearness = (sure & (words[:, None] != words).any(axis=2)) / np.sqrt(1 + np.maximum(2 * ahead, -ahead))
        implied = padded(query.phrase.implied.tolist() for query in queries)
        theirs = np.hstack([words, implied, self._index.titles[self._index.name_codes[names]]])
        return _Neighbours(names, nearness, (theirs == heads[:, None, None]).any(axis=2) & (heads[:, None] > UNKNOWN))

    def _pick(self, phrase: Phrase, seen: NDArray[np.uint8]) -> Rows:
        """Places in the phrase's pool: its closest names, and those that the text best completes."""
        if len(phrase.pool) <= CLOSEST + _COMPLETED:
            return np.arange(len(phrase.pool))
        longer = phrase.pool[CLOSEST:]
        names = self._index.names.take(longer, axis=0)
        support = np.einsum("nw,nw->n", _SUPPORT.take(seen.take(names)), self._index.word_weights.take(names))
        fit = support / self._index.name_weights.take(longer)
        return np.concatenate([np.arange(CLOSEST), CLOSEST + best(phrase.merit[CLOSEST:] + 2 * fit, _COMPLETED)])

    def _describe(self, queries: Sequence[Query], evidence: Rows, in_note: NDArray[np.uint8]) -> Candidates:
        index, count = self._index, len(queries)
        words = np.array([query.phrase.words for query in queries])
        heads = np.array([query.phrase.head for query in queries])
        neighbours = self._neighbours(queries, words, heads)
        names = np.full((count, CANDIDATES), -1)
        cover = np.zeros((count, CANDIDATES), np.float32)
        seen = np.tile(in_note, (count, 1))
        attached = []
        for row, (mention, phrase, _) in enumerate(queries):
            stems = self._words.stems(f"{mention.after} ; {mention.before}")
            attached.append(self.phrases.evidence(stems))
            # Only the best place counts, so a better one may overwrite a weaker.
            here, (first, stop, *_) = seen[row], mention.sentence
            here[evidence[max(first - _TOKENS_BEHIND, 0) : first]] |= _BEHIND
            here[evidence[first:stop]] = _SENTENCE
            here[attached[-1]], here[phrase.implied], here[phrase.said] = _ATTACHED, _IMPLIED, _SAID
            picked = self._pick(phrase, here)
            names[row, : len(picked)], cover[row, : len(picked)] = phrase.pool[picked], phrase.cover[picked]
        lending = neighbours.nearness * neighbours.related
        lenders = np.argsort(-lending, axis=1, kind="stable")[:, :_BORROWED]
        rows = np.arange(count)[:, None]
        names[:, -_BORROWED:][:, :count] = np.where(lending[rows, lenders] > 0, neighbours.names[lenders], -1)

        codes = index.name_codes[names].astype(np.intp)
        name_words, lineage = index.names[names], index.lineage[codes]
        is_term = codes == np.array([query.term_code for query in queries])[:, None]
        kin = lineage[:, :, :, None] == index.lineage[index.name_codes[neighbours.names]].T
        columns = [
            cover,
            cover - cover.max(axis=1, keepdims=True),
            is_term,
            np.broadcast_to(np.arange(CANDIDATES) >= CANDIDATES - _BORROWED, cover.shape),
            (name_words == heads[:, None, None]).any(axis=2),
            *self._mention_fit(words, heads, name_words, lineage),
            *self._context_fit(padded(attached), lineage),
        ]
        blocks = [
            np.stack(columns, axis=2),
            *self._places(name_words, seen),
            *self._places(index.titles[codes], seen),
            (kin * neighbours.nearness[:, None, None]).max(axis=3),
            np.log1p(np.einsum("mcln,mn->mcl", kin, neighbours.nearness)),
            (kin[:, :, :2] * lending[:, None, None]).max(axis=3),
            index.name_traits[names],
            index.code_traits[codes],
            np.repeat(self._mention_traits(queries, words, seen)[:, None], CANDIDATES, axis=1),
        ]
        return Candidates(np.where(names < 0, -1, codes), np.concatenate(blocks, axis=2, dtype=np.float32))

    def _places(self, names: WordIds, seen: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        """The share of each name that was seen in each place, and the weight of what the mention itself lacks."""
        weights = self._index.word_weights[names]
        places = _NEAREST_PLACE.take(seen[np.arange(len(seen))[:, None, None], names], axis=0)
        found = (weights[:, :, None] @ places)[:, :, 0]
        total = found.sum(axis=2, keepdims=True)
        lacking = np.concatenate([total - found[:, :, :1], found[:, :, -1:]], axis=2)
        return found / np.maximum(total, 0.01), np.sqrt(lacking)

    def _mention_fit(self, words: WordIds, heads: Rows, names: WordIds, lineage: Rows) -> list[Floats]:
        """How much of the mention is in the name, in any name of its code, and in any name of its category."""
        index = self._index
        words = words[:, : max(np.count_nonzero(words.any(axis=0)), 1)]
        weights = index.word_weights[words][:, None]
        parts = weights / weights.sum(axis=2, keepdims=True)
        held = (names[:, :, None] == words[:, None, :, None]).any(axis=3)
        is_head = (words == heads[:, None])[:, None]
        columns = [(held * parts).sum(axis=2), (~held * weights).max(axis=2)]
        for level, table in enumerate((index.code_words, index.category_words)):
            shares = np.sqrt(table.of(lineage[:, :, level, None], words[:, None]))
            columns += [((shares > 0) * parts).sum(axis=2), (shares * parts).sum(axis=2)]
            columns += [((shares == 0) * weights).max(axis=2), (shares * is_head).max(axis=2)]
        return columns

    def _context_fit(self, attached: WordIds, lineage: Rows) -> list[Floats]:
        """How typical the attached words are of the category."""
        shares = self._index.category_words.of(lineage[:, :, 1, None], attached[:, None])
        return [(np.sqrt(shares) * self._index.word_weights[attached][:, None]).max(axis=2)]

    def _mention_traits(self, queries: Sequence[Query], words: WordIds, seen: NDArray[np.uint8]) -> Floats:
        flags = [
            (mention.concept.label == "disease", mention.concept.past, phrase.corrected, phrase.sure, term >= 0)
            for mention, phrase, term in queries
        ]
        sides = seen[:, self._sides]
        columns = [
            (words >= FIRST_WORD).sum(axis=1) / WIDTH,
            (words == UNKNOWN).any(axis=1),
            np.sqrt(self._index.word_weights[words].sum(axis=1)),
            (sides == _SAID).any(axis=1),
            (sides == _ATTACHED).any(axis=1),
        ]
        return np.column_stack([np.array(flags), *columns]).astype(np.float32)
