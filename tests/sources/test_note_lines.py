import random
from datetime import date, datetime

import pytest

from care_etl.sources.read import replay
from care_etl.sources.rows import NoteRow
from care_etl.sources.settings import SourceSettings

HEADER = "NOTE_ID,PAT_ID,NOTE_CSN_ID,CONTACT_DATE_REAL,CONTACT_DATE,LINE,NOTE_TEXT,NOTE_STATUS_C_NAME\n"


def line(number, text, real="66914.01", status="Signed", day="2024-03-15", patient="Z1"):
    return f"11,{patient},5,{real},{day},{number},{text},{status}\n"


def test_the_latest_revision_is_joined_by_line_number_across_files(inbox):
    lines = [line(number, f"{number} ") for number in (*range(1, 12), 3)]
    lines += [line(number, "Old.", "66900", day="2024-03-01") for number in range(1, 14)]
    random.Random(0).shuffle(lines)
    inbox.put("part-1.csv", HEADER + "".join(lines[:12]))
    inbox.put("part-2.csv", HEADER + "".join(lines[12:]))
    assert inbox.rows() == [
        NoteRow(
            note_id="11",
            patient_id="Z1",
            text="1 2 3 4 5 6 7 8 9 10 11 ",
            note_date=date(2024, 3, 1),
            updated_at=datetime(2024, 3, 15, 0, 14, 24),
        )
    ]


def test_a_site_sets_the_separator(inbox):
    assert inbox.one(HEADER + line(1, "No") + line(2, "fever."), line_separator=" ").text == "No fever."


@pytest.mark.parametrize(("word", "status", "text"), [("Signed", "final", "Has gout."), ("Deleted", "deleted", "")])
def test_a_revision_without_lines_changes_only_the_status(inbox, word, status, text):
    note = inbox.one(HEADER + line(1, "Has gout.", status="Unsigned") + line("NULL", "NULL", "66915", word))
    assert (note.status, note.text) == (status, text)


@pytest.mark.parametrize(
    "second", [line(3, "gout"), line(1, "gout"), line("two", "gout"), line("", "gout"), line(2, "gout", patient="Z2")]
)
def test_a_note_is_never_loaded_in_part(inbox, second):
    reject = inbox.one(HEADER + line(1, "No sign of ") + second)
    assert reject.reason == "bad_lines"
    assert replay(reject, SourceSettings()) == reject


def test_waiting_lines_have_no_file_that_a_crash_could_leave(inbox):
    rows = inbox.stream(inbox.put("notes.csv", HEADER + line(1, "Has gout.")))
    assert next(rows).text == "Has gout."
    assert not any(inbox.spill.iterdir())
