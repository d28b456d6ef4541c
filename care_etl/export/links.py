"""How a Condition points at its patient and its notes: by the receiver's own id, or at a stub that goes with it."""

import re
from typing import NamedTuple

from care_etl.export.mappings import Json, Mappings
from care_etl.export.problems import Evidence
from care_etl.export.settings import Target
from care_etl.sources.rows import PatientRow
from care_etl.store.keys import Keys

_FHIR_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
_GENDERS = {"f": "female", "female": "female", "m": "male", "male": "male"}


class Link(NamedTuple):
    reference: str
    stub: Json | None = None


def main_value(values: str | None) -> str:
    """Sources join a patient's several names or record numbers, the main one first."""
    return (values or "").partition("; ")[0].strip()


def identified_id(keys: Keys, key: str) -> str:
    """An identified export holds no pseudonym, or it would be a crosswalk to the warehouse."""
    return keys.derive("identified", key)


class Links:
    def __init__(self, target: Target, keys: Keys, mappings: Mappings) -> None:
        self._target, self._keys = target, keys
        self.meta = {"security": mappings.concept("security", target.identity)["coding"]}
        # Another site may use the same patient ids, but never the same pseudonyms.
        own_system = "urn:care-etl:patient" + (f"-id:{keys.derive('patient system')}" if target.identified else "")
        self._patient_system = target.patient_system or own_system

    def public_id(self, key: str) -> str:
        return identified_id(self._keys, key) if self._target.identified else key

    def patient(self, patient_key: str, known: PatientRow | None) -> Link:
        if known and "Patient" in self._target.refer_by_id and _FHIR_ID.fullmatch(known.patient_id):
            return Link(f"Patient/{known.patient_id}")
        identifier = {"system": self._patient_system, "value": known.patient_id if known else patient_key}
        stub = self._stub("Patient", patient_key, identifier)
        if known:
            if (mrn := main_value(known.mrn)) and self._target.mrn_system:
                stub["identifier"].append({"system": self._target.mrn_system, "value": mrn})
            if name := main_value(known.patient_name):
                stub["name"] = [{"text": name}]
            if gender := _GENDERS.get((known.sex or "").lower()):
                stub["gender"] = gender
            if known.birth_date:
                stub["birthDate"] = known.birth_date.isoformat()
        return Link(f"Patient/{stub['id']}", stub)

    def document(self, evidence: Evidence, patient_key: str, patient: Link) -> Link:
        note = evidence.note
        if note and "DocumentReference" in self._target.refer_by_id and _FHIR_ID.fullmatch(note.note_id):
            return Link(f"DocumentReference/{note.note_id}")
        if note and (system := self._target.document_systems.get(note.source)):
            identifier = {"system": system, "value": note.note_id}
        else:
            # A stub is never updated, so a note that moves to another patient needs a new one.
            value = f"{self.public_id(patient_key)}.{self.public_id(evidence.note_key)}"
            identifier = {"system": "urn:care-etl:note", "value": value}
        title = f"Note {note.note_id} from {note.source}" if note else "Clinical note"
        stub = self._stub("DocumentReference", evidence.note_key, identifier) | {
            "status": "current",
            "subject": {"reference": patient.reference},
            "content": [{"attachment": {"contentType": "text/plain", "title": title}}],
        }
        return Link(f"DocumentReference/{stub['id']}", stub)

    def _stub(self, kind: str, key: str, identifier: Json) -> Json:
        return {"resourceType": kind, "id": self.public_id(key), "meta": self.meta, "identifier": [identifier]}
