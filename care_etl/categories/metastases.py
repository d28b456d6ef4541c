"""Parts a cancer from its metastasis where one span holds both, since a span gets only one code."""

import re
from collections.abc import Iterator

from care_etl.records import Concept

_CANCER = r"[^,;]{0,60}?(?:cancer|\bca|carcinoma|melanoma|sarcoma|\bn?sclc|\brcc)"
_SPREAD = rf"(metastatic\s{_CANCER})\s+to\s+(?:the\s+)?"
_SPREAD_FROM, _SPREAD_TO = re.compile(_SPREAD, re.IGNORECASE), re.compile(rf"{_SPREAD}\Z", re.IGNORECASE)
_BOTH = [
    re.compile(form, re.IGNORECASE | re.DOTALL)
    for form in (rf"({_CANCER}),?\s+(?:with\s+)?((?:metasta\w+|mets)\s+to\s.+)", rf"{_SPREAD}(.+)")
]


def parted(text: str, concepts: list[Concept]) -> Iterator[Concept]:
    for concept in concepts:
        matches = (form.fullmatch(text, concept.start, concept.end) for form in _BOTH)
        may_be_both = concept.label == "disease" and "met" in text[concept.start : concept.end].lower()
        if may_be_both and (both := next(filter(None, matches), None)):
            yield from (Concept(*both.span(part), "disease", confidence=concept.confidence) for part in (1, 2))
        else:
            yield concept


def phrase_to_code(text: str, concept: Concept, phrase: str) -> str:
    """In "metastatic breast cancer to bone", the word "metastatic" speaks of the bone and not of the breast."""
    start, end = concept.start, concept.end
    if "to " in text[max(start - 8, 0) : start].lower() and _SPREAD_TO.search(text, max(start - 120, 0), start):
        return f"metastasis to {phrase}"
    if (spread := _SPREAD_FROM.match(text, start)) and spread.end(1) == end:
        return phrase.partition(" ")[2]
    return phrase
