"""A patient's problem list as table rows."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime

from care_etl.chart import Chart
from care_etl.problems.discharges import is_discharge_summary
from care_etl.problems.links import Named, link_rows
from care_etl.problems.meanings import Meanings, load_meanings
from care_etl.problems.minting import assign_keys
from care_etl.problems.problem_list import Problem, best_chance, build_problems, is_listed
from care_etl.publish.notes import PublishedNote
from care_etl.publish.tables import PROBLEM_EVIDENCE, PROBLEMS
from care_etl.resources import ModelFiles
from care_etl.store.keys import Keys
from care_etl.store.schema import TableRow

_LONGEST_QUOTE = 1000
"""To each side, or a note with no full stop would be stored once for each of its mentions."""


def problem_rows(chart: Chart, notes: list[PublishedNote], keys: Keys, files: ModelFiles) -> Iterator[TableRow]:
    """Adds the keys that it mints to `chart.problem_keys`."""
    meanings = load_meanings(files)
    problems = build_problems(_in_clinical_order(chart, notes), meanings)
    problem_of: dict[str, dict[int, Named]] = defaultdict(dict)
    for problem, key in assign_keys(chart, problems, keys).items():
        yield PROBLEMS, {"problem_key": key, "patient_key": chart.key, **_columns(problem, meanings)}
        basis, named = problem.status.basis, Named(key, problem.head.name)
        for mention in problem.group.mentions:
            problem_of[mention.note.key][mention.number] = named
        for mention in [*problem.group.mentions, basis] if basis.is_denial else problem.group.mentions:
            yield PROBLEM_EVIDENCE, {
                "problem_key": key,
                "mention_key": mention.note.mention_key(mention.number),
                "note_key": mention.note.key,
                "patient_key": chart.key,
                "sentence": mention.sentence(_LONGEST_QUOTE),
                "note_date": mention.note.date,
                "role": "ends" if mention.is_denial and problem.status.certainty == "present" else mention.role,
                "copied_forward": mention.copied,
                "decisive": mention is basis,
            }  # fmt: skip
    for note in notes:
        yield from link_rows(note, chart.key, problem_of[note.key])


def _in_clinical_order(chart: Chart, notes: list[PublishedNote]) -> list[PublishedNote]:
    """Undated notes come first. On one day the discharge summary is last, and the rest go by time, then by id."""
    ties = {
        note.key: (note.row.updated_at or datetime.min, len(note.row.note_id), note.row.note_id) for note in chart.notes
    }
    return sorted(notes, key=lambda n: (n.true_date or date.min, is_discharge_summary(n), ties.get(n.key, ()), n.key))


def _columns(problem: Problem, meanings: Meanings) -> dict[str, object]:
    head, status, counted = problem.head, problem.status, problem.counted
    code = head.code if head.code and meanings.is_billable(head.code) else None
    doubt = None
    if status.certainty == "uncertain":
        suspicion = next(mention for mention in reversed(counted) if mention.role == "suspects")
        cue = (suspicion.concept.cue or suspicion.surroundings).lower()
        doubt = (
            "rule_out" if suspicion.concept.section == "indication" or meanings.cues.rule_out.search(cue) else "hedge"
        )
    is_recalled = all(mention.is_past or mention.role == "recalls" for mention in counted)
    supporting = [mention for mention in counted if mention.role != "ends" and not mention.is_past] or counted
    return {
        "name": head.name,
        "kind": problem.kind,
        "code": code,
        "certainty": status.certainty,
        "clinical_status": status.clinical,
        "listed": is_listed(problem),
        "first_noted": counted[0].note.date,
        "last_noted": supporting[-1].note.date,
        "confidence": problem.confidence,
        "code_confidence": code and best_chance(m.concept.code_confidence for m in counted if m.meaning.code == code),
        "doubt": doubt,
        "history_only": status.reason == "history" or (status.clinical == "remission" and is_recalled),
        "status_reason": status.reason,
        "status_noted": None if status.reason == "lapsed" else status.basis.note.date,
        "note_count": len({mention.note_order for mention in problem.group.mentions if not mention.copied}) or 1,
    }
