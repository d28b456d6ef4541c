"""A text as runs of letters and runs of digits, and an index that finds phrases in it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import accumulate, compress, count
from typing import Generic, TypeVar

from care_etl.learning.lexicon import fold
from care_etl.records import Identifier, IdentifierClass, Span

_WORD = re.compile(r"([^\W\d_]++(?:[\u0300-\u036f]++[^\W\d_]*+)*+|\d++)")
_ASCII_WORD = re.compile(r"([A-Za-z]++|[0-9]++)")  # the same on ASCII text, and faster
_WORD_BEFORE = re.compile(r"\b([^\W\d_]{1,12}+)\.?\s{0,2}\Z")
_LONGEST_PHRASE = 16

Meaning = TypeVar("Meaning")


def word_before(text: str, offset: int) -> str:
    match = _WORD_BEFORE.search(text, max(offset - 12, 0), offset)
    return fold(match[1]) if match else ""


def in_case_of(model: str, word: str) -> str:
    return word.upper() if model.isupper() else word.lower() if model.islower() else word


class Words:
    """Positions past either end read as empty words."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._parts = (_ASCII_WORD if text.isascii() else _WORD).split(text)
        self.folded = list(map(str.lower if text.isascii() else fold, self._parts[1::2]))

    @cached_property
    def _edges(self) -> list[int]:
        return list(accumulate(map(len, self._parts)))

    def __getitem__(self, position: int) -> str:
        return self.folded[position] if 0 <= position < len(self.folded) else ""

    def spelling(self, position: int) -> str:
        return self._parts[2 * position + 1] if 0 <= position < len(self.folded) else ""

    def gap_before(self, position: int) -> str:
        return self._parts[2 * position] if 0 < position < len(self.folded) else "\n"

    def positions_in(self, wanted: Container[str]) -> Iterator[int]:
        return compress(count(), map(wanted.__contains__, self.folded))

    def touched_by(self, span: Span) -> range:
        return range(bisect_right(self._edges, span.start) // 2, (bisect_left(self._edges, span.end) + 1) // 2)

    def identifier(self, positions: range, label: IdentifierClass) -> Identifier:
        return Identifier(self._edges[2 * positions.start], self._edges[2 * positions.stop - 1], label)


class Phrases(Generic[Meaning]):
    """Matches whatever the case, accents and punctuation, at a cost that does not grow with the number of phrases."""

    def __init__(self) -> None:
        self._meanings: dict[tuple[str, ...], Meaning] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)

    def add(self, folded: list[str], meaning: Meaning) -> None:
        if phrase := tuple(folded[:_LONGEST_PHRASE]):
            self._meanings.setdefault(phrase, meaning)
            self._lengths[phrase[0]].add(len(phrase))

    def find(self, words: Words) -> Iterator[tuple[range, Meaning]]:
        for first in words.positions_in(self._lengths) if self._lengths else ():
            for length in self._lengths[words[first]]:
                phrase = tuple(words.folded[first : first + length])
                if phrase in self._meanings:
                    yield range(first, first + len(phrase)), self._meanings[phrase]


class Typos:
    """Finds the word that another is one slip away from: a letter added, dropped, changed or swapped with the next."""

    def __init__(self) -> None:
        self._by_edge: dict[str, set[str]] = defaultdict(set)

    def __bool__(self) -> bool:
        return bool(self._by_edge)

    def add(self, word: str) -> None:
        """In a word of five letters or more, one slip leaves the first two or the last two as they were."""
        self._by_edge[word[:2]].add(word)
        self._by_edge[word[-2:]].add(word)

    def meant_by(self, typed: str) -> str | None:
        by_edge = self._by_edge
        if typed[:2] not in by_edge and typed[-2:] not in by_edge:
            return None
        near = (*by_edge.get(typed[:2], ()), *by_edge.get(typed[-2:], ()))
        return min((word for word in near if _one_slip_apart(typed, word)), default=None)


def _one_slip_apart(a: str, b: str) -> bool:
    if abs(len(a) - len(b)) > 1:
        return False
    same = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[same:], b[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
