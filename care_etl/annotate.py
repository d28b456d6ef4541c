"""Takes one text through the stages of a load, and maps the results back to its own offsets."""

from msgspec.structs import replace

from care_etl.deidentify.offsets import with_tags
from care_etl.learning.reading import Reading
from care_etl.models import Models
from care_etl.records import Concept, LabelledNote, Relation


def interpret(reading: Reading, models: Models) -> None:
    """Everything that follows once the concepts are known."""
    models.assertions(reading)
    models.coder(reading)
    models.relations(reading)


def annotate(note: LabelledNote, models: Models, *, given_concepts: bool = False) -> LabelledNote:
    [identifiers] = models.identifiers.in_chart([(note.text, models.identifiers.in_note(note.text))], known=())
    text, offsets = with_tags(note.text, identifiers)
    document = models.document(text)
    if not given_concepts:
        reading = models.concepts(document)
        interpret(reading, models)
        concepts = offsets.inverse().concepts(reading.concepts)
        return LabelledNote(note.id, note.text, identifiers, concepts, reading.relations)

    order = sorted(range(len(note.concepts)), key=lambda number: note.concepts[number].start)
    bare = (Concept(given.start, given.end, given.label) for given in map(note.concepts.__getitem__, order))
    reading = models.concepts(document, offsets.concepts(bare))
    interpret(reading, models)
    found = dict(zip(order, offsets.inverse().concepts(reading.concepts), strict=True))
    concepts = [replace(found[number], start=given.start, end=given.end) for number, given in enumerate(note.concepts)]
    relations: list[Relation] = [replace(r, head=order[r.head], tail=order[r.tail]) for r in reading.relations]
    return LabelledNote(note.id, note.text, identifiers, concepts, relations)
