"""Reads a patient's problems from the warehouse as frames: each with its treatments, causes, proof and evidence."""

from datetime import date
from typing import Any

import msgspec
from msgspec import Struct

from care_etl.store.duck import Connection

_SLOTS = {"treatment": "treatments", "cause": "causes", "associated": "associated_problems", "proof": "proof"}
_PROBLEM_ORDER = """listed DESC, list_position(['active', 'remission', 'inactive', 'resolved'], clinical_status),
    certainty, kind, last_noted DESC, name, problem_key"""


class Link(Struct, omit_defaults=True):
    """A row of `problem_frames`."""

    name: str
    outcome: str | None = None
    dosage: str | None = None
    other_problem_key: str | None = None
    rule_derived: bool = False
    last_noted: date | None = None


class Evidence(Struct):
    """A row of `problem_evidence`."""

    mention_key: str
    note_key: str
    note_date: date | None
    role: str
    copied_forward: bool
    decisive: bool
    sentence: str


class Frame(Struct):
    """A row of `problems`, with all that is linked to it."""

    problem_key: str
    patient_key: str
    name: str
    kind: str
    code: str | None
    certainty: str
    doubt: str | None
    clinical_status: str
    status_reason: str
    history_only: bool
    listed: bool
    first_noted: date | None
    last_noted: date | None
    confidence: float | None
    treatments: list[Link] = []
    causes: list[Link] = []
    associated_problems: list[Link] = []
    proof: list[Link] = []
    evidence: list[Evidence] = []
    """Oldest first."""


def patient_frames(con: Connection, patient_key: str) -> list[Frame]:
    """Every problem of the patient, listed and active ones first. `con` comes from `open_catalog`."""

    def rows(table: str, order: str) -> list[dict[str, Any]]:
        result = con.execute(f"SELECT * FROM {table} WHERE patient_key = ? ORDER BY {order}", [patient_key])
        columns = [column[0] for column in result.description]
        return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]

    frames = {row["problem_key"]: msgspec.convert(row, Frame) for row in rows("problems", _PROBLEM_ORDER)}
    for row in rows("problem_frames", "last_noted DESC, lower(name)"):
        getattr(frames[row["problem_key"]], _SLOTS[row["slot"]]).append(msgspec.convert(row, Link))
    for row in rows("problem_evidence", "note_date NULLS FIRST, note_key, length(mention_key), mention_key"):
        frames[row["problem_key"]].evidence.append(msgspec.convert(row, Evidence))
    return list(frames.values())
