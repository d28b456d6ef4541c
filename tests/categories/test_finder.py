from itertools import pairwise

import pytest

from care_etl.evaluation.inline import parse_note
from care_etl.models import Models
from care_etl.resources import ModelFiles


def spans(concepts):
    return [(concept.start, concept.end, concept.label) for concept in concepts]


@pytest.mark.parametrize(
    "marked",
    [
        "{Cardiology|prac} started {metoprolol|med} {25 mg twice daily|dose} for {atrial fibrillation|dis}.",
        "{Hemoglobin|test} was {9.8|res}. He denies {alcohol|sub} and {chest pain|sym}.",
        "Ordered a {chest film|test} for the {cough|sym}. {Kidney disease|dis} ({CKD|dis}) is unchanged.",
        "{Imaging|test} confirms {superior mesenteric artery syndrome|dis}.",
        "",
        " \n ",
    ],
)
def test_spans_and_categories(models, marked):
    gold = parse_note(marked)
    assert spans(models.concepts(models.document(gold.text)).concepts) == spans(gold.concepts)


def test_a_long_name_is_one_span_and_one_problem_with_its_abbreviation(site):
    site.load({"text": "Heart failure with preserved ejection fraction (HFpEF) is stable. HFpEF plan unchanged."})
    mentions = site.column("SELECT text FROM problem_evidence JOIN mentions USING (mention_key) ORDER BY start_char")
    assert mentions == ["Heart failure with preserved ejection fraction", "HFpEF", "HFpEF"]
    assert site.column("SELECT code FROM problems") == ["I50.30"]


def test_spans_never_overlap(models):
    concepts = models.concepts(models.document("Known diabetic foot ulcer infection.")).concepts
    assert concepts
    assert all(first.end <= second.start for first, second in pairwise(concepts))


def test_a_note_longer_than_the_encoders_window_is_read_to_its_end(models):
    text = "She has hypertension. " * 2500
    concepts = models.concepts(models.document(text)).concepts
    assert [text[concept.start : concept.end] for concept in concepts] == ["hypertension"] * 2500


def test_a_sites_term_is_found_where_the_tagger_sees_nothing(models, tmp_path):
    (tmp_path / "terms").mkdir()
    (tmp_path / "terms" / "ours.tsv").write_text("code\tname\tterms\nF05\tDelirium\tcode violet|VIO\n")
    text = "Had a code violet, and VIO again. Spoke of vio and the weather."
    assert spans(models.concepts(models.document(text)).concepts) != [(6, 17, "disease"), (23, 26, "disease")]
    found = Models(ModelFiles((tmp_path,))).concepts(models.document(text)).concepts
    assert spans(found)[:2] == [(6, 17, "disease"), (23, 26, "disease")]
    assert all(concept.confidence < 1 for concept in found[2:])


@pytest.mark.parametrize(
    ("text", "categories"),
    [
        ("Metastatic breast cancer to bone.", ["C50", "C79"]),
        ("Prostate cancer metastatic to bone.", ["C61", "C79"]),
        ("Colon cancer metastatic to the liver.", ["C18", "C78"]),
        ("Metastatic colon cancer to the liver.", ["C18", "C78"]),
        ("Metastatic lung cancer to the brain.", ["C34", "C79"]),
    ],
)
def test_a_cancer_and_its_metastasis_each_get_a_code(site, text, categories):
    site.load({"text": f"Assessment: {text}"})
    assert site.column("SELECT left(code, 3) FROM active_problems ORDER BY 1") == categories
