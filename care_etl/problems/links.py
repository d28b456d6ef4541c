"""Fills the slots of each problem's frame from the relations in the notes."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from care_etl.publish.notes import PublishedNote
from care_etl.publish.tables import PROBLEM_LINKS
from care_etl.store.schema import TableRow

_SLOT_OF_TAIL = {
    "treats": "treatment", "improves": "treatment", "fails": "treatment", "stopped_for": "treatment",
    "causes": "cause", "reveals": "proof", "suggests": "proof",
}  # fmt: skip
_BEFORE_DRUG = re.compile(r"\s*(?:of\s+)?", re.IGNORECASE)


class Named(NamedTuple):
    key: str
    name: str


def link_rows(note: PublishedNote, patient_key: str, problem_of: Mapping[int, Named]) -> Iterator[TableRow]:
    """`problem_of` gives the problem of each concept of the note that has one."""
    filled = set()
    for relation in note.relations:
        ends = [(relation.tail, _SLOT_OF_TAIL.get(relation.label), relation.head)]
        if relation.label == "causes":
            ends.append((relation.head, "associated", relation.tail))
        for own, slot, number in ends:
            problem, other, concept = problem_of.get(own), problem_of.get(number), note.concepts[number]
            if not (problem and slot) or problem == other or (problem.key, slot, number) in filled:
                continue
            if concept.assertion and not other:
                continue  # a hypothetical symptom proves and causes nothing
            filled.add((problem.key, slot, number))
            yield PROBLEM_LINKS, {
                "problem_key": problem.key,
                "slot": slot,
                "mention_key": note.mention_key(number),
                "note_key": note.key,
                "patient_key": patient_key,
                "note_date": note.date,
                "name": other.name if other else _words(note, number),
                "relation": relation.label,
                "dosage": _dosage(note, number) if concept.label == "treatment" else None,
                "other_problem_key": other and other.key,
                "rule_derived": relation.rule_derived,
            }  # fmt: skip


def _words(note: PublishedNote, number: int) -> str:
    concept = note.concepts[number]
    return " ".join(note.text[concept.start : concept.end].split())


def _dosage(note: PublishedNote, treatment: int) -> str | None:
    """The one just before it ("IV ceftriaxone"), and the run that follows it in its sentence."""
    concepts, found = note.concepts, []
    if _leads_treatment(note, treatment - 1):
        found.append(treatment - 1)
    for number in range(treatment + 1, len(concepts)):
        if concepts[number].label != "dosage" or concepts[number].sentence != concepts[treatment].sentence:
            break
        if not _leads_treatment(note, number):
            found.append(number)
    if len(found) > 1 and "from" in note.text[concepts[treatment].end : concepts[found[-2]].start].lower().split():
        found = found[-1:]  # "increased from 10 mg to 20 mg"
    return " ".join(_words(note, number) for number in found) or None


def _leads_treatment(note: PublishedNote, number: int) -> bool:
    if not 0 <= number < len(note.concepts) - 1:
        return False
    dosage, following = note.concepts[number : number + 2]
    is_pair = (dosage.label, following.label) == ("dosage", "treatment") and dosage.sentence == following.sentence
    return is_pair and bool(_BEFORE_DRUG.fullmatch(note.text, dosage.end, following.start))
