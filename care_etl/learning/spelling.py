"""Hashed features of a token's spelling: the word, its shape and its parts."""

import re
from functools import lru_cache

import numpy as np

from care_etl.learning.lexicon import Hashes, fold, hash_text

WORD, SHAPE, FIRST_PART = 0, 1, 2
WIDTH = 18
_LONG_RUN = re.compile(r"(.)\1{3,}")
_DIGIT = re.compile(r"\d")
# Upper limits of the values that a month, a day, an age, an age over 89 and a year can take.
_NUMBER_BANDS = (0, 10, 12, 31, 89, 115, 1899, 2099)


def shape(form: str) -> str:
    if form.isdecimal():
        band = sum(int(form) > limit for limit in _NUMBER_BANDS) if len(form) <= 4 else ""
        return f"{min(len(form), 12)}d{band}{'z' * (form[0] == '0')}"
    marks = "".join("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in form[:24])
    return _LONG_RUN.sub(r"\1\1\1\1", marks)


@lru_cache(maxsize=100_000)
def _spell(form: str) -> bytes:
    word = fold(form)
    parts = []
    if not form[0].isdigit():
        edged = f"<{word}>"
        parts = [edged[:3], edged[:5], edged[:7], edged[-3:], edged[-5:], edged[-7:]]
        parts += [edged[i : i + 3] for i in range(min(len(word), WIDTH - FIRST_PART - len(parts)))]
    elif len(word) > 2:
        word = _DIGIT.sub("0", word)
    hashes = [hash_text(word), hash_text("shape " + shape(form)), *(hash_text("~" + part) for part in parts)]
    return np.array(hashes + [0] * (WIDTH - len(hashes)), dtype=np.uint32).tobytes()


def spell(forms: list[str]) -> Hashes:
    """One row for each form, padded with zeros."""
    return np.frombuffer(b"".join(map(_spell, forms)), dtype=np.uint32).reshape(-1, WIDTH)
