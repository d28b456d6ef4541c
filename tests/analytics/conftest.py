"""Real loads of notes labelled inline, so that the right answers do not depend on trained weights."""

from datetime import date

import pytest

from care_etl.chart import Analysis
from care_etl.evaluation.inline import parse_note
from care_etl.load.runner import load_rows
from care_etl.sources.rows import NoteRow
from care_etl.stages import Stages
from care_etl.store.keys import Keys

_RELATIVES = ("maternal aunt", "roommate", "mother", "father", "sister", "wife")


class Clinic:
    def __init__(self, site):
        self.site, self.home = site, site.home
        self._labelled = {}

    def note(self, note_id, marked, day="2025-01-06", **fields):
        """The letters of `note_id` are its patient's id."""
        labelled = parse_note(marked)
        self._labelled[labelled.text] = marked
        day = day and date.fromisoformat(day)
        return NoteRow(
            note_id=note_id, patient_id=note_id.rstrip("0123456789"), text=labelled.text, note_date=day, **fields
        )

    def load(self, *rows):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                "care_etl.load.shard.Stages", lambda models, version: _Labels(self._labelled, models, version)
            )
            return load_rows(self.home, lambda work: rows)

    def key(self, patient_id):
        return Keys.of(self.home).patient(patient_id)

    def shifted(self, patient_id, day):
        return str(date.fromisoformat(day) + Keys.of(self.home).date_shift(self.key(patient_id)))

    def rows(self, sql, *columns):
        """Sorted, with each patient's id in place of their key."""
        ids = {self.key(name): name for name in ("ann", "bob", "cy", "di", "ed")}
        found = [tuple(ids.get(row[name], row[name]) for name in columns or row) for row in self.site.query(sql)]
        return sorted(found, key=str)


class _Labels(Stages):
    def __init__(self, labelled, models, version):
        super().__init__(models, version)
        self._labelled = labelled

    def __getitem__(self, stage):
        return self._label

    def _label(self, chart):
        for note in (note for note in chart.readable_notes if not note.analysis):
            labelled = parse_note(self._labelled[note.row.text])
            document = self._models.document(labelled.text)
            for concept, first in zip(labelled.concepts, document.token_ranges(labelled.concepts)[0], strict=True):
                sentence = document.sentence_of(first)
                concept.section, concept.sentence = sentence.section, document.offsets(sentence.first, sentence.stop)
                if concept.assertion == "someone_else":
                    before = labelled.text[concept.sentence[0] : concept.start].lower()
                    concept.relative = next((word for word in _RELATIVES if word in before), None)
            note.analysis = Analysis(self._version, [], [], labelled.concepts, labelled.relations)


@pytest.fixture
def clinic(site):
    return Clinic(site)


@pytest.fixture(scope="session")
def make_clinic(make_site):
    return lambda: Clinic(make_site())
