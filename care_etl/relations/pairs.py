"""Which pairs of concepts could be related, and how each pair lies in its sentence."""

from bisect import bisect_left
from itertools import groupby
from typing import NamedTuple

import numpy as np

from care_etl.learning.reading import Reading
from care_etl.records import RELATIONS_BY_PAIR
from care_etl.text.tokens import Indices

PAIR_KINDS = tuple(RELATIONS_BY_PAIR)
GEOMETRY_SIZE, GEOMETRY_VALUES = 5, 64
_REACH = 12  # concepts apart; keeps the cost of a page-long list in proportion to its length
_DISTANCES = (0, 1, 2, 3, 4, 6, 9, 14, 22)


class Pair(NamedTuple):
    head: int
    tail: int


def candidate_pairs(reading: Reading) -> list[Pair]:
    concepts, pairs = reading.concepts, []
    linkable = [i for i, concept in enumerate(concepts) if concept.assertion not in ("absent", "someone_else")]
    for _, group in groupby(linkable, key=reading.sentences.__getitem__):
        members = list(group)
        for position, head in enumerate(members):
            for tail in members[max(position - _REACH, 0) : position + _REACH + 1]:
                if (concepts[head].label, concepts[tail].label) in RELATIONS_BY_PAIR:
                    pairs.append(Pair(head, tail))
    return pairs


def tokens_between(reading: Reading, pair: Pair) -> range:
    return range(reading.ranges[min(pair)][1], reading.ranges[max(pair)][0])


def geometry(reading: Reading, pairs: list[Pair]) -> Indices:
    """Small whole numbers: the kind of pair and its order, the distance, and the rivals that stand between."""
    concepts, rows = reading.concepts, []
    for pair in pairs:
        head, tail = concepts[pair.head].label, concepts[pair.tail].label
        between = [concept.label for concept in concepts[min(pair) + 1 : max(pair)]]
        order = int(pair.head < pair.tail)
        rows.append((
            2 * PAIR_KINDS.index((head, tail)) + order,
            10 + 2 * bisect_left(_DISTANCES, len(tokens_between(reading, pair))) + order,
            30 + 2 * min(between.count(head), 3) + order,
            38 + 2 * min(between.count("disease") + between.count("symptom"), 3) + order,
            46 + 2 * min(len(between), 5) + order,
        ))  # fmt: skip
    return np.array(rows, dtype=np.int64).reshape(-1, GEOMETRY_SIZE)
