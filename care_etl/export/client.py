"""Posts transactions to a FHIR server. No message repeats what the server said, since that may quote a patient."""

import random
import re
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple, TypeVar

import msgspec
import requests
from msgspec import Struct

from care_etl.errors import CareEtlError
from care_etl.export.authorization import Authorization
from care_etl.export.bundles import batched
from care_etl.export.settings import Server

LONGEST_WAIT = 600
_FHIR_JSON = "application/fhir+json"
_ABOUT_THE_CONTENT = (400, 409, 412, 413, 422)
_ADVICE = {
    401: "Check its credentials.",
    403: "Check its credentials and scope.",
    404: 'Check its url. If the server does not create by PUT, set update = "conditional".',
    405: 'Check its url. If the server does not create by PUT, set update = "conditional".',
}
_Item = TypeVar("_Item")


class _Response(Struct):
    status: str = ""
    location: str = ""


class _Entry(Struct):
    response: _Response = msgspec.field(default_factory=_Response)


class _Answer(Struct, rename="camel"):
    resource_type: str
    entry: list[_Entry] = []


class Outcome(NamedTuple):
    status: int
    """0 where the server gave none."""
    location: str = ""

    @property
    def is_accepted(self) -> bool:
        return 200 <= self.status < 300


class Client:
    def __init__(self, server: Server, session: requests.Session) -> None:
        self._server, self._session = server, session
        self._authorization = Authorization(server, self._post)

    def transact(
        self, items: list[_Item], bundle: Callable[[list[_Item]], bytes], entries_each: int
    ) -> list[list[Outcome]]:
        """The outcomes of each item's entries."""
        if not items:
            return []
        response = self._post_bundle(body := bundle(items))
        if response.status_code == 401 and self._authorization.expire():
            response = self._post_bundle(body)
        if response.status_code not in _ABOUT_THE_CONTENT:
            return list(batched(self._outcomes(response, len(items) * entries_each), entries_each))
        if len(items) == 1:
            return [[Outcome(response.status_code)] * entries_each]
        # A transaction fails whole. Halving it finds the fault, and lets everything else through.
        halves = items[: len(items) // 2], items[len(items) // 2 :]
        return [outcomes for half in halves for outcomes in self.transact(half, bundle, entries_each)]

    def _outcomes(self, response: requests.Response, entries: int) -> Iterator[Outcome]:
        if not 200 <= (status := response.status_code) < 300:
            advice = "Redirects are not followed: correct its url." if status < 400 else _ADVICE.get(status, "")
            raise CareEtlError(f"{self._server.url} answered HTTP {status}. {advice}".strip())
        try:
            answer = msgspec.json.decode(response.content, type=_Answer)
        except msgspec.DecodeError:
            answer = None
        if not answer or answer.resource_type != "Bundle" or len(answer.entry) != entries:
            raise CareEtlError(f"{self._server.url} did not answer for each entry. Check that it is a FHIR base URL.")
        for entry in answer.entry:
            number = re.match(r"\d{3}", entry.response.status)
            yield Outcome(int(number[0]) if number else 0, entry.response.location)

    def _post_bundle(self, bundle: bytes) -> requests.Response:
        headers = {"Content-Type": _FHIR_JSON, "Accept": _FHIR_JSON, "Prefer": "return=minimal"}
        return self._post(self._server.url, lambda: bundle, headers | self._authorization.headers())

    def _post(
        self,
        url: str,
        data: Callable[[], bytes | dict[str, str]],
        headers: dict[str, str] | None = None,
        auth: tuple[str, str] | None = None,
    ) -> requests.Response:
        """Everything posted is safe to repeat, so a lost answer is retried like a 429 or a 5xx."""
        server, attempt = self._server, 0
        # Proxy settings apply to HTTPS alone: plain HTTP must stay on loopback.
        self._session.trust_env = url.lower().startswith("https:")
        while True:
            wait = min(server.backoff_seconds * 2**attempt * random.uniform(1, 1.5), LONGEST_WAIT)
            try:
                response = self._session.post(
                    url,
                    data(),
                    headers=headers,
                    auth=auth or (lambda request: request),  # with no `auth`, ~/.netrc would replace the token
                    timeout=server.timeout_seconds,
                    allow_redirects=False,
                    verify=server.ca_file or True,
                )
            except requests.exceptions.SSLError:
                raise CareEtlError(f"{url} has no certificate that is trusted. Set ca_file to its issuer's.") from None
            except requests.RequestException as error:
                if attempt == server.retries:
                    raise CareEtlError(f"{url} cannot be reached ({type(error).__name__}).") from None
            else:
                if (response.status_code != 429 and response.status_code < 500) or attempt == server.retries:
                    return response
                if (wait := max(wait, _retry_after(response))) > LONGEST_WAIT:
                    raise CareEtlError(f"{url} asks to be left alone for {wait:,.0f} s.")
            time.sleep(wait)
            attempt += 1


def _retry_after(response: requests.Response) -> float:
    value = response.headers.get("Retry-After", "").strip()
    try:
        return float(value) if value.isdecimal() else (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0
