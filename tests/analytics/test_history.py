from care_etl.operations.purge import purge
from care_etl.sources.rows import NoteRow, PatientRow
from tests.homes import files_holding

GOUT, ASTHMA = "Has {gout|dis =M10.9}.", "Has {asthma|dis =J45.909}."
CHANGES = "SELECT load_id, patient_key, change, code FROM problem_changes"
ACTIVE = "SELECT patient_key, problem_key, code FROM active_problems"


def active_after(clinic, load):
    during = f"from_load <= {load} AND coalesce(until_load > {load}, true)"
    return clinic.rows(f"SELECT patient_key, problem_key, code FROM problem_history WHERE active AND {during}")


def test_a_load_appends_only_what_changed(clinic):
    first = [clinic.note("ann1", GOUT), clinic.note("bob1", ASTHMA)]
    clinic.load(*first)
    clinic.load(*first, clinic.note("ann2", "Still has {gout|dis =M10.9}.", "2025-02-03"))
    clinic.load(clinic.note("bob1", GOUT))
    assert clinic.rows(CHANGES) == [
        (1, "ann", "added", "M10.9"),
        (1, "bob", "added", "J45.909"),
        (3, "bob", "added", "M10.9"),
        (3, "bob", "removed", "J45.909"),
    ]


def test_history_gives_each_past_list_through_deletion_merge_rollback_and_compaction(clinic):
    steps = [
        lambda: clinic.load(clinic.note("ann1", GOUT), clinic.note("bob1", ASTHMA), clinic.note("cy1", GOUT)),
        lambda: clinic.load(NoteRow(note_id="cy1", status="deleted"), clinic.note("di1", ASTHMA)),
        lambda: clinic.load(PatientRow(patient_id="bob", merged_into="ann")),
        lambda: clinic.site.cli("compact"),
        lambda: clinic.site.cli("rollback", 1),
    ]
    lists = []
    for step in steps:
        step()
        lists.append(clinic.rows(ACTIVE))
    assert [[row[0] for row in lists[n]] for n in (2, 4)] == [["ann", "ann", "di"], ["ann", "bob", "cy"]]
    assert [active_after(clinic, load) for load in range(1, 6)] == lists


def test_a_purge_takes_the_history_of_a_patient_and_of_those_merged_into_them(clinic):
    clinic.load(clinic.note("ann1", GOUT), clinic.note("bob1", ASTHMA), clinic.note("cy1", GOUT))
    clinic.load(PatientRow(patient_id="bob", merged_into="ann"))
    purge(clinic.home, ["ann"])
    assert clinic.rows(CHANGES) == [(1, "cy", "added", "M10.9")]
    assert files_holding(clinic.home.warehouse, clinic.key("ann"), clinic.key("bob")) == []


def test_history_keeps_no_words_of_a_note(clinic):
    clinic.load(clinic.note("ann1", "Has {Vasquale|dis} and {gout|dis =M10.9}."))
    clinic.load(NoteRow(note_id="ann1", status="deleted"))
    assert clinic.rows("SELECT name FROM problem_history WHERE from_load = 1") == [("Gout, unspecified",), (None,)]
