"""The identifying numbers of one chart, found however their digits are grouped."""

import re
from collections.abc import Iterator

from care_etl.deidentify.patterns import has_unit
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.deidentify.words import Typos
from care_etl.records import Identifier, IdentifierClass

_GROUPS = re.compile(r"[0-9][0-9]*+(?:[ ().\n/-]{1,2}+[0-9]++)*+")
_GROUP = re.compile(r"[0-9]+")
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

    def find(self, text: str) -> Iterator[Identifier]:
        for run in _GROUPS.finditer(text) if self._labels else ():
            if len(run[0]) >= _SHORTEST:
                yield from self._in_run(text, list(_GROUP.finditer(text, *run.span())))

    def _in_run(self, text: str, groups: list[re.Match[str]]) -> Iterator[Identifier]:
        for first, opening in enumerate(groups):
            digits = ""
            for group in groups[first : first + _MOST_GROUPS]:
                digits = (digits + group[0]).lstrip("0")
                if len(digits) < (_SHORTEST if group is opening else _SHORTEST_GROUPED):
                    continue
                label = self._labels.get(digits)
                if label is None and first == 0 and group is groups[-1] and (meant := self._typos.meant_by(digits)):
                    label = self._labels[meant]
                if label and not has_unit(text, group.end(), self._vocabulary):
                    is_bracketed = text[opening.start() - 1 : opening.start()] == "(" and group is not opening
                    yield Identifier(opening.start() - is_bracketed, group.end(), label)
