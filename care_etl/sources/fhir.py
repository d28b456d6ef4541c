"""Reads FHIR R4 DocumentReference and Patient resources, alone or in a Bundle."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import field

from care_etl.sources.bodies import Attachment
from care_etl.sources.records import Cells, Record, RowFault, several

READ_TYPES = ("DocumentReference", "Patient", "Bundle")

_REFERENCE = re.compile(r"(?:(?:^|/)([A-Z][A-Za-z]++)/|^urn:uuid:|^)([^/?|#:]++)(?:/_history/[^/]++)?$")
_PARTIAL_DATE = re.compile(r"(\d{4}(-\d\d)?)?")


class _Element(msgspec.Struct, rename="camel"):
    """Only the elements that are read are declared: a fault elsewhere in a resource does not cost its note."""


class _Reference(_Element):
    reference: str = ""

    def id_of(self, resource_type: str) -> str | None:
        match = _REFERENCE.search(self.reference)
        return match[2] if match and match[1] in (None, resource_type) else None


class _Coding(_Element):
    code: str = ""
    display: str = ""


class _Concept(_Element):
    text: str = ""
    coding: list[_Coding] = []


class _Relation(_Element):
    code: str
    target: _Reference


class _Content(_Element):
    attachment: Attachment


class _Context(_Element):
    encounter: list[_Reference] = []
    period: dict[str, Any] = {}


class _Document(_Element):
    id: str = ""
    meta: dict[str, Any] = {}
    status: str = ""
    doc_status: str = ""
    type: _Concept = field(default_factory=_Concept)
    subject: _Reference = field(default_factory=_Reference)
    date: str = ""
    relates_to: list[_Relation] = []
    content: list[_Content] = []
    context: _Context = field(default_factory=_Context)

    def cells(self) -> Cells:
        start = str(self.context.period.get("start", ""))
        replaced = (link.target.id_of("DocumentReference") for link in self.relates_to if link.code == "replaces")
        return {
            "note_id": self.id,
            "patient_id": self.subject.id_of("Patient"),
            "attachments": [msgspec.to_builtins(content.attachment) for content in self.content],
            "note_date": self.date if _PARTIAL_DATE.fullmatch(start) else start,
            "note_type": self.type.text or next((coding.display or coding.code for coding in self.type.coding), None),
            "encounter_id": next((encounter.id_of("Encounter") for encounter in self.context.encounter), None),
            "updated_at": self.meta.get("lastUpdated"),
            "status": self.status if self.status == "entered-in-error" else self.doc_status or self.status,
            "replaces": next(replaced, None),
        }


class _Value(_Element):
    value: str = ""
    system: str = ""
    type: _Concept = field(default_factory=_Concept)


class _Name(_Element):
    text: str = ""
    given: list[str] = []
    family: str = ""


class _Address(_Element):
    text: str = ""
    line: list[str] = []
    city: str = ""
    state: str = ""
    postal_code: str = ""


class _Link(_Element):
    type: str
    other: _Reference


class _Patient(_Element):
    id: str = ""
    identifier: list[_Value] = []
    name: list[_Name] = []
    telecom: list[_Value] = []
    gender: str = ""
    birth_date: str = ""
    address: list[_Address] = []
    link: list[_Link] = []

    def cells(self) -> Cells:
        mrn_first = sorted(self.identifier, key=lambda each: all(coding.code != "MR" for coding in each.type.coding))
        return {
            "patient_id": self.id,
            "merged_into": next((ln.other.id_of("Patient") for ln in self.link if ln.type == "replaced-by"), None),
            "patient_name": several(_joined(" ", (*name.given, name.family)) or name.text for name in self.name),
            "birth_date": None if _PARTIAL_DATE.fullmatch(self.birth_date) else self.birth_date,
            "sex": self.gender,
            "mrn": several(identifier.value for identifier in mrn_first),
            "phone": several(contact.value for contact in self.telecom if contact.system not in ("email", "url")),
            "address": several(
                _joined(", ", (*a.line, a.city, a.state, a.postal_code)) or a.text for a in self.address
            ),
        }


class _Entry(_Element):
    resource: Cells | None = None
    request: dict[str, Any] = {}


def fhir_records(place: str, resource: Cells) -> Iterator[Record]:
    try:
        if resource.get("resourceType") == "DocumentReference":
            yield Record(place, msgspec.convert(_without_nulls(resource), _Document).cells())
        elif resource.get("resourceType") == "Patient":
            yield Record(place, msgspec.convert(_without_nulls(resource), _Patient).cells())
        elif resource.get("resourceType") == "Bundle":
            yield from _bundle_records(place, msgspec.convert(resource.get("entry", []), list[_Entry]))
        else:
            yield _unread(place, resource, RowFault("other_resource", "it is not a DocumentReference or a Patient."))
    except (msgspec.ValidationError, UnicodeError, RecursionError):
        yield _unread(place, resource, RowFault("bad_fhir", "it is not shaped as FHIR R4 says."))


def _bundle_records(place: str, entries: list[_Entry]) -> Iterator[Record]:
    """A bulk export lists what was deleted as a Bundle of DELETE requests."""
    for number, entry in enumerate(entries, 1):
        if entry.request.get("method") == "DELETE":
            if note_id := _Reference(str(entry.request.get("url"))).id_of("DocumentReference"):
                yield Record(f"{place}, entry {number}", {"note_id": note_id, "status": "deleted"})
        elif entry.resource and entry.resource.get("resourceType") in READ_TYPES:
            yield from fhir_records(f"{place}, entry {number}", entry.resource)


def _without_nulls(value: object) -> object:
    """FHIR has no nulls, but an export that has been through a data frame does."""
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value if item is not None] if isinstance(value, list) else value


def _unread(place: str, resource: Cells, fault: RowFault) -> Record:
    return Record(
        place, {"resourceType": resource.get("resourceType")}, fault, json.dumps(resource, ensure_ascii=False)
    )


def _joined(separator: str, parts: Iterable[str]) -> str:
    return separator.join(filter(None, parts))
