"""How like a note is to the notes in which each code was used: "swelling" in a note about an ankle is the ankle's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from care_etl.coding.arrays import Arrays
from care_etl.coding.index import Rows, WordIds
from care_etl.learning.lexicon import Floats

TOPICS_FILE = "code_topics.npz"


@dataclass(frozen=True)
class Topics(Arrays):
    """A topic for each code and each category that the training notes used. Topic 0 is empty."""

    rarities: Floats
    """Of each word of the index."""
    words: WordIds
    """A row for each topic: its weightiest words."""
    weights: Floats
    of_codes: NDArray[np.uint16]
    """Two rows: each code's own topic, and its category's."""

    def likeness(self, note_words: Rows, codes: Rows) -> Floats:
        """The cosine between the note and each code's two topics."""
        note, rarities = np.zeros_like(self.rarities), self.rarities[note_words]
        note[note_words] = rarities / max(float(np.linalg.norm(rarities)), 1e-6)
        topics, places = np.unique(self.of_codes[:, codes], return_inverse=True)
        cosines: Floats = np.einsum("tw,tw->t", note.take(self.words[topics]), self.weights[topics])
        return cosines[places]
