from datetime import date, datetime

import pytest

from care_etl.sources.rows import NoteRow, PatientRow

NOTE = {"note_id": "1", "patient_id": "10", "text": "Has gout.", "encounter_id": "20", "note_type": "Discharge"}


def test_mimic_iv(inbox):
    assert inbox.one(
        "note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text\n"
        "1,10,20.0,Discharge,3,2180-05-07 00:00:00,2180-05-09 15:26:00,Has gout.\n"
    ) == NoteRow(**NOTE, note_date=date(2180, 5, 7), updated_at=datetime(2180, 5, 9, 15, 26))


def test_mimic_iii(inbox):
    assert inbox.read(
        "ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CHARTTIME,STORETIME,CATEGORY,DESCRIPTION,CGID,ISERROR,TEXT\n"
        "1,10,20,2151-08-04,,,Discharge,Report,,,Has gout.\n"
        "2,10,20,2151-08-04,,,Discharge,Report,,1,Wrong chart.\n"
    ) == [NoteRow(**NOTE, note_date=date(2151, 8, 4)), NoteRow(note_id="2", patient_id="10", status="deleted")]


def test_omop(inbox):
    assert inbox.one(
        "note_id,person_id,note_date,note_datetime,note_type_concept_id,note_title,note_text,visit_occurrence_id\n"
        "1,10,2024-01-02,2024-01-02 10:00,32817,Discharge,Has gout.,20\n"
    ) == NoteRow(**NOTE, note_date=date(2024, 1, 2))


def test_a_row_number_is_not_taken_for_a_note_id(inbox):
    assert "--column note_id=" in inbox.error(inbox.put("notes.csv", "row_id,patient_id,text\n1,p1,Has gout.\n"))


def test_the_error_for_a_missing_column_shows_the_mapping_that_mends_it(inbox):
    path = inbox.put("notes.csv", "note_id,patient_id,status,NOTE_BODY\n1,p1,final,Has gout.\n")
    assert "--column text=YOUR_COLUMN" in inbox.error(path)
    assert inbox.rows(path, columns={"text": "note body"})[0].text == "Has gout."


def test_one_column_can_serve_twice_and_another_be_ignored(inbox):
    row = inbox.one("note_id,MRN,text,source\n1,007,Has gout.,scan\n", columns={"patient_id": "mrn", "source": ""})
    assert (row.patient_id, row.mrn, row.source) == ("007", "007", "default")


def test_a_misspelt_mapping_is_an_error(inbox):
    path = inbox.put("notes.csv", "note_id,patient_id,text,STATE\n1,p1,Has gout.,deleted\n")
    assert "mapped to status" in inbox.error(path, columns={"status": "STAET"})


def test_two_text_columns_are_an_error(inbox):
    assert "more than one column for text" in inbox.error(inbox.put("n.csv", "note_id,patient_id,text,Text\n1,2,a,b\n"))


def test_a_patient_table(inbox):
    assert inbox.one("patient_id,first_name,last_name,DOB,gender\n007,Orrin,Null,1950-11-23,M\n") == PatientRow(
        patient_id="007", patient_name="Orrin Null", birth_date=date(1950, 11, 23), sex="M"
    )


def test_unmapped_notes_are_not_mistaken_for_a_patient_table(inbox):
    assert "--column text=" in inbox.error(inbox.put("n.csv", "DOC,patient_id,mrn,BODY\n1,p1,7,Has gout.\n"))


@pytest.mark.parametrize("table", ["patient_id,merged_into\np1,p2", "note_id,patient_id,text,merged_into\n,p1,,p2"])
def test_a_merge_needs_no_note(inbox, table):
    assert inbox.one(table) == PatientRow(patient_id="p1", merged_into="p2")


def test_a_list_of_deletions(inbox):
    assert inbox.one("note_id,status\nn1,Entered-In-Error\n") == NoteRow(note_id="n1", status="deleted")
