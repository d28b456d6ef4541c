"""What stands in a patient's published notes and columns in place of each identifier."""

import re
from datetime import date
from functools import cached_property, partial

from care_etl.chart import Chart
from care_etl.deidentify.chart_identifiers import ChartIdentifiers
from care_etl.deidentify.date_shifts import DateShifts
from care_etl.deidentify.finder import IdentifierFinder
from care_etl.deidentify.offsets import substitute, tag
from care_etl.deidentify.settings import DeidentifySettings
from care_etl.deidentify.surrogates import Surrogates
from care_etl.deidentify.words import Words
from care_etl.records import Identifier
from care_etl.sources.rows import NoteRow, PatientRow
from care_etl.store.keys import Keys

_AGE_SUFFIX = re.compile(r"(?<=\d)(?:y(?:o|rs?)?)?[mf]?\Z", re.IGNORECASE)


class Renderer:
    def __init__(self, chart: Chart, keys: Keys, settings: DeidentifySettings, finder: IdentifierFinder) -> None:
        self._chart, self._keys, self._settings, self._finder = chart, keys, settings, finder
        self._dates = DateShifts(chart, keys.date_shift(chart.key), settings)
        self._columns: dict[str, str] = {}

    def replacements(self, row: NoteRow, identifiers: list[Identifier]) -> list[str]:
        dates = self._dates.in_text(row, identifiers)
        return [dates.get(number) or self._stand_in(row.text, span) for number, span in enumerate(identifiers)]

    def text(self, row: NoteRow, identifiers: list[Identifier]) -> str:
        return substitute(row.text, identifiers, self.replacements(row, identifiers))[0]

    def column_date(self, day: date | None) -> date | None:
        """None for a day that tells an age over 89, such as a birth date."""
        return day and self._dates.in_column(day)

    def column_text(self, text: str | None) -> str | None:
        if text and text not in self._columns:
            identifiers = self._chart_identifiers.find(text, self._finder.in_column(text))
            self._columns[text] = self.text(NoteRow(note_id="", text=text), identifiers)
        return text and self._columns[text]

    def _stand_in(self, text: str, span: Identifier) -> str:
        spelling = text[span.start : span.end]
        if span.label == "age":
            suffix = _AGE_SUFFIX.search(spelling)
            return "90+" + (suffix[0] if suffix else "")
        if span.label == "date" or not self._settings.surrogates:
            return tag(span)
        return self._surrogates(spelling, span.label)

    @cached_property
    def _chart_identifiers(self) -> ChartIdentifiers:
        notes = [(note.row.text, note.analysis.identifiers) for note in self._chart.readable_notes if note.analysis]
        return self._finder.of_chart(notes, self._known)

    @cached_property
    def _surrogates(self) -> Surrogates:
        real = {row.patient_name or "" for row in self._known}
        for note in self._chart.readable_notes:
            real.update(
                note.row.text[span.start : span.end] for span in (note.analysis.identifiers if note.analysis else ())
            )
        derive = partial(self._keys.derive, "surrogate", self._chart.key)
        return Surrogates(derive, set(Words(" ".join(real)).folded), self._finder.vocabulary)

    @property
    def _known(self) -> list[NoteRow | PatientRow]:
        return [*self._chart.known, *(note.row for note in self._chart.notes)]
