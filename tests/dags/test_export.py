import socket

import pytest

from tests.homes import ASTHMA, HYPERTENSION

TARGETS = """
[targets.heart]
codes = ["I00-I99"]
[targets.abstractors]
identity = "identified"
"""


@pytest.fixture
def broken():
    """A target whose Airflow connection does not exist."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/fhir"
        yield f'[targets.broken.server]\nurl = "{url}"\nconnection = "missing_registry"\n'


def conditions(site, target):
    return sum(len(path.read_text().splitlines()) for path in site.root.rglob(f"{target}/*/Condition.ndjson"))


def test_the_asset_sends_the_other_targets_and_one_that_fails_holds_up_none(airflow, site, broken):
    site.configure(broken + TARGETS)
    notes = site.write({"text": f"{HYPERTENSION} {ASTHMA}"})
    load = airflow.run("care_etl_load", {"home": site.root, "inputs": [notes]})
    assert (conditions(site, "default"), conditions(site, "heart")) == (2, 0)

    run = airflow.run("care_etl_export", run_type="asset_triggered", event_ids=load.events, succeeds=False)
    assert run.states == {"list_targets": "success", "export[0]": "failed", "export[1]": "success"}
    assert "needs the Airflow connection missing_registry" in run.printed
    assert [conditions(site, target) for target in ("default", "heart", "abstractors")] == [2, 1, 0]

    airflow.run("care_etl_export", {"home": site.root, "targets": ["abstractors"]})
    assert conditions(site, "abstractors") == 2


def test_with_no_other_target_there_is_nothing_to_do(airflow, site):
    run = airflow.run("care_etl_export", {"home": site.root})
    assert run.states == {"list_targets": "success", "export": "skipped"}
