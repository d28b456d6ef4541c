from care_etl.corrections.log import CorrectionLog
from care_etl.corrections.records import SetIdentifier, text_hash
from care_etl.load.runner import load_rows
from care_etl.sources.rows import PatientRow, Watermark
from care_etl.store.catalog import current_manifest
from care_etl.store.keys import Keys
from tests.homes import ASTHMA, GOUT, HYPERTENSION, TEXTS, deletion, load, note, tables


def test_it_restores_rows_merges_and_watermarks_and_can_itself_be_undone(site):
    first = [note("a", ASTHMA), note("b", GOUT, "p2"), note("c", GOUT, "p3"), Watermark("ehr", "1")]
    load_rows(site.home, lambda work: first)
    before = tables(site)
    second = [note("a", HYPERTENSION), deletion("b"), note("d", GOUT, "p4", replaces="c"), Watermark("ehr", "2")]
    load_rows(site.home, lambda work: [*second, PatientRow(patient_id="p1", merged_into="p2")])
    after = tables(site)
    site.cli("compact")
    site.cli("rollback", 1)
    assert (tables(site), current_manifest(site.home).watermarks) == (before, {"ehr": "1"})
    site.cli("rollback", 2)
    assert tables(site) == after
    assert site.column("SELECT kind FROM loads ORDER BY load_id") == ["run", "run", "compact", "rollback", "rollback"]


def test_problem_keys_and_corrections_outlast_it(site):
    load(site, note("a", "Zebra has asthma."))
    load(site, note("b", "Has diabetes.", "p2"))
    load(site, note("c", "Has type 2 diabetes.", "p2"), deletion("b"))
    minted = site.query("SELECT problem_key FROM problems ORDER BY 1")
    keys, step = Keys.of(site.home), SetIdentifier(text_hash("Zebra has asthma."), 0, 5, "hospital", "Zebra")
    CorrectionLog(site.home).add(keys.note("default", "a"), keys.patient("p1"), "reviewer", step)
    load(site)
    site.cli("rollback", 1)
    assert site.column(TEXTS) == ["[HOSPITAL] has asthma."]
    load(site, note("c", "Has type 2 diabetes.", "p2"))
    assert site.query("SELECT problem_key FROM problems ORDER BY 1") == minted


def test_the_next_export_withdraws_what_was_rolled_back(site):
    load(site, note("a", ASTHMA))
    site.load({"patient_id": "p2", "text": GOUT})
    site.cli("rollback", 1)
    assert "0 new, 0 updated, 0 refuted, 1 withdrawn" in site.cli("export").output


def test_an_expired_load_is_refused(site):
    site.configure("[load]\nretention_days = 0")
    load(site)
    load(site)
    assert "is load 2" in site.cli("rollback", 1, succeeds=False).output
