"""Describes how well each candidate fits its mention, the sentence and the note.

Arrays end with an axis of mentions and one of candidates, because numpy sums over leading axes far faster.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from care_etl.coding.candidates import BORROWED, CANDIDATES, Candidates, Place
from care_etl.coding.index import CHAPTER_CUES, ESTABLISHED, NameIndex, Rows
from care_etl.coding.topics import Topics
from care_etl.coding.words import SIDES, stem
from care_etl.learning.lexicon import Floats

_IS_BORROWED = np.arange(CANDIDATES) >= CANDIDATES - BORROWED
_REFERS_BACK = re.compile(r"\b(?:the|this|these|his|her|my)\s+(?:\w+\s+)?$", re.IGNORECASE)
_LOCATES = re.compile(r"\s*(?:in|of|on|at|to|over|along|around)\b", re.IGNORECASE)
_LIST_SECTIONS = ("past_history", "review_of_systems")


class Described(NamedTuple):
    codes: Rows
    """Places in the index's codes; -1 pads."""
    features: Floats
    supported: NDArray[np.bool_]
    """The code claims nothing that the note lacks."""


def describe(candidates: Candidates, index: NameIndex, topics: Topics) -> Described:
    names = candidates.names
    codes = index.name_codes[names].astype(np.intp)
    texts = np.stack([index.names.take(names, axis=0), index.titles.take(codes, axis=0)])
    words = texts.transpose(3, 0, 1, 2).astype(np.intp, order="C")
    lineage = index.lineage.T.take(codes, axis=1)
    found = _places(candidates, words, index)
    total = found.sum(axis=0)
    name_traits = index.name_traits.take(names, axis=0).transpose(2, 0, 1)
    name_seen, title_seen = found[Place.NOWHERE] == 0
    supported = title_seen | (name_seen & (name_traits[ESTABLISHED] > 0))
    likeness = 5 * topics.likeness(candidates.note_words, codes)
    blocks = [
        supported[None],
        name_traits,
        index.code_traits.take(codes, axis=0).transpose(2, 0, 1),
        *(found / np.maximum(total, 0.01)),
        np.sqrt(np.maximum(total - found[Place.SAID], 0)),
        np.sqrt(found[Place.NOWHERE]),
        _mention_fit(candidates, words[:, 0], lineage, index),
        *_kinship(candidates, lineage, index),
        likeness,
        likeness - likeness.max(axis=2, keepdims=True),
        np.repeat(_mention_traits(candidates, index)[:, :, None], CANDIDATES, axis=2),
    ]
    return Described(np.where(names < 0, -1, codes), np.concatenate(blocks, dtype=np.float32), supported)


def _places(candidates: Candidates, words: Rows, index: NameIndex) -> Floats:
    """For each `Place`, the weight of the name's words that were seen there, and of the title's."""
    count, vocabulary = candidates.seen.shape
    places = candidates.seen.take(words + vocabulary * np.arange(count)[:, None])
    cells = np.arange(words[0].size).reshape(words.shape[1:])
    bins = places.astype(np.intp) * cells.size + cells
    found = np.bincount(bins.ravel(), index.word_weights.take(words).ravel(), len(Place) * cells.size)
    return found.astype(np.float32).reshape(len(Place), *cells.shape)


def _mention_fit(candidates: Candidates, name_words: Rows, lineage: Rows, index: NameIndex) -> Floats:
    """How much of the mention is in the name, in any name of its code, and in any name of its category."""
    queries, cover = candidates.queries, candidates.cover
    words = np.array([query.phrase.words for query in queries]).T[:, :, None]
    words = words[words.any(axis=(1, 2))]
    weights = index.word_weights[words]
    parts = weights / weights.sum(axis=0)
    shares = np.stack(
        [
            (name_words[:, None] == words).any(axis=0),
            np.sqrt(index.code_words.of(lineage[0], words)),
            np.sqrt(index.category_words.of(lineage[1], words)),
        ],
        axis=1,
    )
    heads, terms = np.array([(query.phrase.head, query.term_code) for query in queries]).T[:, :, None]
    columns = [
        ((shares > 0) * parts[:, None]).sum(axis=0),
        (shares[:, 1:] * parts[:, None]).sum(axis=0),
        ((shares == 0) * weights[:, None]).max(axis=0),
        (shares * (words == heads)[:, None]).max(axis=0),
        [cover, cover - cover.max(axis=1, keepdims=True), lineage[0] == terms],
        [candidates.names == candidates.guesses[:, None], np.broadcast_to(_IS_BORROWED, cover.shape)],
    ]
    return np.concatenate(columns, dtype=np.float32)


def _kinship(candidates: Candidates, lineage: Rows, index: NameIndex) -> list[Floats]:
    """Whether the note's other problems have this code, category, block or chapter."""
    kin = lineage == index.lineage[index.name_codes[candidates.guesses]][:, :, None, None]
    near = kin * candidates.nearness.T[:, None, :, None]
    return [near.max(axis=0), np.log1p(near.sum(axis=0)), (kin[:, :2] * candidates.lending.T[:, None, :, None]).max(0)]


def _mention_traits(candidates: Candidates, index: NameIndex) -> Floats:
    own = [
        (
            *phrase.traits,
            term_code >= 0,
            mention.concept.label == "disease",
            mention.concept.past,
            mention.sentence.section in _LIST_SECTIONS,
            bool(_REFERS_BACK.search(mention.before)),
            bool(_LOCATES.match(mention.after)),
        )
        for mention, phrase, term_code in candidates.queries
    ]
    places = candidates.seen[:, [index.word_id(stem(word)) for word in (*SIDES, *CHAPTER_CUES)]].T
    side, cues = places[: len(SIDES)].min(axis=0), places[len(SIDES) :]
    flags = [side == Place.SAID, side <= Place.ATTACHED, *(cues <= Place.OFTEN)]
    return np.vstack([np.array(own).T, candidates.lending.max(axis=1), *flags], dtype=np.float32)
