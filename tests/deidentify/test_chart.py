"""What the rest of the chart adds. `found` is what the notes gave away; each case shows all that must go."""

from datetime import date

import pytest

from care_etl.errors import CareEtlError
from care_etl.evaluation.inline import parse_note
from care_etl.models import Models
from care_etl.resources import ModelFiles
from care_etl.sources.rows import NoteRow


@pytest.fixture
def in_chart(finder, marked):
    def in_chart(case, found="", finder=finder, **known):
        text, other = parse_note(case).text, parse_note(found)
        row = NoteRow(note_id="1", note_date=date(2024, 6, 20), **known)
        return marked(text, finder.in_chart([(text, []), (other.text, other.phi)], [row])[0])

    return in_chart


@pytest.mark.parametrize(
    ("found", "case"),
    [
        ("Mr. {Tobiah Quennell|patient}", "{QUENNELL|patient} slept. spoke to {tobiah|patient}'s wife"),
        ("{José Núñez|patient}", "{NUNEZ, JOSE|patient} left"),
        ("Dr. {Wilson|doctor}", "Per {wilson|doctor}, not Wilson's disease or Wilson disease."),
        ("Dr. {Johnson|doctor}", "Stevens-Johnson syndrome, says {Johnson|doctor}"),
        ("Dr. {Foley|doctor}", "Foley removed by Dr {Foley|doctor}. New foley placed."),
        ("daughter {Hope|patient}", "I will let {Hope|patient} know. We hope so. Hope it helps."),
        ("Dr. {Stone|doctor}", "Kidney Stone seen, and the stone passed. Told {Stone|doctor} today."),
        ("{Cellulitis|patient} {Lasix|doctor}", "Has Cellulitis, on Lasix. cellulitis better. Lasix was held."),
        ("{Colon|patient} screen; {Rash|doctor}", "The Colon is normal, and no Rash is seen."),
        ("wife {Rose|patient}", "Spoke to {Rose|patient} today. Creatinine rose."),
        ("son {Ray|patient}", "X-Ray is clear. Chest x-ray done, and {Ray|patient} agrees."),
        ("son {Aki|patient}", "AKI resolved, and {Aki|patient} says so."),
        ("{Chest Pain|hospital}", "Has chest pain."),
        ("{Dunmore General Hospital|hospital}", "from {DUNMORE|hospital}, a general hospital"),
        ("lives in {MI|location}", "History of MI."),
        ("{40917733|id} {(303) 555-0119|phone}", "re {409-177-33|id}, try {555 0119|phone}"),
    ],
)
def test_what_is_found_once_goes_everywhere(in_chart, found, case):
    assert in_chart(case, found) == case


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("May Brown", "She may have brown sputum. May return to work. Brown sputum noted. MAY HAVE BROWN SPUTUM."),
        ("May Brown", "{may brown|patient}; {BROWN, MAY|patient}; {May T. Brown|patient}; mrs {brown|patient}"),
        ("May Brown", "{May|patient} reports a cough. I saw {Brown|patient} today. {May Bronw|patient} agrees."),
        ("May Brown", "A crown was fitted, and he has grown."),
        ("Will Long", "Dr will call after a long wait. {Will|patient} is well."),
        ("Quennell^Tobiah", "{Quenell|patient} and {tobaih|patient} and {Quennnell|patient}; {tobiahquennell|patient}"),
        ("Mary Jones", "Have {Mary|patient} sign. {Mary|patient} monitor BP. Old Jones fracture."),
        ("Ann Parkinson", "{Parkinson|patient} has Parkinson disease."),
        ("Maria de la Cruz", "{maria de la cruz|patient} has de novo disease; LA is dilated"),
        ("Li Wu; Lily Ng", "{WU, LI|patient} or {ng lily|patient}; NG tube; 5 ng"),
    ],
)
def test_a_known_name_goes_without_ordinary_words(in_chart, name, case):
    assert in_chart(case, patient_name=name) == case


@pytest.mark.parametrize(
    ("known", "case"),
    [
        ({"mrn": "0040917733"}, "{40917733|id}, {4091-7733|id}, {40917373|id}, {E40917733|id}, but not 4091"),
        ({"mrn": "25000"}, "{25000|id} got 25000 units"),
        ({"mrn": "AB-1234"}, "ref {ab1234|id}"),
        ({"phone": "+1 303 555 0119"}, "{3035550119|phone} or {555-0119|phone}"),
        ({"birth_date": date(1957, 6, 19)}, "{19570619|date} {06191957|date}"),
        ({"patient_id": "PX-99120", "encounter_id": "7718204"}, "{px-99120|id} visit {7718204|id}"),
        (
            {"address": "88 Larkspur Lane, Dunmore, PA 18512"},
            "{88 LARKSPUR|location} LN near {dunmroe|location} {18512|location}; PA view, fast lane",
        ),
    ],
)
def test_known_numbers_and_addresses_go(in_chart, known, case):
    assert in_chart(case, **known) == case


@pytest.mark.parametrize(
    ("birth_date", "case"),
    [
        (None, "Born in {1931|date}, polio in {1934|date}, wed in 1952. YOB: {1929|date}"),
        (None, "Born 1940. Seen at 1930, drank 1900 mL, NPO since 1915, took in 1920 mL."),
        (date(1930, 2, 3), "A {1930|date} baby, seen at 1930."),
    ],
)
def test_years_that_imply_an_age_over_89_go(in_chart, birth_date, case):
    assert in_chart(case, birth_date=birth_date) == case


def test_holidays_are_dates(in_chart):
    case = "Fell on {christmas eve|date}. Has Christmas disease."
    assert in_chart(case) == case


def site_finder(folder, rows):
    (folder / "identifier_terms.tsv").write_text(f"kind\tterm\n{rows}")
    return Models(ModelFiles((folder,))).identifiers


def test_a_site_lists_terms_to_remove_and_keep(in_chart, tmp_path):
    finder = site_finder(tmp_path, "doctor\tGrace Okwuosa|Tom White\nhospital\tThe Pines\nkeep\tZorbel\n")
    case = "{okwuosa|doctor} and {WHITE, TOM|doctor} at {the pines|hospital}: white count up, a grace period."
    assert in_chart(case, finder=finder) == case
    note = parse_note("On the {Zorbel|hospital} pathway.")
    assert finder.with_rules(note.text, note.phi) == []
    assert in_chart("{Zorbel|patient}", finder=finder, patient_name="Ann Zorbel") == "{Zorbel|patient}"


def test_an_unknown_kind_is_refused_without_naming_the_term(tmp_path):
    with pytest.raises(CareEtlError, match="unknown kind") as error:
        site_finder(tmp_path, "Okwuosa\tdoctor\n")
    assert "kwuosa" not in str(error.value)
