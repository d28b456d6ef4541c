"""Transaction bundles, which change nothing when they are sent twice.

Stubs go first, in bundles of their own, because servers allow few entries in a transaction with a conditional request.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TypeVar
from urllib.parse import quote

import msgspec

from care_etl.export.conditions import Parcel
from care_etl.export.mappings import Json
from care_etl.export.settings import Target

# Quotation marks inside a JSON string are escaped, so a note's text cannot match this.
REFERENCE = re.compile(rb'"reference":"([^"]+)"')
_SEARCH_SYNTAX = re.compile(r"[\\|,$]")
_Item = TypeVar("_Item")


def batched(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def parcels_in_a_bundle(target: Target) -> int:
    """Each is a Condition and its Provenance."""
    return (target.bundle_entries if target.update == "put" else stubs_in_a_bundle(target)) // 2


def stubs_in_a_bundle(target: Target) -> int:
    return min(target.conditional_entries, target.bundle_entries)


def address(resource: Json) -> str:
    return f"{resource['resourceType']}/{resource['id']}"


def full_url(resource_address: str) -> str:
    """A UUID of version 5, spelled here because the `uuid` module would take several times as long."""
    digits = hashlib.sha256(resource_address.encode()).hexdigest()
    return f"urn:uuid:{digits[:8]}-{digits[8:12]}-5{digits[13:16]}-8{digits[17:20]}-{digits[20:32]}"


def search(resource: Json) -> str:
    """The URL that finds the resource on a server, whatever id it has there."""
    if resource["resourceType"] == "Provenance":
        name, token = "_tag", resource["meta"]["tag"][0]
    else:
        name, token = "identifier", resource["identifier"][0]
    parts = (quote(_SEARCH_SYNTAX.sub(r"\\\g<0>", part), safe=":/") for part in token.values())
    return f"{resource['resourceType']}?{name}={'|'.join(parts)}"


def stub_bundle(stubs: Sequence[Json], references: Mapping[str, str]) -> bytes:
    """A PUT would erase whatever the receiver already holds on a patient or a note."""
    entries = []
    for stub in stubs:
        kind, _, query = search(stub).partition("?")
        entries.append(_conditional(stub, {"method": "POST", "url": kind, "ifNoneExist": query}))
    return _encode(entries, references)


def condition_bundle(parcels: Sequence[Parcel], references: Mapping[str, str], target: Target) -> bytes:
    resources = [resource for parcel in parcels for resource in (parcel.condition, parcel.provenance)]
    if target.update == "put":
        return _encode([_entry(item, item, {"method": "PUT", "url": address(item)}) for item in resources], references)
    within = {address(parcel.condition): full_url(address(parcel.condition)) for parcel in parcels}
    entries = [_conditional(item, {"method": "PUT", "url": search(item)}) for item in resources]
    return _encode(entries, {**references, **within})


def _conditional(resource: Json, request: Json) -> Json:
    return _entry(resource, {name: value for name, value in resource.items() if name != "id"}, request)


def _entry(resource: Json, body: Json, request: Json) -> Json:
    return {"fullUrl": full_url(address(resource)), "resource": body, "request": request}


def _encode(entries: list[Json], references: Mapping[str, str]) -> bytes:
    """`references` gives what the receiver knows each of our addresses by."""

    def redirect(found: re.Match[bytes]) -> bytes:
        known_as = references.get(found[1].decode())
        return b'"reference":"%b"' % known_as.encode() if known_as else found[0]

    return REFERENCE.sub(
        redirect, msgspec.json.encode({"resourceType": "Bundle", "type": "transaction", "entry": entries})
    )
