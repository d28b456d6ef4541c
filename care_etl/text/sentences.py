"""Sentence boundaries for clinical text: list items and form lines stand alone, hard-wrapped lines are rejoined."""

import re
from itertools import pairwise

import numpy as np

from care_etl.text.tokens import Gap, Tokens

_NEVER_FINAL = frozenset(
    """dr drs mr mrs ms mx prof st mt vs approx appt pt pts e.g. i.e. q x h c b e s incl esp poss prob""".split()
)
# These end a sentence only when a capital follows.
_SELDOM_FINAL = frozenset(
    """etc mg mcg ml cc cm mm no tab tabs hr hrs min wk wks mo yr yrs inj temp neg pos abd""".split()
)
_UNFINISHED = frozenset(
    """, and or of the a an with for to in on any no not denies without is was has had by""".split()
)
_ITEM = re.compile(r"[-*•·#>+\[☐☒☑]\s*\S|\(?\d{1,2}[.)](?!\d)|[a-zA-Z]\)|[A-Za-z][\w /&'-]{0,32}:(?!\d)")
_TAG = re.compile(r"\[[A-Z]{2,8}\]")
_WRAP_WIDTHS = range(45, 101)


def sentence_starts(text: str, tokens: Tokens, words: list[str]) -> list[int]:
    """The first token of each sentence."""
    if not words:
        return []
    starts = {0, *_line_starts(text, tokens, words)}
    stops = np.array([form[-1] in ".?!" for form in tokens.forms], dtype=bool)[tokens.form_of]
    for stop in np.flatnonzero(stops[:-1]).tolist():
        is_list_number = stop - 1 in starts and words[stop - 1].isdigit()
        if not is_list_number and _ends_sentence(text, tokens, words, stop):
            starts.add(stop + 1)
    return sorted(starts)


def _ends_sentence(text: str, tokens: Tokens, words: list[str], stop: int) -> bool:
    mark, previous, gap = words[stop], words[stop - 1], tokens.gaps[stop + 1]
    following = text[tokens.starts[stop + 1] : tokens.ends[stop + 1]]
    if mark == "?":  # a detached one is the shorthand for "query"
        return bool(gap != Gap.NOTHING and tokens.gaps[stop] == Gap.NOTHING) and previous.isalnum()
    if gap == Gap.NOTHING:
        return mark == "." and len(previous) > 3 and previous.isalpha() and following.istitle()
    if mark in _NEVER_FINAL or previous in _NEVER_FINAL:
        return following.istitle() and bool(gap != Gap.SPACE)
    if len(mark) > 1 or previous in _SELDOM_FINAL:
        return following.istitle() or (following.isupper() and bool(gap != Gap.SPACE))
    return True


def _line_starts(text: str, tokens: Tokens, words: list[str]) -> list[int]:
    firsts = np.flatnonzero(tokens.gaps >= Gap.LINE)
    lengths = (tokens.ends[firsts[1:] - 1] - tokens.starts[firsts[:-1]]).tolist()
    # Class tags change the length of a line, so the wrap width is taken from below the longest.
    width = sorted(lengths)[-1 - len(lengths) // 6]
    starts = []
    for (_, first), length in zip(pairwise(firsts[:-1].tolist()), lengths, strict=False):
        at = int(tokens.starts[first])
        is_item = _ITEM.match(text, at) and not _TAG.match(text, at)
        was_full = width in _WRAP_WIDTHS and length + len(words[first]) + 10 >= width
        runs_on = text[at].islower() or text[at : at + 30].isupper() or not text[at].isalpha()
        is_unfinished = words[first - 1] in _UNFINISHED
        is_wrapped = (was_full and (runs_on or is_unfinished)) or (
            is_unfinished and text[at].islower() and words[first - 1] != "no"
        )
        if tokens.gaps[first] == Gap.PARAGRAPH or is_item or not is_wrapped:
            starts.append(first)
    return starts
