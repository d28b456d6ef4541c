"""Who may reach the pages, and the record of who opened a raw note."""

import getpass
import hmac
import os
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from starlette.requests import Request

from care_etl.home import Home

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
LARGEST_REQUEST = 16_384


@dataclass(frozen=True)
class Gate:
    """The token is the first part of every path. A cookie would also go to every other port of the host."""

    host: str
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    def refusal(self, request: Request) -> tuple[int, str] | None:
        headers, given = request.headers, request.scope["path"].split("/")[1]
        # Any port: a tunnel may arrive on another, and a rebound DNS name is told by its name.
        name, _, port = (host := headers.get("host", "")).rpartition(":")
        if (name if port.isdecimal() else host).lower() not in (*LOOPBACK, self.host.lower()):
            return 403, "This server does not go by that name."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "Requests from other sites are refused."
        if not hmac.compare_digest(given.encode(), self.token.encode()):
            return 401, "Open the address that `care-etl review` printed. It changes at every start."
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > LARGEST_REQUEST:
            return 413, "The request is too large."
        return None


def can_use_vault(home: Home) -> bool:
    return os.access(home.vault, os.R_OK | os.W_OK | os.X_OK)


def raw_opens_log(home: Home) -> Path:
    return home.vault / "raw-opens.jsonl"


def record_raw_open(home: Home, reviewer: str, patient_key: str, note_key: str) -> None:
    entry = {
        "at": datetime.now(UTC),
        "reviewer": reviewer,
        "account": getpass.getuser(),
        "patient_key": patient_key,
        "note_key": note_key,
    }
    (path := raw_opens_log(home)).touch(0o600)
    with path.open("ab") as log:
        log.write(msgspec.json.encode(entry) + b"\n")
