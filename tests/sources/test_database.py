import sqlite3
from contextlib import closing

import pytest

from care_etl.sources.rows import NoteRow, Watermark

QUERY = """SELECT * FROM notes WHERE "Text" NOT LIKE '%:skip%' AND note_id::text <> '' -- signed notes"""


@pytest.fixture
def notes(postgres):
    postgres.execute("""
        CREATE TABLE notes (note_id numeric, patient_id text, "Text" text, changed timestamptz);
        INSERT INTO notes VALUES (1, '007', 'Old.', '2024-03-01 12:00Z'), (2, '007', 'New.', '2024-03-10 12:00Z')""")
    return postgres


def source(**settings):
    return {"named": {"ehr": {"url_env": "NOTES_URL", "query": QUERY, "watermark": "changed"} | settings}}


def read(inbox, after=None, known=(), **settings):
    *rows, watermark = inbox.rows("ehr", watermarks={"ehr": after}, known=known, **source(**settings))
    assert watermark == Watermark("ehr", watermark.value)
    return rows, watermark.value


def ids(rows):
    return sorted(row.note_id for row in rows)


def test_the_look_back_catches_late_rows_and_no_older_ones(inbox, notes):
    rows, watermark = read(inbox)
    assert rows[0] == NoteRow(source="ehr", note_id="1", patient_id="007", text="Old.")
    notes.execute("INSERT INTO notes VALUES (3, '8', 'Late.', '2024-03-10 01:00Z'), (4, '8', 'Undated.', NULL)")
    rows, again = read(inbox, watermark)
    assert (ids(rows), again) == (["2", "3", "4"], watermark)
    assert ids(read(inbox, watermark, look_back=0)[0]) == ["2", "4"]


def test_a_mistyped_year_does_not_hide_later_rows(inbox, notes):
    notes.execute("INSERT INTO notes VALUES (3, '8', 'Typo.', '2204-03-10')")
    _, watermark = read(inbox)
    notes.execute("INSERT INTO notes VALUES (4, '8', 'Later.', '2024-04-01')")
    assert "4" in ids(read(inbox, watermark)[0])


def test_a_changed_query_starts_over(inbox, notes):
    assert ids(read(inbox, read(inbox)[1], query="SELECT * FROM notes;")[0]) == ["1", "2"]


def test_a_number_as_watermark(inbox, notes):
    _, watermark = read(inbox, watermark="NOTE_ID")
    notes.execute("INSERT INTO notes VALUES (10, '8', 'Later.', NULL)")
    assert ids(read(inbox, watermark, watermark="NOTE_ID")[0]) == ["10", "2"]


def test_one_changed_line_brings_its_whole_note(inbox, postgres):
    postgres.execute("""
        CREATE TABLE hno (note_id int, pat_id text, line int, note_text text, changed date);
        INSERT INTO hno VALUES (1, 'Z1', 1, 'No sign ', '2024-01-01'), (1, 'Z1', 2, 'of gout.', '2024-01-01'),
            (2, 'Z1', 1, 'Well.', '2024-01-01'), (3, 'Z1', 1, 'Well.', '2024-02-01')""")
    _, watermark = read(inbox, query="SELECT * FROM hno")
    postgres.execute("UPDATE hno SET note_text = 'of flu.', changed = '2024-03-01' WHERE line = 2")
    rows, _ = read(inbox, watermark, query="SELECT * FROM hno")
    assert {row.note_id: row.text for row in rows} == {"1": "No sign of flu.", "3": "Well."}


def test_the_id_check_deletes_only_what_is_gone(inbox, notes):
    rows, _ = read(inbox, read(inbox)[1], known=["1", "2", "9"], id_check=True)
    assert [row for row in rows if row.status == "deleted"] == [NoteRow(source="ehr", note_id="9", status="deleted")]


def test_the_id_check_refuses_a_table_that_is_being_refilled(inbox, notes):
    known = [str(number) for number in range(1, 101)]
    assert "98 of its 100 notes are gone" in inbox.error("ehr", known=known, **source(id_check=True))
    assert len(read(inbox, known=known, id_check=True, max_missing_share=1.0)[0]) == 100


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"query": "SELECT * FROM absent"}, "UndefinedTable"),
        ({"query": 'SELECT *, "Text"::int AS sex FROM notes'}, "InvalidTextRepresentation"),
        ({"query": "SELECT note_id, patient_id, changed FROM notes"}, "--column text="),
        ({"query": "SELECT *, nextval('counter') FROM notes"}, "ReadOnlySqlTransaction"),
        ({"watermark": "absent"}, "does not select its watermark"),
        ({"watermark": "text"}, "not a time or a number"),
        ({"password_env": "WRONG"}, "OperationalError"),
        ({"url_env": "UNSET_URL"}, "UNSET_URL, which is not set"),
        ({"url_env": "WRONG"}, "no valid URL"),
    ],
)
def test_errors_name_the_cause_but_no_value_or_secret(inbox, notes, monkeypatch, settings, cause):
    notes.execute("CREATE SEQUENCE counter")
    monkeypatch.setenv("WRONG", "hunter2")
    message = inbox.error("ehr", **source(**settings))
    assert cause in message
    assert not any(secret in message for secret in ("Old.", "hunter2", "127.0.0.1"))


def test_an_airflow_connection(inbox, notes, postgres_url, monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "airflow"))
    monkeypatch.setenv("AIRFLOW_CONN_EHR", postgres_url.replace("postgresql:", "postgres:"))
    assert ids(read(inbox, url_env=None, connection="ehr")[0]) == ["1", "2"]
    assert "AIRFLOW_CONN_OTHER" in inbox.error("ehr", **source(url_env=None, connection="other"))


@pytest.mark.parametrize("between", [" ", "T"])
def test_sqlite_whose_times_are_text(inbox, between):
    path = inbox.folder / "ehr.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE notes (note_id, patient_id, text, changed)")
        rows = [(day, f"2024-03-{day}{between}12:00:00") for day in (10, 20)]
        database.executemany("INSERT INTO notes VALUES (?, 'p1', 'Well.', ?)", rows)
    settings = {"url_env": None, "url": f"sqlite:///{path}", "query": "SELECT * FROM notes"}
    assert ids(read(inbox, read(inbox, **settings)[1], **settings)[0]) == ["20"]
