"""The example queries, on a small clinic whose right answers are known."""

import re

import pytest

from care_etl.resources import shipped
from care_etl.sources.rows import Reject

EXAMPLES = {path.stem: path.read_text() for path in sorted(shipped("sql").glob("examples/*.sql"))}
DIABETES, HYPERTENSION = "{type 2 diabetes|dis =E11.9}", "{hypertension|dis =I10}"
JANUARY, MARCH = "2025-01-06", "2025-03-03"


@pytest.fixture(scope="module")
def clinic(make_clinic):
    clinic = make_clinic()
    note = clinic.note
    clinic.load(
        note(
            "ann1",
            f"Has {DIABETES}. {{Lisinopril|med fails:1}} did not control her {{hypertension|dis #1 =I10}}. "
            "Possible {pneumonia|dis uncertain =J18.9}. Mother had {breast cancer|dis other}. "
            "She {smokes|sub}. {Ejection fraction|test} is {30%|res}.",
        ),
        note(
            "bob1",
            f"Has {DIABETES}, {HYPERTENSION} and {{chronic kidney disease|dis =N18.9}}. "
            "Possible {pulmonary embolism|dis uncertain =I26.99}. No family history of {breast cancer|dis other}. "
            "Denies {heart failure|dis absent}. He {smokes|sub}. {EF|test} {55%|res}.",
        ),
        note(
            "cy1",
            f"Has {DIABETES}, {HYPERTENSION}, {{asthma|dis =J45.909}} and {{Zorbal syndrome|dis}}. "
            "Possible {lymphoma|dis uncertain =C85.90}. His wife has {breast cancer|dis other}. "
            "Denies {tobacco|sub absent}.",
        ),
        note(
            "di1", "Has {breast cancer|dis =C50.919}. Her sister had {breast cancer|dis other}. {EF|test} {>35%|res}."
        ),
    )
    clinic.load(
        note(
            "ann2",
            "{T2DM|dis =E11.9} is stable. {Amlodipine|med improves:1} controls the {HTN|dis #1 =I10}. "
            "{Lisinopril|med causes:2} gave her a {cough|sym #2 =R05.9}. The film shows {pneumonia|dis =J18.9}. "
            "{LVEF|test} rose from {30%|res} to {50%|res}.",
            MARCH,
        ),
        note(
            "bob2",
            "{Diabetes|dis =E11.9} and {HTN|dis =I10} are stable. New {heart failure|dis =I50.9}. "
            "{Pulmonary embolism|dis absent} was ruled out. Quit {smoking|sub past}. {EF|test} {30-35%|res}. "
            "Allergic to {penicillin|med allergy causes:1}, which gave {hives|sym #1 =L50.9}. "
            "{Warfarin|med causes:2} may bring {bleeding|sym hypothetical #2}.",
            MARCH,
        ),
        note("cy2", f"Seen again that day for {DIABETES} and {HYPERTENSION}."),
        Reject(reason="bad_date", message="Row 4 has a bad date.", origin="feed", raw="{}"),
    )
    clinic.site.cli("export")
    return clinic


@pytest.fixture
def answer(clinic):
    return lambda name, *columns: clinic.rows(EXAMPLES[name], *columns)


def test_who_has_a_code_a_chapter_or_a_ccsr_category(answer):
    assert answer("01_patients_by_code", "patient_key", "code") == [("bob", "I50.9")]
    assert answer("01_patients_by_chapter", "patient_key", "code") == [("ann", "J18.9"), ("cy", "J45.909")]
    assert answer("01_patients_by_ccsr", "patient_key", "ccsr") == [("bob", "CIR019")]


def test_a_patients_list_with_its_sentences(clinic):
    query = EXAMPLES["02_patient_list"].replace("min(patient_key)", f"'{clinic.key('di')}'").replace(" FROM notes", "")
    assert clinic.rows(query, "code", "sentence") == [("C50.919", "Has breast cancer.")]


def test_the_commonest_problems(clinic):
    first, second, third, *_ = clinic.site.query(EXAMPLES["03_commonest_problems"])
    assert first == {"code": "E11", "title": "Type 2 diabetes mellitus", "patients": 3, "share": 0.75}
    assert (second["code"], third["share"]) == ("I10", 0.25)


def test_first_and_last_noted(clinic, answer):
    dates = {"ann": (JANUARY, MARCH), "bob": (JANUARY, MARCH), "cy": (JANUARY, JANUARY)}
    expected = [(name, *(clinic.shifted(name, day) for day in days)) for name, days in dates.items()]
    assert answer("04_first_and_last_noted") == expected


def test_in_notes_but_not_billed(clinic, answer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "billing.csv").write_text("patient_id,service_date,icd10\nann,2025-01-06,E119\nbob,2025-01-06,I10\n")
    flags = "--out billing-keyed.parquet --date service_date --keep icd10"
    clinic.site.cli("pseudonymize", "billing.csv", *flags.split())
    assert answer("05_not_billed", "patient_key") == [("bob",), ("cy",)]


def test_two_problems_on_two_dates_without_a_third(answer):
    assert answer("06_cohort") == [("ann",)]


def test_treatments_and_outcomes(answer):
    assert answer("07_treatments") == [("amlodipine", "improved", 1), ("lisinopril", "failed", 1)]


def test_drug_effects_leave_out_allergies_and_warnings(answer):
    assert answer("08_drug_effects") == [("lisinopril", "Cough", 1)]


def test_what_became_of_suspicions(clinic, answer):
    assert answer("09_suspicions", "patient_key", "outcome", "decided_on") == [
        ("ann", "confirmed", clinic.shifted("ann", MARCH)),
        ("bob", "ruled_out", clinic.shifted("bob", MARCH)),
        ("cy", "not_followed_up", None),
    ]


def test_family_history_smoking_and_ejection_fraction(answer):
    assert answer("10_family_history") == [("ann", "mother", "breast cancer")]
    assert answer("10_smokers", "patient_key", "status") == [("ann", "current"), ("bob", "former")]
    assert answer("10_ejection_fraction", "patient_key", "result") == [("bob", "30-35%")]


def test_the_list_after_a_load_and_the_changes_since(answer):
    then = answer("11_list_after_load", "patient_key", "code")
    assert [code for name, code in then if name in ("ann", "bob")] == ["E11.9", "I10", "E11.9", "I10", "N18.9"]
    assert answer("11_changes_since_load", "patient_key", "change", "code", "certainty") == [
        ("ann", "added", "R05.9", "present"),
        ("ann", "changed", "J18.9", "present"),
        ("bob", "added", "I50.9", "present"),
        ("bob", "added", "L50.9", "present"),
        ("bob", "changed", "I26.99", "refuted"),
    ]


def test_whether_the_data_can_be_trusted(clinic, answer):
    assert answer("12_freshness", "load_id", "notes", "patients", "rejected_rows", "outdated_notes") == [
        (2, 7, 4, 1, 0)
    ]
    assert 0 <= answer("12_freshness", "hours_since_run")[0][0] < 1
    assert answer("12_rejects", "reason", "rows") == [("bad_date", 1)]
    assert answer("12_uncoded_terms") == [("zorbal syndrome", 1)]
    [sent] = clinic.home.exports.glob("default/*/Condition.ndjson")
    assert answer("12_exports", "target", "load_id", "new") == [("default", 2, len(sent.read_text().splitlines()))]


def test_the_docs_show_exactly_these_examples():
    page = (shipped("sql").parent / "docs" / "analysts.md").read_text()
    assert sorted(re.findall(r"```sql\n(.*?)```", page, re.DOTALL)) == sorted(EXAMPLES.values())
