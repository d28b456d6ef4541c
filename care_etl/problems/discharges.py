"""Finds the suspicions on admission that a discharge diagnosis no longer holds."""

import re
from bisect import bisect_right

from care_etl.problems.mentions import NARRATIVE, Mention
from care_etl.publish.notes import PublishedNote

_LONGEST_STAY = 30  # days; used where the notes have no encounter id
_DISCHARGE_HEADING = re.compile(r"discharge (?:diagnos|dx|summary)|diagnos[ie]s (?:on|at) discharge", re.IGNORECASE)
_ADMISSION_TYPE = re.compile(r"admi(?:ssion|t)|h ?& ?p|history and physical|\bed\b|emergency", re.IGNORECASE)


def is_discharge_summary(note: PublishedNote) -> bool:
    return "discharge" in (note.type or "").lower()


class Discharges:
    def __init__(self, notes: list[PublishedNote]) -> None:
        self._notes = notes
        self._conclusive = {
            order
            for order, note in enumerate(notes)
            if any(concept.section == "discharge_diagnosis" for concept in note.concepts)
        }
        """Operative notes too: their postoperative diagnosis outranks their own preoperative one."""
        self._summaries = [
            order
            for order, note in enumerate(notes)
            if is_discharge_summary(note) or (order in self._conclusive and _DISCHARGE_HEADING.search(note.text))
        ]

    def dropped(self, suspicion: Mention, last_mention: Mention) -> bool:
        """`suspicion` has the last word on a problem; `last_mention` may be a later copy of it."""
        if suspicion.note_order in self._conclusive:
            return suspicion.rank <= NARRATIVE
        after = bisect_right(self._summaries, suspicion.note_order)
        if after == len(self._summaries):
            return False
        if last_mention.note_order >= self._summaries[after] and last_mention.rank > NARRATIVE:
            return False
        admission, summary = suspicion.note, self._notes[self._summaries[after]]
        if admission.encounter_id and summary.encounter_id:
            return admission.encounter_id == summary.encounter_id
        if not (admission.true_date and summary.true_date):
            return False
        was_admitted = suspicion.concept.section == "admission_diagnosis" or _ADMISSION_TYPE.search(
            admission.type or ""
        )
        return bool(was_admitted) and (summary.true_date - admission.true_date).days <= _LONGEST_STAY
