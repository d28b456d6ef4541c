import csv
import gzip
import io
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from care_etl.sources.rows import NoteRow, Reject

HEADER = "note_id,patient_id,text\n"
TABLE = [
    ["note_id", "patient_id", "note_date", "text"],
    ["n1", "00731", "2024-01-02", 'Has eczema, mild;\nsays "itchy" at 38°C.'],
    ["n2", "731", "2024-03-25", "Has gout."],
]
NOTES = [
    NoteRow(note_id=note_id, patient_id=patient_id, note_date=date.fromisoformat(day), text=text)
    for note_id, patient_id, day, text in TABLE[1:]
]


def written(rows=TABLE, **dialect):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n", **dialect).writerows(rows)
    return out.getvalue()


SAVED_AS = {
    "clean": written(),
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "pipes": written(delimiter="|"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "byte-order mark": written(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "CRLF": written().replace("\n", "\r\n"),
    "CR": written().replace("\n", "\r"),
    "UTF-16": written(delimiter="\t").replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(written().encode()),
    "header case": written([[" Note ID", "PatientID", "NOTE-DATE", "Text "], *TABLE[1:]]),
    "title rows": 'Nightly "notes export\nsep=;\n\n' + written(delimiter=";"),
    "empty rows": written([TABLE[0], ["---"] * 4, [], TABLE[1], [""] * 4, TABLE[2], []]),
    "empty last column": written([[*row, ""] for row in TABLE]),
    "space after separator": written(delimiter="\t", quoting=csv.QUOTE_ALL).replace("\t", ", "),
    "joined files": written(TABLE[:2]) + "\ufeff" + written(TABLE[::2]),
    "no-break spaces": written().replace(" ", "\xa0"),
    "no last line end": written().rstrip(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_notes(inbox, form):
    assert inbox.read(SAVED_AS[form]) == NOTES


def test_windows_1252_is_named_as_the_cause_and_read_when_set(inbox):
    reject, plain = inbox.read(written().encode("cp1252"))
    assert (reject.reason, plain) == ("bad_encoding", NOTES[1])
    assert "--encoding" in reject.message and "windows-1252" in reject.message
    assert inbox.read(written().encode("cp1252"), encoding="windows-1252") == NOTES


def test_a_byte_order_mark_outranks_the_setting(inbox):
    assert inbox.read(written().encode("utf-8-sig"), encoding="windows-1252") == NOTES


def test_neither_types_nor_quoting_are_guessed_from_early_rows(inbox):
    early = "".join(f"{number},p1,Well.\n" for number in range(30_000))
    rows = inbox.read(f'{HEADER}{early}ADD-7,p4,Mr. Orrin Vasquale has shingles.\nn9,p2,"Cough, fever,\nand chills"\n')
    assert len(rows) == 30_002
    assert [(row.note_id, row.text) for row in rows[-2:]] == [
        ("ADD-7", "Mr. Orrin Vasquale has shingles."),
        ("n9", "Cough, fever,\nand chills"),
    ]


def extract_with(text):
    return HEADER + "".join(f"n{n},p{n},{text if n == 500 else 'Well.'}\n" for n in range(1000))


def test_a_quote_inside_unquoted_text_is_text(inbox):
    rows = inbox.read(extract_with('Scar is 5" long.'))
    assert (len(rows), rows[500].text) == (1000, 'Scar is 5" long.')


def test_a_quote_that_never_closes_fails_the_file_at_its_line(inbox):
    message = inbox.error(inbox.put("notes.csv", extract_with('"Vasquale has gout.')))
    assert "line 502" in message and "double quote" in message and "Vasquale" not in message


@pytest.mark.parametrize(
    ("text", "reason"),
    [('"Vasquale said "no" twice."', "bad_quoting"), ("Vasquale has cough, fever", "wrong_cell_count")],
)
def test_a_bad_row_is_kept_and_the_rest_load(inbox, text, reason):
    rows = inbox.read(extract_with(text))
    assert [type(row) for row in rows] == [NoteRow] * 500 + [Reject] + [NoteRow] * 499
    assert rows[500].reason == reason
    assert "Vasquale" in rows[500].raw and "Vasquale" not in rows[500].message and "line 502" in rows[500].message


def test_a_row_that_stops_before_its_status_is_not_taken_as_final(inbox):
    assert inbox.one("note_id,patient_id,text,status\nn1,p1,Has gout.\n").reason == "wrong_cell_count"


def test_a_file_without_a_header_is_not_quoted(inbox):
    message = inbox.error(inbox.put("notes.csv", "n1,p1,Vasquale has gout.\n"))
    assert "header row" in message and "Vasquale" not in message


@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;|\t"\n\\', max_size=12).map("x{}".format), max_size=6), st.sampled_from(",;|\t"))
def test_whatever_a_csv_writer_writes_comes_back(inbox, texts, separator):
    rows = [["note_id", "text", "patient_id"], *([number, text, "p"] for number, text in enumerate(texts))]
    assert [row.text for row in inbox.read(written(rows, delimiter=separator))] == texts
