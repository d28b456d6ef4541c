import base64
import json

import pytest

from care_etl.categories.finder import ConceptFinder
from tests.homes import ASTHMA, GOUT, TEXTS, deletion, load, note

OUTCOMES = "SELECT outcome, mentions, reason FROM note_outcomes ORDER BY outcome"


def reasons(site):
    return [row["reason"] for row in json.loads(site.cli("rejects", "--format", "json").stdout)]


@pytest.fixture
def breaks_on_gout(monkeypatch):
    find = ConceptFinder.__call__

    def find_or_break(self, document):
        if "gout" in document.text:
            raise ValueError(document.text)
        return find(self, document)

    monkeypatch.setattr(ConceptFinder, "__call__", find_or_break)


def test_one_broken_attachment_in_fifty_is_rejected_and_told_from_a_note_with_no_findings(site):
    def document(number):
        data = base64.b64encode(b"Forms signed.").decode() if number else "!"
        fixed = {"resourceType": "DocumentReference", "subject": {"reference": "Patient/p1"}}
        return json.dumps(fixed | {"id": f"n{number}", "content": [{"attachment": {"data": data}}]})

    (path := site.folder / "export.ndjson").write_text("\n".join(map(document, range(50))))
    assert "49 loaded, 0 unchanged, 0 superseded, 0 deleted, 0 excluded, 1 rejected" in site.cli("run", path).output
    [reason] = reasons(site)
    assert site.query(OUTCOMES) == [
        *[{"outcome": "done", "mentions": 0, "reason": None}] * 49,
        {"outcome": "failed", "mentions": None, "reason": reason},
    ]


def test_too_many_rejects_publish_nothing_but_are_kept_for_a_replay(site):
    load(site, note("a", ASTHMA))
    path = site.write({"text": GOUT, "status": ""}, *[{"text": GOUT, "status": "sealed"}] * 11)
    assert "11 of 12 rows were rejected" in site.cli("run", path, succeeds=False).output
    assert site.query("SELECT current_load() AS load, count(*) AS notes FROM notes") == [{"load": 1, "notes": 1}]
    assert reasons(site) == ["unknown_status"] * 11
    assert "rejected again" in site.cli("replay", succeeds=False).output
    assert len(reasons(site)) == 11
    site.configure("[sources.statuses]\nsealed = 'final'")
    assert "11 loaded" in site.cli("replay").output
    assert reasons(site) == site.query("FROM rejected_rows") == []


@pytest.mark.parametrize("command", ["run", "backfill"])
def test_an_input_whose_every_row_is_rejected_fails(site, command):
    output = site.cli(
        command, site.write({"text": "Mr. Vasquale has gout.", "note_date": "soon"}), succeeds=False
    ).output
    assert "Every row was rejected" in output
    assert not site.home.catalog.exists()
    assert reasons(site) == ["bad_date"]
    assert "Vasquale" not in output + site.cli("rejects").output
    assert "Vasquale" in site.cli("rejects", "--raw", "--format", "csv").output
    site.cli("rejects", "--discard")
    assert reasons(site) == []


def test_a_reject_goes_when_a_version_that_beats_it_arrives_so_that_no_replay_can_undo_a_correction(site):
    def row(note_id, updated_at="", status="sealed"):
        return {
            "note_id": note_id,
            "text": GOUT if status == "sealed" else ASTHMA,
            "updated_at": updated_at,
            "status": status,
        }

    site.load(row("a"), row("b", "2024-05-09"), row("c"), row("c", status="final"), row("d"))
    load(site, note("a", ASTHMA), note("b", ASTHMA, day=2), deletion("d"))
    site.configure("[sources.statuses]\nsealed = 'final'")
    assert "read 1 row: 1 loaded" in site.cli("replay").output
    assert site.column(TEXTS) == [ASTHMA, ASTHMA, GOUT]


def test_a_note_that_breaks_a_stage_is_rejected_and_a_reprocess_tries_it_again(site, breaks_on_gout, monkeypatch):
    output = site.load({"text": ASTHMA}, {"text": GOUT}).output
    assert "1 loaded" in output and "1 rejected" in output and "gout" not in output
    assert site.column(TEXTS) == [ASTHMA]
    assert reasons(site) == ["processing_failed"]
    monkeypatch.undo()
    site.cli("reprocess")
    assert site.column(TEXTS) == [ASTHMA, GOUT]
    assert reasons(site) == []


def test_too_many_notes_that_break_a_stage_fail_the_load(site, breaks_on_gout):
    site.cli("run", site.write({"text": ASTHMA}, *[{"text": GOUT}] * 11), succeeds=False)
    assert not site.home.catalog.exists()
    assert reasons(site) == ["processing_failed"] * 11


def test_discarding_by_a_mistyped_reason_is_refused(site):
    site.load({"text": "Has gout."}, {"note_id": "", "text": "Has asthma."})
    assert "none was discarded" in site.cli("rejects", "--discard", "--reason", "missing_id", succeeds=False).output
    assert site.column("SELECT reason FROM rejected_rows") == ["missing_note_id"]
