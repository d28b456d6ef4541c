"""The tables of `fhir_mappings/`, under the rows that a site adds in `HOME/fhir_mappings/`."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from care_etl.coding.terminology import Terminology
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.resources import read_tsv, shipped

Json = dict[str, Any]

ICD_10_CM = "http://hl7.org/fhir/sid/icd-10-cm"
SNOMED_CT = "http://snomed.info/sct"


def mapping_files(home: Home, pattern: str = "*.tsv") -> list[Path]:
    folders = (shipped("fhir_mappings"), home.root / "fhir_mappings")
    return [path for folder in folders for path in sorted(folder.glob(pattern))]


def _coding(system: str, code: str, display: str | None) -> Json:
    return {"system": system, "code": code} | ({"display": display} if display else {})


class Mappings:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._terminology = Terminology(home.model_files)
        self._concepts = {
            (element, value): {"coding": [_coding(*coding)]}
            for element, value, *coding in self._rows("concepts.tsv", "element", "value", "system", "code", "display")
        }
        self._history = dict[str, str]()
        for codes, history_code in self._rows("history.tsv", "codes", "history_code"):
            self._history |= dict.fromkeys(codes.split(), history_code)
        self._snomed = dict[str, Json]()
        for code, concept_id, display in self._rows("snomed*.tsv", "code", "concept_id", "display"):
            if not re.fullmatch(r"[1-9][0-9]{5,17}", concept_id):
                raise CareEtlError(f"fhir_mappings/snomed.tsv gives {code} a concept_id that is not 6 to 18 digits.")
            self._snomed[code] = _coding(SNOMED_CT, concept_id, display)
        self.diagnosis = cache(self._diagnosis)

    def _rows(self, name: str, *columns: str) -> Iterator[tuple[str, ...]]:
        for path in mapping_files(self._home, name):
            yield from read_tsv(path, *columns)

    def concept(self, element: str, value: str) -> Json:
        return self._concepts[element, value]

    def history_code(self, code: str) -> str:
        """The longest listed start of `code` decides. With none, or with an empty one, the code stays."""
        starts = (code[:length] for length in range(len(code), 0, -1))
        return next((self._history[start] for start in starts if start in self._history), "") or code

    def _diagnosis(self, code: str) -> Json:
        """US Core takes only billable codes, so a header or a withdrawn code is given by its title alone."""
        title = self._terminology.title(code)
        codings = [_coding(ICD_10_CM, code, title)] if self._terminology.is_billable(code) else []
        if code in self._snomed:
            codings.append(self._snomed[code])
        return ({"coding": codings} if codings else {}) | {"text": title or code}
