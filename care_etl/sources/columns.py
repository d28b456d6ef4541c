"""Finds our columns among an input's, whose names are never repeated: without a header they are a note's text."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from care_etl.errors import CareEtlError

REQUIRED = ("note_id", "patient_id", "text")
NAME_PARTS = ("first_name", "middle_name", "last_name")
PATIENT_COLUMNS = ("merged_into", "patient_name", *NAME_PARTS, "birth_date", "sex", "mrn", "phone", "address")
COLUMNS = (
    *REQUIRED,
    *("note_date", "note_type", "encounter_id", "updated_at", "status", "source", "replaces"),
    *("line", "revision", "is_error", "contact_date_real"),
    *PATIENT_COLUMNS,
)

_SYNONYMS = {
    "text": "note_text",
    "patient_id": "person_id subject_id pat_id",
    "note_date": "note_datetime",
    "patient_name": "pat_name",
    "birth_date": "date_of_birth dob birth_datetime",
    "sex": "gender",
    "mrn": "pat_mrn_id",
}
# A layout's names count only beside the columns that mark it: elsewhere ROW_ID may restart in every export.
_LAYOUTS = {
    "row_id subject_id chartdate": {  # MIMIC-III
        "note_id": "row_id",
        "note_date": "chartdate",
        "note_type": "category",
    },
    "subject_id": {"note_date": "charttime", "updated_at": "storetime", "encounter_id": "hadm_id"},  # MIMIC-III and IV
    "person_id": {"note_type": "note_title", "encounter_id": "visit_occurrence_id"},  # OMOP
    "note_id line": {  # Epic Clarity
        "note_date": "spec_note_time_dttm date_of_servic_dttm contact_date",
        "encounter_id": "pat_enc_csn_id",
        "revision": "contact_date_real note_csn_id",
        "status": "note_status_c_name note_status note_status_c",
    },
}
_NOT_A_NAME = re.compile(r"[\W_]+")
_SOUNDS_LIKE_PROSE = re.compile("text|body|narrative|report|content")


def _key(name: object) -> str:
    return _NOT_A_NAME.sub("", str(name)).casefold()


class Header:
    """Where our columns stand among an input's."""

    def __init__(self, names: Iterable[object], mapping: Mapping[str, str]) -> None:
        self._keys = [_key(name) for name in names]
        self.width = len(self._keys)
        self._mapping = mapping
        present = set(self._keys) - {""}
        layouts = [layout for marks, layout in _LAYOUTS.items() if present.issuperset(map(_key, marks.split()))]
        self.positions: dict[str, int] = {}
        for column in COLUMNS:
            if mapping.get(column) == "":
                continue
            usual = " ".join(table.get(column, "") for table in (_SYNONYMS, *layouts)).split()
            candidates = map(_key, (mapping.get(column, ""), column, *usual))
            if found := next((key for key in candidates if key in present), None):
                self.positions[column] = self._keys.index(found)

    @property
    def usable(self) -> bool:
        """Whether this heads a table of notes, of deletions or of patients."""
        found = self.positions.keys()
        if "text" in found or any(map(_SOUNDS_LIKE_PROSE.search, self._keys)):
            return found >= set(REQUIRED)
        return found >= {"note_id", "status"} or is_patient_table(found)

    def cells(self, row: Sequence[object]) -> dict[str, object]:
        return {column: row[position] for column, position in self.positions.items()}

    def is_repeated_by(self, row: Sequence[object]) -> bool:
        """Files that were joined end to end have a header each."""
        return len(row) == self.width and all(_key(row[at]) == self._keys[at] for at in self.positions.values())

    def check(self, label: str) -> None:
        if not self.usable:
            missing = [column for column in REQUIRED if column not in self.positions]
            flags = " ".join(f"--column {column}=YOUR_COLUMN" for column in missing)
            raise CareEtlError(
                f"{label} has no column for {' or '.join(missing)} (recognised: {', '.join(self.positions) or 'none'})."
                f" It needs a header row. Name your columns with {flags}, or under [sources.columns] in care-etl.toml."
            )
        for column, position in self.positions.items():
            if self._keys.count(self._keys[position]) > 1:
                raise CareEtlError(f"{label} has more than one column for {column}. Remove or rename all but one.")

    def check_mapping(self, label: str) -> None:
        """Catch a misspelt mapping, which would silently drop a date or a status."""
        for column, theirs in self._mapping.items():
            if theirs and "text" in self.positions and column not in (*self.positions, *PATIENT_COLUMNS):
                raise CareEtlError(f"{label} lacks the column that is mapped to {column}. Check its spelling.")


def is_patient_table(columns: Collection[str]) -> bool:
    others = set(columns) - {"patient_id", "source", "updated_at", "status"}
    return "patient_id" in columns and bool(others) and others <= set(PATIENT_COLUMNS)


def best_header(candidates: Iterable[Header], label: str) -> Header:
    """The first usable header, or else the error for the one that came closest."""
    closest = Header((), {})
    for header in candidates:
        if header.usable or len(header.positions) > len(closest.positions):
            closest = header
        if header.usable:
            break
    closest.check(label)
    return closest
