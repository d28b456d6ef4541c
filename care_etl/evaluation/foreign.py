"""Builds a labelled note from another tool's annotations, and translates their label names."""

import logging
from functools import cache
from pathlib import Path

from care_etl.errors import CareEtlError
from care_etl.records import (
    ASSERTED_CATEGORIES,
    ASSERTIONS,
    CATEGORIES,
    IDENTIFIER_CLASSES,
    RELATION_KINDS,
    Assertion,
    Category,
    Concept,
    Identifier,
    IdentifierClass,
    LabelledNote,
    Relation,
    RelationKind,
)
from care_etl.resources import ModelFiles
from care_etl.text.tokens import words_of

_OTHER_NAMES: dict[IdentifierClass, str] = {
    "doctor": "username",
    "hospital": "organization department",
    "location": "street city state country zip room location-other",
    "id": "ssn medicalrecord healthplan account license vehicle device bioid idnum",
    "phone": "fax",
    "contact": "email url ipaddr ipaddress",
}
_IDENTIFIERS = {name: own for own in IDENTIFIER_CLASSES for name in (own, *_OTHER_NAMES.get(own, "").split())}
_CATEGORIES: dict[str, Category] = {name: name for name in CATEGORIES}
_ASSERTIONS: dict[str, Assertion] = {
    **{name: name for name in ASSERTIONS},
    "negated": "absent", "negation": "absent", "possible": "uncertain", "speculation": "uncertain",
    "conditional": "present", "associated_with_someone_else": "someone_else",
}  # fmt: skip
_RELATIONS: dict[str, RelationKind] = {
    **{name: name for name in RELATION_KINDS},
    "trap": "treats", "trip": "improves", "trwp": "fails", "trcp": "causes", "trnap": "stopped_for",
    "terp": "reveals", "tecp": "investigates",
}  # fmt: skip
_OLDEST_UNPROTECTED_AGE = 89


def exact_text(path: Path) -> str:
    """Offsets count carriage returns too."""
    return path.read_bytes().decode("utf-8")


class ForeignNote:
    """Spans are known by the `key` that their file gives them."""

    def __init__(self, name: str, text: str) -> None:
        self.note = LabelledNote(name, text)
        self._positions: dict[str, int] = {}

    def add_span(self, key: str, kind: str, start: int, end: int, where: str) -> None:
        if not 0 <= start < end <= len(self.note.text):
            raise CareEtlError(f"{where}: a span lies outside the text. Check that the text is the one annotated.")
        kind, words = kind.lower(), self.note.text[start:end]
        if kind in _IDENTIFIERS:
            if not (kind == "age" and words.isdecimal() and int(words) <= _OLDEST_UNPROTECTED_AGE):
                self.note.phi.append(Identifier(start, end, _IDENTIFIERS[kind]))
        elif not (category := _problem_kind(words) if kind == "problem" else _CATEGORIES.get(kind)):
            _left_out(kind)
        elif key not in self._positions:
            self._positions[key] = len(self.note.concepts)
            self.note.concepts.append(
                Concept(start, end, category, "present" if category in ASSERTED_CATEGORIES else None)
            )

    def concept(self, key: str) -> Concept | None:
        return self.note.concepts[self._positions[key]] if key in self._positions else None

    def add_attribute(self, key: str, name: str) -> None:
        if not (concept := self.concept(key)):
            return
        if (name := name.lower()) in ("past", "allergy"):
            setattr(concept, name, True)
        elif name in _ASSERTIONS and concept.assertion:
            concept.assertion = _ASSERTIONS[name]
        else:
            _left_out(name)

    def add_relation(self, kind: str, head: str, tail: str) -> None:
        if kind.lower() not in _RELATIONS:
            _left_out(kind)
        elif head in self._positions and tail in self._positions:
            ends = self._positions[head], self._positions[tail]
            self.note.relations.append(Relation(*ends, _RELATIONS[kind.lower()]))


@cache
def _left_out(name: str) -> None:
    """Cached, so that each label is reported once."""
    logging.getLogger(__name__).warning("The label %r has no counterpart in care-etl, and is left out.", name[:32])


@cache
def _kinds_of_terms() -> dict[tuple[str, ...], Category]:
    rows = ModelFiles().rows("terms/*.tsv", "code", "terms")
    return {
        words_of(term): "symptom" if code[:1] == "R" else "disease" for code, terms in rows for term in terms.split("|")
    }


def _problem_kind(phrase: str) -> Category:
    """i2b2 has one class for both, so the longest known term that ends the phrase decides."""
    words, kinds = words_of(phrase), _kinds_of_terms()
    return next((kinds[words[first:]] for first in range(len(words)) if words[first:] in kinds), "disease")
