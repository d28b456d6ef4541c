"""The thesis's groups for the pair classifier (5.5).

Every feature is named after its pair's type. The six types so share no weight, and one layer holds six classifiers.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise

from care_etl.learning.linear import Block, hash_rows
from care_etl.records import Concept
from care_etl.relations.features import PairContext
from care_etl.relations.pairs import Pair, tokens_between
from care_etl.systems.masking import Masked

_MOST_BETWEEN = 60  # tokens


def pair_type(head: Concept, tail: Concept) -> str:
    if head.label == "treatment":
        return f"{'present' if tail.assertion == 'present' else 'uncertain'} {tail.label}-treatment"
    return "disease-test" if head.label == "test" else "disease-symptom"


def _group(names: Callable[[Masked, Pair], Iterable[str]], context: PairContext) -> Block:
    masked, concepts = Masked(context.reading), context.reading.concepts

    def typed(pair: Pair) -> set[str]:
        # A disease and a symptom make two pairs, one for "causes" and one for "suggests".
        prefix = f"{pair_type(concepts[pair.head], concepts[pair.tail])} {concepts[pair.head].label}"
        return {f"{prefix} {name}" for name in names(masked, pair)}

    return hash_rows(map(typed, context.pairs))


def _between(masked: Masked, pair: Pair) -> range:
    return tokens_between(masked.reading, pair)[:_MOST_BETWEEN]


def _heads(masked: Masked, pair: Pair) -> Iterator[str]:
    words = masked.reading.document.words
    return (f"head {role} {words[masked.tokens(concept)[-1]]}" for role, concept in enumerate(pair))


def _surface(masked: Masked, pair: Pair) -> Iterator[str]:
    yield f"reversed {pair.head < pair.tail}"
    yield f"distance {len(_between(masked, pair)).bit_length()}"
    yield f"split {abs(pair.head - pair.tail) > 1}"


def _trigrams(masked: Masked, pair: Pair) -> Iterator[str]:
    return (f"{role} {name}" for role, concept in enumerate(pair) for name in masked.trigrams(concept))


def _words_between(masked: Masked, pair: Pair) -> Iterator[str]:
    return (f"between {word}" for word in masked.among(_between(masked, pair)))


def _syntactic_bigrams(masked: Masked, pair: Pair) -> Iterator[str]:
    return (f"{role} {name}" for role, concept in enumerate(pair) for name in masked.bigrams(masked.tokens(concept)))


def _verbs(masked: Masked, pair: Pair) -> Iterator[str]:
    verbs = masked.parse.verbs
    yield from (f"verb between {masked.words[verb]}" for verb in verbs(_between(masked, pair)))
    yield from (f"verb before {masked.words[verb]}" for verb in verbs(masked.before(min(pair)))[:2])
    yield from (f"verb after {masked.words[verb]}" for verb in verbs(masked.after(max(pair)))[:2])


def _path(masked: Masked, pair: Pair) -> list[int]:
    return masked.parse.path(*(masked.parse.head_of(masked.tokens(concept)) for concept in pair))


def _path_links(masked: Masked, pair: Pair) -> Iterator[str]:
    yield f"path {[masked.parse.link(*step) for step in pairwise(_path(masked, pair))]}"


def _path_words(masked: Masked, pair: Pair) -> Iterator[str]:
    path = _path(masked, pair)
    return (f"on path {masked.words[token]}" for token in (path[1:-1] if path else _between(masked, pair)))


SYSTEM_PAIR_GROUPS: dict[str, Callable[[PairContext], Block]] = {
    "pair_type": partial(_group, lambda _masked, _pair: ["any"]),
    "heads": partial(_group, _heads),
    "surface": partial(_group, _surface),
    "trigrams": partial(_group, _trigrams),
    "words_between": partial(_group, _words_between),
    "syntactic_bigrams": partial(_group, _syntactic_bigrams),
    "verbs": partial(_group, _verbs),
    "path": partial(_group, _path_links),
    "path_words": partial(_group, _path_words),
}
