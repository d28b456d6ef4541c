"""The thesis's groups for the assertion classifier (4.3.2 and 4.3.3)."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from care_etl.assertions.features import MentionContext
from care_etl.assertions.outcomes import OUTCOMES
from care_etl.learning.linear import Block, hash_rows
from care_etl.systems.assertion_rules import verdict
from care_etl.systems.masking import Masked
from care_etl.systems.token_groups import one_hot


def _group(names: Callable[[Masked, int], Iterable[str]], context: MentionContext) -> Block:
    masked = Masked(context.reading)
    return hash_rows(names(masked, concept) for concept in context.concepts)


def _nearest_verbs(masked: Masked, concept: int) -> Iterator[tuple[str, int]]:
    for side, tokens in (("before", masked.before(concept)), ("after", masked.after(concept))):
        yield from ((side, verb) for verb in masked.parse.verbs(tokens)[:1])


def _verbs(masked: Masked, concept: int) -> Iterator[str]:
    return (f"verb {side} {masked.words[verb]}" for side, verb in _nearest_verbs(masked, concept))


def _syntactic_bigrams(masked: Masked, concept: int) -> Iterator[str]:
    yield from masked.bigrams(masked.tokens(concept))
    for side, verb in _nearest_verbs(masked, concept):
        yield from (f"verb {side} {bigram}" for bigram in masked.bigrams(range(verb, verb + 1)))


def _rules(context: MentionContext) -> Block:
    return one_hot(list(map(partial(verdict, Masked(context.reading)), context.concepts, context.cues)), OUTCOMES)


SYSTEM_MENTION_GROUPS: dict[str, Callable[[MentionContext], Block]] = {
    "trigrams": partial(_group, Masked.trigrams),
    "verbs": partial(_group, _verbs),
    "syntactic_bigrams": partial(_group, _syntactic_bigrams),
    "rules": _rules,
}
