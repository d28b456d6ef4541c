"""Turns rough hits into spans that are in order, hold whole words and leave no fragment of an identifier."""

import re
from collections.abc import Iterable

from care_etl.deidentify.bare_days import with_bare_days
from care_etl.deidentify.patterns import OLD_IN_WORDS
from care_etl.deidentify.vocabulary import Usage, Vocabulary
from care_etl.learning.lexicon import fold
from care_etl.records import Identifier

NAMES = ("patient", "doctor")
_PLACES = ("hospital", "location")
_OLD_IN_WORDS = re.compile(OLD_IN_WORDS, re.VERBOSE | re.IGNORECASE)
_LONGEST_WORD = 64
_GLUED = re.compile(r"(?:[^\W_]|[\u0300-\u036f])*+")
_NAME_PIECE = re.compile(r"[-'’]([^\W\d_]++)(?![\w])")
_NUMBER_PIECE = re.compile(r"[-/](?=[^\W_]{0,16}\d)[^\W_]++")
_PIECES = {"id": _NUMBER_PIECE, "phone": _NUMBER_PIECE, "date": re.compile(r"(?<=\d)/\d++")}
_LAST_INITIAL = re.compile(r",?[ ][B-HJ-Z](?=[.,](?!\w)|[ ]{2}|\r?\n|\Z)")
_INSIDE_NAME = re.compile(r"[ ]{0,2}(?:[A-Z]\.?[ ])?|[-'’]|\.[ ]?|,")
_INSIDE_DATE = re.compile(r"[\s,.'’/-]{0,3}")


def merged(identifiers: Iterable[Identifier]) -> list[Identifier]:
    """Spans that overlap become one, of the class of the longest; of equals, the one that came first."""
    spans: list[Identifier] = []
    longest = 0
    for span in sorted(identifiers, key=lambda span: span.start):
        length = span.end - span.start
        if spans and span.start < spans[-1].end:
            last = spans[-1]
            spans[-1] = Identifier(last.start, max(last.end, span.end), span.label if length > longest else last.label)
            longest = max(longest, length)
        else:
            spans.append(span)
            longest = length
    return spans


def tidied(text: str, identifiers: Iterable[Identifier], vocabulary: Vocabulary) -> list[Identifier]:
    spans: list[Identifier] = []
    backwards = text[::-1]
    for span in merged(_whole(text, backwards, rough, vocabulary) for rough in merged(identifiers)):
        if spans and _continues(text, spans[-1], span):
            spans[-1] = Identifier(spans[-1].start, span.end, spans[-1].label)
        else:
            spans.append(span)
    return spans


def _continues(text: str, first: Identifier, second: Identifier) -> bool:
    if first.label in NAMES and second.label in NAMES:
        if text[first.end : second.start] == ", ":  # LAST, FIRST
            return first.label == second.label and text[first.start : first.end].isalpha()
        inside = _INSIDE_NAME
    elif first.label == second.label == "date" and min(first.end - first.start, second.end - second.start) < 3:
        inside = _INSIDE_DATE
    else:
        return first.label == second.label and text[first.end : second.start] in ("", "-")
    return inside.fullmatch(text, first.end, second.start) is not None


def _whole(text: str, backwards: str, span: Identifier, vocabulary: Vocabulary) -> Identifier:
    start = len(text) - _reach(backwards, len(text) - span.start, span, vocabulary, step=-1)
    end = _reach(text, span.end, span, vocabulary, step=1)
    if span.label in NAMES and (initial := _LAST_INITIAL.match(text, end)):
        end = initial.end()
    elif span.label == "date":
        start, end = with_bare_days(text, start, end, vocabulary)
    elif span.label == "age":
        for number in _OLD_IN_WORDS.finditer(text, max(start - 20, 0), end + 20):
            if number.start() < end and start < number.end():
                start, end = min(start, number.start()), max(end, number.end())
    return Identifier(start, end, span.label)


def _reach(text: str, edge: int, span: Identifier, vocabulary: Vocabulary, step: int) -> int:
    """Where the identifier really ends. With a `step` of -1, `text` is reversed, and that is where it starts."""
    limit = edge + _LONGEST_WORD
    if edge >= len(text) or text[edge] == " " or not text[edge - 1].isalnum():
        return edge
    if (glued := _GLUED.match(text, edge, limit)) and glued[0]:
        # Extraction must still see "No fever" in "3/4/21No fever".
        word = fold(glued[0][::step])
        is_seam = text[edge - 1].isdigit() != text[edge].isdigit()
        if is_seam and (word in vocabulary.negations or (len(word) > 3 and _is_plain(vocabulary.usage(word)))):
            return edge
        edge = glued.end()
    if span.label in NAMES or span.label in _PLACES:
        while (piece := _NAME_PIECE.match(text, edge, limit)) and _is_name_piece(piece[1][::step], step, vocabulary):
            edge = piece.end()
    elif span.label in _PIECES:
        while piece := _PIECES[span.label].match(text, edge, limit):
            edge = piece.end()
    return edge


def _is_plain(usage: Usage) -> bool:
    return usage.is_medical and not usage.is_name


def _is_name_piece(spelling: str, step: int, vocabulary: Vocabulary) -> bool:
    """The Voss of Oyelaran-Voss and the O of O'Neil, but not the "approved" of Lee-approved or a possessive."""
    word = fold(spelling)
    if len(word) < 3:
        return step < 0 and (word in ("o", "d") or word in vocabulary.particles)
    usage = vocabulary.usage(word)
    return not usage.is_ordinary or (usage.is_name and spelling.istitle() and not usage.is_everywhere)
