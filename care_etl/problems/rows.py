"""A patient's problem list as table rows."""

from collections import defaultdict
from collections.abc import Iterator

from care_etl.chart import Chart
from care_etl.publish.notes import PublishedNote
from care_etl.publish.tables import PROBLEM_EVIDENCE, PROBLEMS
from care_etl.resources import ModelFiles
from care_etl.store.keys import Keys
from care_etl.store.schema import TableRow


def problem_rows(chart: Chart, notes: list[PublishedNote], keys: Keys, files: ModelFiles) -> Iterator[TableRow]:
    """Adds the keys that it mints to `chart.problem_keys`."""
    groups = defaultdict(list)
    for note in notes:
        for number, concept in enumerate(note.concepts):
            if concept.is_patients_problem:
                groups[concept.code or note.text[concept.start : concept.end].lower()].append((note, number, concept))
    for identity, mentions in groups.items():
        key = keys.derive("problem", chart.key, identity)
        note, _, last = mentions[-1]
        dates = [note.date for note, _, _ in mentions if note.date]
        yield PROBLEMS, {
            "problem_key": key, "patient_key": chart.key, "name": note.text[last.start : last.end], "kind": last.label,
            "code": last.code, "certainty": last.assertion, "clinical_status": "resolved" if last.past else "active",
            "listed": last.label == "disease", "first_noted": min(dates, default=None),
            "last_noted": max(dates, default=None), "confidence": last.confidence,
            "status_reason": "stated", "history_only": last.past, "note_count": len(dates),
            "doubt": "hedge" if last.assertion == "uncertain" else None,
        }  # fmt: skip
        for note, number, concept in mentions:
            yield PROBLEM_EVIDENCE, {
                "problem_key": key, "mention_key": note.mention_key(number), "note_key": note.key,
                "patient_key": chart.key, "sentence": note.text[slice(*concept.sentence or (0, 0))],
                "note_date": note.date, "role": "affirms", "copied_forward": False, "decisive": concept is last,
            }  # fmt: skip
