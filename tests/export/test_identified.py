import csv
import json

NOTE = {
    "note_id": "N-77", "patient_id": "00731", "text": "Has hypertension.", "note_date": "2024-08-14",
    "patient_name": "=Ada Quill; Ada Brandt", "mrn": "MRN-4410", "birth_date": "1950-02-03", "sex": "F",
}  # fmt: skip
TARGET = """
[targets.registry]
identity = "identified"
formats = ["ndjson", "bundles", "worklist"]
patient_system = "https://hospital.example/patients"
mrn_system = "https://hospital.example/mrn"
document_systems = { default = "https://hospital.example/notes" }
"""


def test_real_identifiers_go_only_into_the_vault_and_only_when_asked(site, exports, fhircheck):
    site.configure(TARGET)
    site.load(NOTE)
    site.cli("export")
    assert exports.folders("registry") == []
    output = site.cli("export", "registry").output
    [folder] = exports.folders("registry")
    assert folder.is_relative_to(site.home.vault)
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}

    [patient], [condition], [document] = (
        exports.resources(kind, "registry") for kind in ("Patient", "Condition", "DocumentReference")
    )
    assert [item["value"] for item in patient["identifier"] + document["identifier"]] == ["00731", "MRN-4410", "N-77"]
    assert (patient["birthDate"], patient["gender"], condition["recordedDate"]) == (
        "1950-02-03",
        "female",
        "2024-08-14",
    )
    [row] = csv.DictReader((folder / "worklist.csv").read_text().splitlines())
    assert (row["mrn"], row["patient_name"], row["note_id"], row["code"]) == ("MRN-4410", "'=Ada Quill", "N-77", "I10")

    [pseudonyms] = site.query("SELECT problem_key, patient_key, note_key FROM problem_evidence")
    assert not [key for key in (*pseudonyms.values(), "PSEUDED") if key in exports.text("registry")]
    assert not [word for word in ("Quill", "MRN-4410", "N-77", "2024-08-14") if word in exports.text() + output]
    [logged] = map(json.loads, (site.home.vault / "identified-exports.log").read_text().splitlines()[-1:])
    assert (logged["target"], logged["new"], logged["destination"]) == ("registry", 1, str(folder))
    fhircheck(site.root)


def test_a_receivers_own_ids_need_no_stubs(site, exports):
    site.configure(TARGET + 'refer_by_id = ["Patient", "DocumentReference"]\nautomatic = true')
    site.load(NOTE)
    [bundle] = exports.bundles("registry")
    condition, _ = (entry["resource"] for entry in bundle["entry"])
    assert condition["subject"] == {"reference": "Patient/00731"}
    assert condition["evidence"] == [{"detail": [{"reference": "DocumentReference/N-77"}]}]


def test_a_target_cannot_change_its_identity(site, publish):
    site.configure("[targets.registry]")
    publish({"code": "I10"})
    site.cli("export")
    site.configure(TARGET)
    assert "must not be mixed" in site.cli("export", "registry", "--full", succeeds=False).output
