"""The `[targets.NAME]` tables of the settings."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from care_etl.problems.code_ranges import CodeRanges

DEFAULT_TARGET = "default"

TargetName = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}\Z")]
Uri = Annotated[str, Meta(pattern=r"^(https?://|urn:)[^\s|]+\Z")]
BundleSize = Annotated[int, Meta(ge=2, le=10_000)]
Format = Literal["ndjson", "bundles", "worklist"]
Kind = Literal["disease", "symptom"]
Certainty = Literal["present", "uncertain"]
Status = Literal["active", "remission", "inactive", "resolved"]

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def code_ranges(items: list[str]) -> CodeRanges:
    for item in items:
        first, _, last = item.upper().partition("-")
        if not first.strip() or (last and first > last + "~"):
            raise ValueError(f"{item!r} matches no code; write a range from low to high, such as C00-C96")
    return CodeRanges.parse(" ".join(items), "A target in care-etl.toml")


def check_url(url: str) -> None:
    parts = urlsplit(url)
    if not parts.hostname or parts.scheme not in (("https", "http") if parts.hostname in _LOOPBACK else ("https",)):
        raise ValueError("a URL must start with https://, unless it is on loopback")
    if "@" in parts.netloc or "\\" in url or parts.query or parts.fragment:
        raise ValueError("a URL cannot hold a user, a password or a query; secrets come from the environment")


class Server(Struct, forbid_unknown_fields=True):
    url: str
    """The FHIR base."""
    token_env: str | None = None
    token_url: str | None = None
    client_id: str | None = None
    client_secret_env: str | None = None
    private_key_env: str | None = None
    key_id: str | None = None
    scope: str = "system/Condition.cus system/Provenance.cus system/Patient.cs system/DocumentReference.cs"
    connection: str | None = None
    """An Airflow connection, whose password is the token, the client secret or the private key."""
    ca_file: str | None = None
    retries: Annotated[int, Meta(ge=0, le=20)] = 5
    backoff_seconds: Annotated[float, Meta(ge=0)] = 1.0
    timeout_seconds: Annotated[float, Meta(gt=0)] = 120.0

    def __post_init__(self) -> None:
        for url in (self.url, self.token_url):
            if url is not None:
                check_url(url)
        client_secrets = (self.client_secret_env, self.private_key_env, self.connection)
        if sum(map(bool, (self.token_env, *client_secrets))) > 1:
            raise ValueError("give only one of token_env, client_secret_env, private_key_env and connection")
        if self.token_url and not (self.client_id and any(client_secrets)):
            raise ValueError("token_url needs client_id, and client_secret_env, private_key_env or connection")
        if not self.token_url and (self.client_id or self.client_secret_env or self.private_key_env):
            raise ValueError("client credentials need token_url")
        if self.private_key_env and not self.key_id:
            raise ValueError("private_key_env needs the key_id that the server knows the key by")


class Target(Struct, forbid_unknown_fields=True):
    codes: list[str] = []
    exclude_codes: list[str] = []
    kind: Annotated[tuple[Kind, ...], Meta(min_length=1)] = ("disease", "symptom")
    certainty: Annotated[tuple[Certainty, ...], Meta(min_length=1)] = ("present",)
    status: Annotated[tuple[Status, ...], Meta(min_length=1)] = ("active", "remission", "inactive", "resolved")
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.0
    reviewed_only: bool = False
    listed_only: bool = True
    text: bool = False
    """Send words from the notes: evidence, and the problems that have no code."""

    identity: Literal["pseudonymous", "identified"] = "pseudonymous"
    patient_system: Uri | None = None
    mrn_system: Uri | None = None
    document_systems: dict[str, Uri] = {}
    """By source, the system under which the receiver knows that feed's note ids."""
    refer_by_id: list[Literal["Patient", "DocumentReference"]] = []
    """The site's ids are the receiver's own resource ids, so these need no stubs."""

    formats: Annotated[list[Format], Meta(min_length=1)] | None = None
    server: Server | None = None
    update: Literal["put", "conditional"] = "put"
    bundle_entries: BundleSize = 50
    conditional_entries: BundleSize = 8
    """For a bundle with a conditional request. Both defaults are Medplum's limits."""
    automatic: bool | None = None
    """Export after every load. By default only pseudonymous targets do."""

    def __post_init__(self) -> None:
        code_ranges([*self.codes, *self.exclude_codes])
        if self.server and self.formats:
            raise ValueError("a target has either formats or a server; add a second target for the other")
        if not self.identified and (
            self.mrn_system or self.document_systems or self.refer_by_id or "worklist" in self.file_formats
        ):
            raise ValueError('mrn_system, document_systems, refer_by_id and a worklist need identity = "identified"')

    @property
    def identified(self) -> bool:
        return self.identity == "identified"

    @property
    def file_formats(self) -> list[Format]:
        return self.formats or ["ndjson", "bundles"]

    @property
    def is_automatic(self) -> bool:
        return not self.identified if self.automatic is None else self.automatic
