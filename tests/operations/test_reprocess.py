import json
from datetime import date

import pytest

from care_etl.operations.reprocess import reprocess
from tests.homes import ASTHMA, CODES, HYPERTENSION, load, note, tables, teach_a_term

NOTES = (
    note("a", HYPERTENSION, "p1", note_date=date(2020, 1, 1), note_type="Clinic"),
    note("b", HYPERTENSION, "p2", note_date=date(2024, 1, 1), note_type="Clinic"),
    note("c", ASTHMA, "p2", note_type="Letter"),
)


@pytest.fixture
def upgraded(site):
    load(site, *NOTES)
    teach_a_term(site)
    return site


def outdated(site):
    return json.loads(site.cli("status", "--format", "json").stdout)["outdated_notes"]


def test_a_new_term_makes_unchanged_notes_outdated_and_a_preview_shows_what_reprocess_then_does(upgraded):
    assert load(upgraded, *NOTES) == {"unchanged": 3}
    before, keys = tables(upgraded), upgraded.query("SELECT problem_key FROM problems ORDER BY 1")
    changes = json.loads(upgraded.cli("reprocess", "--preview", "--format", "json").stdout)
    assert [(row["change"], "I10" in row["before"], "I15.9" in row["after"]) for row in changes] == [
        ("changed", 1, 1)
    ] * 2
    assert (tables(upgraded), outdated(upgraded)) == (before, 3)
    assert "3 loaded" in upgraded.cli("reprocess").output
    assert upgraded.column(CODES) == ["I15", "I15", "J45"]
    assert upgraded.query("SELECT problem_key FROM problems ORDER BY 1") == keys
    assert "No note has an old version" in upgraded.cli("reprocess").output
    upgraded.cli("rollback", 1)
    assert upgraded.column(CODES) == ["I10", "I10", "J45"]


def test_it_can_be_limited(upgraded):
    upgraded.cli("reprocess", "--since", "2024-01-01", "--until", "2024-01-01")
    assert outdated(upgraded) == 2
    upgraded.cli("reprocess", "--note-type", "clinic", "--patient", "p2")
    assert outdated(upgraded) == 2
    upgraded.cli("reprocess", "--note-type", "clinic", "--patient", "p1")
    assert upgraded.column(CODES) == ["I15", "I15", "J45"] and outdated(upgraded) == 1


def test_it_goes_on_where_it_was_stopped(upgraded):
    def stop_after_one_chunk(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reprocess(upgraded.home, chunk_notes=1, progress=stop_after_one_chunk)
    left = outdated(upgraded)
    assert 0 < left < 3
    assert [summary.counts.loaded for summary in reprocess(upgraded.home)] == [left]
