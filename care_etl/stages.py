"""The stages that take a chart from raw notes to findings. They know nothing of files, Airflow or the CLI."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from care_etl.chart import Analysis, Chart, Note
from care_etl.corrections.identifiers import corrected_identifiers
from care_etl.deidentify.offsets import with_tags
from care_etl.errors import CareEtlError, describe_safely
from care_etl.learning.reading import Reading
from care_etl.models import Models
from care_etl.sources.rows import NoteRow, PatientRow


class Stages:
    """Each stage does only what a chart's notes still lack."""

    def __init__(self, models: Models, version: str) -> None:
        self._models, self._version = models, version
        self._readings: dict[str, Reading] = {}

    def __getitem__(self, name: str) -> Callable[[Chart], None]:
        by_note = {"categories": self._categories, "assertions": self._assertions, "relations": self._relations}
        return self._deidentify if name == "deidentify" else partial(self._for_each_note, by_note[name])

    def hand_over(self, chart: Chart) -> None:
        """For stages that go on in another process, which would otherwise split every note again."""
        for note in chart.readable_notes:
            if reading := self._readings.pop(note.key, None):
                note.layout = reading.document.packed()

    def _deidentify(self, chart: Chart) -> None:
        finder = self._models.identifiers
        for note in chart.readable_notes:
            if note.analysis is None:
                with _failing_closed(note):
                    note.analysis = Analysis(self._version, finder.in_note(note.row.text))
        analysed = [(note, note.analysis) for note in chart.readable_notes if note.analysis]
        known: list[NoteRow | PatientRow] = [*chart.known, *(note.row for note in chart.notes)]
        found = [(note.row.text, corrected_identifiers(chart, note, analysis.found)) for note, analysis in analysed]
        for (note, analysis), in_chart in zip(analysed, finder.in_chart(found, known), strict=True):
            identifiers = corrected_identifiers(chart, note, in_chart)
            if identifiers != analysis.identifiers:
                analysis.identifiers, analysis.concepts = identifiers, None

    @staticmethod
    def _for_each_note(stage: Callable[[Note, Analysis], None], chart: Chart) -> None:
        for note in chart.readable_notes:
            if note.analysis and (note.analysis.concepts is None or note.vectors is not None):
                with _failing_closed(note):
                    stage(note, note.analysis)

    def _categories(self, note: Note, analysis: Analysis) -> None:
        document = self._models.document(with_tags(note.row.text, analysis.identifiers)[0])
        reading = self._readings[note.key] = self._models.concepts(document)
        analysis.concepts, analysis.relations, note.vectors = reading.concepts, [], reading.vectors.tobytes()

    def _assertions(self, note: Note, analysis: Analysis) -> None:
        reading = self._reading(note, analysis)
        self._models.assertions(reading)
        self._models.coder(reading)

    def _relations(self, note: Note, analysis: Analysis) -> None:
        reading = self._reading(note, analysis)
        self._models.relations(reading)
        analysis.relations, note.vectors, note.layout = reading.relations, None, None
        self._readings.pop(note.key, None)

    def _reading(self, note: Note, analysis: Analysis) -> Reading:
        """Rebuilt from the shard when the stage before ran in another process."""
        if reading := self._readings.get(note.key):
            return reading
        document = self._models.document(with_tags(note.row.text, analysis.identifiers)[0])
        if note.layout:
            document.restore(note.layout)
        concepts, vectors = analysis.concepts or [], np.frombuffer(note.vectors or b"", np.float16)
        return Reading(document, concepts, vectors.reshape(len(concepts), -1 if concepts else 0))


@contextmanager
def _failing_closed(note: Note) -> Iterator[None]:
    """A note that breaks a stage is rejected and never published. A fault of the set-up stops the load."""
    try:
        yield
    except (CareEtlError, OSError, MemoryError):
        raise
    except Exception as error:
        note.analysis, note.vectors, note.failure = None, None, describe_safely(error)
