"""Years that give away an age over 89."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from care_etl.deidentify.patterns import has_unit
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.records import Identifier
from care_etl.sources.rows import NoteRow, PatientRow

OLDEST_SHOWN = 89
BIRTH_CUE = re.compile(r"\b(?:born|birth\w{0,4}|d\.?o\.?b|yob|b\.)(?:[^\n\d.;]{0,24}|\.[: ]{0,3})\Z", re.IGNORECASE)
_YEAR = re.compile(r"1(?<![\w.:/-]1)[89][0-9]{2}(?![0-9]|[.:/][0-9]|[ ]?(?:h|hrs?|hours)\b)")
_YEAR_CUE = re.compile(r"\b(?:in|of|year|circa)\s\Z|\(\Z", re.IGNORECASE)
_TIME_CUE = re.compile(r"(?:\bat|@|\btime:?)\s?\Z", re.IGNORECASE)


def latest_day(known: Iterable[NoteRow | PatientRow]) -> date:
    """Ages are counted on the day of the chart's last note, since a reader has all of its notes."""
    days = (row.note_date for row in known if isinstance(row, NoteRow) and row.note_date)
    today = date.today()
    return max((day for day in days if 1900 < day.year <= today.year + 1), default=today)  # not 9999-12-31


def old_years(text: str, today: date, birth_years: set[int], vocabulary: Vocabulary) -> Iterator[Identifier]:
    """1930 is more often a time or a volume, so it needs a cue, unless it is the patient's year of birth."""
    for match in _YEAR.finditer(text):
        year, before = int(match[0]), text[max(match.start() - 36, 0) : match.start()]
        if today.year - year <= OLDEST_SHOWN or _TIME_CUE.search(before) or has_unit(text, match.end(), vocabulary):
            continue
        if year in birth_years or BIRTH_CUE.search(before) or (year > 1900 and _YEAR_CUE.search(before)):
            yield Identifier(*match.span(), "date")
