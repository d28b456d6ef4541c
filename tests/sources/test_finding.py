from datetime import date

import pytest

from care_etl.errors import CareEtlError
from care_etl.sources.rows import NoteRow


def table(note_id):
    return f"note_id,patient_id,text\n{note_id},p1,Well.\n"


def test_a_folder_is_read_in_name_order_without_its_clutter(inbox):
    for name in ("b.csv", "a/c.csv", ".hidden.csv", "~$b.csv", "README.txt", "_SUCCESS"):
        inbox.put(name, table(name))
    inbox.put("empty-part.csv", "")
    assert [row.note_id for row in inbox.rows()] == ["a/c.csv", "b.csv"]


def test_globs_and_names_that_look_like_them(inbox):
    for name in ("a/1.csv", "b/2.csv", "b/[3].tsv"):
        inbox.put(name, table(name))
    rows = inbox.rows(inbox.folder / "**" / "*.csv", inbox.folder / "b" / "[3].tsv")
    assert [row.note_id for row in rows] == ["a/1.csv", "b/2.csv", "b/[3].tsv"]


def test_a_folder_that_holds_the_home_or_a_link_to_itself(inbox):
    inbox.put("notes.csv", table("n1"))
    (inbox.folder / "again").symlink_to(inbox.folder)
    inbox.spill.mkdir(parents=True)
    (inbox.spill / "staged.csv").write_text(table("n2"))
    assert [row.note_id for row in inbox.rows(inbox.folder.parent)] == ["n1"]


def test_every_input_is_found_before_any_is_read(inbox):
    with pytest.raises(CareEtlError, match=r"absent\.csv does not exist"):
        inbox.stream(inbox.put("notes.csv", table("n1")), "absent.csv")


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", b"PAR1 broken", b"\x1f\x8b broken", None])
def test_a_file_in_a_folder_is_named_by_its_position(inbox, content):
    inbox.put("a.csv", table("n1"))
    if content is None:
        (inbox.folder / "vasquale.csv").symlink_to("vasquale-moved.csv")
    else:
        inbox.put("vasquale.csv", content)
    message = inbox.error()
    assert message.startswith(f"file 2 of {inbox.folder}") and "vasquale" not in message


def test_a_stray_file_is_counted_in_a_folder_and_an_error_alone(inbox):
    path = inbox.put("vasquale.pdf", "%PDF-1.7")
    (reject,) = inbox.rows()
    assert (reject.reason, reject.origin) == ("unsupported_file", str(path)) and "vasquale" not in reject.message
    assert "no format that is read" in inbox.error(path)


def test_an_empty_file_named_alone_is_an_error(inbox):
    assert "is empty" in inbox.error(inbox.put("notes.jsonl", ""))


def test_text_files_share_no_patient_unless_a_pattern_says_so(inbox):
    inbox.put("007/2024-01-02_visit.txt", "\ufeffHas gout.\r\nRest.")
    inbox.put("loose.txt", "Well.")
    note = {"note_id": "007/2024-01-02_visit", "text": "Has gout.\nRest."}
    assert inbox.rows()[0] == NoteRow(**note, patient_id="007/2024-01-02_visit")
    matched, loose = inbox.rows(path_pattern="{patient_id}/{note_date}_*")
    assert matched == NoteRow(**note, patient_id="007", note_date=date(2024, 1, 2))
    assert (loose.reason, loose.raw) == ("path_mismatch", "Well.")


def test_a_table_saved_as_txt_is_never_one_note(inbox):
    assert inbox.one(table("n1").replace(",", "\t"), "export.txt").note_id == "n1"
    assert "--column" in inbox.error(inbox.put("export.txt", "DOC\tWHO\tBODY\n1\tp1\tWell.\n"))


def test_a_note_with_a_banner_is_not_a_patient_table(inbox):
    assert inbox.one("Clinic note\nPatient ID | MRN | DOB\n7 | 8 | 1950-01-01\n", "visit.txt").note_id == "visit"
