"""Reads a batch of patients' problems, each with the evidence that a Condition cites."""

from collections.abc import Collection
from datetime import date

import msgspec
from msgspec import Struct

from care_etl.publish.tables import MENTIONS, PROBLEM_EVIDENCE, PROBLEMS
from care_etl.sources.rows import NoteRow, PatientRow
from care_etl.store.duck import Connection
from care_etl.store.vault_tables import CHARTS, RAW_NOTES

TABLES = (PROBLEMS, PROBLEM_EVIDENCE, MENTIONS, CHARTS, RAW_NOTES)
MOST_EVIDENCE = 5
_LONGEST_QUOTE = 1000


class Evidence(Struct, gc=False):
    note_key: str
    start: int
    end: int
    words: str
    sentence: str
    note: NoteRow | None = None
    """Raw, without its text. Only `reveal` sets it."""


class Problem(Struct, gc=False):
    problem_key: str
    patient_key: str
    name: str
    kind: str
    code: str | None
    certainty: str
    clinical_status: str
    listed: bool
    first_noted: date | None
    confidence: float | None
    doubt: str | None
    history_only: bool | None
    review: str | None
    evidence: list[Evidence] = []
    patient: PatientRow | None = None
    """Raw. Only `reveal` sets it."""

    @property
    def is_confirmed(self) -> bool:
        return self.review in ("accepted", "recoded")


# A list of keys is given as one JSON string, which binds far faster than a Python list.
_KEYS, _PROBLEM_KEYS = (f"""(SELECT unnest(from_json(${name}, '["VARCHAR"]')))""" for name in ("keys", "problems"))
# The mention that decided the status comes first, and then the newest that were not copied forward.
_EVIDENCE = f"""
WITH cited AS (
    FROM problem_evidence
    WHERE patient_key IN {_KEYS} AND problem_key IN {_PROBLEM_KEYS} AND (decisive OR role <> 'refutes')
    QUALIFY {MOST_EVIDENCE} >= row_number() OVER (PARTITION BY problem_key ORDER BY {{order}})
)
SELECT problem_key, note_key, start_char, end_char, left(text, {_LONGEST_QUOTE}), left(sentence, {_LONGEST_QUOTE})
FROM cited
JOIN (SELECT mention_key, start_char, end_char, text FROM mentions WHERE patient_key IN {_KEYS}) USING (mention_key)
ORDER BY {{order}}
""".format(order="decisive DESC, copied_forward, note_date DESC, mention_key")
_RAW_NOTES = f"""
SELECT patient_key, note_key, json_merge_patch(row, '{{"text": null}}')
FROM raw_notes WHERE state = 'published' AND patient_key IN {_KEYS}
ORDER BY note_date NULLS FIRST, note_key
"""
_FIRST_NOTES = f"""
SELECT problem_key, list(DISTINCT note_key) FROM problem_evidence
WHERE role <> 'refutes' AND patient_key IN {_KEYS} GROUP BY problem_key
"""
_DEMOGRAPHICS = ("patient_name", "birth_date", "sex", "mrn")


def _json(keys: Collection[str]) -> str:
    return msgspec.json.encode(list(keys)).decode()


def read_problems(con: Connection, patient_keys: Collection[str]) -> list[Problem]:
    columns = ", ".join(name for name in Problem.__struct_fields__ if name not in ("evidence", "patient"))
    query = f"SELECT {columns} FROM problems WHERE patient_key IN {_KEYS} ORDER BY problem_key"
    return [Problem(*row) for row in con.execute(query, {"keys": _json(patient_keys)}).fetchall()]


def cite(con: Connection, problems: list[Problem]) -> None:
    """Give the problems their evidence."""
    by_key = {problem.problem_key: problem for problem in problems}
    keys = {"keys": _json({problem.patient_key for problem in problems}), "problems": _json(by_key)}
    for problem_key, *row in con.execute(_EVIDENCE, keys).fetchall():
        by_key[problem_key].evidence.append(Evidence(*row))


def existing(con: Connection, problem_keys: Collection[str]) -> set[str]:
    """Those of `problem_keys` that any patient has."""
    query = f"SELECT problem_key FROM problems WHERE problem_key IN {_KEYS}"
    return {key for (key,) in con.execute(query, {"keys": _json(problem_keys)}).fetchall()} if problem_keys else set()


def reveal(con: Connection, problems: list[Problem]) -> None:
    """Give the problems their real patients, notes and dates, from the vault."""
    keys, decode = {"keys": _json({problem.patient_key for problem in problems})}, msgspec.json.decode
    notes, described = dict[str, NoteRow](), dict[str, list[NoteRow | PatientRow]]()
    for patient_key, note_key, row in con.execute(_RAW_NOTES, keys).fetchall():
        notes[note_key] = decode(row, type=NoteRow)
        described.setdefault(patient_key, []).append(notes[note_key])
    patients = dict[str, PatientRow]()
    charts = f"SELECT patient_key, patient_id, known FROM charts WHERE patient_key IN {_KEYS}"
    for patient_key, patient_id, known in con.execute(charts, keys).fetchall():
        rows = [*described.get(patient_key, ()), *decode(known, type=list[PatientRow])]
        # The last value wins: a patient table over a note, and the surviving record over a merged one.
        rows.sort(key=lambda row: row.patient_id == patient_id)
        latest = {name: value for row in rows for name in _DEMOGRAPHICS if (value := getattr(row, name))}
        patients[patient_key] = PatientRow(patient_id=patient_id, **latest)
    supporting = dict(con.execute(_FIRST_NOTES, keys).fetchall())
    for problem in problems:
        problem.patient = patients[problem.patient_key]
        dates = (notes[key].note_date for key in supporting.get(problem.problem_key, ()))
        problem.first_noted = min(filter(None, dates), default=None)
        for evidence in problem.evidence:
            evidence.note = notes[evidence.note_key]
