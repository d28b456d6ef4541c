"""Turns a problem into a US Core Condition, with its Provenance and the stubs that it refers to."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import NamedTuple

from care_etl.export.links import Link, Links
from care_etl.export.mappings import Json, Mappings
from care_etl.export.problems import Evidence, Problem
from care_etl.export.settings import Target
from care_etl.sources.rows import PatientRow
from care_etl.store.keys import Keys

PROBLEM_SYSTEM = "urn:care-etl:problem"
_US_CORE = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-condition-problems-health-concerns"
_DERIVATION = "http://hl7.org/fhir/StructureDefinition/derivation-reference"


class Parcel(NamedTuple):
    """Resources that are sent together, so that every reference among them resolves."""

    condition: Json
    provenance: Json
    stubs: list[Json]

    @property
    def resources(self) -> list[Json]:
        return [*self.stubs, self.condition, self.provenance]


def _verification(problem: Problem) -> str:
    if problem.certainty == "uncertain":
        return problem.doubt or "hedge"
    return "reviewed" if problem.certainty == "present" and problem.is_confirmed else problem.certainty


class Conditions:
    def __init__(self, target: Target, keys: Keys, mappings: Mappings, *, years_only: bool) -> None:
        self._target, self._mappings = target, mappings
        self._links = Links(target, keys, mappings)
        self._date_length = len("2024" if years_only and not target.identified else "2024-08-14")
        self._recorded = datetime.now(UTC).isoformat(timespec="seconds")
        self._agent = {
            "type": mappings.concept("agent", "software"),
            "who": {"display": f"care-etl {version('care-etl')}"},
        }

    def code(self, problem: Problem) -> str | None:
        """A past cancer or stroke must not be counted as a present one."""
        is_over = (
            problem.history_only if problem.clinical_status == "remission" else problem.clinical_status != "active"
        )
        if problem.code and is_over and problem.certainty == "present":
            return self._mappings.history_code(problem.code)
        return problem.code

    def current(self, problem: Problem) -> Parcel:
        concept, patient = self._mappings.concept, self._links.patient(problem.patient_key, problem.patient)
        code = self.code(problem)
        diagnosis = self._diagnosis(code)
        if self._target.text and code == problem.code:
            diagnosis = (diagnosis if code else {}) | {"text": problem.name}
        condition = self._condition(problem.problem_key, patient, _verification(problem), diagnosis)
        condition["clinicalStatus"] = concept("clinical", problem.clinical_status)
        if problem.first_noted:
            condition["recordedDate"] = problem.first_noted.isoformat()[: self._date_length]
        cited = [(item, self._links.document(item, problem.patient_key, patient)) for item in problem.evidence]
        if cited:
            condition["evidence"] = [self._evidence(item, document) for item, document in cited]
        return self._parcel(condition, patient, {document.reference: document for _, document in cited})

    def withdrawn(self, problem_key: str, patient_key: str, patient_id: str | None, code: str | None) -> Parcel:
        """It has no clinicalStatus, as the invariant con-5 demands."""
        patient = self._links.patient(patient_key, PatientRow(patient_id=patient_id) if patient_id else None)
        return self._parcel(self._condition(problem_key, patient, "withdrawn", self._diagnosis(code)), patient, {})

    def _diagnosis(self, code: str | None) -> Json:
        return self._mappings.diagnosis(code) if code else self._mappings.concept("code", "withheld")

    def _condition(self, problem_key: str, patient: Link, verification: str, diagnosis: Json) -> Json:
        resource_id = self._links.public_id(problem_key)
        return {
            "resourceType": "Condition",
            "id": resource_id,
            "meta": {"profile": [_US_CORE], **self._links.meta},
            "identifier": [{"system": PROBLEM_SYSTEM, "value": resource_id}],
            "verificationStatus": self._mappings.concept("verification", verification),
            "category": [self._mappings.concept("category", "problem")],
            "code": diagnosis,
            "subject": {"reference": patient.reference},
        }

    def _evidence(self, item: Evidence, document: Link) -> Json:
        evidence: Json = {"detail": [{"reference": document.reference}]}
        # Offsets and sentences belong to the de-identified note, whose dates are shifted.
        if not self._target.identified:
            place = [
                {"url": "reference", "valueReference": {"reference": document.reference}},
                {"url": "offset", "valueInteger": item.start},
                {"url": "length", "valueInteger": item.end - item.start},
            ]
            evidence["extension"] = [{"url": _DERIVATION, "extension": place}]
        if self._target.text and (quote := (item.words if self._target.identified else item.sentence).strip()):
            evidence["code"] = [{"text": quote}]
        return evidence

    def _parcel(self, condition: Json, patient: Link, documents: dict[str, Link]) -> Parcel:
        provenance = {
            "resourceType": "Provenance",
            "id": condition["id"],
            # A Provenance has no identifier, so a conditional update finds it by this tag.
            "meta": {"tag": [{"system": PROBLEM_SYSTEM, "code": condition["id"]}], **self._links.meta},
            "target": [{"reference": f"Condition/{condition['id']}"}],
            "recorded": self._recorded,
            "agent": [self._agent],
        }
        if documents:
            provenance["entity"] = [{"role": "source", "what": {"reference": reference}} for reference in documents]
        return Parcel(condition, provenance, [link.stub for link in (patient, *documents.values()) if link.stub])
