"""Moves between codes that name one problem: its left, right and unspecified side, a header and its plainest child."""

import re
from functools import cache

from care_etl.coding.terminology import Terminology
from care_etl.coding.words import SIDES

_SIDE_WORDS = SIDES | {"ear", "ears", "eye", "eyes", "side", "unspecified", "dominant", "nondominant", "of", "the"}
_CLAIMS_NOTHING = {"unspecified", "uncomplicated", "site", "part", "type", "of", "in", "or", "and"}
_NOT_CLAIMED = re.compile(r"\bwithout .*|\bnot \w+|, initial encounter.*")
_TITLE_WORD = re.compile(r"\w+")
_IRREGULAR = (
    ("M16.9", "M16.11", "M16.12", "M16.0"),
    ("M17.9", "M17.11", "M17.12", "M17.0"),
    ("M18.9", "M18.11", "M18.12", "M18.0"),
    ("N63.0", "N63.10", "N63.20"),
    ("H54.7", "H54.61", "H54.62", "H54.3"),
)
"""Unspecified, right, left and bilateral, where the titles differ in more than the side."""
_SIXTH = 6
"""Where the sixth character stands in a dotted code."""


class Variants:
    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        self.by_side = cache(self._by_side)
        self.billable = cache(self._billable)

    def _title_words(self, code: str) -> set[str]:
        return set(_TITLE_WORD.findall((self._terminology.title(code) or "").lower()))

    def _by_side(self, code: str) -> dict[str | None, str]:
        """The codes that differ from this one in side alone; `None` is the unspecified side."""
        for family in _IRREGULAR:
            if code in family:
                return dict(zip((None, "right", "left", "bilateral"), family, strict=False))
        words = self._title_words(code)
        if words & (SIDES | {"unspecified"}):
            for place in range(min(len(code) - 1, _SIXTH), 3, -1):
                found: dict[str | None, str] = {}
                for digit in "0123456789":
                    theirs = self._title_words(sibling := code[:place] + digit + code[place + 1 :])
                    if theirs - _SIDE_WORDS == words - _SIDE_WORDS and len(sides := theirs & SIDES) <= 1:
                        side = next(iter(sides), None)
                        # The coding guidelines take the right side as dominant unless the note says otherwise.
                        if side not in found or (side == "left" and "nondominant" in theirs):
                            found[side] = sibling
                if found.keys() >= {"left", "right"}:
                    return {None: self.billable(code[:place].rstrip(".")) or code} | found
        return {None: code}

    def plain(self, code: str) -> str:
        """One code to stand for all the sides. An index finger has no "unspecified" code, so there it is the right."""
        by_side = self.by_side(code)
        sideless = by_side[None]
        loses_detail = self._title_words(sideless) - _SIDE_WORDS != self._title_words(code) - _SIDE_WORDS
        return by_side["right"] if loses_detail and all(sideless not in family for family in _IRREGULAR) else sideless

    def _billable(self, code: str) -> str | None:
        """The code itself, or the one under it that claims least. An injury is taken at its first encounter."""
        if (listing := self._terminology.code_set.get(code)) and listing.billable:
            return code
        under = self._terminology.code_set.under(code)
        own = self._title_words(code)

        def claims(child: str) -> tuple[bool, float, int]:
            title = under[child].title.lower()
            added = set(_TITLE_WORD.findall(_NOT_CLAIMED.sub("", title))) - own - _CLAIMS_NOTHING
            hedged = "unspecified" in title or "uncomplicated" in title
            later = len(child) > _SIXTH + 1 and child[-1] not in "A0"
            detail = len(added) + 4 * ("other" in added) - 1.5 * hedged - ("without" in title) / 2
            return later, detail, -child.count("9")

        return min((child for child, listing in under.items() if listing.billable), key=claims, default=None)
