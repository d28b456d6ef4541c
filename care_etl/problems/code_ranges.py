"""Sets of ICD-10-CM codes as the data files write them: `J00-J06 J20 I48.91`."""

import re
from dataclasses import dataclass
from typing import Self

from care_etl.errors import CareEtlError

_PREFIX = r"[A-Z][0-9A-Z]{2}(?:\.[0-9A-Z]{1,4})?"
_RANGE = re.compile(rf"({_PREFIX})(?:-({_PREFIX}))?")


@dataclass(frozen=True, eq=False)
class CodeRanges:
    by_letter: dict[str, list[tuple[str, str]]]

    @classmethod
    def parse(cls, text: str, file_name: str) -> Self:
        by_letter: dict[str, list[tuple[str, str]]] = {}
        for item in text.upper().split():
            if not (match := _RANGE.fullmatch(item)):
                raise CareEtlError(f"{file_name} has {item[:20]!r} among its codes. Write a code or a range: J00-J06.")
            low, high = match[1], match[2] or match[1]
            for letter in range(ord(low[0]), ord(high[0]) + 1):
                by_letter.setdefault(chr(letter), []).append((low, high + "~"))
        return cls(by_letter)

    def __contains__(self, code: str | None) -> bool:
        if code and (ranges := self.by_letter.get(code[0])):
            return any(low <= code <= high for low, high in ranges)
        return False

    def __bool__(self) -> bool:
        return bool(self.by_letter)
