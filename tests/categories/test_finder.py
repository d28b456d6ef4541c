from itertools import pairwise

import pytest

from care_etl.evaluation.inline import parse_note


def spans(concepts):
    return [(concept.start, concept.end, concept.label) for concept in concepts]


@pytest.mark.parametrize(
    "marked",
    [
        "{Cardiology|prac} started {metoprolol|med} {25 mg twice daily|dose} for {atrial fibrillation|dis}.",
        "{Hemoglobin|test} was {9.8|res}. He denies {alcohol|sub} and {chest pain|sym}.",
        "{Heart failure with preserved ejection fraction|dis} ({HFpEF|dis}) is stable.",
        "Ordered a {chest film|test} for the {cough|sym}. {Kidney disease|dis} ({CKD|dis}) is unchanged.",
        "{Imaging|test} confirms {superior mesenteric artery syndrome|dis}.",
        "",
        " \n ",
    ],
)
def test_spans_and_categories(models, marked):
    gold = parse_note(marked)
    assert spans(models.concepts(models.document(gold.text)).concepts) == spans(gold.concepts)


def test_spans_never_overlap(models):
    concepts = models.concepts(models.document("Known diabetic foot ulcer infection.")).concepts
    assert concepts
    assert all(first.end <= second.start for first, second in pairwise(concepts))


def test_a_note_longer_than_the_encoders_window_is_read_to_its_end(models):
    text = "She has hypertension. " * 2500
    concepts = models.concepts(models.document(text)).concepts
    assert [text[concept.start : concept.end] for concept in concepts] == ["hypertension"] * 2500
