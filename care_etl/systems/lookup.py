"""The terminology look-up baseline for categories (thesis 4.2.3)."""

from collections.abc import Iterable, Iterator

from care_etl.learning.token_features import TokenContext
from care_etl.systems.knowledge import LONGEST_TERM, Knowledge, knowledge_for
from care_etl.systems.parsing import parse

_ADJECTIVE_REACH = 3


def longest_terms(context: TokenContext) -> Iterator[tuple[range, str]]:
    """From left to right, with their kinds."""
    words, kind_of = context.document.words, knowledge_for(context).kind_of
    for first, end, *_ in context.document.sentences:
        while first < end:
            stops = range(min(first + LONGEST_TERM, end), first, -1)
            stop = next((stop for stop in stops if kind_of(tuple(words[first:stop]))), first + 1)
            if kind := kind_of(tuple(words[first:stop])):
                yield range(first, stop), kind
            first = stop


def in_terms(context: TokenContext) -> list[str]:
    """Each token's category, or an empty string. With no parser, the longest terms stand in for noun phrases."""
    return _labelled(context, longest_terms(context), tags=[])


def in_noun_phrases(context: TokenContext) -> list[str]:
    words, knowledge, parsed = context.document.words, knowledge_for(context), parse(context.document)
    gerunds = [range(token, token + 1) for token, tag in enumerate(parsed.tags) if tag == "VBG"]
    kinds = ((phrase, _kind_of_phrase(words, phrase, knowledge)) for phrase in [*gerunds, *parsed.noun_phrases])
    return _labelled(context, ((phrase, kind) for phrase, kind in kinds if kind), parsed.tags)


def _kind_of_phrase(words: list[str], phrase: range, knowledge: Knowledge) -> str | None:
    """Sub-phrases that end in the head come first, the longest of them first."""
    if any(words[token] in ("dr", "[doctor]") for token in phrase):
        return "practitioner"
    parts = (
        tuple(words[first:stop])
        for stop in range(phrase.stop, phrase.start, -1)
        for first in range(max(phrase.start, stop - LONGEST_TERM), stop)
    )
    return next(filter(None, map(knowledge.kind_of, parts)), None)


def _labelled(context: TokenContext, phrases: Iterable[tuple[range, str]], tags: list[str]) -> list[str]:
    words, knowledge = context.document.words, knowledge_for(context)
    labels = [""] * len(words)
    for phrase, kind in phrases:
        for token in phrase:
            if words[token][0].isdigit() and kind in ("treatment", "test"):
                labels[token] = "dosage" if kind == "treatment" else "result"
            elif (words[token],) not in knowledge.lists["stop"]:
                labels[token] = "result" if kind == "anatomy" else kind
        if kind == "anatomy":
            for token in range(max(phrase.start - _ADJECTIVE_REACH, 0), min(phrase.stop + _ADJECTIVE_REACH, len(tags))):
                if tags[token].startswith("JJ") and not labels[token]:
                    labels[token] = "result"
    for cue in knowledge.listed("before_result", words):
        if cue.stop < len(words) and words[cue.stop][0].isdigit():
            labels[cue.stop] = "result"
    for unit in knowledge.listed("dosage", words):
        has_amount = unit.start > 0 and words[unit.start - 1][0].isdigit()
        labels[unit.start - has_amount : unit.stop] = ["dosage"] * (len(unit) + has_amount)
    return labels
