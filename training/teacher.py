"""Unlabelled text, labelled by the whole pipeline for the next network to learn from."""

from random import Random

from care_etl.deidentify.offsets import with_tags
from care_etl.models import Models
from care_etl.records import LabelledNote
from training import data

_OPERATIONS, _NARRATIVES = 200, 2500


def taught_notes(teacher: Models) -> list[LabelledNote]:
    random, labelled = Random(data.SEED), {note.text for note in data.labelled_notes()}
    reports = list(data.records("unlabelled/mtsamples"))
    # Operation notes are over half of the reports, and say little about problems.
    texts = [report["text"] for report in reports if "Surgery" not in report["specialties"]]
    texts += random.sample([report["text"] for report in reports if "Surgery" in report["specialties"]], _OPERATIONS)
    texts += data.unlabelled_texts("aci_bench") + random.sample(data.unlabelled_texts("vaers"), _NARRATIVES)
    return [_labelled(text, teacher) for text in texts if text not in labelled]


def _labelled(raw: str, teacher: Models) -> LabelledNote:
    text, _ = with_tags(raw, teacher.identifiers.in_note(raw))
    reading = teacher.concepts(teacher.document(text))
    teacher.assertions(reading)
    teacher.relations(reading)
    for concept in reading.concepts:
        if concept.rule_derived:
            concept.assertion = None
    stated = [relation for relation in reading.relations if not relation.rule_derived]
    return LabelledNote("taught", text, [], reading.concepts, stated)
