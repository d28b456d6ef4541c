"""Against the independent server, through a loopback proxy that injects faults."""

import random

import pytest
from click.testing import CliRunner

from care_etl.cli import cli

SYSTEM = "https://hospital.example/patients"


@pytest.fixture
def proxy(endpoint, medplum):
    endpoint.answer = lambda request: medplum.call("POST", body=request.bundle)
    return endpoint


def exit_code(site, *arguments):
    return CliRunner().invoke(cli, [*map(str, arguments), "--home", str(site.root)]).exit_code


def live(medplum, exports):
    patients = {f"Patient/{item['id']}": item["identifier"][0]["value"] for item in medplum.all("Patient")}
    return sorted(
        (patients[item["subject"]["reference"]], item["identifier"][0]["value"], exports.state(item)[0])
        for item in medplum.all("Condition")
        if exports.state(item)[1] not in ("entered-in-error", "refuted")
    )


@pytest.mark.parametrize("update", ["put", "conditional"])
def test_the_server_ends_up_with_the_warehouses_list(site, exports, proxy, medplum, update):
    site.configure(proxy.target(f'update = "{update}"').replace("retries = 2", "retries = 0"))
    faults, outcomes = random.Random(3), []

    def unreliable(request):
        if (draw := faults.random()) < 0.1:
            proxy.answer(request)
        return (None, None) if draw < 0.1 else (503, {}) if draw < 0.2 else (422, {}) if draw < 0.3 else None

    loads = [
        [{"note_id": f"n{n}", "patient_id": f"p{n}", "text": "Has hypertension. Has gout."} for n in range(5)],
        [
            {"note_id": "n0", "patient_id": "p0", "text": "Has asthma."},
            {"note_id": "n1", "patient_id": "p1", "text": "", "status": "deleted"},
            {"note_id": "n2", "patient_id": "p9", "text": "Has hypertension. Has gout."},
            {"note_id": "n5", "patient_id": "p3", "merged_into": "p4", "text": "Has asthma."},
        ],
    ]
    proxy.fault = unreliable
    for notes in loads:
        outcomes.append(exit_code(site, "run", site.write(*notes)))
    assert any(outcomes)
    while exit_code(site, "export"):
        assert len(proxy.requests) < 500

    listed = site.query("SELECT patient_key, problem_key, code FROM problems WHERE listed AND certainty = 'present'")
    assert live(medplum, exports) == sorted(tuple(row.values()) for row in listed)
    assert len(listed) == 6
    held = {f"{kind}/{item['id']}" for kind in ("Condition", "DocumentReference") for item in medplum.all(kind)}
    provenances = medplum.all("Provenance")
    assert len(provenances) == len(medplum.all("Condition"))
    for provenance in provenances:
        sources = (entity["what"] for entity in provenance.get("entity", ()))
        assert {link["reference"] for link in (*provenance["target"], *sources)} <= held


@pytest.mark.parametrize(("update", "count"), [("conditional", 5), ("put", 26)], ids=["conditional", "put"])
def test_the_server_takes_the_bundle_files_twice_over(site, publish, exports, medplum, update, count):
    site.configure(f'[targets.default]\nupdate = "{update}"')
    publish(*({"patient": f"p{n % 3}", "code": "I10", "key": str(n)} for n in range(count)))
    site.cli("export")
    assert {medplum.call("POST", body=bundle)[0] for bundle in exports.bundles() * 2} == {200}
    assert [len(medplum.all(kind)) for kind in ("Condition", "Provenance", "Patient")] == [count, count, 3]


def test_the_receivers_own_patient_is_found_and_left_as_it_is(site, proxy, medplum):
    own = {"resourceType": "Patient", "identifier": [{"system": SYSTEM, "value": "a/7 &b"}], "gender": "other"}
    _, created = medplum.call("POST", "Patient", own)
    site.configure(proxy.target(f'identity = "identified"\npatient_system = "{SYSTEM}"'))
    site.load({"patient_id": "a/7 &b", "sex": "M", "text": "Has hypertension."})
    site.cli("export", "registry")
    assert medplum.all("Patient") == [created]
    assert [item["subject"] for item in medplum.all("Condition")] == [{"reference": f"Patient/{created['id']}"}]
    assert not (site.home.vault / "exports").exists()
