"""The learned index: every known name of a problem as a bag of hashed stems, with its code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from care_etl.coding.arrays import Arrays
from care_etl.coding.words import stem
from care_etl.learning.lexicon import Floats, Hashes, hash_text

INDEX_FILE = "code_index.npz"
WIDTH = 8
"""The most words that a name or a mention keeps."""
PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2
SHORTEST_TYPO = 6
TRUST, ESTABLISHED = 0, 1
"""Columns of the names' traits: a rank bonus, and whether a terminology has the name, or else most notes agree."""
CHAPTER_CUES = ("pregnancy", "newborn", "injury", "postoperative")

WordIds = NDArray[np.uint16]
Rows = NDArray[np.intp]


def slips(word: str) -> list[int]:
    """Two words that share one of these hashes are a slip of the finger apart."""
    return [hash_text(word), *(hash_text(word[:place] + word[place + 1 :]) for place in range(2, len(word)))]


class WordShares:
    """For each group of names, the share of them that hold each word."""

    def __init__(self, group_of_name: Rows, names: WordIds) -> None:
        pairs = (group_of_name.astype(np.uint32)[:, None] << 16 | names)[names != PADDING]
        self._keys, counts = np.unique(pairs, return_counts=True)
        self._shares = (counts / np.bincount(group_of_name)[self._keys >> 16]).astype(np.float32)

    def of(self, groups: Rows, words: Rows) -> Floats:
        """`groups` and `words` are broadcast against each other."""
        keys = (groups << 16 | words).astype(np.uint32)
        shares, real = np.zeros(keys.shape, np.float32), (keys & 0xFFFF) != PADDING
        rows = np.minimum(self._keys.searchsorted(keys := keys[real]), len(self._keys) - 1)
        shares[real] = self._shares[rows] * (self._keys[rows] == keys)
        return shares


@dataclass(frozen=True)
class NameIndex(Arrays):
    word_hashes: Hashes
    """In the order of the words' ids, from `FIRST_WORD`."""
    word_weights: Floats
    """How much a word says about the code."""
    slip_hashes: Hashes
    slip_words: WordIds
    names: WordIds
    name_codes: NDArray[np.uint16]
    name_traits: Floats
    """Where the name comes from, and how often notes meant this code by it."""
    codes: NDArray[np.bytes_]
    """With the side left unspecified."""
    titles: WordIds
    code_traits: Floats

    @cached_property
    def _word_ids(self) -> dict[int, int]:
        return dict(zip(self.word_hashes.tolist(), range(FIRST_WORD, len(self.word_weights)), strict=True))

    def word_id(self, word: str) -> int:
        return self._word_ids.get(hash_text(word), UNKNOWN)

    @cached_property
    def empty_words(self) -> frozenset[int]:
        """Beside an unknown word these name nothing: "Zorbley syndrome"."""
        words = "disease syndrome sign acute chronic severe mild primary secondary deficiency type phenomenon"
        return frozenset(self.word_id(stem(word)) for word in words.split())

    @cached_property
    def kinds(self) -> frozenset[int]:
        """The words by which a note refers back to a problem."""
        return frozenset(self.word_id(stem(word)) for word in ("pain", "swelling", "bleeding", "neoplasm", "lesion"))

    def corrected(self, word: str) -> int:
        """The commonest known word that this one is a slip for."""
        if len(word) < SHORTEST_TYPO:
            return UNKNOWN
        keys = np.array(slips(word), np.uint32)
        rows = np.minimum(self.slip_hashes.searchsorted(keys), len(self.slip_hashes) - 1)
        return min(self.slip_words[rows[self.slip_hashes[rows] == keys]].tolist(), default=UNKNOWN)

    @cached_property
    def _postings(self) -> tuple[Rows, Rows]:
        places = np.flatnonzero(self.names)
        words = self.names.ravel()[places]
        starts = np.cumsum(np.bincount(words.astype(np.intp) + 1, minlength=len(self.word_weights) + 1))
        return places[np.argsort(words, kind="stable")] // WIDTH, starts

    def names_with(self, word: int) -> Rows:
        names, starts = self._postings
        return names[starts[word] : starts[word + 1]]

    @cached_property
    def name_weights(self) -> Floats:
        weights: Floats = self.word_weights[self.names] @ np.ones(WIDTH, np.float32)
        return weights

    @cached_property
    def trust(self) -> Floats:
        return self.name_traits[:, TRUST].copy()

    @cached_property
    def code_names(self) -> list[str]:
        return [code.decode() for code in self.codes.tolist()]

    @cached_property
    def lineage(self) -> Rows:
        """For each code, numbers for itself and for its first three, two and one characters."""
        prefixes = [self.codes.astype(f"S{length}") for length in (8, 3, 2, 1)]
        return np.stack([np.cumsum(np.append(False, prefix[1:] != prefix[:-1])) for prefix in prefixes]).T

    @cached_property
    def code_words(self) -> WordShares:
        return WordShares(self.name_codes.astype(np.intp), self.names)

    @cached_property
    def category_words(self) -> WordShares:
        return WordShares(self.lineage[self.name_codes, 1], self.names)
