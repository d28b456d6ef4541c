"""What stands in a patient's published notes and columns in place of each identifier."""

from datetime import date

from care_etl.chart import Chart
from care_etl.deidentify.finder import IdentifierFinder
from care_etl.deidentify.offsets import tag, with_tags
from care_etl.deidentify.settings import DeidentifySettings
from care_etl.records import Identifier
from care_etl.sources.rows import NoteRow
from care_etl.store.keys import Keys


class Renderer:
    def __init__(self, chart: Chart, keys: Keys, settings: DeidentifySettings, finder: IdentifierFinder) -> None:
        self._shift = keys.date_shift(chart.key)
        self._finder = finder

    def replacements(self, row: NoteRow, identifiers: list[Identifier]) -> list[str]:
        return [tag(identifier) for identifier in identifiers]

    def column_date(self, day: date | None) -> date | None:
        return day and day + self._shift

    def column_text(self, text: str | None) -> str | None:
        return text and with_tags(text, self._finder.in_note(text))[0]
