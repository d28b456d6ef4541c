"""The published systems' groups for the tagger. `ATTRIBUTE@OFFSET` is one attribute of the token at that offset."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from care_etl.learning.lexicon import Floats, Hashes, hash_text
from care_etl.learning.linear import Block, hash_rows
from care_etl.learning.spelling import WORD
from care_etl.learning.token_features import TokenContext, at_offset, named
from care_etl.records import CATEGORIES, IDENTIFIER_CLASSES
from care_etl.systems import heuristics, lookup
from care_etl.systems.knowledge import knowledge_for
from care_etl.systems.parsing import entities, once, parse

WIDEST_WINDOW = 6
_INFLECTED = re.compile(r"(.{3,}?)(ing|ed|es|(?<!s)s)?")

Attribute = Callable[[TokenContext], Hashes]


def one_hot(values: Sequence[str], names: Sequence[str]) -> Floats:
    """A rule's verdicts, with a column for each of `names`."""
    return np.array([[value == name for name in names] for value in values], np.float32)


def _hashed(values: Iterable[str]) -> Hashes:
    return np.fromiter(map(hash_text, values), np.uint32)


def _of_form(describe: Callable[[str], str]) -> Attribute:
    return lambda context: _hashed(map(describe, context.document.tokens.forms))[context.document.tokens.form_of]


def _of_spans(find: Callable[[TokenContext], Iterable[tuple[range, str]]]) -> Attribute:
    """B or I with the span's name; zero outside any."""

    def attribute(context: TokenContext) -> Hashes:
        values = np.zeros(len(context.document.tokens), np.uint32)
        for tokens, name in find(context):
            values[tokens.start : tokens.stop], values[tokens.start] = hash_text(f"I {name}"), hash_text(f"B {name}")
        return values

    return attribute


def _entities(*kinds: str) -> Attribute:
    return _of_spans(lambda context: (entity for entity in entities(context.document) if entity[1] in kinds))


def _format(name: str) -> Attribute:
    return _of_spans(lambda context: ((match, name) for match in heuristics.matching(context.document, name)))


def _lists(*names: str) -> Attribute:
    return _of_spans(
        lambda context: (
            (match, name) for name in names for match in knowledge_for(context).listed(name, context.document.words)
        )
    )


def _unknown_names(context: TokenContext) -> Iterable[tuple[range, str]]:
    known = {token for tokens, _ in entities(context.document) for token in tokens}
    tags = enumerate(parse(context.document).tags)
    return ((range(token, token + 1), "name") for token, tag in tags if tag.startswith("NNP") and token not in known)


def _root_and_affix(form: str) -> tuple[str, ...]:
    return match.groups("") if (match := _INFLECTED.fullmatch(form.lower())) else (form.lower(), "")


def _case(form: str) -> str:
    return f"{form[0].isupper()} {form.isupper()} {form.islower() or form.istitle()}"


_ATTRIBUTES: dict[str, Attribute] = {
    "word": lambda context: context.spelling[:, WORD],
    "root": _of_form(lambda form: _root_and_affix(form)[0]),
    "affix": _of_form(lambda form: _root_and_affix(form)[1]),
    "case": _of_form(_case),
    "length": _of_form(lambda form: str(len(form))),
    "kind": _of_form(lambda form: "word" if form[0].isalpha() else "number" if form[0].isdigit() else "mark"),
    "pos": lambda context: _hashed(parse(context.document).tags),
    "dictionaries": lambda context: _hashed(map(" ".join, heuristics.dictionaries(context))),
    "term": _of_spans(lookup.longest_terms),
    "date_entity": _entities("DATE"),
    "person_entity": _entities("PERSON"),
    "organisation_entity": _entities("ORG"),
    "place_entity": _entities("GPE", "LOC", "FAC"),
    "unknown_entity": _of_spans(_unknown_names),
    "date_rule": _format("date"),
    "phone_rule": _format("phone"),
    "age_rule": _format("age"),
    "title": _lists("medical_title", "personal_title"),
    "doctor_cue": _lists("doctor_cue", "not_a_doctor"),
    "hospital_cue": _lists("before_hospital", "in_hospital", "after_hospital"),
    "street_cue": _lists("street"),
}


def _at(attribute: Attribute, name: str, offset: int, context: TokenContext) -> Hashes:
    values = at_offset(attribute(context), offset)
    return (named(f"{name}@{offset}", values) * (values > 0))[:, None]


def _lexical_bigrams(context: TokenContext) -> Hashes:
    words = {offset: named(str(offset), at_offset(context.spelling[:, WORD], offset)) for offset in (-2, -1, 1, 2)}
    return np.column_stack([words[-2] ^ words[-1], words[1] ^ words[2]])


def _orthography(context: TokenContext) -> Hashes:
    """Of the token's whole run of text between spaces, which is what the thesis calls a word."""
    runs = list(re.finditer(r"\S+", context.document.text))
    described = hash_rows(
        (
            f"case {_case(run[0])}",
            f"digits {any(map(str.isdigit, run[0]))}",
            f"dash or slash {'-' in run[0] or '/' in run[0]}",
            f"marks {not run[0].isalnum()}",
            f"length {len(run[0])}",
        )
        for run in runs
    )
    return described[np.searchsorted([run.end() for run in runs], context.document.tokens.starts, side="right")]


@once
def _syntactic_bigrams(context: TokenContext) -> Hashes:
    parsed, words = parse(context.document), context.document.words
    return hash_rows(set(parsed.bigrams(range(token, token + 1), words)) for token in range(len(words)))


def _phrase_heads(context: TokenContext) -> list[int]:
    """A token outside any noun phrase is its own head."""
    heads = list(range(len(context.document.tokens)))
    for phrase in parse(context.document).noun_phrases:
        heads[phrase.start : phrase.stop] = [phrase[-1]] * len(phrase)
    return heads


def _head_bigrams(context: TokenContext) -> Hashes:
    bigrams = _syntactic_bigrams(context)[_phrase_heads(context)]
    return named("head", bigrams) * (bigrams > 0)


SYSTEM_TOKEN_GROUPS: dict[str, Callable[[TokenContext], Block]] = {
    "lexical_bigrams": _lexical_bigrams,
    "orthography": once(_orthography),
    "syntactic_bigrams": _syntactic_bigrams,
    "head": lambda context: named("head word", context.spelling[_phrase_heads(context), WORD])[:, None],
    "head_bigrams": _head_bigrams,
    "heuristics": lambda context: one_hot(heuristics.classes(context), IDENTIFIER_CLASSES),
    "lookup": once(lambda context: one_hot(lookup.in_noun_phrases(context), CATEGORIES)),
    "unparsed_lookup": once(lambda context: one_hot(lookup.in_terms(context), CATEGORIES)),
    **{
        f"{name}@{offset}": partial(_at, attribute, name, offset)
        for name, attribute in zip(_ATTRIBUTES, map(once, _ATTRIBUTES.values()), strict=True)
        for offset in range(-WIDEST_WINDOW, WIDEST_WINDOW + 1)
    },
}
