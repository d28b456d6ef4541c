"""What the `review` columns say, and what a reviewer's verdict does to a problem's row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from care_etl.chart import Chart, Note
from care_etl.corrections.records import CheckNote, Correction, Decide, NoteStep, text_hash
from care_etl.publish.tables import PROBLEM_EVIDENCE, PROBLEMS
from care_etl.store.schema import TableRow


def note_review(chart: Chart, note: Note) -> str | None:
    if not (corrections := chart.corrections.get(note.key)):
        return None
    seen, steps = text_hash(note.row.text), (correction.step for correction in corrections)
    current = [step for step in steps if isinstance(step, NoteStep) and step.text_hash == seen]
    if any(isinstance(step, CheckNote) for step in current):
        return "checked"
    return "corrected" if current else "reopened"


def deciding(chart: Chart, problem_key: str) -> Correction | None:
    """A merge retires one of two keys for the same problem, and the later verdict on either holds."""
    identities = {minted.identity for minted in chart.problem_keys if minted.key == problem_key}
    keys = {problem_key, *(minted.key for minted in chart.problem_keys if minted.identity in identities)}
    latest = [chart.corrections[key][-1] for key in keys if key in chart.corrections]
    return max(latest, key=lambda correction: correction.number, default=None)


def with_verdicts(chart: Chart, rows: Iterable[TableRow]) -> Iterator[TableRow]:
    rows, notes_behind = list(rows), defaultdict(set)
    for table, row in rows:
        if table is PROBLEM_EVIDENCE:
            notes_behind[row["problem_key"]].add(str(row["note_key"]))
    for table, row in rows:
        if table is PROBLEMS:
            row["reopened"] = False
            made = deciding(chart, str(row["problem_key"])) if chart.corrections else None
            if made and isinstance(made.step, Decide):
                row |= _ruling(chart, made.step, row, notes_behind[row["problem_key"]])
        yield table, row


def _ruling(chart: Chart, step: Decide, row: dict[str, object], notes_behind: set[str]) -> dict[str, object]:
    """A verdict lapses only when none of the text that it was given on is left."""
    judged = [note for note in chart.readable_notes if note.key in step.evidence]
    unchanged = [note for note in judged if text_hash(note.row.text) == step.evidence[note.key].text_hash]
    if not unchanged:
        return {"reopened": True}
    is_amended = len(unchanged) < len(judged)
    if step.verdict == "rejected":
        has_new_evidence = not notes_behind <= step.evidence.keys()
        return {"review": step.verdict, "listed": False, "reopened": is_amended or has_new_evidence}
    return {
        "review": step.verdict,
        "listed": row["certainty"] != "refuted",
        "reopened": is_amended or (step.verdict == "accepted" and row["code"] != step.code),
        "code": step.code,
        "name": step.name or row["name"],
    }
