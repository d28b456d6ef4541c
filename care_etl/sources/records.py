"""What a format's reader gives: rows under our column names, with their values not yet checked."""

import re
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

Cells = dict[str, object]

UNDECODED = re.compile("[\udc80-\udcff]")
"""What the `surrogateescape` error handler makes of a byte that is not valid in its encoding."""


class RowFault(Exception):
    """Why one row cannot be loaded. The advice holds no value from the row."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(advice)
        self.reason = reason


class Record(NamedTuple):
    place: str
    """Such as `line 12`."""
    cells: Cells
    fault: RowFault | None = None
    unread: str = ""
    """With a fault: whatever could not be made into cells."""


def missing(column: str) -> NoReturn:
    raise RowFault(f"missing_{column}", f"it has no {column}. Fill it in at the source and load it again.")


def too_large(setting: str, limit: int) -> RowFault:
    return RowFault("too_large", f"it is longer than {limit:,} characters. If it is real, raise sources.{setting}.")


def cut_record(place: str, start: str, limit: int) -> Record:
    """For a row too large to hold. Only its start is kept."""
    return Record(place, {}, too_large("max_row_chars", limit), start[:1000])


def bad_encoding(column: str, encoding: str | None) -> RowFault:
    return RowFault(
        "bad_encoding",
        f"its {column} is not valid {encoding or 'UTF-8'}. Name the encoding with --encoding;"
        " files saved by Excel or on Windows are usually windows-1252.",
    )


def several(values: Iterable[str]) -> str:
    """One cell for a patient's several names, numbers or addresses."""
    return "; ".join(dict.fromkeys(filter(None, values)))
