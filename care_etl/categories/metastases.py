"""Parts a cancer from its metastasis where one span holds both, since a span gets only one code."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from care_etl.records import Concept

_CANCER = r"[^,;]{0,60}?(?:cancer|\bca|carcinoma|melanoma|sarcoma|\bn?sclc|\brcc)"
_SPREAD = rf"(metastatic\s{_CANCER})\s+to\s+(?:the\s+)?"
_SPREAD_FROM, _SPREAD_TO = re.compile(_SPREAD, re.IGNORECASE), re.compile(rf"{_SPREAD}\Z", re.IGNORECASE)
_SITES = "bones?|liver|lungs?|brain|spine|pleura|peritoneum|adrenals?|lymph nodes?"
_SPREAD_TO_SITE = re.compile(rf"{_SPREAD}(?:{_SITES})\b", re.IGNORECASE)
_BOTH = [
    re.compile(form, re.IGNORECASE | re.DOTALL)
    for form in (rf"({_CANCER}),?\s+(?:with\s+)?((?:metasta\w+|mets)\s+to\s.+)", rf"{_SPREAD}(.+)")
]


def parted(text: str, concepts: list[Concept]) -> Iterator[Concept]:
    for concept, following in zip_longest(concepts, concepts[1:]):
        both = None
        if concept.label == "disease" and "met" in text[concept.start : concept.end].lower():
            # The tagger may stop short of the site.
            whole = _SPREAD_TO_SITE.match(text, concept.start, following.start if following else len(text))
            end = max(whole.end(), concept.end) if whole else concept.end
            both = next(filter(None, (form.fullmatch(text, concept.start, end) for form in _BOTH)), None)
        if both:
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
