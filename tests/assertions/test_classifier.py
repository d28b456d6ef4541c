"""Each case is labelled inline. The models get only its text, and must find the spans too."""

import pytest

from care_etl.annotate import annotate
from care_etl.evaluation.inline import parse_note
from care_etl.models import Models
from care_etl.records import LabelledNote
from care_etl.resources import ModelFiles, shipped


def found(models, text, words):
    start = text.index(words)
    concepts = annotate(LabelledNote("note", text), models).concepts
    return next(concept for concept in concepts if concept.start < start + len(words) and start < concept.end)


@pytest.mark.parametrize(
    "marked",
    [
        "Duplex of the left calf is negative for {thrombosis|dis absent}.",
        "{Wheezing|sym absent}:none\n{Rash|sym}: present on both shins",
        "{Night sweats|sym absent}: No\n{Weight loss|sym}: Yes",
        "Reports {fatigue|sym} with no {palpitations|sym absent}.",
        "No improvement in her {psoriasis|dis} since spring.",
        "The warm swollen knee raises concern for {septic arthritis|dis uncertain}.",
        "Takes lisinopril for {hypertension|dis}. Family history of {melanoma|dis other}.",
        "Has {asthma|dis}. Denies {nausea|sym absent}, {dysuria|sym absent}, {vertigo|sym absent} and "
        "{tinnitus|sym absent}.",
        "These images do not allow us to exclude {osteomyelitis|dis uncertain}.",
        "Appetite is good, however {insomnia|sym} persists.",
        "Exam shows pallor but no {icterus|sym absent}, a loud {systolic murmur|sym}, and marked {ankle edema|sym}.",
        "Since she will not use the inhaler, her {asthma|dis} is poorly controlled.",
        "IMPRESSION:\n1.Small {hiatal hernia|dis}.\n2.No {hydronephrosis|dis absent}.",
        "Denies {cough|sym absent} but describes {heartburn|sym} most nights.",
        "Today\n-no {fever|sym absent}\n-3-week {cough|sym}\n-{Knee pain|sym} on stairs",
        "No {fracture|dis absent} seen\n  \n{Joint effusion|dis} at the elbow",
        "No bleeding since [DATE]. Colonoscopy showed {diverticulosis|dis}.",
        "{Smoking|sub hypothetical} status: not on file\n{Alcohol use|sub hypothetical}: Unknown\n{Cough|sym}: yes",
        "{Diabetes|dis hypothetical}: ____  {Asthma|dis hypothetical}: not assessed",
        "Assessment\n{Fever|sym}: unknown source, cultures sent.",
        "Walk-in with {otitis media|dis}.\nPLAN:\nAmoxicillin.",
        "FAMILY HISTORY\n{Colon cancer|dis other}\n\nASSESSMENT\n{Hemorrhoids|dis}",
        "Allergies: none known\nProblems: {epilepsy|dis}",
        "Family History:\nAssessment:\n{Atrial fibrillation|dis}, rate controlled.",
        "Mother reports he has {asthma|dis}.",
        "Her husband says that she has {dementia|dis}.",
        "His mother has {asthma|dis other}.",
        "No {rash|sym absent}, trace {edema|sym}.",
        "{Appendicitis|dis absent} was ruled out.",
        "{Pneumonia|dis past} has resolved.",
        "Call the office if {fever|sym hypothetical} develops.",
        "Risks of the operation include {infection|dis hypothetical} and {stroke|dis hypothetical}.",
        "Heparin for {DVT|dis hypothetical} prophylaxis.",
        "Due for {colon cancer|dis hypothetical} screening.",
        "Ondansetron 4 mg p.r.n. {nausea|sym hypothetical}.",
        "ALLERGIES: Penicillin causes {hives|sym hypothetical}.",
        "Chest film shows no {infiltrate|res absent} or {consolidation|res absent}.",
    ],
)
def test_assertion(models, marked):
    gold = parse_note(marked)
    for expected in gold.concepts:
        words = gold.text[expected.start : expected.end]
        concept = found(models, gold.text, words)
        assert (words, concept.assertion, concept.past) == (words, expected.assertion or "absent", expected.past)


def test_a_span_leaves_out_its_cue_and_names_it(models):
    text = "Reports fatigue with no palpitations."
    concept = found(models, text, "palpitations")
    assert (text[concept.start : concept.end], concept.cue) == ("palpitations", "no")


def test_a_relatives_illness_says_which_relative(models):
    text = "Her father had colon cancer and her maternal aunt had lupus."
    assert [found(models, text, words).relative for words in ("colon cancer", "lupus")] == ["father", "maternal aunt"]


def test_a_heading_is_the_cue_when_the_sentence_has_none(models):
    assert found(models, "FAMILY HISTORY:\nStroke and diabetes.", "diabetes").cue == "FAMILY HISTORY"


def test_a_normal_finding_after_a_denial_is_not_negated(models):
    assert found(models, "Abdomen: no guarding, soft, nontender.", "nontender").assertion is None


def test_a_sites_cue_wins_over_the_model(models, tmp_path):
    (tmp_path / "cues.tsv").write_text("meaning\tplace\tcues\nabsent\tafter\tstruck off\n")
    text = "Has gout, struck off."
    assert found(models, text, "gout").assertion == "present"
    concept = found(Models(ModelFiles((tmp_path,))), text, "gout")
    assert (concept.assertion, concept.cue) == ("absent", "struck off")


def test_the_shipped_folder_is_never_a_sites():
    assert ModelFiles((shipped("models"),)) == ModelFiles()


@pytest.mark.parametrize("lead", ["Advised to", "She is not ready to", "He is trying to", "He does not want to"])
def test_one_who_has_yet_to_quit_still_smokes(models, lead):
    smoking = found(models, f"{lead} quit smoking.", "smoking")
    assert (smoking.assertion, smoking.past) == ("present", False)
