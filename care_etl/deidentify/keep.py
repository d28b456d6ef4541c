"""Hits of the tagger that the words around them show to be medicine."""

import re

from care_etl.deidentify.patterns import has_unit
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.deidentify.words import Words, word_before
from care_etl.learning.lexicon import fold
from care_etl.records import Identifier

_ANY_WORD = re.compile(r"[^\W_]")
_QUANTITY = re.compile(r"\d{1,7}(?:[.,/-]\d{1,4}){0,2}")
_FRACTION = re.compile(r"(\d{1,2})/(\d{1,4})")
_COUNTED = re.compile(r"\b(?:apgars?|score|scale|index|moca|mmse)[ :]{1,2}\Z", re.IGNORECASE)
_DURATION = re.compile(r"\b(?:x|at [1-4]\d|for the (?:last|past)|(?:bd|tds|qds)(?: for)?)[ ]?\Z", re.IGNORECASE)
_LOINC = re.compile(r"\d{5}-\d")
_YOUNG = re.compile(r"[1-8]?\d")
_SCORE = re.compile(r"(?:10|\d)(?:-\d{1,2})?/10|[0-5]/5|[1-6]/6")
_SCORED = re.compile(r"\b(?:pain|strength|power|motor|murmur|severity|rate[sd]|grade)\b[^\n.;]{0,12}\Z", re.IGNORECASE)
_SCORED_AFTER = re.compile(r"[ ](?:pain|strength|power|in severity|(?:systolic )?murmur)\b(?!:| clinic)", re.IGNORECASE)
_DATED = re.compile(r"\b(?:on|since|from|until|by|clinic|appt)[ ]\Z", re.IGNORECASE)
_WORD_AFTER = re.compile(r"(?:['’]s?)?[ ]([^\W\d_]{1,20})")


def is_medicine(text: str, hit: Identifier, vocabulary: Vocabulary) -> bool:
    spelling, before = text[hit.start : hit.end], text[max(hit.start - 24, 0) : hit.start]
    if not _ANY_WORD.search(spelling):
        return True
    if hit.label == "age":
        return _YOUNG.fullmatch(spelling) is not None or has_unit(text, hit.end, vocabulary)
    if hit.label == "date" and (fraction := _FRACTION.fullmatch(spelling)):
        if not _could_be_date(int(fraction[1]), int(fraction[2])) or _COUNTED.search(before):
            return True
        is_duration = _DURATION.search(before) or text.startswith(" ago", hit.end)
        if fraction[2] == "7" and int(fraction[1]) < 7 and is_duration:
            return True
        if _SCORE.fullmatch(spelling) and not _DATED.search(before):
            return bool(_SCORED.search(before) or _SCORED_AFTER.match(text, hit.end))
    if _QUANTITY.fullmatch(spelling):
        if spelling.isdecimal() and word_before(text, hit.start) in vocabulary.measures:
            return True
        return hit.label != "location" and has_unit(text, hit.end, vocabulary)
    if not spelling.isalpha() or hit.label == "date" or word_before(text, hit.start) in vocabulary.titles:
        return False
    word, following = fold(spelling), _WORD_AFTER.match(text, hit.end)
    return following is not None and vocabulary.is_eponym(word, fold(following[1]), following[0][0] != " ")


def is_note_type(value: str, hit: Identifier, vocabulary: Vocabulary) -> bool:
    """A column gives the tagger no context, so it takes a LOINC code or a bare specialty for an identifier."""
    spelling = value[hit.start : hit.end]
    if hit.label in ("id", "phone"):
        return _LOINC.fullmatch(spelling) is not None
    words = Words(spelling).folded
    if vocabulary.note_types.issuperset(words):
        return True
    is_plain = "".join(words).isalpha() and all(u.is_ordinary and not u.is_name for u in map(vocabulary.usage, words))
    return is_plain and hit.label != "date" and (spelling == value or min(map(len, words), default=0) > 2)


def _could_be_date(first: int, second: int) -> bool:
    is_year = second < 100 or 1900 <= second < 2100
    return (1 <= first <= 12 and is_year) or (1 <= first <= 31 and 1 <= second <= 12)
