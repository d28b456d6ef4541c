import pytest

from care_etl.resources import ModelFiles

ONE_PROBLEM = {
    "synonyms": ("Has {HTN|dis =I10}. Her {hypertension|dis =I10} is mild.", "I10"),
    "the pain": ("Has {chest pain|sym =R07.9}. The {pain|sym =R52} is dull.", "R07.9"),
    "the pain, coded by guess": ("Has {chest pain|sym =R07.9}. The {pain|sym =R10.9} is dull.", "R07.9"),
    "a chain": ("{Left knee pain|sym =M25.562}. {Knee pain|sym =M25.569} at night. The {pain|sym =R52}.", "M25.562"),
    "diabetes beside type 2": ("{Diabetes|dis =E11.9}. Has {type 2 diabetes|dis =E11.9}.", "E11.9"),
    "diabetes beside type 1": ("Has {type 1 diabetes|dis =E10.9}. His {diabetes|dis =E11.9} is brittle.", "E10.9"),
    "anemia": ("{Anemia|dis =D64.9}. Labs show {iron deficiency anemia|dis =D50.9}.", "D50.9"),
    "same category": ("{Back pain|sym =M54.9}. Has {low back pain|sym =M54.50}.", "M54.50"),
    "a site": ("{Ganglion of the left wrist|dis =M67.432}. The {ganglion|dis =M67.40} was excised.", "M67.432"),
    "a stage": ("{CKD stage 3|dis =N18.30}. {CKD|dis =N18.9} is stable.", "N18.30"),
    "one tumour": (
        "A {right lung mass|dis =R91.8}. Biopsy: {adenocarcinoma|dis =C80.1}. The {tumor|dis =D49.9} is small. "
        "Impression: {non-small cell lung cancer|dis =C34.91}.",
        "C34.91",
    ),
    "a histology": ("{Tonsil cancer|dis =C09.9}. Biopsy shows {squamous cell carcinoma|dis =C44.92}.", "C09.9"),
    "uncoded once": ("Has {gout|dis =M10.9}. The {gout|dis} is quiet.", "M10.9"),
    "uncoded": ("Has {Zorvat syndrome|dis}. {ZORVAT SYNDROME|dis} is stable.", None),
}
APART = {
    "types": "{Type 1 diabetes|dis =E10.9}. {Type 2 diabetes|dis =E11.9}. {Diabetes|dis =E11.9}.",
    "sides": "{Left knee pain|sym =M25.562}. {Right knee pain|sym =M25.561}. The {knee pain|sym =M25.569} is bad.",
    "sides that the code lacks": "{Left inguinal hernia|dis =K40.90} and {right inguinal hernia|dis =K40.90}.",
    "sides of a cancer": "{Left breast cancer|dis =C50.912} and {right breast cancer|dis =C50.911}.",
    "terms of one code": "{Gastroenteritis|dis =K52.9} and {inflammatory bowel disease|dis =K52.9}.",
    "a catch-all code": "{Splenic cleft|dis =D73.89} and {perisplenitis|dis =D73.89}.",
    "one category": "{Atrial fibrillation|dis =I48.91} and {atrial flutter|dis =I48.92}.",
    "a complication": "{Diabetes|dis =E11.9} with {diabetic neuropathy|dis =E11.40}.",
    "a suspected cause": "Has {anemia|dis =D64.9}. Possible {iron deficiency anemia|dis uncertain =D50.9}.",
    "a suspected cancer": "A {lung mass|dis =R91.8}, suspicious for {lung cancer|dis uncertain =C34.90}.",
    "a pain with its own place": "Has {chest pain|sym =R07.9}. The {pain|sym =M25.562} in the left knee is old.",
    "a symptom and a sign": "{Abdominal pain|sym =R10.9} and {epigastric tenderness|sym =R10.816}.",
    "a metastasis": "{Breast cancer|dis =C50.919} with {bone metastases|dis =C79.51}.",
}


@pytest.mark.parametrize(("note", "code"), ONE_PROBLEM.values(), ids=ONE_PROBLEM)
def test_mentions_of_one_problem_are_one_row(patient, note, code):
    assert patient.write(note).column("code") == [code]
    assert len(patient.rows("problem_evidence")) == note.count("{")


@pytest.mark.parametrize("note", APART.values(), ids=APART)
def test_different_problems_stay_apart(patient, note):
    assert len(set(patient.write(note).column("name"))) == len(patient.column("name")) == 2


def test_the_pain_is_the_nearest_pain_before_it(patient):
    patient.write("{Chest pain|sym =R07.9} and {ear pain|sym =H92.09}. The {pain|sym =R52} throbs.")
    _, ear, pain = (row["problem_key"] for row in patient.rows("problem_evidence"))
    assert pain == ear


def test_rules_that_go_in_a_circle_still_give_one_problem(new_patient, tmp_path):
    rules = "reach\twords\tcodes\tspecific\nchart\t\tL70\tL71\nchart\t\tL71\tL70\n"
    (tmp_path / "problem_generics.tsv").write_text(rules)
    patient = new_patient(files=ModelFiles((tmp_path,))).write("{Acne|dis =L70.9}. {Rosacea|dis =L71.9}.")
    assert len(patient.rows("problems")) == 1


def test_a_name_claims_no_more_than_the_words_and_the_code(patient):
    assert patient.write("{Neck ligament injury|dis =S13.4XXA}.").column("name") == [
        "Sprain of ligaments of cervical spine"
    ]


def test_a_complication_takes_the_type_of_the_patients_diabetes(patient):
    patient.write("{Diabetic neuropathy|dis =E11.40}.").write("{Type 1 diabetes|dis =E10.9}.", "2026-02-01")
    assert patient.column("code") == ["E10.40", "E10.9"]
    assert patient.write("{T2DM|dis =E11.9}.", "2026-03-01").column("code") == ["E11.40", "E10.9", "E11.9"]


def test_a_title_keeps_its_organ(patient):
    [name] = patient.write("{Sarcomatoid carcinoma|dis =C34.32}.").column("name")
    assert name == "Malignant neoplasm of lower lobe, bronchus or lung, left"


def test_a_later_stage_replaces_an_earlier_one(patient):
    patient.write("{CKD stage 3|dis =N18.30}.", "2024-01-01").write("{CKD stage 4|dis =N18.4}.", "2025-01-01")
    assert patient.write("{CKD|dis =N18.9}.", "2026-01-01").column("code") == ["N18.4"]


def test_a_flare_gives_its_code_back(patient):
    patient.write("Has {COPD|dis =J44.9}.", "2025-01-01").write("{COPD exacerbation|dis =J44.1}.", "2025-02-01")
    assert patient.column("code") == ["J44.1"]
    assert patient.write("Feels well.", "2025-06-01").column("code") == ["J44.9"]


def test_a_suspected_type_does_not_recode_a_certain_problem(patient):
    patient.write("Has {heart failure|dis =I50.9}. Possibly {diastolic heart failure|dis uncertain =I50.30}.")
    assert (patient.problem["code"], patient.problem["certainty"]) == ("I50.9", "present")


def test_a_new_mass_is_not_the_cancer_that_was_cured(patient):
    patient.write("{Lung cancer|dis =C34.90}, in remission.", "2024-01-01").write("A {lung nodule|dis =R91.1}.")
    assert patient.column("clinical_status") == ["remission", "active"]


def test_a_new_pneumonia_is_not_last_years_aspiration(patient):
    patient.write("{Aspiration pneumonia|dis =J69.0}.", "2024-01-01").write("Has {pneumonia|dis =J18.9}.")
    assert patient.column("code") == ["J69.0", "J18.9"]


@pytest.mark.parametrize("code", ["I42.0", "M54.5"], ids=["withdrawn", "header"])
def test_a_code_that_cannot_be_billed_is_not_published(patient, code):
    problem = patient.write("Has {a problem|dis =CODE}.".replace("CODE", code)).problem
    assert (problem["code"], problem["listed"]) == (None, True)
    assert problem["name"]
