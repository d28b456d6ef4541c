from datetime import date

import pytest

from care_etl.chart import Chart
from care_etl.evaluation.inline import parse_note
from care_etl.problems.rows import problem_rows
from care_etl.publish.notes import PublishedNote
from care_etl.resources import ModelFiles
from care_etl.store.keys import Keys
from care_etl.text.document import Document
from care_etl.text.sections import SectionNames

SECTIONS = SectionNames(ModelFiles())


class Patient:
    """A chart of notes labelled inline, so that these tests do not depend on trained weights."""

    def __init__(self, key="patient", files=None):
        self.chart, self.notes, self.files = Chart(key, key), [], files or ModelFiles()
        self._written = 0

    def write(self, marked, day="2026-01-05", note_type=None, encounter=None, key=None):
        labelled = parse_note(marked)
        document = Document(labelled.text, SECTIONS)
        for concept, first in zip(labelled.concepts, document.token_ranges(labelled.concepts)[0], strict=True):
            sentence = document.sentence_of(first)
            concept.section, concept.sentence = sentence.section, document.offsets(sentence.first, sentence.stop)
        self._written += 1
        key, day = key or f"{self.chart.key}{self._written:04}", day and date.fromisoformat(day)
        note = PublishedNote(
            key, day, day, note_type, encounter, labelled.text, labelled.concepts, labelled.relations, "test"
        )
        self.notes = [other for other in self.notes if other.key != key] + [note]
        return self

    def rows(self, table):
        rows = problem_rows(self.chart, self.notes, Keys(b"a key for these tests"), self.files)
        return [row for its_table, row in rows if its_table.name == table]

    def column(self, name):
        return [row[name] for row in self.rows("problems")]

    @property
    def problem(self):
        [row] = self.rows("problems")
        return row

    @property
    def state(self):
        return self.problem["certainty"], self.problem["clinical_status"]


@pytest.fixture
def new_patient():
    return Patient


@pytest.fixture
def patient():
    return Patient()
