"""The assertion classifier's feature groups. Each gives one row for each concept."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from care_etl.assertions.cues import Reach
from care_etl.learning.linear import Block, hash_rows
from care_etl.learning.reading import Reading


class MentionContext(NamedTuple):
    reading: Reading
    concepts: list[int]
    cues: list[dict[str, Reach]]


def by_name(names: Callable[[Reading, int], Iterator[str]]) -> Callable[[MentionContext], Block]:
    """A group from a function that names one concept's features."""
    return lambda context: hash_rows(names(context.reading, concept) for concept in context.concepts)


def _cue_names(cues: dict[str, Reach], first: int) -> Iterator[str]:
    yield f"cues {sorted(meaning for meaning, reach in cues.items() if not reach.is_cut_off)}"
    for meaning, (cue, distance, is_cut_off) in cues.items():
        kind = f"{meaning} {cue.first < first} {is_cut_off}"
        yield f"{kind} {distance.bit_length()}"
        yield f"{kind} {distance > 3} {cue.rule.words}"


def _cues(context: MentionContext) -> Block:
    firsts = (context.reading.ranges[concept][0] for concept in context.concepts)
    return hash_rows(map(_cue_names, context.cues, firsts))


def _neighbours(reading: Reading, concept: int) -> Iterator[str]:
    words, sentence, (first, stop) = reading.document.words, reading.sentences[concept], reading.ranges[concept]
    for word in words[max(first - 3, sentence.first) : first]:
        yield f"before {word}"
    for word in words[stop : min(stop + 3, sentence.stop)]:
        yield f"after {word}"
    yield f"opens {words[sentence.first]}"


def _word(reading: Reading, concept: int) -> Iterator[str]:
    yield f"word {reading.document.words[reading.ranges[concept][0]]}"


def _section(reading: Reading, concept: int) -> Iterator[str]:
    yield f"section {reading.sentences[concept].section} {reading.concepts[concept].label}"


MENTION_GROUPS: dict[str, Callable[[MentionContext], Block]] = {
    "encoder": lambda context: context.reading.vectors[context.concepts].astype(np.float32),
    "cues": _cues,
    "neighbours": by_name(_neighbours),
    "word": by_name(_word),
    "section": by_name(_section),
}
