"""A release of ICD-10-CM as a few arrays: every code with its title, and whether a claim may carry it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from care_etl.coding.arrays import Arrays

CODE_SET_FILE = "code_set.npz"
CODE = re.compile(r"[A-Z][0-9A-Z]{2}(?:\.[0-9A-Z]{1,4})?")


class Listing(NamedTuple):
    title: str
    billable: bool


def dotted(code: str) -> str:
    """CDC's files leave the point out."""
    bare = code.upper().replace(".", "")
    return f"{bare[:3]}.{bare[3:]}".rstrip(".")


@dataclass(frozen=True)
class CodeSet(Arrays):
    codes: NDArray[np.bytes_]
    """Sorted, so a code's descendants follow it."""
    billable: NDArray[np.bool_]
    titles: NDArray[np.uint8]
    """UTF-8, one to a line."""

    @classmethod
    def of(cls, listings: Mapping[str, Listing]) -> Self:
        codes = sorted(listings)
        titles = "".join(listings[code].title + "\n" for code in codes).encode()
        billable = np.array([listings[code].billable for code in codes])
        return cls(np.array(codes, dtype="S8"), billable, np.frombuffer(titles, np.uint8))

    @cached_property
    def _titles(self) -> list[bytes]:
        return self.titles.tobytes().splitlines()

    def _listing(self, row: int) -> Listing:
        return Listing(self._titles[row].decode(), bool(self.billable[row]))

    def get(self, code: str) -> Listing | None:
        if not CODE.fullmatch(code):
            return None
        row = int(self.codes.searchsorted(key := code.encode()))
        return self._listing(row) if row < len(self.codes) and self.codes[row] == key else None

    def under(self, prefix: str = "") -> dict[str, Listing]:
        """The codes that start with `prefix`, in order."""
        first, stop = self.codes.searchsorted([prefix.encode(), prefix.encode() + b"~"]).tolist()
        return {code.decode(): self._listing(row) for row, code in enumerate(self.codes[first:stop].tolist(), first)}
