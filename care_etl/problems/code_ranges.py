"""Sets of ICD-10-CM codes as the data files write them: `J00-J06 J20 I48.91`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Generic, Self, TypeVar

from care_etl.errors import CareEtlError

_PREFIX = r"[A-Z][0-9A-Z]{2}(?:\.[0-9A-Z]{1,4})?"
_RANGE = re.compile(rf"({_PREFIX})(?:-({_PREFIX}))?")


Value = TypeVar("Value")


@dataclass(frozen=True)
class CodeRanges:
    bounds: tuple[tuple[str, str], ...]
    """Each upper bound sorts after every code that starts with it."""

    @classmethod
    def parse(cls, text: str, file_name: str) -> Self:
        bounds = []
        for item in text.upper().split():
            if not (match := _RANGE.fullmatch(item)):
                raise CareEtlError(f"{file_name} has {item[:20]!r} among its codes. Write a code or a range: J00-J06.")
            bounds.append((match[1], (match[2] or match[1]) + "~"))
        return cls(tuple(bounds))

    def __contains__(self, code: str | None) -> bool:
        return code is not None and any(low <= code <= high for low, high in self.bounds)


class CodeTable(Generic[Value]):
    """Values filed under ranges of codes."""

    def __init__(self, rows: Iterable[tuple[CodeRanges, Value]]) -> None:
        self._bounds = [(low, high, value) for ranges, value in rows for low, high in ranges.bounds]
        self._near = cache(self._reaching)

    def _reaching(self, start: str) -> list[tuple[str, str, Value]]:
        return [row for row in self._bounds if row[0][: len(start)] <= start <= row[1]]

    def all(self, code: str) -> list[Value]:
        return [value for low, high, value in self._near(code[:2]) if low <= code <= high]

    def last(self, code: str) -> Value | None:
        """A site's rows come last, so they win."""
        return next(reversed(self.all(code)), None)
