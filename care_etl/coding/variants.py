"""Moves between codes that name one problem: its left, right and unspecified side, a header and its plainest child."""

import re
from functools import cache

from care_etl.coding.terminology import Terminology
from care_etl.coding.words import SIDES

_SIDE_WORDS = SIDES | {"ear", "ears", "eye", "eyes", "side", "unspecified", "dominant", "nondominant", "of", "the"}
_TITLE_WORD = re.compile(r"\w+")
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
                if None in found and len(found) > 1:
                    return found
        return {None: code}

    def _billable(self, code: str) -> str | None:
        """The code itself, or the one under it that claims least. An injury is taken at its first encounter."""
        under = self._terminology.code_set.under(code)
        own = self._title_words(code)

        def claims(child: str) -> tuple[bool, float, bool]:
            title = under[child].title.lower()
            added = set(_TITLE_WORD.findall(title.split(" without ")[0])) - own - {"of", "in", "or", "site"}
            hedges = title.count("unspecified") + title.count("uncomplicated") + ("without" in title) / 2
            later = len(child) > _SIXTH + 1 and child[-1] not in "A0"
            return later, len(added) - 4 * hedges + 4 * ("other" in added), not child.endswith(("9", "0"))

        return min((child for child, listing in under.items() if listing.billable), key=claims, default=None)
