"""Reads the cells of one row as ids, words, dates and text."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

from care_etl.sources.bodies import attachment_text, plain_text
from care_etl.sources.dates import AmbiguousDate, read_time
from care_etl.sources.records import UNDECODED, Cells, RowFault, bad_encoding, too_large
from care_etl.sources.settings import DateOrder, SourceSettings

DATE_ORDER_ADVICE = "could be day first or month first. Say which with --date-order dmy or --date-order mdy."

_SQL_NULLS = ("NULL", r"\N")
_NULLS = frozenset((*_SQL_NULLS, "", "-", "null", "(null)", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None"))
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_ID_AS_FLOAT = re.compile(r"\d+\.0")  # one empty cell makes pandas store a column of ids as floats
_LONGEST_VALUE = 10_000
_CONTROL = re.compile("\r\n|[\x00-\x08\x0b-\x1f\x7f\xa0\u202f\ud800-\udfff\ufeff\ufffe\uffff]")
_LINE_BREAKS = ("\r\n", "\r", "\x0b", "\x0c")


@dataclass(frozen=True)
class Values:
    """Each method raises RowFault for a value that it cannot accept."""

    cells: Cells
    settings: SourceSettings
    settle_order: Callable[[str], DateOrder] | None = None
    """Finds a column's date order from the rest of its input."""

    def id(self, column: str) -> str | None:
        value = self.short(column)
        if value and _ROUNDED_ID.fullmatch(value):
            raise RowFault("rounded_id", f"its {column} was rounded like 1.23E+15. Export that column as text.")
        return value.removesuffix(".0") if value and _ID_AS_FLOAT.fullmatch(value) else value

    def short(self, column: str) -> str | None:
        if self.cells.get(column) is None:
            return None
        value = self._string(column)
        if len(value) > _LONGEST_VALUE:
            raise RowFault("bad_value", f"its {column} is over {_LONGEST_VALUE:,} characters. Check the columns.")
        value = _clean(value).replace("\u200b", "").strip()
        return None if value in _NULLS else value

    def text(self) -> str:
        attachments = self.cells.get("attachments")
        text = attachment_text(attachments, self.settings.encoding) if attachments else self._string("text")
        if len(text) > self.settings.max_row_chars:
            raise too_large("max_row_chars", self.settings.max_row_chars)
        text = plain_text(text.removeprefix("\ufeff"))
        if len(text) > self.settings.max_note_chars:
            raise too_large("max_note_chars", self.settings.max_note_chars)
        return "" if text in _SQL_NULLS else _clean(text)

    def day(self, column: str) -> date | None:
        """The day where it was written, whatever the zone."""
        moment = self._time(column)
        return moment.date() if moment else None

    def utc_time(self, column: str) -> datetime | None:
        moment = self._time(column)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment and moment.tzinfo else moment

    def _time(self, column: str) -> datetime | None:
        if (value := self.short(column)) is None:
            return None
        order = self.settings.date_order
        try:
            try:
                return read_time(value, order)
            except AmbiguousDate:
                if self.settle_order is None:
                    raise RowFault("ambiguous_date", f"its {column} {DATE_ORDER_ADVICE}") from None
                return read_time(value, self.settle_order(column))
        except ValueError:
            cause = f"not a whole date in the order {order}" if order else "not a whole date"
            if value.replace(".", "", 1).isdecimal():
                cause = "a bare number, such as a spreadsheet's count of days"
            raise RowFault("bad_date", f"its {column} is {cause}. Write it as 2024-01-31.") from None

    def _string(self, column: str) -> str:
        value = self.cells.get(column)
        if isinstance(value, dict | list):
            raise RowFault("bad_value", f"its {column} is a list or an object. Give it one plain value.")
        text = as_string(value, self.settings.encoding)
        if not text.isascii() and UNDECODED.search(text):
            raise bad_encoding(column, self.settings.encoding)
        return text


def as_string(value: object, encoding: str | None) -> str:
    """Spell a typed value the way a text file would."""
    if isinstance(value, bytes):
        return value.decode(encoding or "utf-8", errors="surrogateescape")
    if isinstance(value, Decimal) and value.is_finite() and value == int(value):
        return str(int(value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < 2**53 else f"{value:E}"
    return "" if value is None else str(value)


def _clean(text: str) -> str:
    """Leave only characters that Arrow, FHIR and XML can all hold."""
    return unicodedata.normalize("NFC", _CONTROL.sub(lambda match: "\n" if match[0] in _LINE_BREAKS else " ", text))
