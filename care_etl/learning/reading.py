"""A de-identified note on its way through extraction."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from care_etl.learning.lexicon import Floats
from care_etl.records import Concept, Relation
from care_etl.text.document import Document, Sentence


@dataclass
class Reading:
    document: Document
    concepts: list[Concept]
    vectors: NDArray[np.float16]
    """One for each concept, so that no later stage encodes the note again."""
    relations: list[Relation] = field(default_factory=list)

    @cached_property
    def ranges(self) -> list[tuple[int, int]]:
        """Each concept's first token and the one after its last."""
        firsts, stops = self.document.token_ranges(self.concepts)
        return list(zip(firsts.tolist(), stops.tolist(), strict=True))

    @cached_property
    def sentences(self) -> list[Sentence]:
        """The sentence that each concept starts in."""
        return [self.document.sentence_of(first) for first, _ in self.ranges]


def pool(states: Floats, ranges: list[tuple[int, int]]) -> NDArray[np.float16]:
    """The mean state of each range of tokens."""
    edges = np.array(ranges, dtype=np.int64).reshape(-1, 2)
    sums = np.add.reduceat(np.pad(states, ((0, 1), (0, 0))), edges.ravel())[::2]
    means: NDArray[np.float16] = (sums / (edges[:, 1:] - edges[:, :1])).astype(np.float16)
    return means
