import json
import socket
from contextlib import ExitStack

import pytest

from care_etl.review.desk import Desk


@pytest.fixture(scope="module")
def reviewer(make_site, open_review):
    site = make_site()
    site.load({"note_id": "n1", "patient_name": "Odile Varga", "text": "Odile Varga came in. Has hypertension."})
    with ExitStack() as stack:
        yield open_review(site, stack)


@pytest.mark.parametrize("path", ["/", "/api/session", "/wrong/api/session", "/wrong/app.js", "/docs", "/é/"])
def test_nothing_is_served_without_the_token(reviewer, path):
    assert reviewer.client.get(f"http://127.0.0.1:8765{path}").status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000"}, 200),
        ({"origin": "http://127.0.0.1:8765"}, 200),
        ({"host": "other.invalid:8765"}, 403),
        ({"host": "127.0.0.1.other.invalid"}, 403),
        ({"origin": "http://other.invalid"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(reviewer, headers, status):
    assert reviewer.client.post("api/publish", headers=headers).status_code == status


@pytest.mark.parametrize("path", ["", "app.js", "api/session", "api/patients/none"])
def test_no_answer_may_be_cached_or_framed(reviewer, path):
    headers = reviewer.client.get(path).headers
    assert headers["cache-control"] == "no-store"
    assert "frame-ancestors 'none'" in headers["content-security-policy"]


def test_only_the_raw_layer_shows_identifiers_and_it_is_logged(reviewer):
    log = reviewer.site.home.vault / "raw-opens.jsonl"
    pages = [reviewer.get(path) for path in (reviewer.patient_path(), reviewer.note_path(), "queue")]
    assert "Varga" not in json.dumps(pages)
    assert not log.exists()

    assert "Odile Varga" in reviewer.get(f"{reviewer.note_path()}/raw")["text"]
    [entry] = map(json.loads, log.read_text().splitlines())
    assert (entry["reviewer"], entry["note_key"]) == ("ana", reviewer.note_path().split("/")[-1])


def test_a_patient_is_found_by_id_code_or_problem(reviewer):
    found = [len(reviewer.post("patients", {"words": words})["patients"]) for words in ("p1", "i10", "TENSION", "'%")]
    assert found == [1, 1, 1, 0]


def test_bad_requests_are_refused_without_quoting_them(reviewer):
    assert "Varga" not in reviewer.edit("concept", "came", label="Varga", status=400)["error"]
    reviewer.edit("concept", start=0, end=9999, label="disease", status=400)
    reviewer.edit("concept", "came", label="test", outcome="absent", status=400)
    reviewer.edit("concept", "hypertension", label="disease", code="E11", status=400)
    reviewer.edit("undo", status=400)
    reviewer.post(reviewer.note_path(), {"edit": "check", "layer": "concepts", "shown": "older"}, 409)
    reviewer.post("patients", {"words": "x" * 20_000}, 413)
    reviewer.get(reviewer.note_path("missing"), 404)
    assert reviewer.get(reviewer.note_path())["history"] == []


def test_a_fault_does_not_show_its_message(reviewer, monkeypatch):
    def fail(*_, **__):
        raise ValueError("Odile Varga")

    monkeypatch.setattr(Desk, "view", fail)
    assert "Varga" not in reviewer.get(reviewer.note_path(), 500)["error"]


def test_without_the_vault_the_pages_are_read_only(site, review):
    reviewer = review("Has hypertension.")
    patient, note = reviewer.patient_path(), reviewer.note_path()
    site.home.vault.rename(site.folder / "out-of-reach")

    assert reviewer.get("session")["vault"] is False
    assert [concept["code"] for concept in reviewer.get(note)["concepts"]] == ["I10"]
    [problem] = reviewer.get(patient)["problems"]
    reviewer.get(f"{note}/raw", 403)
    reviewer.post(note, {"edit": "check", "layer": "concepts", "shown": ""}, 403)
    reviewer.post(f"{patient}/problems/{problem['problem_key']}", {"verdict": "rejected"}, 403)
    assert not site.home.vault.exists()


def test_the_command_explains_a_missing_warehouse_and_a_port_in_use(site, reviewer):
    assert "no warehouse" in site.cli("review", succeeds=False).output
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in reviewer.site.cli("review", "--port", taken.getsockname()[1], succeeds=False).output
