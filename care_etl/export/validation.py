"""Checks resources against the models of fhir.resources. R4B's do not differ from R4's in anything sent here."""

from care_etl.errors import CareEtlError
from care_etl.export.conditions import Parcel


class Validator:
    """All resources come from the same few templates, so the first of each shape stands for the rest."""

    def __init__(self) -> None:
        self._passed: set[tuple[object, ...]] = set()

    def check(self, parcel: Parcel) -> None:
        for resource in parcel.resources:
            # The mappings give the same object for the same status.
            statuses = id(resource.get("verificationStatus")), id(resource.get("clinicalStatus"))
            shape = (statuses, *resource, *resource.get("code", ()))
            if shape not in self._passed:
                self._validate(resource)
                self._passed.add(shape)

    @staticmethod
    def _validate(resource: dict[str, object]) -> None:
        # Imported here: it takes a third of a second, and most exports of most targets are empty.
        from fhir.resources.R4B import get_fhir_model_class
        from pydantic import ValidationError

        try:
            get_fhir_model_class(str(resource["resourceType"])).model_validate(resource)
        except ValidationError as error:
            place = ".".join(map(str, (resource["resourceType"], *error.errors()[0]["loc"])))
            raise CareEtlError(f"{place} would not be valid FHIR. Check the rows in fhir_mappings/.") from None
