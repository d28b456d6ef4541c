"""Faults that users have reported against similar tools."""

import json
import re
from uuid import UUID


def leaves(value):
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [leaf for child in children for leaf in leaves(child)] or [value]


def test_a_time_with_no_zone_becomes_a_plain_date(site, exports):
    site.load({"text": "Has rosacea.", "note_date": "2024-08-14 09:30:00"})
    [condition], [provenance] = exports.resources(), exports.resources("Provenance")
    assert [condition["recordedDate"]] == site.column("SELECT first_noted FROM problems") != ["2024-08-14"]
    assert provenance["recorded"].endswith("+00:00")


def test_a_long_source_id_gives_legal_and_stable_ids(site, exports):
    patient = ("ward_7/" * 13)[:88]
    site.configure('[targets.named]\nidentity = "identified"\nautomatic = true\nrefer_by_id = ["Patient"]')
    site.load({"text": "Has hypertension.", "patient_id": patient})
    site.cli("export", "--full")
    for target in ("default", "named"):
        for kind in ("Condition", "Patient", "DocumentReference", "Provenance"):
            [first], [again] = (exports.resources(kind, target, number) for number in (0, 1))
            assert re.fullmatch(r"[A-Za-z0-9.-]{1,64}", first["id"]) and first["id"] == again["id"]


def test_the_export_is_r4(site, exports, fhircheck):
    site.load({"text": "Has hypertension."})
    assert len(exports.resources()) == 1
    fhircheck(site.root)


def test_there_are_no_nulls_bare_systems_or_false_uuids(site, publish, exports):
    site.configure("[targets.default]\ntext = true")
    publish({"key": "uncoded", "code": None}, {"code": "I10"})
    site.cli("export")
    conditions, bundles = exports.resources(), exports.bundles()
    assert [state[0] for state in exports.states()] == ["", "I10"]
    assert all(condition["category"] and "recordedDate" not in condition for condition in conditions)
    assert not [leaf for leaf in leaves([conditions, bundles]) if leaf in (None, "", [], {})]
    assert all(re.match("https?://|urn:", system) for system in re.findall(r'"system": "(.*?)"', json.dumps(bundles)))
    assert all(UUID(entry["fullUrl"]).urn == entry["fullUrl"] for bundle in bundles for entry in bundle["entry"])


def test_a_voided_condition_is_entered_in_error_and_not_active(site, exports):
    site.load({"note_id": "n", "text": "Has hepatitis C."})
    [sent] = exports.resources()
    site.load({"note_id": "n", "text": "", "status": "entered-in-error"})
    [voided] = exports.resources()
    assert voided["id"] == sent["id"]
    assert exports.state(voided) == (exports.state(sent)[0], "entered-in-error", None)
    assert site.query("FROM active_problems") == []


def test_resolved_comes_from_the_clinical_status_system(site, exports):
    site.load({"text": "Pneumonia has resolved."})
    [coding] = exports.resources()[0]["clinicalStatus"]["coding"]
    assert (coding["system"], coding["code"]) == (
        "http://terminology.hl7.org/CodeSystem/condition-clinical",
        "resolved",
    )
