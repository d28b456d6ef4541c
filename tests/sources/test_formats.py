import gzip
import io
import json
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from care_etl.sources.rows import NoteRow

ROW = {"note_id": 1, "patient_id": "00731", "note_date": date(2024, 1, 2), "text": "Has gout.\r\nRest."}
NOTE = NoteRow(note_id="1", patient_id="00731", note_date=date(2024, 1, 2), text="Has gout.\nRest.")
LINE = json.dumps(ROW, default=str) + "\n"


def parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table({name: [value] for name, value in ROW.items()} | columns), out)
    return out.getvalue()


def workbook(*sheets, formats=None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(list(row))
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    book.save(out)
    return out.getvalue()


FILES = {
    "notes.jsonl": LINE.encode(),
    "notes.json": json.dumps([ROW], default=str, indent=1).encode(),
    "notes.parquet": parquet(),
    "notes.xlsx": workbook(
        [["Exported notes"]], [["Title"], [], ROW, [], (ROW | {"text": "Has gout._x000D_\nRest."}).values()]
    ),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_note(inbox, name, pack):
    assert inbox.one(pack(FILES[name]), name) == NOTE
    assert not any(inbox.spill.iterdir())


@pytest.mark.parametrize("name", ["notes.json", "notes.parquet", "notes.xlsx", "notes.jsonl.gz"])
def test_a_file_cut_short_is_an_error(inbox, name):
    whole = FILES.get(name) or gzip.compress(LINE.encode())
    message = inbox.error(inbox.put(name, whole[:-12]))
    assert any(cause in message for cause in ("cut short", "not valid JSON")) and "gout" not in message


def test_each_bad_json_line_is_one_reject(inbox):
    rows = inbox.read(f'{{"note_id": "Vasq\n\n[1]\n{"[" * 5000}\n{{"note_id": 2}}\n{LINE}', "notes.jsonl")
    assert [row.reason for row in rows[:-1]] == ["bad_json"] * 3 + ["missing_patient_id"]
    assert rows[-1] == NOTE


def test_json_without_a_text_key_is_an_error(inbox):
    assert "--column text=" in inbox.error(inbox.put("notes.jsonl", LINE.replace("text", "body")))


def test_json_numbers_stay_as_written(inbox):
    row = inbox.one('{"note_id": 1.10, "patient_id": 12345678901234567890123, "text": "Well."}', "notes.jsonl")
    assert (row.note_id, row.patient_id) == ("1.10", "12345678901234567890123")


@pytest.mark.parametrize(
    "columns",
    [
        {"note_id": [1.0]},
        {"note_id": [Decimal("1.00")]},
        {"patient_id": pa.array(["00731"]).dictionary_encode()},
        {"text": [ROW["text"].encode()]},
        {"note_date": pa.array([datetime(2024, 1, 3, 2, tzinfo=UTC)], pa.timestamp("ns", "America/New_York"))},
        {"status": pa.nulls(1)},
    ],
)
def test_parquet_types(inbox, columns):
    assert inbox.one(parquet(**columns), "notes.parquet") == NOTE


def test_a_workbook_keeps_the_zeros_that_its_format_shows(inbox):
    content = workbook([["note_id", "patient_id", "text"], [1, 731, "Well."]], formats={"B2": "00000"})
    assert inbox.one(content, "notes.xlsx").patient_id == "00731"


def test_what_excel_has_damaged_is_rejected(inbox):
    content = workbook([["note_id", "patient_id", "text"], [1, 1234567890123450000, "Well."], [2, 7, "a" * 32_767]])
    assert [row.reason for row in inbox.read(content, "notes.xlsx")] == ["rounded_id", "cut_text"]


def test_a_sheet_of_rows_without_a_header_is_not_passed_over(inbox):
    content = workbook([ROW, ROW.values()], [[n, "p1", None, "Well."] for n in range(60)])
    assert "sheet 3" in inbox.error(inbox.put("notes.xlsx", content))


def test_common_formats_are_read_without_pandas(inbox):
    inbox.put("notes.csv", "note_id,patient_id,text\n1,2,Well.")
    for name in ("notes.jsonl", "notes.parquet"):
        inbox.put(name, FILES[name])
    script = """
import pathlib, sys
from care_etl.sources import read, rows, settings
state = rows.SourceState(watermarks={}, known_note_ids=list, spill=pathlib.Path(sys.argv[2]))
print(len(list(read.read_inputs(sys.argv[1:2], settings.SourceSettings(), state))), "pandas" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script, inbox.folder, inbox.spill], text=True) == "3 False\n"
