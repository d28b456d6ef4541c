"""Finds which side a problem is on, and only where the note says so."""

import re
from functools import lru_cache

from care_etl.coding.mentions import Mention
from care_etl.coding.words import SIDES, Words

_SIDE = re.compile(
    r"""(?<![\w/])(?:
        (?P<left>   (?i:left|lt|l[lu]e|l[lu]l) | OS | (?<!\d\s)(?i:l)(?=\)?\s+[A-Za-z]) )
      | (?P<right>  (?i:right(?!\s+(?:now|away))|rt|r[lu]e|r[lum]l) | OD | (?i:r)(?=\)?\s+[A-Za-z]) )
      | (?P<bilateral> (?i:bilateral|bilaterally|bilat|both|b/l|b[lu]e) | OU )
    )(?![\w/])""",
    re.VERBOSE,
)
_PART_CHARACTERS = 28
_NOT_A_PART = re.compile(r"[.,;:\n]")


def sides_in(text: str) -> set[str]:
    return {match.lastgroup or "" for match in _SIDE.finditer(text)}


def _one_side(sides: set[str]) -> str:
    return next(iter(sides)) if len(sides) == 1 else "bilateral"


def attached_side(mention: Mention) -> str | None:
    """ "Left knee pain", "pain in the left knee"; "right and left" is both."""
    for text in (mention.text, mention.before, mention.after):
        if sides := sides_in(text):
            return _one_side(sides)
    return None


class NoteSides:
    """The side that a note gives a part of the body, if it only ever gives it one."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self._last_note = lru_cache(maxsize=1)(self._sides_by_word)

    def _with_broader(self, text: str) -> set[str]:
        return {word for stem in self._words.stems(text) for word in (stem, *self._words.broader.get(stem, ()))}

    def _sides_by_word(self, note: str) -> dict[str, set[str]]:
        sides: dict[str, set[str]] = {}
        for match in _SIDE.finditer(note):
            part = _NOT_A_PART.split(note[match.start() : match.end() + _PART_CHARACTERS])[0]
            for word in self._with_broader(part) - SIDES:
                sides.setdefault(word, set()).add(match.lastgroup or "")
        return sides

    def of(self, name: str, note: str) -> str | None:
        by_word = self._last_note(note)
        sides = {side for word in self._words.stems(name) for side in by_word.get(word, ())}
        return sides.pop() if len(sides) == 1 else None
