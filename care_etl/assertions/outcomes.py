"""The assertion classifier's labels: the five assertions, `past`, and whether a treatment is an allergen."""

from typing import cast

from care_etl.records import ASSERTED_CATEGORIES, ASSERTIONS, Assertion, Category, Concept

PROBLEM_OUTCOMES = (*ASSERTIONS, "past")
TREATMENT_OUTCOMES = ("given", "allergy")
OUTCOMES = PROBLEM_OUTCOMES + TREATMENT_OUTCOMES


def outcomes_for(category: Category) -> tuple[str, ...]:
    if category == "treatment":
        return TREATMENT_OUTCOMES
    return PROBLEM_OUTCOMES if category in ASSERTED_CATEGORIES else ()


def outcome_of(concept: Concept) -> str | None:
    if concept.label == "treatment":
        return TREATMENT_OUTCOMES[concept.allergy]
    return "past" if concept.past and concept.assertion == "present" else concept.assertion


def set_outcome(concept: Concept, outcome: str) -> None:
    concept.allergy, concept.past = outcome == "allergy", outcome == "past"
    if outcome in PROBLEM_OUTCOMES:
        concept.assertion = "present" if concept.past else cast(Assertion, outcome)
