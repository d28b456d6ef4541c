import json
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from care_etl.review.access import Gate
from care_etl.review.server import create_app
from care_etl.store.keys import Keys


class Reviewer:
    """Sends what the pages send, and names notes and spans by their ids and words."""

    def __init__(self, site, client):
        self.site, self.client = site, client

    def get(self, path, status=200):
        return self._answer(self.client.get(f"api/{path}"), status)

    def post(self, path, body=None, status=200):
        return self._answer(self.client.post(f"api/{path}", content=json.dumps(body or {})), status)

    @staticmethod
    def _answer(response, status):
        assert response.status_code == status, response.text
        return response.json()

    def patient_path(self, patient="p1"):
        return f"patients/{Keys.of(self.site.home).patient(patient)}"

    def note_path(self, note="n1", patient="p1"):
        return f"{self.patient_path(patient)}/notes/{Keys.of(self.site.home).note('default', note)}"

    def edit(self, kind, words=None, *, note="n1", patient="p1", status=200, **fields):
        path, is_raw = self.note_path(note, patient), kind == "identifier"
        view = self.get(f"{path}/raw" if is_raw else path)

        def span(words):
            return view["text"].index(words), view["text"].index(words) + len(words)

        fields |= {end: span(fields[end]) for end in ("head", "tail") if end in fields}
        if words:
            fields["start"], fields["end"] = span(words)
        layer = "identifiers" if is_raw else "concepts"
        return self.post(path, {"edit": kind, "layer": layer, "shown": view["shown"], **fields}, status)

    def decide(self, old_code, verdict, code=None, *, patient="p1", status=200):
        path = self.patient_path(patient)
        [key] = [problem["problem_key"] for problem in self.get(path)["problems"] if problem["code"] == old_code]
        return self.post(f"{path}/problems/{key}", {"verdict": verdict, "code": code}, status)


@pytest.fixture(scope="session")
def open_review():
    def open_review(site, stack, name="ana"):
        gate = Gate("127.0.0.1")
        client = TestClient(create_app(site.home, name, gate), base_url=f"http://127.0.0.1:8765/{gate.token}/")
        return Reviewer(site, stack.enter_context(client))

    return open_review


@pytest.fixture
def review(site, open_review):
    """Loads the notes, as n1, n2 and so on, and starts the app."""

    def review(*notes, name="ana"):
        rows = [{"text": note} if isinstance(note, str) else note for note in notes]
        if rows:
            site.load(*({"note_id": f"n{number}", **row} for number, row in enumerate(rows, 1)))
        return open_review(site, stack, name)

    with ExitStack() as stack:
        yield review
