"""Hits of the tagger that the words around them show to be medicine."""

import re

from care_etl.deidentify.patterns import has_unit
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.learning.lexicon import fold
from care_etl.records import Identifier

_ANY_WORD = re.compile(r"[^\W_]")
_QUANTITY = re.compile(r"\d{1,7}(?:[.,/-]\d{1,4}){0,2}")
_YOUNG = re.compile(r"[1-8]?\d")
_SCORE = re.compile(r"(?:10|\d)(?:-\d{1,2})?/10|[0-5]/5|[1-6]/6")
_SCORED = re.compile(r"\b(?:pain|strength|power|motor|murmur|severity|rate[sd]|grade)\b[^\n.;]{0,12}\Z", re.IGNORECASE)
_SCORED_AFTER = re.compile(r"[ ](?:pain|strength|power|in severity|(?:systolic )?murmur)\b(?!:| clinic)", re.IGNORECASE)
_DATED = re.compile(r"\b(?:on|since|from|until|by|clinic|appt)[ ]\Z", re.IGNORECASE)
_WORD_BEFORE = re.compile(r"([^\W\d_]{1,12})\.?\s{1,2}\Z")
_WORD_AFTER = re.compile(r"(?:['’]s?)?[ ]([^\W\d_]{1,20})")


def is_medicine(text: str, hit: Identifier, vocabulary: Vocabulary) -> bool:
    spelling, before = text[hit.start : hit.end], text[max(hit.start - 24, 0) : hit.start]
    if not _ANY_WORD.search(spelling):
        return True
    if hit.label == "age":
        return _YOUNG.fullmatch(spelling) is not None or has_unit(text, hit.end, vocabulary)
    if _SCORE.fullmatch(spelling) and not _DATED.search(before):
        return bool(_SCORED.search(before) or _SCORED_AFTER.match(text, hit.end))
    if _QUANTITY.fullmatch(spelling):
        return hit.label != "location" and has_unit(text, hit.end, vocabulary)
    return spelling.isalpha() and _is_eponym(text, hit, before, vocabulary)


def _is_eponym(text: str, hit: Identifier, before: str, vocabulary: Vocabulary) -> bool:
    previous, following = _WORD_BEFORE.search(before), _WORD_AFTER.match(text, hit.end)
    if following is None or (previous and fold(previous[1]) in vocabulary.titles):
        return False
    return vocabulary.is_eponym(fold(text[hit.start : hit.end]), fold(following[1]), following[0][0] != " ")
