import pytest

from care_etl.annotate import annotate
from care_etl.evaluation.inline import parse_note


@pytest.mark.parametrize(
    "marked",
    [
        "She takes {metformin|med treats:1} for {diabetes|dis #1} and {sertraline|med treats:2} for {anxiety|dis #2}.",
        "The {headache|sym #1} improved with {ibuprofen|med improves:1}.",
        "The {fever|sym #1} persisted despite {ceftriaxone|med fails:1}.",
        "He developed a {rash|sym #1} from {amoxicillin|med causes:1}.",
        "{Warfarin|med stopped_for:1} was held because of {GI bleeding|dis #1}.",
        "A {CT scan|test reveals:1} showed {diverticulitis|dis #1}.",
        "We will obtain an {ultrasound|test investigates:1} to rule out {gallstones|dis uncertain #1}.",
        "{Dyspnea|sym #1} secondary to {heart failure|dis causes:1}.",
        "{Right lower quadrant pain|sym suggests:1} is suggestive of {appendicitis|dis uncertain #1}.",
        "The {CT scan|test} showed no {appendicitis|dis absent}.",
    ],
)
def test_relations(models, marked):
    gold = parse_note(marked)
    found = annotate(gold, models, given_concepts=True).relations
    assert {(r.head, r.tail, r.label) for r in found} == {(r.head, r.tail, r.label) for r in gold.relations}
