import re
from pathlib import Path

import pytest

from care_etl.load import planning
from tests.homes import HYPERTENSION, KEY, tables

EXAMPLES = Path(__file__).parents[2] / "examples" / "notes.csv"


@pytest.fixture(scope="module")
def nightly(airflow, make_site):
    """A scheduled run with no parameters. One note is long, so that there are two shards."""
    site = make_site()
    padding = " " * planning._SMALLEST_SHARD
    inputs = [EXAMPLES, site.write({"text": HYPERTENSION + padding + "Well."})]
    site.configure(f"[load]\nworkers = 2\ninputs = {list(map(str, inputs))}")
    return (
        site,
        inputs,
        airflow.run("care_etl_load", run_type="scheduled", CARE_ETL_HOME=str(site.root), CARE_ETL_KEY=KEY),
    )


def test_the_dag_gives_the_same_tables_as_the_cli(nightly, site, monkeypatch):
    by_dag, inputs, _ = nightly
    monkeypatch.setenv("CARE_ETL_KEY", KEY)
    site.configure("[load]\nworkers = 1")
    site.cli("run", *inputs)
    assert tables(by_dag) == tables(site)
    assert len(tables(by_dag)["notes"]) == 8


def test_each_stage_is_mapped_over_the_shards(nightly):
    stages = ("deidentify", "categories", "assertions", "relations", "problems")
    mapped = [f"shards.{stage}[{share}]" for stage in stages for share in (0, 1)]
    assert nightly[2].states == dict.fromkeys(["ingest", *mapped, "publish", "export", "report"], "success")


def test_a_load_exports_reports_and_emits_the_asset(nightly):
    site, _, run = nightly
    assert list(site.home.exports.glob("default/*/Condition.ndjson"))
    assert (site.root / "reports" / "load-1.html").exists()
    assert list(run.events.values()) == [{"home": str(site.root), "load_id": 1}]
    assert not list(site.home.work.iterdir())


def test_xcom_holds_only_the_name_of_the_load_and_numbers(nightly):
    def texts(value):
        if isinstance(value, dict | list):
            return {text for item in (value.values() if isinstance(value, dict) else value) for text in texts(item)}
        return {value} if isinstance(value, str) else set()

    [name] = texts(nightly[2].xcom)
    assert re.fullmatch(r"\d{8}T\d{6}-[0-9a-f]{8}", name)


def test_what_the_tasks_write_is_closed_to_the_world(nightly):
    written = [path for path in nightly[0].root.rglob("*") if path.name != "care-etl.toml"]
    assert [path for path in written if path.stat().st_mode & 0o007] == []


def test_a_backfill_run_loads_nothing_twice(nightly, airflow):
    site, *_ = nightly
    before = tables(site)
    run = airflow.run("care_etl_load", {"home": site.root}, run_type="backfill", CARE_ETL_KEY=KEY)
    assert [value["unchanged"] for value in run.xcom if "unchanged" in value] == [8]
    assert tables(site) == before


@pytest.mark.parametrize("names_a_home", [False, True])
def test_a_scheduled_run_with_nothing_set_up_is_skipped(airflow, site, names_a_home):
    run = airflow.run("care_etl_load", {"home": site.root} if names_a_home else None, run_type="scheduled")
    assert set(run.states.values()) == {"skipped"}
    assert ("Set inputs under [load]" if names_a_home else "Set CARE_ETL_HOME") in run.printed
    assert not run.events
    assert not site.root.exists()
    assert not (airflow.folder / "care-etl-data").exists()


@pytest.mark.parametrize(("settings", "advice"), [("", "Set inputs under [load]"), ("[lod]", "cannot be used")])
def test_what_no_retry_could_mend_fails_at_once(airflow, site, settings, advice):
    site.configure(settings)
    run = airflow.run("care_etl_load", {"home": site.root}, succeeds=False)
    assert (run.states["ingest"], run.tries["ingest"]) == ("failed", 1)
    assert advice in run.printed


def test_an_input_that_has_not_come_is_tried_again_and_publishes_nothing(airflow, site):
    run = airflow.run("care_etl_load", {"home": site.root, "inputs": [site.folder / "late"]}, succeeds=False)
    assert run.tries["ingest"] == 3
    assert "does not exist" in run.printed
    assert not run.events
    assert not site.home.catalog.exists()
