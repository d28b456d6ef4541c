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
    firsts, stops = np.array(ranges, dtype=np.int64).reshape(-1, 2).T
    lengths = stops - firsts
    openings = lengths.cumsum() - lengths
    inside = states[np.arange(lengths.sum()) + np.repeat(firsts - openings, lengths)]
    means: NDArray[np.float16] = (np.add.reduceat(inside, openings) / lengths[:, None]).astype(np.float16)
    return means
