"""The tagger: finds labelled spans with a linear layer over any choice of token feature groups."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from care_etl.learning.lexicon import Floats
from care_etl.learning.linear import Features, LinearLayer, softmax
from care_etl.learning.token_features import TOKEN_GROUPS, TokenContext
from care_etl.records import Concept, Identifier
from care_etl.systems.token_groups import SYSTEM_TOKEN_GROUPS
from care_etl.text.document import Document
from care_etl.text.tokens import Gap, Indices

_GROUPS = TOKEN_GROUPS | SYSTEM_TOKEN_GROUPS


class Tagged(NamedTuple):
    start: int
    end: int
    label: str
    confidence: float


def tag_names(classes: Sequence[str]) -> list[str]:
    return ["O", *(f"{place}-{name}" for name in classes for place in "BI")]


def gold_tags(document: Document, spans: Sequence[Identifier | Concept], classes: Sequence[str]) -> Indices:
    """Each token's position in `tag_names(classes)`."""
    tags = np.zeros(len(document.tokens), dtype=np.int64)
    for span, first, stop in zip(spans, *document.token_ranges(spans), strict=True):
        tags[first:stop] = 2 * classes.index(span.label) + 2
        tags[first] -= 1
    return tags


def token_features(context: TokenContext, groups: Sequence[str]) -> Features:
    return Features.join([_GROUPS[group](context) for group in groups])


class Tagger:
    def __init__(self, layer: LinearLayer, threshold: float) -> None:
        """A token is inside a span when the chance of that exceeds `threshold`."""
        self.layer = layer
        self._threshold = threshold
        self._classes = [label.removeprefix("B-") for label in layer.labels[1::2]]

    def __call__(self, context: TokenContext) -> list[Tagged]:
        if not len(context.document.tokens):
            return []
        return self.decode(context.document, softmax(self.layer.scores(token_features(context, self.layer.groups))))

    def decode(self, document: Document, chances: Floats) -> list[Tagged]:
        tokens = document.tokens
        if self.layer.by_token:
            return self._decode_by_token(document, chances)
        inside = np.flatnonzero(1 - chances[:, 0] > self._threshold)
        if not len(inside):
            return []
        begins, continues = chances[inside, 1::2], chances[inside, 2::2]
        opens = (begins.sum(axis=1) > continues.sum(axis=1)) | (tokens.gaps[inside] >= Gap.PARAGRAPH)
        firsts = np.flatnonzero(opens | (np.diff(inside, prepend=-2) > 1))
        stops = np.append(firsts[1:], len(inside))
        votes = np.add.reduceat(begins + continues, firsts) / (stops - firsts)[:, None]
        starts, ends = tokens.starts[inside[firsts]].tolist(), tokens.ends[inside[stops - 1]].tolist()
        labels = [self._classes[number] for number in votes.argmax(axis=1).tolist()]
        return list(map(Tagged, starts, ends, labels, votes.max(axis=1).tolist()))

    def _decode_by_token(self, document: Document, chances: Floats) -> list[Tagged]:
        best = chances.argmax(axis=1)
        classes = (best + 1) // 2
        opens = (best % 2 == 1) | (np.diff(classes, prepend=-1) != 0) | (document.tokens.gaps[:-1] >= Gap.LINE)
        sureness = chances.max(axis=1)
        return [
            Tagged(*document.offsets(first, stop), self._classes[classes[first] - 1], float(sureness[first:stop].min()))
            for first, stop in pairwise([*np.flatnonzero(opens).tolist(), len(best)])
            if classes[first]
        ]
