from tests.homes import CODES, HYPERTENSION, load, note, teach_a_term

KINDS = "SELECT kind FROM loads ORDER BY load_id"


def test_it_compacts_and_reprocesses_only_after_an_upgrade(airflow, site):
    load(site, note("1", HYPERTENSION))
    run = airflow.run("care_etl_maintenance", {"home": site.root})
    assert run.states == {"reprocess": "skipped", "export": "skipped", "compact": "success"}
    assert not run.events

    teach_a_term(site)
    run = airflow.run("care_etl_maintenance", {"home": site.root})
    assert site.column(KINDS) == ["run", "compact", "reprocess", "compact"]
    assert site.column(CODES) == ["I15"]
    assert [event["load_id"] for event in run.events.values()] == [3]
    assert "I15.9" in next(site.home.exports.glob("default/*/Condition.ndjson")).read_text()


def test_a_scheduled_run_before_the_first_load_is_skipped(airflow, site):
    run = airflow.run("care_etl_maintenance", {"home": site.root}, run_type="scheduled")
    assert set(run.states.values()) == {"skipped"}
    assert not site.root.exists()
