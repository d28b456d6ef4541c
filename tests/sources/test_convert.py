import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from care_etl.sources.columns import COLUMNS
from care_etl.sources.convert import Converter
from care_etl.sources.read import replay
from care_etl.sources.records import Record
from care_etl.sources.rows import NoteRow
from care_etl.sources.settings import NamedSource, SourceSettings


def convert(**cells):
    cells = {"note_id": "n1", "patient_id": "p1", "text": "Vasquale has gout."} | cells
    return Converter(SourceSettings(), "notes.csv", "origin").row(Record("line 2", cells))


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"note_id": " "}, "missing_note_id"),
        ({"patient_id": "NULL"}, "missing_patient_id"),
        ({"patient_id": float("nan")}, "missing_patient_id"),
        ({"patient_id": "1.23457E+11"}, "rounded_id"),
        ({"patient_id": 1.2345678901234567e18}, "rounded_id"),
        ({"text": " \n"}, "missing_text"),
        ({"text": ["Vasquale"]}, "bad_value"),
        ({"status": "Vasquale"}, "unknown_status"),
        ({"birth_date": "Vasquale"}, "bad_date"),
    ],
)
def test_a_reject_says_where_and_keeps_the_row_out_of_its_message(cells, reason):
    reject = convert(**cells)
    assert reject.reason == reason
    assert reject.message.startswith("notes.csv, line 2: ") and "Vasquale" not in reject.message
    assert json.loads(reject.raw).keys() >= {"note_id", "patient_id", "text", "source"}


@pytest.mark.parametrize(
    ("word", "status"),
    [("Signed", "final"), ("superseded", "final"), ("", "final"), ("IN_PROGRESS", "draft"), ("deleted", "deleted")],
)
def test_statuses(word, status):
    assert convert(status=word).status == status


def test_a_deletion_stands_whatever_else_is_wrong_with_its_row():
    assert convert(status="deleted", patient_id="", note_date="soon") == NoteRow(note_id="n1", status="deleted")


def test_characters_that_outputs_cannot_hold_become_spaces_and_line_breaks():
    assert convert(text="Alert.\0 Has a headache.\v Resting.\x1a").text == "Alert.  Has a headache.\n Resting. "
    assert convert(text="\ufeffJose\u0301\r\nis well\ud83d").text == "José\nis well "


ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=20) | st.text("0123456789/-:.+ TZapm", max_size=24)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.dictionaries(st.sampled_from(COLUMNS), ANY_TEXT | st.binary() | st.floats() | st.decimals(), max_size=3))
def test_any_cells_give_one_row_of_valid_unicode(cells):
    row = convert(**cells)
    assert msgspec.json.decode(msgspec.json.encode(row), type=type(row)) == row


@pytest.mark.parametrize(
    ("cells", "mended"),
    [
        ("José has gout.,,", {"encoding": "windows-1252"}),
        ("Has gout.,2,", {"statuses": {"2": "final"}}),
        ("Has gout.,,03/25/2024", {"date_order": "mdy"}),
        ("Has gout. " * 10 + ",,", {"max_note_chars": 1000}),
    ],
)
def test_replay_under_mended_settings_equals_reading_the_file_again(inbox, cells, mended):
    table = f"note_id,patient_id,text,status,note_date\nn1,p1,{cells}\n".encode("cp1252")
    first = {"date_order": "dmy", "max_note_chars": 50}
    reject = inbox.one(table, source="clinic", **first)
    assert replay(reject, SourceSettings(**first)) == reject
    note = inbox.one(table, source="clinic", **mended)
    assert isinstance(note, NoteRow) and replay(reject, SourceSettings(**mended)) == note


def test_replay_uses_the_settings_of_a_named_source():
    named = {"clinic": NamedSource(path="inbox", statuses={"2": "draft"})}
    assert replay(convert(source="clinic", status="2"), SourceSettings(named=named)).status == "draft"


def test_a_row_that_was_never_split_stays_rejected(inbox):
    reject = inbox.one("note_id,patient_id,text\nn1,p1,Cough, fever\n")
    assert replay(reject, SourceSettings()) == reject
