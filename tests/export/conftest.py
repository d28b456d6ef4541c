import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import requests

from care_etl.publish.tables import MENTIONS, PROBLEM_EVIDENCE, PROBLEMS
from care_etl.store.catalog import current_manifest
from care_etl.store.keys import Keys
from care_etl.store.manifest import Manifest, write_manifest
from care_etl.store.parquet import new_segment, to_arrow, write_table
from care_etl.store.vault_tables import CHARTS

_PLAIN_PROBLEM = {
    "name": "the note's words", "kind": "disease", "certainty": "present", "clinical_status": "active",
    "listed": True, "confidence": 0.9, "patient": "p1", "sentence": "A sentence of the note.",
    "start_char": 2, "end_char": 10, "text": "sentence", "role": "affirms",
}  # fmt: skip


@pytest.fixture
def publish(site):
    """Makes the warehouse hold exactly these problems, whatever the models would say. `key` defaults to the code."""

    def publish(*problems):
        home, segment, rows = site.home, new_segment(), []
        home.create()
        keys = Keys.of(home)
        for problem in (_PLAIN_PROBLEM | given for given in problems):
            key = keys.derive("test", problem["patient"], problem.get("key") or problem["code"])
            rows.append(problem | dict.fromkeys(("problem_key", "mention_key", "note_key"), key))
            rows[-1] |= {"patient_key": keys.patient(problem["patient"]), "segment": segment}
        tables = dict.fromkeys((PROBLEMS, PROBLEM_EVIDENCE, MENTIONS), rows)
        tables[CHARTS] = list({row["patient_key"]: row for row in rows}.values())
        files = {
            table.name: [write_table(home, table, to_arrow(table.stored_columns, tables[table]))] for table in tables
        }
        write_manifest(
            home, Manifest(load_id=current_manifest(home).load_id + 1, key_fingerprint=keys.fingerprint, files=files)
        )
        return [row["problem_key"] for row in rows]

    return publish


class Exports:
    """The folders that a site's targets were given."""

    def __init__(self, site):
        self.site = site

    def folders(self, target="default"):
        found = [*self.site.root.glob(f"exports/{target}/*"), *self.site.root.glob(f"vault/exports/{target}/*")]
        return sorted(found, key=lambda folder: [int(part) for part in folder.name.split("-")])

    def resources(self, kind="Condition", target="default", number=-1):
        path = self.folders(target)[number] / f"{kind}.ndjson"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def bundles(self, target="default", number=-1):
        return [json.loads(path.read_text()) for path in sorted(self.folders(target)[number].glob("bundle-*.json"))]

    def text(self, target="default"):
        return "".join(path.read_text() for folder in self.folders(target) for path in folder.iterdir())

    def states(self, target="default"):
        return sorted(map(self.state, self.resources(target=target)))

    @staticmethod
    def state(condition):
        elements = (condition.get(name) for name in ("code", "verificationStatus", "clinicalStatus"))
        return tuple(element and element.get("coding", [{"code": ""}])[0]["code"] for element in elements)


@pytest.fixture
def exports(site):
    return Exports(site)


@pytest.fixture(scope="session")
def fhir_tools(shared, tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("needs Node.js and npm")
    folder = tmp_path_factory.mktemp("fhircheck")
    for path in (path for path in (shared / "tools/fhircheck").glob("*") if path.is_file()):
        shutil.copyfile(path, folder / path.name)
    (folder / "profiles").symlink_to(shared / "tools/fhircheck/profiles")
    subprocess.run(["npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def fhircheck(fhir_tools):
    def check(root):
        files = [*root.glob("**/exports/*/*/*.ndjson"), *root.glob("**/exports/*/*/bundle-*.json")]
        result = subprocess.run(["node", fhir_tools / "fhircheck.js", *files], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    return check


@pytest.fixture(scope="session")
def medplum_url(fhir_tools):
    with subprocess.Popen(["node", fhir_tools / "server.js"], stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()
        process.terminate()


class Medplum:
    """The independent server, less what earlier tests left on it."""

    def __init__(self, url):
        self.url, self._earlier, self._session = url, set(), requests.Session()
        self._session.trust_env = False
        kinds = ("Condition", "Provenance", "Patient", "DocumentReference")
        self._earlier = {(kind, resource["id"]) for kind in kinds for resource in self.all(kind)}

    def call(self, method, path="", body=None):
        response = self._session.request(method, self.url + path, json=body)
        return response.status_code, response.json()

    def all(self, kind):
        entries = self.call("GET", f"{kind}?_count=1000")[1].get("entry", [])
        return [entry["resource"] for entry in entries if (kind, entry["resource"]["id"]) not in self._earlier]


@pytest.fixture
def medplum(medplum_url):
    return Medplum(medplum_url)


def accept(request):
    if request.path == "/token":
        return 200, {"access_token": "granted", "expires_in": 300}
    entries = [{"response": {"status": "201 Created"}} for _ in request.bundle["entry"]]
    return 200, {"resourceType": "Bundle", "type": "transaction-response", "entry": entries}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        bundle = json.loads(body) if body.startswith("{") else None
        request = SimpleNamespace(path=self.path, headers=self.headers, body=body, bundle=bundle)
        self.server.requests.append(request)
        status, answer, *headers = self.server.fault(request) or self.server.answer(request)
        if status is None:
            return  # the connection closes with no answer
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    """A loopback server that accepts everything, unless `fault` or `answer` is set to do otherwise."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.fault, server.answer = [], lambda request: None, accept
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.target = lambda target="", extra="": (
            f"[targets.default]\nautomatic = false\n[targets.registry]\n{target}\n"
            f'[targets.registry.server]\nurl = "{server.url}/fhir"\nbackoff_seconds = 0\nretries = 2\n{extra}'
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
