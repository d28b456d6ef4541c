"""Decides what a target must be told, by comparing each pending patient's problems with the ledger."""

import hashlib
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import msgspec

from care_etl.export.conditions import Conditions, Parcel
from care_etl.export.ledger import Entry, Ledger
from care_etl.export.problems import Problem, cite, existing, read_problems, reveal
from care_etl.export.settings import Target, code_ranges
from care_etl.export.summary import Action, ExportSummary
from care_etl.export.validation import Validator
from care_etl.store.duck import Connection

PATIENTS_AT_ONCE = 2000


class Change(NamedTuple):
    action: Action
    parcel: Parcel
    entry: Entry
    """What the ledger says once the target has accepted it."""
    problem: Problem | None = None


def _digest(parcel: Parcel) -> bytes:
    """The Provenance is left out: it tells the time and the release, which are no reason to send anything."""
    return hashlib.sha256(msgspec.json.encode([parcel.condition, parcel.stubs])).digest()[:16]


class Changes:
    def __init__(self, target: Target, ledger: Ledger, conditions: Conditions, summary: ExportSummary) -> None:
        self._target, self._ledger, self._conditions, self._summary = target, ledger, conditions, summary
        self._included, self._excluded = code_ranges(target.codes), code_ranges(target.exclude_codes)

    def find(self, con: Connection) -> Iterator[Change]:
        validator, patients = Validator(), [""]
        while patients := self._ledger.pending(patients[-1], PATIENTS_AT_ONCE):
            for change in filter(None, self._of_patients(con, patients)):
                validator.check(change.parcel)
                yield change

    def _of_patients(self, con: Connection, patients: list[str]) -> Iterator[Change | None]:
        """In order of patient, since a folder remembers only the current patient's stubs."""
        problems = {problem.problem_key: problem for problem in read_problems(con, patients)}
        # By problem too: after a merge the ledger has it under the other patient.
        held = {entry.problem_key: entry for entry in self._ledger.entries(patients, list(problems))}
        wanted = [problem for key, problem in problems.items() if self._is_wanted(problem, held.get(key))]
        kept = {problem.problem_key for problem in wanted} | existing(con, held.keys() - problems.keys())
        unwanted = [entry for key, entry in held.items() if key not in kept]
        if wanted:
            cite(con, wanted)
            if self._target.identified:
                reveal(con, wanted)
        items: list[Problem | Entry] = [*wanted, *unwanted]
        for item in sorted(items, key=attrgetter("patient_key")):
            yield self._update(item, held.get(item.problem_key)) if isinstance(item, Problem) else self._withdraw(item)

    def _is_wanted(self, problem: Problem, held: Entry | None) -> bool:
        """A target that holds a problem hears that it was ruled out or is over, though it asked for neither."""
        target, is_held = self._target, bool(held and not held.withdrawn)
        if problem.review == "rejected" or problem.kind not in target.kind or not self._has_wanted_code(problem):
            return False
        if problem.certainty == "refuted":
            return is_held
        is_wanted = (
            problem.certainty in target.certainty
            and (is_held or problem.clinical_status in target.status)
            and (problem.listed or not target.listed_only)
            and (
                problem.is_confirmed
                or (not target.reviewed_only and (problem.confidence or 0) >= target.min_confidence)
            )
        )
        if is_wanted and not (problem.code or target.text):
            self._summary.uncoded += 1
            return False
        return is_wanted

    def _has_wanted_code(self, problem: Problem) -> bool:
        own, sent = problem.code, self._conditions.code(problem)
        if self._target.codes and own not in self._included and sent not in self._included:
            return False
        return not self._target.exclude_codes or (own not in self._excluded and sent not in self._excluded)

    def _update(self, problem: Problem, held: Entry | None) -> Change | None:
        parcel = self._conditions.current(problem)
        if (digest := _digest(parcel)) == (held and held.digest):
            return None
        patient_id = problem.patient.patient_id if problem.patient else None
        entry = Entry(problem.problem_key, problem.patient_key, patient_id, self._conditions.code(problem), digest)
        if problem.certainty == "refuted":
            return Change("refuted", parcel, entry, problem)
        return Change("updated" if held and held.accepted and not held.withdrawn else "new", parcel, entry, problem)

    def _withdraw(self, held: Entry) -> Change | None:
        if held.withdrawn and held.digest:
            return None
        parcel = self._conditions.withdrawn(held.problem_key, held.patient_key, held.patient_id, held.code)
        return Change("withdrawn", parcel, held._replace(digest=_digest(parcel), withdrawn=True))
