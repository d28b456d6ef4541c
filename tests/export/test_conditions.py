import json
from datetime import date

import pytest

from care_etl.coding.terminology import Terminology
from care_etl.resources import ModelFiles, read_tsv, shipped

EVERY_STATE = {
    ("I10", "unconfirmed", "active"): {"code": "I10", "first_noted": date(2024, 1, 2)},
    ("E11.9", "confirmed", "active"): {"code": "E11.9", "review": "accepted"},
    ("J18.9", "provisional", "active"): {"code": "J18.9", "certainty": "uncertain", "doubt": "hedge"},
    ("K37", "provisional", "active"): {"code": "K37", "certainty": "uncertain", "review": "accepted"},
    ("I26.99", "differential", "active"): {"code": "I26.99", "certainty": "uncertain", "doubt": "rule_out"},
    ("Z85.3", "unconfirmed", "inactive"): {"code": "C50.919", "clinical_status": "inactive", "history_only": True},
    ("Z86.73", "unconfirmed", "resolved"): {"code": "I63.9", "clinical_status": "resolved", "history_only": True},
    ("C61", "unconfirmed", "remission"): {"code": "C61", "clinical_status": "remission"},
    ("C18.9", "unconfirmed", "active"): {"code": "C18.9"},
    ("", "unconfirmed", "active"): {"code": None, "key": "uncoded"},
}


def test_every_state_and_its_withdrawal_is_valid(site, publish, exports, fhircheck):
    wide = 'certainty = ["present", "uncertain"]\ntext = true'
    site.configure(f'[targets.default]\n{wide}\n[targets.other]\n{wide}\nupdate = "conditional"')
    publish(*EVERY_STATE.values())
    site.cli("export")
    assert exports.states() == sorted(EVERY_STATE)
    publish({"code": "I10", "certainty": "refuted", "clinical_status": "inactive"})
    site.cli("export")
    assert sorted(state[1] for state in exports.states()) == ["entered-in-error"] * 9 + ["refuted"]
    fhircheck(site.root)


def test_evidence_points_at_the_words_in_the_published_note(site, exports):
    site.load({"text": "Seen by Dr. Okonkwo on 03/04/2024. Has hypertension."})
    [condition], [provenance], [document] = map(exports.resources, ("Condition", "Provenance", "DocumentReference"))
    [note], [evidence] = site.query("FROM notes"), condition["evidence"]
    _, offset, length = (part.get("valueInteger") for part in evidence["extension"][0]["extension"])
    assert note["text"][offset : offset + length] == "hypertension"
    assert (
        evidence["detail"]
        == [provenance["entity"][0]["what"]]
        == [{"reference": f"DocumentReference/{note['note_key']}"}]
    )
    assert document["subject"] == condition["subject"] == {"reference": f"Patient/{note['patient_key']}"}
    assert provenance["agent"][0]["type"]["coding"][0]["code"] == "assembler"
    assert {item["meta"]["security"][0]["code"] for item in (condition, provenance, document)} == {"PSEUDED"}


def test_a_notes_words_go_only_to_a_target_that_asks(site, publish, exports):
    site.configure("[targets.wordy]\ntext = true")
    sentence = 'Says "reference":"Patient/x" and\nmore.'
    publish({"code": "I10", "sentence": sentence}, {"code": None, "key": "uncoded"})
    assert "want of a code: 1" in site.cli("export").output
    assert "words" not in exports.text() and "Says" not in exports.text()
    assert [item["code"]["text"] for item in exports.resources(target="wordy")] == ["the note's words"] * 2
    assert json.dumps(sentence) in json.dumps(exports.bundles("wordy"))


def test_a_code_that_is_not_billable_is_given_by_its_title(site, publish, exports):
    publish({"code": "I50"})
    site.cli("export")
    assert exports.resources()[0]["code"] == {"text": "Heart failure"}


def test_years_only_dates_stay_years(site, publish, exports):
    site.configure('[deidentify]\ndates = "year"')
    publish({"code": "I10", "first_noted": date(2024, 1, 1)})
    site.cli("export")
    assert exports.resources()[0]["recordedDate"] == "2024"


def write_mapping(site, name, *rows):
    (site.root / "fhir_mappings").mkdir(exist_ok=True)
    (site.root / "fhir_mappings" / name).write_text("".join("\t".join(row) + "\n" for row in rows))


def test_a_sites_snomed_map_updates_the_conditions_that_it_touches(site, publish, exports):
    publish({"code": "I10"}, {"code": "M10.9"})
    site.cli("export")
    write_mapping(site, "snomed.tsv", ("code", "concept_id", "display"), ("I10", "1.2E+8", ""))
    assert "6 to 18 digits" in site.cli("export", succeeds=False).output
    write_mapping(site, "snomed.tsv", ("code", "concept_id", "display"), ("I10", "59621000", ""))
    site.cli("export")
    [condition] = exports.resources()
    assert condition["code"]["coding"][1] == {"system": "http://snomed.info/sct", "code": "59621000"}


def test_a_mapping_that_makes_invalid_fhir_sends_nothing(site, publish, exports):
    publish({"code": "I10"})
    header = ("element", "value", "system", "code", "display")
    write_mapping(site, "concepts.tsv", header, ("category", "problem", "urn:x", "", ""))
    assert "Condition.category" in site.cli("export", succeeds=False).output
    assert exports.folders() == []


def test_history_codes_are_billable():
    terminology = Terminology(ModelFiles())
    for codes, history_code in read_tsv(shipped("fhir_mappings") / "history.tsv", "codes", "history_code"):
        assert terminology.is_billable(history_code) and all(map(terminology.title, codes.split()))


@pytest.mark.parametrize(
    ("setting", "codes"),
    [
        ("", "C44.91 E11.9 I10 R51.9 Z85.3"),
        ('codes = ["C00-C96"]\nexclude_codes = ["C44"]', "Z85.3"),
        ('codes = ["E11", "I10"]', "E11.9 I10"),
        ('kind = ["symptom"]\nlisted_only = false', "R05.9 R51.9"),
        ('certainty = ["uncertain"]', "J18.9"),
        ('status = ["inactive"]', "Z85.3"),
        ("min_confidence = 0.95", "E11.9 I10"),
        ("reviewed_only = true", "E11.9"),
    ],
)
def test_filters(site, publish, exports, setting, codes):
    site.configure(f"[targets.default]\n{setting}")
    publish(
        {"code": "I10", "confidence": 0.99},
        {"code": "E11.9", "confidence": 0.2, "review": "accepted"},
        {"code": "M10.9", "review": "rejected", "listed": False},
        {"code": "C44.91"},
        {"code": "C50.919", "clinical_status": "inactive"},
        {"code": "J18.9", "certainty": "uncertain"},
        {"code": "R51.9", "kind": "symptom"},
        {"code": "R05.9", "kind": "symptom", "listed": False},
    )
    site.cli("export")
    assert [state[0] for state in exports.states()] == codes.split()
