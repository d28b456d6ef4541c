"""The bearer token for a server: given outright, or fetched with OAuth client credentials (SMART backend services)."""

import re
import secrets
import time
from collections.abc import Callable
from urllib.parse import quote_plus

import jwt
import msgspec
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from requests import Response

from care_etl.credentials import airflow_connection, from_environment
from care_etl.errors import CareEtlError
from care_etl.export.settings import Server

_ASSERTION_SECONDS = 240  # SMART allows five minutes, and clocks differ
_RENEWAL_MARGIN = 30


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 300


class Authorization:
    def __init__(self, server: Server, post: Callable[..., Response]) -> None:
        self._server, self._post = server, post
        self._secret = _secret(server)
        self._token, self._expiry = "", 0.0

    def headers(self) -> dict[str, str]:
        if not self._secret:
            return {}
        if self._server.token_url and time.monotonic() >= self._expiry:
            grant = self._fetch(self._server.token_url)
            self._token, self._expiry = grant.access_token, time.monotonic() + grant.expires_in - _RENEWAL_MARGIN
        token = self._token if self._server.token_url else self._secret
        if not re.fullmatch(r"[!-~]+", token):
            raise CareEtlError("The bearer token has a space or a character that a header cannot hold.")
        return {"Authorization": f"Bearer {token}"}

    def expire(self) -> bool:
        """Whether another token can be had."""
        self._expiry = 0.0
        return bool(self._server.token_url)

    def _fetch(self, url: str) -> _Grant:
        form = {"grant_type": "client_credentials", "scope": self._server.scope}
        if self._server.key_id:
            form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
            response = self._post(url, data=lambda: form | {"client_assertion": self._assertion(url)})
        else:
            client = (quote_plus(self._server.client_id or ""), quote_plus(self._secret))
            response = self._post(url, data=lambda: form, auth=client)
        if response.status_code != 200:
            raise CareEtlError(
                f"{url} gave no token (HTTP {response.status_code}). Check the client's id, secret and scope."
            )
        try:
            return msgspec.json.decode(response.content, type=_Grant, strict=False)
        except msgspec.DecodeError:
            raise CareEtlError(f"{url} answered with no access token. Check token_url.") from None

    def _assertion(self, audience: str) -> str:
        """Made afresh for each attempt, since a server refuses an assertion that it has seen."""
        client = self._server.client_id
        expiry = int(time.time()) + _ASSERTION_SECONDS
        claims = {"iss": client, "sub": client, "aud": audience, "exp": expiry, "jti": secrets.token_hex(16)}
        try:
            is_elliptic = isinstance(load_pem_private_key(self._secret.encode(), None), EllipticCurvePrivateKey)
            return jwt.encode(claims, self._secret, "ES384" if is_elliptic else "RS384", {"kid": self._server.key_id})
        except (ValueError, TypeError, jwt.PyJWTError):
            raise CareEtlError("The private key must be an RSA or P-384 key in PEM, with no passphrase.") from None


def _secret(server: Server) -> str:
    if variable := server.token_env or server.client_secret_env or server.private_key_env:
        secret = from_environment(variable, "It")
    elif server.connection:
        secret = airflow_connection(server.connection, "It").password or ""
    else:
        return ""
    if not secret.strip():
        raise CareEtlError(f"The secret in {variable or server.connection} is empty.")
    return secret.strip()
