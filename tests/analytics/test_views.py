import pytest

from care_etl.analytics.comments import described_tables
from care_etl.analytics.dictionary import data_dictionary
from care_etl.resources import shipped
from care_etl.store.catalog import open_catalog

FAMILY = {
    "Father had {HTN|dis other}.": ["I10"],
    "Family history of {Zorbal syndrome|dis other}.": [None],
    "Family history is negative for {gout|dis other} and {asthma|dis other}.": [],
    "No {gout|dis other} in the family, but her mother has {diabetes|dis other}.": ["E11.9"],
    "Family history of {stroke|dis other}: no.": [],
    "A maternal aunt had {asthma|dis other}.": ["J45.909"],
    "No family here; his roommate has {gout|dis other}.": [],
    "A classmate has {influenza|dis other}.": [],
    "Café visit. Mother doesn't have {asthma|dis other}.": [],
}
SMOKING = {
    ("Quit {smoking|sub past} after years of {cigarettes|sub}.",): ["former"],
    ("He {smokes|sub}.", "Denies {tobacco|sub absent}."): ["former"],
    ("Quit {smoking|sub past}.", "He {smokes|sub} again."): ["current"],
    ("She {smoked|sub} for years. She does not {smoke|sub absent}.",): ["former"],
    ("A {nonsmoker|sub absent}.",): ["denies"],
    ("Has {nicotine dependence|dis =F17.200}.",): ["current"],
    ("He {smokes|sub} {marijuana|sub} and drinks {beer|sub}.",): [],
    ("Uses {chewing tobacco|sub}.",): [],
    ("His father {smokes|sub other}.",): [],
}
GOUT, POSSIBLE_GOUT = "Has {gout|dis =M10.9}.", "Possible {gout|dis uncertain =M10.9}."
SUSPICIONS = {
    (POSSIBLE_GOUT, "Still perhaps {gout|dis uncertain =M10.9}."): ["still_suspected"],
    (POSSIBLE_GOUT, "Seen for a form."): ["not_followed_up"],
    ("{Lung mass|dis =R91.8}, likely {lung cancer|dis uncertain =C34.90}.", "Has {lung cancer|dis =C34.90}."): [
        "confirmed"
    ],
    (GOUT, POSSIBLE_GOUT): [],
    (f"{POSSIBLE_GOUT} {GOUT}",): [],
}
CHARTS = [*((text,) for text in FAMILY), *SMOKING, *SUSPICIONS]
OMOP = (
    "Café: no {fever|sym absent}. Had {gout|dis past =M10.9}. Allergic to {sulfa|med allergy}. "
    f"{'very ' * 70}{{tired|sym}}{' indeed' * 50}. Has {{Zorbal syndrome|dis}} and {{COVID-19|dis =U07.1}}."
)


def patient_of(texts):
    return f"chart{CHARTS.index(texts)}x"


@pytest.fixture(scope="module")
def clinic(make_clinic):
    clinic = make_clinic()
    notes = [
        clinic.note(f"{patient_of(texts)}{month}", text, f"2025-0{month}-01")
        for texts in CHARTS
        for month, text in enumerate(texts, 1)
    ]
    clinic.load(*notes, clinic.note("ann1", OMOP, encounter_id="e1"), clinic.note("bob1", GOUT, None))
    return clinic


def column(clinic, name, view, texts):
    return clinic.site.column(f"SELECT {name} FROM {view} WHERE patient_key = '{clinic.key(patient_of(texts))}'")


@pytest.mark.parametrize("text", FAMILY)
def test_family_history_holds_only_what_relatives_have(clinic, text):
    assert column(clinic, "code", "family_history", (text,)) == FAMILY[text]


@pytest.mark.parametrize("texts", SMOKING)
def test_smoking_status(clinic, texts):
    assert column(clinic, "status", "smoking_status", texts) == SMOKING[texts]


@pytest.mark.parametrize("texts", SUSPICIONS)
def test_suspicions(clinic, texts):
    assert column(clinic, "outcome", "suspicions", texts) == SUSPICIONS[texts]


def test_problems_with_no_group_are_kept(clinic):
    rows = clinic.rows(f"SELECT code, chapter FROM problem_groups WHERE patient_key = '{clinic.key('ann')}'")
    assert rows == [("U07.1", "U00-U85"), (None, None)]


def test_every_code_has_one_chapter_and_unmapped_codes_are_kept(clinic):
    [(codes, placed, unmapped)] = clinic.rows("""
        SELECT (SELECT count(*) FROM icd_codes) AS codes, count(*) AS placed, count_if(billable AND ccsr IS NULL)
        FROM icd_codes JOIN icd_chapters ON left(code, 3) BETWEEN first_category AND last_category""")
    assert codes == placed > 90_000
    assert 0 < unmapped < 2_000


def test_omop_terms(clinic):
    rows = clinic.site.query(f"""
        FROM omop_note_nlp JOIN omop_note USING (note_id)
        WHERE person_id = {int(clinic.key("ann")[:15], 16)} ORDER BY "offset"::INTEGER""")
    flags = [(row["lexical_variant"], row["term_exists"], row["term_temporal"]) for row in rows[:3]]
    assert flags == [("fever", "N", None), ("gout", "Y", "past"), ("sulfa", "N", None)]
    assert "icd10cm=M10.9" in rows[1]["term_modifiers"].split(";")
    for row in rows:
        assert row["note_text"][int(row["offset"]) :].startswith(row["lexical_variant"])
        assert row["lexical_variant"] in row["snippet"] and len(row["snippet"]) <= 250
        assert row["nlp_date"] and isinstance(row["visit_occurrence_id"], int)
    assert len({row["note_nlp_id"] for row in rows}) == 6


def test_omop_leaves_out_undated_notes_with_their_terms(clinic):
    assert clinic.site.column("SELECT (SELECT count(*) FROM notes) - count(*) FROM omop_note") == [1]
    assert clinic.site.query("FROM omop_note_nlp ANTI JOIN omop_note USING (note_id)") == []


def test_every_table_and_column_has_a_comment(clinic):
    with open_catalog(clinic.home) as con:
        tables = described_tables(con)
    assert {path.stem for path in shipped("sql").glob("*.sql")} < tables.keys()
    assert [name for name, table in tables.items() if not (table.comment or "").startswith("One row for ")] == []
    assert [(name, c.name) for name, table in tables.items() for c in table.columns if not c.comment] == []


def test_the_data_dictionary_is_current():
    page = (shipped("sql").parent / "docs" / "data-dictionary.md").read_text()
    assert page == data_dictionary(), "Run: python -m care_etl.analytics.dictionary > docs/data-dictionary.md"
