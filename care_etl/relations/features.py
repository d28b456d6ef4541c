"""The pair classifier's feature groups. Each gives one row for each pair."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from care_etl.learning.encoder import Network
from care_etl.learning.linear import Block, hash_rows
from care_etl.learning.reading import Reading
from care_etl.relations.pairs import Pair, geometry, tokens_between


class PairContext(NamedTuple):
    reading: Reading
    pairs: list[Pair]
    network: Network


def _encoder(context: PairContext) -> Block:
    reading, pairs, network = context
    vectors = reading.vectors.astype(np.float32)
    return network({"vectors": vectors, "pairs": np.array(pairs, np.int64), "geometry": geometry(reading, pairs)})


def by_name(names: Callable[[Reading, Pair], Iterator[str]]) -> Callable[[PairContext], Block]:
    """A group from a function that names one pair's features."""
    return lambda context: hash_rows(names(context.reading, pair) for pair in context.pairs)


def _kind(reading: Reading, pair: Pair) -> str:
    return reading.concepts[pair.head].label + (">" if pair.head < pair.tail else "<")


def _path(reading: Reading, pair: Pair) -> list[str]:
    """The words between the two, with each concept among them as its category."""
    words, between = reading.document.words, tokens_between(reading, pair)
    path, position = [], between.start
    for inner in range(min(pair) + 1, max(pair)):
        first, stop = reading.ranges[inner]
        path += [*words[position:first], reading.concepts[inner].label.upper()]
        position = stop
    return path + words[position : between.stop]


def _between(reading: Reading, pair: Pair) -> Iterator[str]:
    kind, path = _kind(reading, pair), _path(reading, pair)
    yield f"{kind} {len(path).bit_length()}"
    yield f"{kind} opens {path[:2]}"
    yield f"{kind} closes {path[-2:]}"
    yield f"{kind} first {path[:1]}"
    yield f"{kind} last {path[-1:]}"
    for word in sorted(set(path[:10] + path[-10:])):
        yield f"{kind} between {word}"


def _neighbours(reading: Reading, pair: Pair) -> Iterator[str]:
    kind, words = _kind(reading, pair), reading.document.words
    first, stop = reading.ranges[min(pair)][0], reading.ranges[max(pair)][1]
    for word in words[max(first - 3, reading.sentences[min(pair)].first) : first]:
        yield f"{kind} before {word}"
    for word in words[stop : min(stop + 4, reading.sentences[max(pair)].stop)]:
        yield f"{kind} after {word}"


def _word(reading: Reading, pair: Pair) -> Iterator[str]:
    head, tail = (reading.document.words[reading.ranges[concept][1] - 1] for concept in pair)
    yield from (f"head {head}", f"tail {tail}", f"both {head} {tail}")
    yield f"{_kind(reading, pair)} {reading.concepts[pair.tail].label} {reading.concepts[pair.tail].assertion}"


PAIR_GROUPS: dict[str, Callable[[PairContext], Block]] = {
    "encoder": _encoder,
    "between": by_name(_between),
    "neighbours": by_name(_neighbours),
    "word": by_name(_word),
}
