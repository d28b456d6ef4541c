"""An abstractor's worklist: the cases of one identified export, with what is needed to open each chart."""

import csv
import io
from collections.abc import Iterable

from care_etl.cli.output import spreadsheet_safe
from care_etl.export.changes import Change
from care_etl.export.links import main_value

WORKLIST = "worklist.csv"
COLUMNS = (
    "condition_id", "change", "patient_id", "mrn", "patient_name", "birth_date", "code", "problem",
    "verification", "clinical_status", "first_noted", "source", "note_id", "note_date",
)  # fmt: skip


def csv_line(cells: Iterable[object]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(spreadsheet_safe, cells))
    return line.getvalue().encode()


WORKLIST_HEADER = csv_line(COLUMNS)


def worklist_line(change: Change) -> bytes:
    condition, problem = change.parcel.condition, change.problem
    [titled, *_] = condition["code"].get("coding", [{}])
    row = {
        "condition_id": condition["id"],
        "change": change.action,
        "patient_id": change.entry.patient_id,
        "code": change.entry.code,
        "problem": titled.get("display") or condition["code"].get("text"),
        "verification": condition["verificationStatus"]["coding"][0]["code"],
    }
    if problem and (patient := problem.patient):
        row |= {
            "mrn": main_value(patient.mrn),
            "patient_name": main_value(patient.patient_name),
            "birth_date": patient.birth_date,
            "clinical_status": problem.clinical_status,
            "first_noted": problem.first_noted,
        }
    if problem and problem.evidence and (note := problem.evidence[0].note):
        row |= {"source": note.source, "note_id": note.note_id, "note_date": note.note_date}
    return csv_line(map(row.get, COLUMNS))
