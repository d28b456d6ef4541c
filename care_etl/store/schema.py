"""How a table is declared. Its Arrow schema, its comments and the data dictionary all come from this."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

ColumnType = Literal["VARCHAR", "BIGINT", "INTEGER", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP", "BLOB"]


class Column(NamedTuple):
    name: str
    type: ColumnType
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    grain: str
    """What one row stands for."""
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    in_vault: bool = False
    by_patient: bool = True
    """A load writes all of a patient's rows afresh in a new segment, and marks the old ones stale."""

    @property
    def stored_columns(self) -> tuple[Column, ...]:
        return (*self.columns, SEGMENT) if self.by_patient else self.columns


TableRow = tuple[Table, dict[str, object]]

SEGMENT = Column("segment", "BIGINT", "The set of files that the row was written with.")
PATIENT_KEY = Column("patient_key", "VARCHAR", "The patient's pseudonym; after a merge, the surviving patient's.")
NOTE_KEY = Column("note_key", "VARCHAR", "The note's pseudonym, the same for every version of it.")

STALE = Table(
    "stale",
    "patient whose rows in a segment a later load has replaced",
    ("segment", "patient_key"),
    (SEGMENT, PATIENT_KEY),
    by_patient=False,
)
