import json

import pyarrow.parquet as pq

from care_etl.categories.finder import ConceptFinder
from care_etl.corrections.log import CorrectionLog
from care_etl.corrections.publishing import publish_corrections
from care_etl.corrections.records import SetIdentifier, text_hash
from care_etl.load.runner import load_rows
from care_etl.store.keys import Keys

ACTIVE = "SELECT code FROM active_problems ORDER BY code"
# No model would take an everyday word for a name.
LEAK = "Has hypertension, says the teapot."


def upgrade(site):
    """A changed model file, and a reprocessing with it."""
    (site.root / "models" / "terms").mkdir(parents=True)
    (site.root / "models" / "terms" / "site.tsv").write_text("code\tname\tterms\nI15.9\t\thypertension\n")
    site.cli("reprocess")


def published_text(site):
    tables = (str(pq.read_table(path).to_pylist()) for path in site.home.warehouse.rglob("*.parquet"))
    exports = (path.read_text() for path in site.home.exports.rglob("*") if path.is_file())
    return " ".join([*tables, *exports])


def test_a_new_label_is_coded_and_listed_and_can_be_undone(site, review):
    reviewer = review("Has hypertension. Has the usual.")
    reviewer.edit("concept", "usual", label="disease", outcome="present", code="j45909")
    assert site.column(ACTIVE) == ["I10", "J45.909"]
    reviewer.edit("concept", "hypertension", label="disease", outcome="someone_else")
    assert site.column(ACTIVE) == ["J45.909"]
    assert [made["reviewer"] for made in reviewer.get(reviewer.note_path())["history"]] == ["ana", "ana"]

    reviewer.edit("undo")
    reviewer.edit("undo")
    assert site.column(ACTIVE) == ["I10"]
    assert site.column("SELECT review FROM notes") == [None]


def test_a_correction_keeps_its_place_behind_identifiers_and_needs_no_model(site, review, monkeypatch):
    reviewer = review(
        {"patient_name": "Odile Varga", "text": "😀 Odile Varga, 03/04/2021. Has hypertension. Has asthma."}
    )
    monkeypatch.setattr(ConceptFinder, "__call__", None)
    reviewer.edit("concept", "hypertension", label=None)
    assert site.column("SELECT text FROM mentions WHERE category = 'disease'") == ["asthma"]


def test_relations_are_drawn_changed_and_dropped_with_their_concept(site, review):
    reviewer = review("Has hypertension.\n\nTakes metformin.")
    relations = "SELECT relation FROM relations"
    reviewer.edit("relation", head="metformin", tail="hypertension", label="reveals", status=400)
    for label in ("treats", "causes"):
        reviewer.edit("relation", head="metformin", tail="hypertension", label=label)
        assert site.column(relations) == [label]
    reviewer.edit("concept", "metformin", label="test")
    assert site.column(relations) == []


def test_corrections_outlast_an_upgrade_a_merge_and_a_rollback(site, review):
    reviewer = review("Has hypertension. Has asthma. Has gout.")
    reviewer.edit("concept", "asthma", label=None)
    reviewer.decide("I10", "rejected")
    upgrade(site)
    assert site.column(ACTIVE) == ["M10.9"]
    site.load({"note_id": "n2", "merged_into": "p2", "text": "Moved."})
    assert site.column(ACTIVE) == ["M10.9"]
    site.cli("rollback", 1)
    assert site.column(ACTIVE) == ["M10.9"]


def test_a_checked_note_keeps_its_labels_through_an_upgrade(site, review):
    review("Has hypertension.", {"patient_id": "p2", "text": "Has hypertension."}).edit("check")
    upgrade(site)
    assert site.column(ACTIVE) == ["I10", "I15.9"]


def test_a_changed_text_reopens_its_note_but_a_marked_identifier_stays_out(site, review):
    reviewer = review(LEAK)
    reviewer.edit("concept", "hypertension", label=None)
    reviewer.edit("identifier", "teapot", label="patient")
    site.load({"note_id": "n1", "text": f"Amended. {LEAK}"})

    [note] = site.query("SELECT text, review FROM notes")
    assert note == {"text": "Amended. Has hypertension, says the [PATIENT].", "review": "reopened"}
    assert site.column(ACTIVE) == ["I10"]
    assert len(reviewer.get("queue")["notes"]) == 1
    reviewer.edit("check")
    assert reviewer.get("queue")["notes"] == []


def test_a_marked_identifier_leaves_every_published_file(site, review):
    site.load({"note_id": "n0", "text": "The TEAPOT called."})
    reviewer = review(LEAK)
    reviewer.edit("concept", "teapot", label="disease", outcome="present", code=None)
    reviewer.decide(None, "accepted")
    site.cli("export")
    assert "teapot" in published_text(site)

    reviewer.edit("identifier", "teapot", label="patient")
    assert "teapot" not in published_text(site).lower()
    site.cli("rollback", 2)
    assert "teapot" not in published_text(site).lower()


def test_unmarking_part_of_an_identifier_uncovers_no_more(site, review):
    reviewer = review({"patient_name": "Odile Varga", "text": "Odile Varga came in."})
    reviewer.edit("identifier", "Varga", label=None)
    assert site.column("SELECT text FROM notes") == ["[PATIENT] Varga came in."]
    reviewer.edit("undo")
    assert "Varga" not in published_text(site)


def test_a_correction_that_a_crash_left_unpublished_is_finished_later(site):
    site.load({"note_id": "n1", "text": LEAK})
    keys, start = Keys.of(site.home), LEAK.index("teapot")
    step = SetIdentifier(text_hash(LEAK), start, start + 6, "patient", "teapot")
    CorrectionLog(site.home).add(keys.note("default", "n1"), keys.patient("p1"), "ana", step)

    load_rows(site.home)
    assert site.column("SELECT text FROM notes") == ["Has hypertension, says the [PATIENT]."]
    publish_corrections(site.home)
    assert "teapot" not in published_text(site)


def test_corrections_export_at_raw_offsets_and_go_with_a_purge(site, review):
    reviewer = review(LEAK, "Has asthma.")
    reviewer.edit("identifier", "teapot", label="patient")
    reviewer.edit("concept", "says", label="test")
    site.cli("export-corrections", "--out", out := site.folder / "corrected.jsonl")

    [note] = map(json.loads, out.read_text().splitlines())
    labels = {note["text"][span["start"] : span["end"]]: span["label"] for span in note["phi"] + note["concepts"]}
    assert labels == {"teapot": "patient", "hypertension": "disease", "says": "test"}
    assert out.stat().st_mode & 0o777 == 0o600

    site.cli("purge", "p1", "--yes")
    assert b"teapot" not in (site.home.vault / "corrections.sqlite").read_bytes()
    assert CorrectionLog(site.home).standing() == {}
