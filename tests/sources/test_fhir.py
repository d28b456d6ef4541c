import base64
import json
from collections import Counter
from datetime import date, datetime

import pytest

from care_etl.sources.rows import NoteRow, PatientRow


def attached(text, content_type="text/plain", encoding="utf-8"):
    return {"attachment": {"contentType": content_type, "data": base64.b64encode(text.encode(encoding)).decode()}}


def document(**elements):
    return {
        "resourceType": "DocumentReference",
        "id": "d1",
        "status": "current",
        "subject": {"reference": "Patient/p1"},
        "content": [attached("Has gout.")],
    } | elements


def ndjson(*resources):
    return "".join(json.dumps(resource) + "\n" for resource in resources)


def read(inbox, **elements):
    return inbox.one(ndjson(document(**elements)), "DocumentReference.ndjson")


def test_a_document(inbox):
    assert read(
        inbox,
        meta={"lastUpdated": "2024-03-02T00:00:00+01:00"},
        date="2024-03-01T10:00:00Z",
        docStatus=None,
        type={"coding": [{"code": "11506-3", "display": "Progress note"}]},
        context={"encounter": [{"reference": "Encounter/e1"}], "period": {"start": "2024-02-28T23:00:00-05:00"}},
        relatesTo=[
            {"code": "appends", "target": {"reference": "DocumentReference/a"}},
            {"code": "replaces", "target": {"reference": "DocumentReference/d0"}},
        ],
    ) == NoteRow(
        note_id="d1",
        patient_id="p1",
        text="Has gout.",
        note_date=date(2024, 2, 28),
        note_type="Progress note",
        encounter_id="e1",
        updated_at=datetime(2024, 3, 1, 23),
        replaces="d0",
    )


@pytest.mark.parametrize(
    ("elements", "status"),
    [
        ({"status": "superseded"}, "final"),
        ({"status": "entered-in-error", "docStatus": "final", "content": []}, "deleted"),
        ({"docStatus": "entered-in-error"}, "deleted"),
        ({"docStatus": "preliminary"}, "draft"),
    ],
)
def test_statuses(inbox, elements, status):
    assert read(inbox, **elements).status == status


@pytest.mark.parametrize("reference", ["https://ehr.example/fhir/Patient/p1", "Patient/p1/_history/2", "urn:uuid:p1"])
def test_references(inbox, reference):
    assert read(inbox, subject={"reference": reference}).patient_id == "p1"


@pytest.mark.parametrize(
    "content",
    [
        [attached("%PDF", "application/pdf"), attached("José <i>is</i> well.", "text/html")],
        [attached(r"{\rtf1 Jos\'e9 is well.}", "application/rtf")],
        [attached("José is well.", "text/plain; charset=ISO-8859-1", "latin-1")],
    ],
)
def test_attachments(inbox, content):
    assert read(inbox, content=content).text == "José is well."


@pytest.mark.parametrize(
    ("elements", "reason"),
    [
        ({"content": [{"attachment": {"contentType": "text/plain", "data": "!broken"}}]}, "bad_attachment"),
        ({"content": [{"attachment": {"contentType": "text/plain", "url": "Binary/1"}}]}, "unreadable_attachment"),
        ({"content": [attached("José", encoding="latin-1")]}, "bad_encoding"),
        ({"subject": {"reference": "Group/g1"}}, "missing_patient_id"),
        ({"subject": "p1"}, "bad_fhir"),
        ({"resourceType": "Observation"}, "other_resource"),
    ],
)
def test_one_bad_document_in_fifty(inbox, elements, reason):
    reject, *notes = inbox.read(ndjson(document(**elements), *[document()] * 49), "export.ndjson")
    assert (reject.reason, [note.text for note in notes]) == (reason, ["Has gout."] * 49)


def test_a_patient_gives_every_name_and_number(inbox):
    patient = {
        "resourceType": "Patient",
        "id": "p1",
        "identifier": [{"value": "999-00-1111"}, {"type": {"coding": [{"code": "MR"}]}, "value": "007"}],
        "name": [{"given": ["Ann", "Marie"], "family": "Vasquale"}, {"text": "Ann Orrin"}],
        "birthDate": "1950",
        "address": [{"line": ["1 Elm St"], "city": "Salem"}],
        "link": [{"type": "replaced-by", "other": {"reference": "Patient/p2"}}],
    }
    assert inbox.one(json.dumps(patient, indent=2), "patient.json") == PatientRow(
        patient_id="p1",
        merged_into="p2",
        patient_name="Ann Marie Vasquale; Ann Orrin",
        mrn="007; 999-00-1111",
        address="1 Elm St, Salem",
    )


def test_a_bulk_export_with_deletions_and_other_types(inbox):
    deletions = [{"request": {"method": "DELETE", "url": url}} for url in ("DocumentReference/d0", "Condition/d1")]
    inbox.put("DocumentReference.000.ndjson", ndjson(document()))
    inbox.put("Observation.000.ndjson", ndjson({"resourceType": "Observation"}))
    inbox.put("deleted.ndjson", ndjson({"resourceType": "Bundle", "entry": deletions}))
    assert [(row.note_id, row.status) for row in inbox.rows()] == [("d1", "final"), ("d0", "deleted")]


def test_the_public_sample(inbox, shared):
    rows = inbox.rows(shared / "data" / "samples" / "fhir_bulk")
    assert Counter(map(type, rows)) == {NoteRow: 1215, PatientRow: 13}
    assert {row.patient_id for row in rows[:1215]} == {row.patient_id for row in rows[1215:]}
