"""What a format's reader gives: rows under our column names, with their values not yet checked."""

from typing import NamedTuple

Cells = dict[str, object]


class RowFault(Exception):
    """Why one row cannot be loaded. The advice holds no value from the row."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(advice)
        self.reason = reason


class Record(NamedTuple):
    place: str
    """Such as `line 12`."""
    content: Cells | str
    """The row's own text if it could not be split into cells, and then there is a fault."""
    fault: RowFault | None = None


def too_large(setting: str, limit: int) -> RowFault:
    return RowFault("too_large", f"it is longer than {limit:,} characters. If it is real, raise sources.{setting}.")
