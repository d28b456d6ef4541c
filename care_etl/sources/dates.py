"""Reads dates however they are spelt, and never guesses between day and month."""

import re
from collections.abc import Iterable
from datetime import date, datetime

from care_etl.sources.settings import DateOrder

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})[/. -](\d{1,2})[/. -](\d{4}|\d{2})(?![\d:])")
_DIGITS_ONLY = re.compile(r"\d{8}(\d{4}|\d{6})?")
_US_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_LONGEST = 64
_YEARS = range(1800, 2400)  # MIMIC shifts its dates into the 2100s and 2200s
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class AmbiguousDate(ValueError):
    """Both day-first and month-first give a date, and not the same one."""


def orders_shown(values: Iterable[object]) -> set[DateOrder]:
    """The orders that some value proves, as 25/12/2024 proves day first."""
    orders: set[DateOrder] = set()
    for value in values:
        if isinstance(value, str) and (match := _YEAR_LAST.search(value[:_LONGEST])):
            first, second = int(match[1]), int(match[2])
            if min(first, second) <= 12 < max(first, second) <= 31:
                orders.add("dmy" if first > 12 else "mdy")
    return orders


def read_time(text: str, order: DateOrder | None) -> datetime:
    """Raises ValueError for anything but a whole date."""
    if len(text) > _LONGEST:
        raise ValueError
    if text.isdigit():  # a spreadsheet's day number or an epoch count does not say where it starts
        if not _DIGITS_ONLY.fullmatch(text):
            raise ValueError
        text = f"{text[:8]}T{text[8:] or '00'}"
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _read_spelt(_YEAR_LAST.sub(lambda match: _name_month(match, order), text, count=1))
    if moment.year not in _YEARS:
        raise ValueError
    return moment


def _name_month(match: re.Match[str], order: DateOrder | None) -> str:
    first, second = int(match[1]), int(match[2])
    if order is None and first != second and 0 < first <= 12 and 0 < second <= 12:
        raise AmbiguousDate
    day, month = (first, second) if order == "dmy" or (order is None and first > 12) else (second, first)
    if not (0 < day <= 31 and 0 < month <= 12):
        raise ValueError
    return f"{day} {_MONTHS[month - 1]} {match[3]}"


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        if name not in _US_ZONES:
            raise ValueError
        return _US_ZONES[name] * 3600
    return offset


def _read_spelt(text: str) -> datetime:
    from dateutil import parser

    one: datetime
    try:
        # dateutil fills in what is missing from its default, so two defaults show up a partial date.
        one, other = (parser.parse(text, default=datetime(n, n, n), tzinfos=_zone) for n in (1, 3))
    except ArithmeticError:
        raise ValueError from None
    if one != other:
        raise ValueError
    if str(one.year) not in text and one.year > date.today().year:  # a two-digit year is never in the future
        return one.replace(year=one.year - 100)
    return one
