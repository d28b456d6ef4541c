"""Splits text into words, numbers and single marks, so that a date glued to a word is still its own tokens."""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, LENGTH, ORTH
from spacy.tokenizer import Tokenizer as SpacyTokenizer
from spacy.vocab import Vocab

from care_etl.records import IDENTIFIER_CLASSES

Indices = NDArray[np.int64]

_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f])"
TOKEN = re.compile(
    rf"""\[(?:{"|".join(IDENTIFIER_CLASSES).upper()})\]
    | (?:[A-Za-z]\.){{2,5}}(?![a-z])                    # b.i.d.
    | {_LETTER}(?:(?!(?<=[a-z]{{3}})[A-Z]){_LETTER})*   # a word, cut where two were run together
    | \d+(?:\.\d+)*
    | \S""",
    re.VERBOSE,
)


class Gap(IntEnum):
    """What stands between two tokens."""

    NOTHING = 0
    SPACE = 1
    SPACES = 2
    LINE = 3
    PARAGRAPH = 4
    EDGE = 5


@dataclass(frozen=True, slots=True)
class Tokens:
    starts: Indices
    ends: Indices
    forms: list[str]
    """The distinct spellings."""
    form_of: Indices
    """For each token, its place in `forms`."""
    gaps: Indices
    """The `Gap` before each token, and one more after the last."""

    def __len__(self) -> int:
        return len(self.starts)


class Tokenizer:
    _MOST_STRINGS = 200_000  # spaCy keeps every string that it has seen

    def __init__(self) -> None:
        self._restart()

    def _restart(self) -> None:
        self._spacy = SpacyTokenizer(Vocab(), infix_finditer=TOKEN.finditer, max_cache_size=self._MOST_STRINGS)
        self._spelling: dict[int, str] = {}

    def __call__(self, text: str) -> Tokens:
        if len(self._spelling) > self._MOST_STRINGS:
            self._restart()
        table = self._spacy(text).to_array([IDX, LENGTH, ORTH]).reshape(-1, 3)
        orths, form_of = np.unique(table[:, 2], return_inverse=True)
        known, strings = self._spelling, self._spacy.vocab.strings
        forms = [known.get(orth) or known.setdefault(orth, strings[orth]) for orth in orths.tolist()]
        visible = ~np.array([form.isspace() for form in forms], dtype=bool)[form_of]
        starts = table[visible, 0].astype(np.int64)
        ends = starts + table[visible, 1].astype(np.int64)
        return Tokens(starts, ends, forms, form_of[visible], _gaps(text, starts, ends))


def _gaps(text: str, starts: Indices, ends: Indices) -> Indices:
    gaps = np.full(len(starts) + 1, Gap.EDGE, dtype=np.int64)
    line_ends = [match.start() for match in re.finditer("\n" if "\n" in text else "\r", text)]
    breaks = np.diff(np.searchsorted(line_ends, starts))
    spaces = np.minimum(starts[1:] - ends[:-1], Gap.SPACES)
    gaps[1:-1] = np.where(breaks > 0, np.minimum(Gap.SPACES + breaks, Gap.PARAGRAPH), spaces)
    return gaps


tokenize = Tokenizer()


def words_of(phrase: str) -> tuple[str, ...]:
    """A phrase from a list file, as the lower-case tokens that it matches."""
    return tuple(word.lower() for word in TOKEN.findall(phrase))
