"""How like a note is to the notes in which each code was used: "swelling" in a note about an ankle is the ankle's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from care_etl.coding.arrays import Arrays
from care_etl.coding.index import Rows
from care_etl.learning.lexicon import Floats

TOPICS_FILE = "code_topics.npz"


@dataclass(frozen=True)
class Topics(Arrays):
    """A sparse table with a row for each word of the index, and a topic for each code and each category."""

    rarities: Floats
    starts: NDArray[np.int32]
    topics: NDArray[np.uint16]
    weights: NDArray[np.float16]
    of_codes: NDArray[np.uint16]
    """Two rows: each code's own topic, and its category's. Topic 0 is empty."""

    def likeness(self, note_words: Rows, codes: Rows) -> Floats:
        """The cosine between the note and each code's two topics."""
        firsts, rarities = self.starts[note_words], self.rarities[note_words]
        lengths = self.starts[note_words + 1] - firsts
        cells = np.arange(lengths.sum()) + np.repeat(firsts - lengths.cumsum() + lengths, lengths)
        wanted = self.of_codes[:, codes]
        sums = np.bincount(self.topics[cells], self.weights[cells] * np.repeat(rarities, lengths), wanted.max() + 1)
        return (sums[wanted] / max(float(np.linalg.norm(rarities)), 1e-6)).astype(np.float32)
