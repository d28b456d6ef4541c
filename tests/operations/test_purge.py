import pytest

from care_etl.corrections.log import CorrectionLog
from care_etl.corrections.records import SetIdentifier, text_hash
from care_etl.load import runner
from care_etl.operations import purge
from care_etl.operations.superseded import erase_superseded_rows
from care_etl.sources.rows import PatientRow
from care_etl.store.keys import Keys
from tests.homes import ASTHMA, CODES, HYPERTENSION, TEXTS, deletion, files_holding, load, note, tables

ID, OLD_ID = "MRN-70411", "MRN-55018"
MIGRAINE = "Has migraine."


def test_a_patient_leaves_every_file_and_neither_a_reload_nor_a_rollback_brings_them_back(site):
    notes = site.write(
        {"note_id": "kept", "patient_id": "p2", "text": ASTHMA},
        {"note_id": "doc-1", "patient_id": ID, "text": "Mr. Vasquale has migraine."},
        {"note_id": "doc-2", "patient_id": OLD_ID, "text": "Has psoriasis."},
        {"note_id": "doc-3", "patient_id": ID, "text": "Has migraine.", "note_date": "soon"},
    )
    with notes.open("a") as file:
        file.write(f"doc-4,{OLD_ID},Has migraine,,and,too,many,columns\n")
    site.cli("run", notes)
    load(site, note("doc-5", "Has eczema.", "p2"), PatientRow(patient_id=OLD_ID, merged_into=ID))
    load(site, note("doc-5", "Has eczema.", ID))  # it was filed under the wrong patient
    keys = Keys.of(site.home)
    step = SetIdentifier(text_hash("Mr. Vasquale has migraine."), 4, 12, "patient", "Vasquale")
    CorrectionLog(site.home).add(keys.note("default", "doc-1"), keys.patient(ID), "reviewer", step)
    runner.ingest(site.home, [str(site.write({"patient_id": ID, "text": "Has migraine again."}))])

    assert "purged 3 notes" in site.cli("purge", OLD_ID).output

    traces = [ID, OLD_ID, "doc-", "Vasquale", "migraine", "psoriasis", "eczema", keys.note("default", "doc-1")]
    assert files_holding(site.root, *traces) == []
    assert files_holding(site.home.warehouse, keys.patient(ID), keys.patient(OLD_ID)) == []
    assert files_holding(site.home.exports, keys.patient(ID), keys.patient(OLD_ID)) == []
    assert "1 unchanged, 0 superseded, 0 deleted, 3 excluded, 1 rejected" in site.cli("run", notes).output
    site.cli("rollback", 2)
    assert load(site, note("doc-6", MIGRAINE, OLD_ID), PatientRow(patient_id="p7", merged_into=ID)) == {"excluded": 2}
    assert site.column(TEXTS) == [ASTHMA]
    assert files_holding(site.root, *traces) == []


def test_a_note_that_moves_to_a_purged_patient_leaves_the_other_patients_list(site):
    load(site, note("a", MIGRAINE, "p2"), note("b", ASTHMA, ID))
    site.cli("purge", ID)
    assert load(site, note("a", MIGRAINE, ID)) == {"excluded": 1}
    assert site.column(CODES) == files_holding(site.root, ID) == []


def test_an_unknown_id_purges_nothing_unless_it_is_meant(site):
    load(site, note("a", MIGRAINE, ID))
    (listing := site.folder / "ids.txt").write_text(f"{ID}\n\n{OLD_ID}\n")
    output = site.cli("purge", "--file", listing, succeeds=False).output
    assert "place 2" in output and OLD_ID not in output
    assert site.column(TEXTS) == [MIGRAINE]
    site.cli("purge", "--file", listing, "--allow-unknown")
    assert load(site, note("b", MIGRAINE, OLD_ID)) == {"excluded": 1}


@pytest.mark.parametrize(("step", "calls_done"), [("complete", 0), ("erase_rows", 1), ("erase_rows", 10)])
def test_a_purge_that_was_cut_short_shows_in_status_and_is_finished_by_another(site, monkeypatch, step, calls_done):
    load(site, note("a", MIGRAINE, ID), *(note(f"n{number}", ASTHMA, f"p{number}") for number in range(5)))
    real, calls = getattr(purge, step), iter(range(calls_done))
    monkeypatch.setattr(purge, step, lambda *arguments: (next(calls), real(*arguments))[1])
    site.cli("purge", ID, succeeds=False)
    assert site.column(TEXTS) == [ASTHMA] * 5 + [MIGRAINE] * (step == "complete")
    assert "purge is unfinished" in site.cli("status").output
    monkeypatch.undo()
    site.cli("purge")
    assert files_holding(site.root, ID, "migraine") == []
    assert "unfinished" not in site.cli("status").output


def test_superseded_rows_leave_old_snapshots_and_a_rollback_still_restores_the_patient(site):
    load(site, note("a", MIGRAINE, "old-id"), note("b", ASTHMA, "p2"))
    load(site, PatientRow(patient_id="old-id", merged_into="p1"), note("b", HYPERTENSION, "p2"))
    load(site, deletion("a"), note("c", HYPERTENSION, "p1"))
    before = tables(site)
    assert erase_superseded_rows(site.home, [Keys.of(site.home).patient("p1")])
    assert files_holding(site.home.warehouse, "migraine") == []
    assert files_holding(site.home.warehouse, "asthma") and tables(site) == before
    site.cli("rollback", 1)
    assert site.column(TEXTS) == [ASTHMA, MIGRAINE]
