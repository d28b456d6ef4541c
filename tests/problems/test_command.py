import json
from xml.etree import ElementTree

import pytest

from care_etl.problems.frames import patient_frames
from care_etl.publish.tables import PROBLEM_EVIDENCE, PROBLEM_LINKS, PROBLEMS
from care_etl.resources import shipped
from care_etl.store.duck import connect
from care_etl.store.parquet import to_arrow

PLAN = "ASSESSMENT AND PLAN:\n1. Hypertension <160 & \x1b[31m stable. Continue lisinopril 10 mg daily."


@pytest.fixture(scope="module")
def loaded(make_site):
    site = make_site()
    site.load({"text": PLAN, "note_date": "2026-01-05"}, {"text": "She has a cough.", "patient_id": "p2"})
    return site


def test_a_frame_in_each_format(loaded):
    [frame] = json.loads(loaded.cli("problems", "--patient-id", "p1", "--format", "json").stdout)
    assert (frame["code"], frame["certainty"]) == ("I10", "present")
    assert [(link["name"], link["dosage"]) for link in frame["treatments"]] == [("lisinopril", "10 mg daily")]
    xml = ElementTree.fromstring(loaded.cli("problems", frame["patient_key"][:8], "--format", "xml").stdout)
    assert xml.findtext("problem/treatments/treatment/dosage") == "10 mg daily"
    assert "<160 &" in xml.findtext("problem/evidence/mention/sentence")
    text = loaded.cli("problems").stdout
    assert "lisinopril 10 mg daily" in text
    assert "\x1b" not in text


def test_a_passing_symptom_is_shown_only_on_request(loaded):
    assert "Cough" not in loaded.cli("problems").stdout
    assert "Cough" in loaded.cli("problems", "--all").stdout


def test_an_unknown_patient_is_refused_without_repeating_the_id(loaded):
    output = loaded.cli("problems", "--patient-id", "5520917", succeeds=False).output
    assert "No such patient" in output
    assert "5520917" not in output


def test_a_problem_keeps_its_key_from_load_to_load(site):
    site.load({"text": "She has diabetes.", "note_date": "2026-02-01"})
    keys = site.column("SELECT problem_key FROM active_problems")
    site.load({"text": "She has type 1 diabetes.", "note_date": "2026-01-01"})
    assert site.query("SELECT problem_key, code FROM active_problems") == [{"problem_key": keys[0], "code": "E10.9"}]


def test_a_frame_gives_a_treatments_latest_outcome_and_dosage(patient):
    patient.write("{Gout|dis #1 =M10.9} despite {Colchicine|med fails:1} {0.6 mg|dose}.", "2026-01-01")
    patient.write("{Gout|dis #1 =M10.9} eased with {colchicine|med improves:1}.", "2026-01-08")
    patient.write("Continue {colchicine|med treats:1} for {gout|dis #1 =M10.9}.", "2026-01-15")
    with connect() as con:
        for table in (PROBLEMS, PROBLEM_EVIDENCE, PROBLEM_LINKS):
            con.register(table.name, to_arrow(table.columns, patient.rows(table.name)))
        con.execute((shipped("sql") / "problem_frames.sql").read_text())
        [frame] = patient_frames(con, patient.chart.key)
    assert [(link.name, link.outcome, link.dosage) for link in frame.treatments] == [
        ("colchicine", "improved", "0.6 mg")
    ]
    assert [evidence.decisive for evidence in frame.evidence] == [False, False, True]
