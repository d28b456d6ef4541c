"""The heuristic and dictionary de-identifier (thesis 3.3.1), and the format rules that Sheffield's run 2 reads."""

import re

from care_etl.learning.lexicon import TRAITS, fold
from care_etl.learning.spelling import WORD
from care_etl.learning.token_features import TokenContext
from care_etl.records import Span
from care_etl.systems.knowledge import knowledge_for
from care_etl.text.document import Document

_MONTH, _DAY = r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_FORMATS = {
    "age": re.compile(r"(?<![\d.])(?:9\d|1[0-3]\d|140)(?=[- ]?(?:years?|yrs?|y/?o)\b)", re.IGNORECASE),
    "id": re.compile(r"\d{6,}"),
    "date": re.compile(rf"(?<![\d./-])(?:\d{{4}}-)?{_MONTH}[/-]{_DAY}(?:[/-](?:\d\d){{1,2}})?(?![\d/-])"),
    "phone": re.compile(r"(?<!\d)(?:\(\d{3}\) ?\d{3}-|\d{3} \d{3} |(?:\d{3}-){1,2})\d{4}(?!\d)"),
}
_DICTIONARIES = {"patient": ("surname", "first_name"), "location": ("city", "state"), "hospital": ("hospital",)}
_CLASSES_AFTER = {
    "before_place": "location", "before_hospital": "hospital", "before_patient": "patient",
    "personal_title": "patient", "medical_title": "doctor",
}  # fmt: skip
_LONGEST_NAME = 3  # words


def matching(document: Document, name: str) -> list[range]:
    """The tokens of each match of one format."""
    firsts, stops = document.token_ranges([Span(*match.span()) for match in _FORMATS[name].finditer(document.text)])
    return list(map(range, firsts.tolist(), stops.tolist()))


def dictionaries(context: TokenContext) -> list[list[str]]:
    """For each token, the classes whose dictionary lists it."""
    listed = context.lexicon.traits(context.spelling[:, WORD]) > 0
    columns = [listed[:, list(map(TRAITS.index, traits))].any(axis=1).tolist() for traits in _DICTIONARIES.values()]
    return [[name for name, has in zip(_DICTIONARIES, row, strict=True) if has] for row in zip(*columns, strict=True)]


def classes(context: TokenContext) -> list[str]:
    """Each token's identifier class, or an empty string."""
    document, knowledge = context.document, knowledge_for(context)
    words, tokens = document.words, document.tokens
    labels = [
        listed[0] if listed and not knowledge.vocabulary.usage(fold(word)).is_ordinary else ""
        for word, listed in zip(words, dictionaries(context), strict=True)
    ]
    for name, label in _CLASSES_AFTER.items():
        for cue in knowledge.listed(name, words):
            for token in range(cue.stop, min(cue.stop + _LONGEST_NAME, len(words))):
                if not tokens.forms[tokens.form_of[token]].istitle():
                    break
                labels[token] = label
    for month in knowledge.listed("month", words):
        labels[month.start] = "date"
        if month.stop < len(words) and words[month.stop].isdecimal():
            labels[month.stop] = "date"
    for label in _FORMATS:
        for match in matching(document, label):
            labels[match.start : match.stop] = [label] * len(match)
    return labels
