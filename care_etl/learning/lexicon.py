"""What is known of a word before its context: a vector, and how it figures in name lists and terminologies."""

import unicodedata
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Hashes = NDArray[np.uint32]

# Each trait runs from 0 (not at all) to 1.
TRAITS = (
    "surname", "first_name", "city", "state", "hospital", "street",
    "common", "capitalised", "clinical",
    "disease", "symptom", "drug", "lab", "procedure", "anatomy", "medical_name",
)  # fmt: skip
TRAIT_STEPS = 15
VECTOR_STEPS = 4


def hash_text(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def fold(word: str) -> str:
    """Lower case with no accents."""
    if word.isascii():
        return word.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(c))


class Lexicon:
    """Words are stored only as hashes. Row 0 of each table is zeros, for the words that it lacks."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as arrays:
            self._trait_keys, self._traits = arrays["trait_keys"], arrays["traits"]
            self._vector_keys, self._vectors = arrays["vector_keys"], arrays["vectors"]
        self.vector_size: int = self._vectors.shape[1]

    def traits(self, keys: Hashes) -> Floats:
        return np.asarray(self._traits[_rows(self._trait_keys, keys)], np.float32) / np.float32(TRAIT_STEPS)

    def vectors(self, keys: Hashes) -> Floats:
        return np.asarray(self._vectors[_rows(self._vector_keys, keys)], np.float32) / np.float32(VECTOR_STEPS)

    def traits_of(self, word: str) -> dict[str, float]:
        return dict(zip(TRAITS, self.traits(np.array([hash_text(fold(word))], np.uint32))[0].tolist(), strict=True))


def _rows(known: Hashes, keys: Hashes) -> NDArray[np.intp]:
    rows = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[rows] == keys, rows, 0)
