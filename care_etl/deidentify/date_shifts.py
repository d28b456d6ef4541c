"""What is published in place of each date in one patient's notes."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cached_property

from care_etl.chart import Chart
from care_etl.deidentify.dates import WrittenDate, readings
from care_etl.deidentify.old_age import BIRTH_CUE, OLDEST_SHOWN, latest_day
from care_etl.deidentify.patterns import ISO_TIME, MONTH_NAME
from care_etl.deidentify.settings import DeidentifySettings
from care_etl.deidentify.words import word_before
from care_etl.records import Identifier
from care_etl.sources.rows import NoteRow, PatientRow
from care_etl.sources.settings import DateOrder

_LONGEST_DATE = 80
_NEARBY = timedelta(days=7)
_LEAD = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?[.,]{0,2}\s+)?(?:(?:the|last|next)\s+)?"
_GLUED_LEAD = r"(?:dob|dos|dod|lmp|edd|adm|admitted|dc|discharged|date|dated|seen|signed|on|to|from|since|until)"
_TIME = ISO_TIME + r"|(?:(?<=[/.-]\d\d)\s+\d{4}|(?<=\d{4})\s+\d{4}|\s+\d\d?:\d\d)(?::\d\d){0,2}Z?"
# What a span may hold around the date itself, and that says nothing of the day.
_AROUND = re.compile(
    rf"(?P<lead>{_LEAD}{_GLUED_LEAD}?)(?P<date>.+?)(?P<trail>(?:{_TIME})?(?:\s?[ap]m)?[.,]?)",
    re.IGNORECASE | re.DOTALL,
)
_RANGE_MARK = re.compile(r"\s*(?:[-–,&]|\s(?:to|and|through|thru)\s)\s*|\s+", re.IGNORECASE)
_MONTH_ALONE = re.compile(MONTH_NAME, re.IGNORECASE)
_BEFORE_MONTH = frozenset("in since of until till by from to last next this through early late mid for around".split())


class DateShifts:
    def __init__(self, chart: Chart, shift: timedelta, settings: DeidentifySettings) -> None:
        self._chart, self._shift, self._settings = chart, shift, settings
        rows: list[NoteRow | PatientRow] = [*chart.known, *(note.row for note in chart.notes)]
        self._today = latest_day(rows)
        self._births = {row.birth_date for row in rows if row.birth_date}

    def in_column(self, day: date) -> date | None:
        if self._is_old(day):
            return None
        return date(day.year, 1, 1) if self._settings.dates == "year" else day + self._shift

    def in_text(self, row: NoteRow, identifiers: list[Identifier]) -> dict[int, str]:
        """By position in `identifiers`. A date that is left out is ambiguous, unreadable or tells an age over 89."""
        orders = self._orders_shown(row, identifiers)
        has_old_age = any(identifier.label == "age" for identifier in identifiers)
        rendered = {}
        for number, span in enumerate(identifiers):
            if span.label != "date":
                continue
            spelling = row.text[span.start : span.end]
            # "May" and "MAR" are more often something else, and a year of two figures hides a centenarian.
            is_doubtful = _MONTH_ALONE.fullmatch(spelling) and word_before(row.text, span.start) not in _BEFORE_MONTH
            if is_doubtful or (has_old_age and BIRTH_CUE.search(row.text, max(span.start - 36, 0), span.start)):
                continue
            if new := self._one(spelling, row, orders) or self._range(spelling, row, orders):
                rendered[number] = new
        return rendered

    def _range(self, spelling: str, row: NoteRow, orders: set[DateOrder]) -> str | None:
        for mark in _RANGE_MARK.finditer(spelling[:_LONGEST_DATE]):
            halves = spelling[: mark.start()], spelling[mark.end() :]
            if all(any(reading.has("day") for reading in self._read(half, row)[1]) for half in halves):
                shown = orders or _shown(self._read(half, row)[1] for half in halves)
                first, second = (self._one(half, row, shown) for half in halves)
                return first and second and first + mark[0] + second
        return None

    def _one(self, spelling: str, row: NoteRow, orders: set[DateOrder]) -> str | None:
        lead, found, trail = self._read(spelling, row)
        if not found or any(self._tells_old_age(reading) for reading in found):
            return None
        if self._settings.dates == "year":
            return str(found[0].day.year) if found[0].has("year") else None
        if len(found) > 1:
            given = self._settings.date_order
            orders = {given} if given else orders or self._chart_orders
            chosen = [reading for reading in found if reading.order in orders]
            found = chosen if len(chosen) == 1 else found
        if len({reading.day for reading in found}) > 1:
            return None
        if len(found) > 1:  # 3/3 is the same day both ways, but the shifted day has to be written one way
            found = [reading for reading in found if reading.order == "mdy"]
        return lead + found[0].spell(found[0].day + self._shift) + trail

    def _read(self, spelling: str, row: NoteRow) -> tuple[str, list[WrittenDate], str]:
        near = row.note_date if row.note_date and 1900 < row.note_date.year < 2300 else self._today
        if len(spelling) > _LONGEST_DATE:
            return "", [], ""
        if found := readings(spelling, near):
            return "", found, ""
        if (parts := _AROUND.fullmatch(spelling)) is None:
            return "", [], ""
        return parts["lead"], readings(parts["date"], near), parts["trail"]

    def _orders_shown(self, row: NoteRow, identifiers: list[Identifier]) -> set[DateOrder]:
        """By dates that read only one way; failing those, by the reading that is a date of the columns, or near one."""
        spellings = {row.text[span.start : span.end] for span in identifiers if span.label == "date"}
        dates = [found for spelling in spellings if (found := self._read(spelling, row)[1]) and found[0].order]
        noted = row.note_date
        return (
            _shown(found for found in dates if found[0].has("year"))
            or _shown([r for r in found if r.day == noted or r.day in self._births] for found in dates)
            or _shown(dates)
            or _shown([r for r in found if noted and abs(r.day - noted) <= _NEARBY] for found in dates)
        )

    @cached_property
    def _chart_orders(self) -> set[DateOrder]:
        notes = self._chart.readable_notes
        return set().union(*(self._orders_shown(n.row, n.analysis.identifiers) for n in notes if n.analysis))

    def _is_old(self, day: date) -> bool:
        return self._today.year - day.year > OLDEST_SHOWN

    def _tells_old_age(self, written: WrittenDate) -> bool:
        day = written.day
        is_birth = any(self._is_old(b) and f"{b:%y%m%d}" == f"{day:%y%m%d}" for b in self._births)
        return written.has("year") and (self._is_old(day) or is_birth)


def _shown(dates: Iterable[list[WrittenDate]]) -> set[DateOrder]:
    return {found[0].order for found in dates if len(found) == 1 and found[0].order}
