"""The identifying numbers of one chart, found however their digits are grouped."""

import re
from collections.abc import Iterator
from itertools import compress, count

from care_etl.deidentify.patterns import has_unit
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.deidentify.words import Typos, Words
from care_etl.records import Identifier, IdentifierClass

_GROUP = re.compile(r"[0-9]+")
_BETWEEN_GROUPS = re.compile(r"[ ().\n/-]{1,2}")
_MOST_GROUPS = 6
_SHORTEST, _SHORTEST_WITH_TYPO, _SHORTEST_GROUPED = 5, 7, 7


def digits_of(value: str) -> str:
    """Leading zeros come and go between systems."""
    return "".join(_GROUP.findall(value)).lstrip("0")


class Numbers:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._labels: dict[str, IdentifierClass] = {}
        self._typos = Typos()

    def add(self, value: str, label: IdentifierClass, *, with_typos: bool = False) -> None:
        digits = digits_of(value)
        # A phone number is often written without its country or area.
        for form in {digits, digits[-10:], digits[-7:].lstrip("0")} if label == "phone" else {digits}:
            if len(form) >= _SHORTEST:
                self._labels.setdefault(form, label)
            if with_typos and len(form) >= _SHORTEST_WITH_TYPO:
                self._typos.add(form)

    def find(self, words: Words, settled: set[int]) -> Iterator[Identifier]:
        groups = set(compress(count(), map(str.isdecimal, words.folded))) if self._labels else set()
        continuing = {at for at in groups if at - 1 in groups and _BETWEEN_GROUPS.fullmatch(words.gap_before(at))}
        for first in groups:
            digits = ""
            for last in range(first, first + _MOST_GROUPS):
                digits, is_last = (digits + words[last]).lstrip("0"), last + 1 not in continuing
                if len(digits) >= (_SHORTEST if last == first else _SHORTEST_GROUPED):
                    is_whole_run = is_last and first not in continuing
                    meant = (is_whole_run and self._typos.meant_by(digits)) or digits
                    label, positions = self._labels.get(digits) or self._labels.get(meant), range(first, last + 1)
                    if label and not settled.issuperset(positions):
                        span = words.identifier(positions, label)
                        if not has_unit(words.text, span.end, self._vocabulary):
                            yield span
                if is_last:
                    break
