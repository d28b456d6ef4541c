import numpy as np
import pytest

from care_etl.evaluation.inline import parse_note
from care_etl.learning.reading import Reading
from care_etl.relations.plan import plan_links

GOUT, ASTHMA, DRUG, INHALER = "{Gout|dis}", "{Asthma|dis}", "{colchicine|med}", "{albuterol|med}"
BOTH = [("colchicine", "Gout"), ("albuterol", "Asthma")]
PLANS = {
    "numbered": (f"PLAN:\n1. {GOUT}. Start {DRUG}.\n2. {ASTHMA}. Continue {INHALER}.", BOTH),
    "numbered on one line": (f"ASSESSMENT AND PLAN: 1. {GOUT}. Start {DRUG}. 2. {ASTHMA}. Continue {INHALER}.", BOTH),
    "hashes and bullets": (f"A/P:\n# {GOUT}\n- {DRUG}\n# {ASTHMA}\n- stable\n- {INHALER}", BOTH),
    "bare headings": (f"Plan:\n{GOUT}:\n- {DRUG}\n{ASTHMA}:\n- {INHALER}", BOTH),
    "nested bullets": (f"Plan:\n- {GOUT}\n  - {DRUG}\n- {ASTHMA}\n  - {INHALER}", BOTH),
    "a plan under each heading": (f"Assessment:\n1. {GOUT}\nPlan: {DRUG}\n2. {ASTHMA}\nPlan: {INHALER}", BOTH),
    "an item that is no problem": (f"Plan:\n1. {GOUT}: {DRUG}.\n2. Health maintenance: {{flu shot|med}}.", BOTH[:1]),
    "a label that is no problem": (f"Plan:\n{GOUT}: {DRUG}.\nProphylaxis: {{heparin|med}}.", BOTH[:1]),
    "one plan for several problems": (f"Assessment:\n1. {GOUT}\n2. {ASTHMA}\nPlan: {DRUG}", []),
    "withheld": (f"Plan:\n1. {GOUT}. Stop {{HCTZ|med}}. Avoid {{aspirin|med}}. Start {DRUG}.", BOTH[:1]),
    "given for something else": (f"Plan:\n1. {GOUT}. {{Zofran|med treats:1}} for {{nausea|sym #1}}.", []),
    "a denied heading": (f"Plan:\n1. {{Gout|dis absent}} ruled out. Continue {INHALER}.", []),
    "outside a plan": (f"PMH:\n1. {GOUT}. {DRUG}.", []),
}


@pytest.mark.parametrize(("marked", "links"), PLANS.values(), ids=PLANS)
def test_treatments_under_a_heading_belong_to_its_problem(models, marked, links):
    note = parse_note(marked)
    reading = Reading(models.document(note.text), note.concepts, np.zeros((0, 0), np.float16), note.relations)
    words = [note.text[concept.start : concept.end] for concept in note.concepts]
    found = plan_links(reading)
    assert [(words[link.head], words[link.tail]) for link in found] == links
    assert all(link.rule_derived and link.label == "treats" for link in found)


def test_relations_fill_the_slots_of_a_frame(patient):
    patient.write(
        "The {film|test reveals:1} showed {pneumonia|dis #1 causes:2 =J18.9}, causing {cough|sym #2 =R05.9}. "
        "It cleared with {Levaquin|med improves:1}, which may cause {nausea|sym hypothetical suggests:1}."
    )
    names = {row["problem_key"]: row["name"] for row in patient.rows("problems")}
    assert {(names[row["problem_key"]], row["slot"], row["name"]) for row in patient.rows("problem_links")} == {
        ("Pneumonia", "proof", "film"),
        ("Pneumonia", "associated", "Cough"),
        ("Pneumonia", "treatment", "Levaquin"),
        ("Cough", "cause", "Pneumonia"),
    }


@pytest.mark.parametrize(
    ("marked", "dosage"),
    [
        ("{prednisone|med treats:1} {40 mg daily|dose} and {aspirin|med} {81 mg|dose}", "40 mg daily"),
        ("{IV|dose} {steroids|med treats:1} {for 3 days|dose}", "IV for 3 days"),
        ("{prednisone|med treats:1} and {IV|dose} {fluids|med}", None),
        ("{prednisone|med treats:1} raised from {10 mg|dose} to {20 mg|dose}", "20 mg"),
        ("{prednisone|med treats:1}. Then {2 tablets|dose}", None),
    ],
)
def test_a_treatment_takes_its_own_dosage(patient, marked, dosage):
    [link] = patient.write("For {gout|dis #1 =M10.9}, " + marked + ".").rows("problem_links")
    assert link["dosage"] == dosage
