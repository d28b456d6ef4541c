"""Builds the coder's topics: the mean of the notes in which a code, or a category, was used."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from care_etl.coding.index import FIRST_WORD, NameIndex, Rows
from care_etl.coding.topics import Topics

_MOST_WORDS = 128


class CodedNote(NamedTuple):
    words: Rows
    codes: set[str]


def _incidence(rows: Sequence[Sequence[int]], width: int) -> csr_array:
    columns = np.array([column for row in rows for column in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(rows), width))


def build_topics(notes: Sequence[CodedNote], index: NameIndex) -> Topics:
    def names(code: str) -> tuple[str, str]:
        return code, f"{code[:3]}-"

    used = [sorted({name for code in note.codes for name in names(code)}) for note in notes]
    numbers = {name: number for number, name in enumerate(sorted(set().union(*used)), 1)}
    words = _incidence([note.words for note in notes], len(index.word_weights))
    rarities = np.log(len(notes) / (1 + words.sum(axis=0))).astype(np.float32)
    rarities[:FIRST_WORD] = 0
    members = _incidence([[numbers[name] for name in row] for row in used], len(numbers) + 1)
    means = normalize(members.T @ normalize(words * rarities)).tocsr()
    kept_words, weights = np.zeros((means.shape[0], _MOST_WORDS), np.uint16), np.zeros((means.shape[0], _MOST_WORDS))
    for topic, (first, stop) in enumerate(pairwise(means.indptr)):
        kept = first + np.sort(np.argsort(-means.data[first:stop], kind="stable")[:_MOST_WORDS])
        kept_words[topic, : len(kept)], weights[topic, : len(kept)] = means.indices[kept], means.data[kept]
    of_codes = np.array([[numbers.get(name, 0) for name in names(code)] for code in index.code_names], np.uint16).T
    return Topics(rarities, kept_words, weights.round(3).astype(np.float32), of_codes)  # rounded, to compress
