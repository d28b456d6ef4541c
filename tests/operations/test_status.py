import json

from tests.homes import ASTHMA, GOUT


def test_it_shows_freshness_counts_rejects_and_versions(site):
    site.load({"text": ASTHMA}, {"text": GOUT, "note_date": "soon"}, {"status": "entered-in-error", "text": ""})
    status = json.loads(site.cli("status", "--format", "json", "--max-age", 1).stdout)
    assert (status["notes"], status["patients"], status["active_problems"]) == (1, 1, 1)
    assert (status["rejects"], status["unpublished_notes"]) == ({"bad_date": 1}, {"deleted": 1})
    assert status["notes_by_version"] == {status["model_version"]: 1}
    assert "1 bad_date" in site.cli("status").output
    site.cli("compact")
    assert json.loads(site.cli("status", "--format", "json").stdout)["last_run_at"] == status["last_run_at"]
    assert "last 0 hours" in site.cli("status", "--max-age", 0, succeeds=False).output
