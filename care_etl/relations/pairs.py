"""Which pairs of concepts could be related, and how each pair lies in its sentence."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from care_etl.learning.reading import Reading
from care_etl.records import PROBLEM_CATEGORIES, RELATION_KINDS, RELATIONS_BY_PAIR
from care_etl.text.tokens import Gap, Indices

PAIR_KINDS = tuple(RELATIONS_BY_PAIR)
UNRELATED = "none"
PAIR_LABELS = (UNRELATED, *RELATION_KINDS)
GEOMETRY_SIZE, GEOMETRY_VALUES = 6, 64
_REACH = 12  # concepts apart; keeps the cost of a page-long list in proportion to its length
_HEADING_LEAD, _ITEM_LENGTH = 4, 48  # tokens
_DISTANCES = (0, 1, 2, 3, 4, 6, 9, 14, 22)


class Pair(NamedTuple):
    head: int
    tail: int


def candidate_pairs(reading: Reading) -> list[Pair]:
    """Pairs within a sentence, and pairs of a list item's heading ("Anemia.") with the sentences after it."""
    concepts, sentences, pairs = reading.concepts, reading.sentences, []
    linkable = [i for i, concept in enumerate(concepts) if concept.assertion not in ("absent", "someone_else")]
    for position, first in enumerate(linkable):
        reach = max(sentences[first].stop, item_end(reading, first))
        for second in linkable[position + 1 : position + 1 + _REACH]:
            if reading.ranges[second][0] >= reach:
                break
            if (concepts[first].label, concepts[second].label) in RELATIONS_BY_PAIR:
                pairs.append(Pair(first, second))
            if (concepts[second].label, concepts[first].label) in RELATIONS_BY_PAIR:
                pairs.append(Pair(second, first))
    return pairs


def item_end(reading: Reading, concept: int) -> int:
    """The token that ends the list item that this concept heads, or 0 if it heads none."""
    sentence, gaps = reading.sentences[concept], reading.document.tokens.gaps
    if reading.concepts[concept].label not in PROBLEM_CATEGORIES or gaps[sentence.first] < Gap.LINE:
        return 0
    if reading.ranges[concept][0] - sentence.first > _HEADING_LEAD:
        return 0
    line_ends = np.flatnonzero(gaps[sentence.stop : sentence.stop + _ITEM_LENGTH] >= Gap.LINE)
    return sentence.stop + (int(line_ends[0]) if len(line_ends) else _ITEM_LENGTH)


def gold_labels(reading: Reading, pairs: list[Pair]) -> list[str]:
    stated: dict[tuple[int, int], str] = {(link.head, link.tail): link.label for link in reading.relations}
    return [stated.get(pair, UNRELATED) for pair in pairs]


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
            58 + (reading.sentences[pair.head] != reading.sentences[pair.tail]),
        ))  # fmt: skip
    return np.array(rows, dtype=np.int64).reshape(-1, GEOMETRY_SIZE)
