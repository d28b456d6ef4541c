"""Reads notes whose labels are written inline: `{Levaquin|med treats:1} for {pneumonia|dis #1 =J18.9}`."""

import re
from collections.abc import Iterator
from typing import cast

from care_etl.deidentify.offsets import substitute
from care_etl.errors import CareEtlError
from care_etl.records import (
    ASSERTED_CATEGORIES,
    ASSERTIONS,
    IDENTIFIER_CLASSES,
    RELATION_KINDS,
    Assertion,
    Category,
    Concept,
    Identifier,
    LabelledNote,
    Relation,
    RelationKind,
    Span,
)

_CATEGORIES: dict[str, Category] = {
    "dis": "disease", "sym": "symptom", "med": "treatment", "dose": "dosage",
    "test": "test", "res": "result", "sub": "substance", "prac": "practitioner",
}  # fmt: skip
_ASSERTIONS: dict[str, Assertion] = {**{name: name for name in ASSERTIONS}, "other": "someone_else"}
_LABEL = re.compile(r"\{([^{}|]+)\|([^{}|]+)\}")
_NOTE_START = re.compile(r"^=== *(\S+) *\n", re.MULTILINE)
_TITLE = re.compile(r"\b(?:drs?\.?|doctor)\s*$", re.IGNORECASE)


def parse_notes(batch: str) -> Iterator[LabelledNote]:
    """Each note of a batch starts with a line `=== id`."""
    parts = _NOTE_START.split(batch)
    for name, marked in zip(parts[1::2], parts[2::2], strict=True):
        yield parse_note(marked.rstrip() + "\n", name)


def parse_note(marked: str, name: str = "note") -> LabelledNote:
    matches = list(_LABEL.finditer(marked))
    text, offsets = substitute(marked, [Span(*match.span()) for match in matches], (match[1] for match in matches))
    note = LabelledNote(name, text)
    numbered: dict[str, int] = {}
    links: list[tuple[int, str, str]] = []
    for match in matches:
        start, end = offsets.span(*match.span())
        start, end = end - len(match[1].lstrip()), start + len(match[1].rstrip())
        kind, *attributes = match[2].split()
        if kind in IDENTIFIER_CLASSES:
            note.phi.append(Identifier(start, end, kind))
            title = _TITLE.search(text, max(start - 9, 0), start) if kind == "doctor" else None
            if title and not (note.concepts and note.concepts[-1].end > title.start()):
                note.concepts.append(Concept(title.start(), end, "practitioner"))
            continue
        if kind not in _CATEGORIES:
            raise CareEtlError(f"The label at character {match.start()} has an unknown kind. See the labelling guide.")
        concept = Concept(start, end, _CATEGORIES[kind], past="past" in attributes, allergy="allergy" in attributes)
        if concept.label in ASSERTED_CATEGORIES:
            concept.assertion = next((_ASSERTIONS[word] for word in attributes if word in _ASSERTIONS), "present")
        for word in attributes:
            relation, _, targets = word.partition(":")
            if word.startswith("=") and word != "=none":
                concept.code = word[1:]
            elif word.startswith("#"):
                numbered[word[1:]] = len(note.concepts)
            elif relation in RELATION_KINDS:
                links += [(len(note.concepts), relation, target) for target in targets.split(",")]
        note.concepts.append(concept)
    if any(target not in numbered for _, _, target in links):
        raise CareEtlError("A relation points at a number that no concept has. Give its target that #number.")
    note.relations = [Relation(head, numbered[target], cast(RelationKind, kind)) for head, kind, target in links]
    return note
