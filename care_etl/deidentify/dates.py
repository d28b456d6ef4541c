"""Reads a date as a note spells it, and spells another day the same way."""

import re
from dataclasses import dataclass
from datetime import date

from care_etl.deidentify.patterns import MONTH_NAME
from care_etl.deidentify.words import in_case_of
from care_etl.sources.settings import DateOrder

# Not from `calendar`, whose names follow the machine's locale.
_MONTHS = "January February March April May June July August September October November December".split()
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(_MONTHS, 1)}
_MIDDLE_OF_MONTH = 15
_YEARS_AHEAD = 2  # a year of two figures that is further ahead is read as the last century's

_NAME, _DAY = rf"(?P<name>{MONTH_NAME})", r"(?P<day>\d\d?)(?P<ordinal>st|nd|rd|th)?"
_FULL_YEAR, _YEAR = r"(?P<year>(?:1[89]|2[0-2])\d\d)", r"(?P<year>(?:1[89]|2[0-2])?\d\d)"
_MARK, _GAP = r"\s{0,2}[/.–-]\s{0,2}", r"[\s,./'’-]{0,4}(?:(?:of|the)\s{1,2})?"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_FULL_YEAR}{_MARK}(?P<month>\d\d?)(?:{_MARK}(?P<day>\d\d?))?",
        rf"{_FULL_YEAR}(?P<month>0\d|1[0-2])(?P<day>\d\d)",
        rf"(?P<first>\d\d?)(?P<mark>{_MARK})(?P<second>\d\d?)(?:(?P=mark){_YEAR})?",
        rf"(?P<first>\d\d?)\s{{0,2}}/\s{{0,2}}(?P<second>\d\d?)\s{{0,2}}/\s{{0,2}}{_YEAR}",
        rf"(?P<first>\d\d)(?P<second>\d\d){_FULL_YEAR}",
        rf"(?P<month>\d\d?){_MARK}{_FULL_YEAR}",
        rf"{_NAME}{_GAP}{_FULL_YEAR}",
        rf"{_NAME}(?:\s?['’]|[\s,-]{{1,2}}(?=[4-9]))(?P<year>\d\d)",
        rf"{_NAME}[/-]{_DAY}[/-]{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}(?:[\s,'’]{{1,4}}(?:of\s)?{_YEAR})?",
        rf"{_DAY}{_GAP}{_NAME}(?:{_GAP}{_YEAR})?",
        rf"{_FULL_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
        _NAME,
    )
]


@dataclass(frozen=True)
class WrittenDate:
    match: re.Match[str]
    day: date
    """The middle of the month if no day is written, and in the year nearest the note if no year is."""
    order: DateOrder | None
    """Of a date in figures that could have been written the other way round."""
    fields: dict[str, str]
    """For each group of `match` that holds a part of the date, which part."""

    def has(self, field: str) -> bool:
        return field in self.fields.values()

    def spell(self, day: date) -> str:
        text = self.match.string
        for group in sorted(self.fields, key=self.match.start, reverse=True):
            spelling = self._spell(self.fields[group], self.match[group], day)
            text = text[: self.match.start(group)] + spelling + text[self.match.end(group) :]
        return text

    def _spell(self, field: str, old: str, day: date) -> str:
        if field == "year":
            return str(day.year)[-len(old) :]
        if field == "ordinal":
            suffix = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
            return in_case_of(old, suffix)
        is_compact = " " not in self.match.string.replace("\n", " ") and self.has("day")
        if field == "name":
            is_short = is_compact if old.lower() == "may" else old.title() not in _MONTHS
            return in_case_of(old, _MONTHS[day.month - 1][: 3 if is_short else None])
        figures = [self.match[group] for group, part in self.fields.items() if part in ("day", "month")]
        is_padded = any(figure[0] == "0" for figure in figures) or (
            all(len(figure) == 2 for figure in figures) and (is_compact or not self.has("name"))
        )
        return f"{getattr(day, field):0{2 if is_padded and len(old) == 2 and not self.has('ordinal') else 1}}"


def readings(spelling: str, near: date) -> list[WrittenDate]:
    """None if it is no date, and two if it reads both month first and day first."""
    match = next(filter(None, (form.fullmatch(spelling) for form in _FORMS)), None)
    if match is None:
        return []
    fields = {group: group for group, value in match.groupdict().items() if value and group != "mark"}
    if "first" not in fields:
        return _reading(match, fields, None, near)
    found = _reading(match, fields | {"first": "month", "second": "day"}, "mdy", near)
    found += _reading(match, fields | {"first": "day", "second": "month"}, "dmy", near)
    if not found and "year" not in fields and len(match["second"]) == 2:
        return _reading(match, {"first": "month", "second": "year"}, None, near)
    return found


def _reading(match: re.Match[str], fields: dict[str, str], order: DateOrder | None, near: date) -> list[WrittenDate]:
    parts = {field: match[group] for group, field in fields.items()}
    month = _MONTH_NUMBERS.get(parts["name"][:3].lower(), 0) if "name" in parts else int(parts["month"])
    if (year := parts.get("year")) is None:
        years = [near.year, near.year - 1, near.year + 1]
    else:
        latest = near.year + _YEARS_AHEAD
        years = [int(year) if len(year) == 4 else latest - (latest - int(year)) % 100]
    days = filter(None, (_valid(year, month, int(parts.get("day", _MIDDLE_OF_MONTH))) for year in years))
    day = min(days, key=lambda day: abs(day - near), default=None)
    return [WrittenDate(match, day, order, fields)] if day else []


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
