from datetime import date, timedelta

import pytest

from care_etl.chart import Analysis, Chart, Note
from care_etl.deidentify.offsets import substitute
from care_etl.deidentify.render import Renderer
from care_etl.deidentify.settings import DeidentifySettings
from care_etl.evaluation.inline import parse_note
from care_etl.sources.rows import NoteRow
from care_etl.store.keys import Keys


class TenWeeksBack(Keys):
    def date_shift(self, patient_key):
        return timedelta(weeks=-10)


@pytest.fixture(scope="session")
def finder(models):
    return models.identifiers


@pytest.fixture(scope="session")
def marked():
    """Writes spans the way that test cases do: `Dr. {Lee|doctor}`."""
    return lambda text, spans: substitute(text, spans, [f"{{{text[s.start : s.end]}|{s.label}}}" for s in spans])[0]


@pytest.fixture(scope="session")
def render(finder):
    """The published text of each marked note of one patient, whose shift is ten weeks."""

    def render(*notes, note_date=date(2024, 6, 20), birth_date=None, patient="p1", **settings):
        chart = Chart(patient, patient)
        for number, note in enumerate(map(parse_note, notes)):
            row = NoteRow(note_id=str(number), text=note.text, note_date=note_date, birth_date=birth_date)
            chart.notes.append(Note(str(number), "", row, True, analysis=Analysis("", note.phi, note.phi)))
        renderer = Renderer(chart, TenWeeksBack(b"secret"), DeidentifySettings(**settings), finder)
        return [renderer.text(note.row, note.analysis.identifiers) for note in chart.notes]

    return render
