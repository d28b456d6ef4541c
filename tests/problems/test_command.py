import json
from xml.etree import ElementTree

import pytest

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
