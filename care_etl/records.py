"""What the stages find in a note. Offsets count characters from 0 and exclude the end."""

from typing import Literal, get_args

from msgspec import Struct

IdentifierClass = Literal["patient", "doctor", "hospital", "location", "date", "age", "id", "phone", "contact"]
Category = Literal["disease", "symptom", "treatment", "dosage", "test", "result", "substance", "practitioner"]
Assertion = Literal["present", "absent", "uncertain", "hypothetical", "someone_else"]
RelationKind = Literal["treats", "improves", "fails", "causes", "stopped_for", "reveals", "investigates", "suggests"]

IDENTIFIER_CLASSES: tuple[IdentifierClass, ...] = get_args(IdentifierClass)
CATEGORIES: tuple[Category, ...] = get_args(Category)
ASSERTIONS: tuple[Assertion, ...] = get_args(Assertion)
RELATION_KINDS: tuple[RelationKind, ...] = get_args(RelationKind)

PROBLEM_CATEGORIES = frozenset({"disease", "symptom"})
ASSERTED_CATEGORIES = PROBLEM_CATEGORIES | {"substance"}

_TREATMENT_RELATIONS: tuple[RelationKind, ...] = ("treats", "improves", "fails", "causes", "stopped_for")
RELATIONS_BY_PAIR: dict[tuple[Category, Category], tuple[RelationKind, ...]] = {
    ("treatment", "disease"): _TREATMENT_RELATIONS,
    ("treatment", "symptom"): _TREATMENT_RELATIONS,
    ("test", "disease"): ("reveals", "investigates"),
    ("disease", "symptom"): ("causes",),
    ("symptom", "disease"): ("suggests",),
}


class Span(Struct, omit_defaults=True, gc=False):
    start: int
    end: int


class Identifier(Span):
    label: IdentifierClass


class Concept(Span):
    label: Category
    assertion: Assertion | None = None
    past: bool = False
    allergy: bool = False
    code: str | None = None
    cue: str | None = None
    relative: str | None = None
    section: str | None = None
    sentence: tuple[int, int] | None = None
    confidence: float | None = None
    """The chance that both the category and the assertion are right."""
    code_confidence: float | None = None
    rule_derived: bool = False
    """The assertion goes beyond the labelling guide (a negated result), so figures leave it out."""

    @property
    def is_patients_problem(self) -> bool:
        """Only these mentions are coded, and only they start a problem."""
        return self.label in PROBLEM_CATEGORIES and self.assertion in ("present", "uncertain")


class Relation(Struct, omit_defaults=True, gc=False):
    """`head` and `tail` are positions in the note's concepts."""

    head: int
    tail: int
    label: RelationKind
    confidence: float | None = None
    rule_derived: bool = False


class LabelledNote(Struct):
    """A note with labels on its raw text: gold data, a reviewer's correction, or the output of `annotate`."""

    id: str | int
    text: str
    phi: list[Identifier] = []
    concepts: list[Concept] = []
    relations: list[Relation] = []
