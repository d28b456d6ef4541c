import base64
import json
import ssl
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from ipaddress import ip_address
from types import SimpleNamespace
from urllib.parse import parse_qs

import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from care_etl.export import client

CODES = ("I10", "M10.9", "E11.9")


@pytest.fixture(autouse=True)
def keys(site, endpoint, publish):
    site.configure(endpoint.target())
    return publish(*({"code": code} for code in CODES))


def conditions(endpoint):
    entries = (entry for request in endpoint.requests if request.bundle for entry in request.bundle["entry"])
    return [entry["resource"] for entry in entries if entry["resource"]["resourceType"] == "Condition"]


def resent(site, endpoint):
    endpoint.fault, endpoint.requests = lambda request: None, []
    site.cli("export")
    return conditions(endpoint)


def in_turn(*answers):
    remaining = iter(answers)
    return lambda request: next(remaining, None)


def pem(key):
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def test_a_busy_server_is_retried_with_backoff_and_as_late_as_it_asks(site, endpoint, monkeypatch):
    site.configure(endpoint.target().replace("backoff_seconds = 0\nretries = 2", "retries = 4"))
    waits, later = [], format_datetime(datetime.now(UTC) + timedelta(seconds=300), usegmt=True)
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=waits.append))
    endpoint.fault = in_turn(
        (500, {}), (None, None), (429, {}, ("Retry-After", "70")), (503, {}, ("Retry-After", later))
    )
    site.cli("export")
    assert 1 <= waits[0] < 2 <= waits[1] < 4 and waits[2] == 70 and 200 < waits[3] <= 300
    assert resent(site, endpoint) == []


@pytest.mark.parametrize(
    ("answer", "complaint", "attempts"),
    [
        ((503, {}), "HTTP 503", 3),
        ((None, None), "cannot be reached", 3),
        ((429, {}, ("Retry-After", "86400")), "left alone", 1),
        ((403, {"issue": "Ada Quill"}), "scope", 1),
        ((307, {}, ("Location", "/elsewhere")), "Redirects are not followed", 1),
        ((200, "<html>Ada Quill, please sign in"), "did not answer for each entry", 1),
        ((200, {"resourceType": "Bundle"}), "did not answer for each entry", 1),
    ],
)
def test_a_failed_send_is_explained_and_can_be_repeated(site, endpoint, answer, complaint, attempts):
    endpoint.fault = lambda request: answer
    output = site.cli("export", succeeds=False).output
    assert complaint in output and "Quill" not in output
    assert len(endpoint.requests) == attempts
    assert len(resent(site, endpoint)) == 3


def test_a_failed_send_undoes_no_load_and_holds_up_no_other_target(site, endpoint, exports, publish):
    publish()
    site.configure(endpoint.target() + "\n[targets.zfiles]")
    endpoint.fault = lambda request: (500, {})
    assert "care-etl export registry" in site.cli("run", site.write({"text": "Has asthma."}), succeeds=False).output
    assert len(site.query("FROM active_problems")) == len(exports.resources(target="zfiles")) == 1


@pytest.mark.parametrize("fault", ["whole transaction", "one entry", "stub"])
def test_only_what_was_refused_is_sent_again(site, endpoint, keys, fault):
    def refuse(request):
        if fault == "whole transaction":
            return (422, {}) if "M10.9" in request.body else None
        status, answer = endpoint.answer(request)
        wanted = "Condition" if fault == "one entry" else "DocumentReference"
        for sent, entry in zip(request.bundle["entry"], answer["entry"], strict=True):
            if sent["resource"]["resourceType"] == wanted and keys[1] in json.dumps(sent):
                entry["response"]["status"] = "422 Unprocessable"
        return status, answer

    endpoint.fault = refuse
    assert "accepted 2 Conditions and refused 1: 1 with HTTP 422" in site.cli("export", succeeds=False).output
    assert [condition["id"] for condition in resent(site, endpoint)] == [keys[1]]
    assert resent(site, endpoint) == []


def test_what_may_have_arrived_is_withdrawn_without_its_diagnosis(site, endpoint, publish, exports):
    endpoint.fault = lambda request: (None, None) if "I10" in request.body else None
    site.cli("export", succeeds=False)
    publish()
    assert list(map(exports.state, resent(site, endpoint))) == [("masked", "entered-in-error", None)] * 3


def test_a_dry_run_opens_no_connection(site, endpoint):
    assert "would get 3" in site.cli("export", "--dry-run").output
    assert endpoint.requests == []


def test_a_new_server_must_be_filled_on_purpose_and_hears_of_no_old_withdrawal(site, endpoint, publish):
    site.cli("export")
    publish({"code": "I10"})
    site.cli("export")
    site.configure(endpoint.target().replace("/fhir", "/other"))
    assert "--full" in site.cli("export", succeeds=False).output
    endpoint.requests = []
    site.cli("export", "--full")
    assert len(conditions(endpoint)) == 1


@pytest.mark.parametrize(
    ("setting", "variable", "value"),
    [
        ('token_env = "TOKEN"', "TOKEN", "s3cret\n"),
        ('connection = "registry"', "AIRFLOW_CONN_REGISTRY", '{"conn_type": "http", "password": "s3cret"}'),
    ],
)
def test_a_bearer_token(site, endpoint, monkeypatch, setting, variable, value):
    monkeypatch.setenv("AIRFLOW_HOME", str(site.folder / "airflow"))
    site.configure(endpoint.target(extra=setting))
    monkeypatch.setenv(variable, value)
    site.cli("export")
    assert {request.headers["Authorization"] for request in endpoint.requests} == {"Bearer s3cret"}


@pytest.mark.parametrize(
    ("value", "complaint"), [(None, "not set"), (" ", "empty"), ("s3\ncret", "header cannot hold")]
)
def test_a_missing_or_broken_token_sends_nothing(site, endpoint, monkeypatch, value, complaint):
    site.configure(endpoint.target(extra='token_env = "REGISTRY_TOKEN"'))
    if value:
        monkeypatch.setenv("REGISTRY_TOKEN", value)
    assert complaint in site.cli("export", succeeds=False).output
    assert endpoint.requests == []


def oauth(endpoint, secret):
    return endpoint.target(extra=f'token_url = "{endpoint.url}/token"\nclient_id = "us"\n{secret}')


def test_client_credentials_are_renewed_when_the_token_is_refused(site, endpoint, monkeypatch):
    site.configure(oauth(endpoint, 'client_secret_env = "SECRET"'))
    monkeypatch.setenv("SECRET", "s3cret")
    endpoint.fault = in_turn(None, (401, {}))
    site.cli("export")
    assert [request.path for request in endpoint.requests] == ["/token", "/fhir", "/token", "/fhir", "/fhir", "/fhir"]
    assert endpoint.requests[0].headers["Authorization"] == f"Basic {base64.b64encode(b'us:s3cret').decode()}"
    assert endpoint.requests[-1].headers["Authorization"] == "Bearer granted"


@pytest.mark.parametrize("algorithm", ["RS384", "ES384"])
def test_smart_backend_services_signs_each_attempt_afresh(site, endpoint, monkeypatch, algorithm):
    key = rsa.generate_private_key(65537, 2048) if algorithm == "RS384" else ec.generate_private_key(ec.SECP384R1())
    site.configure(oauth(endpoint, 'private_key_env = "KEY"\nkey_id = "k1"'))
    monkeypatch.setenv("KEY", pem(key))
    endpoint.fault = in_turn((503, {}))
    site.cli("export")
    signed = [parse_qs(request.body)["client_assertion"][0] for request in endpoint.requests[:2]]
    claims = [
        jwt.decode(item, key.public_key(), [algorithm], audience=f"{endpoint.url}/token", issuer="us")
        for item in signed
    ]
    assert claims[0]["jti"] != claims[1]["jti"]
    assert jwt.get_unverified_header(signed[0])["kid"] == "k1"


def test_https_needs_a_trusted_certificate(site, endpoint, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    path = site.folder / "loopback.pem"
    path.write_text(certificate.public_bytes(Encoding.PEM).decode() + pem(key))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    endpoint.socket = context.wrap_socket(endpoint.socket, server_side=True)
    endpoint.url = endpoint.url.replace("http:", "https:")
    site.configure(endpoint.target())
    assert "certificate" in site.cli("export", succeeds=False).output
    site.configure(endpoint.target(extra=f'ca_file = "{path}"'))
    assert len(resent(site, endpoint)) == 3
