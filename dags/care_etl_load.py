"""Loads notes: the steps of `care-etl run`, with each stage mapped over shards."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from airflow.sdk import Param, dag, task, task_group

from care_etl.load.plan import STAGES
from care_etl.scheduler import load


def step(function: Callable[..., object], **options: Any) -> Any:
    """Airflow fills in `params` and resolves arguments at run time, which no signature can say."""
    return task(multiple_outputs=False, **options)(function)


@dag(
    schedule="0 2 * * *",
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=1), "execution_timeout": timedelta(hours=4)},
    params={
        "inputs": Param([], type="array", description="Folders or source names; by default, inputs under [load]."),
        "home": Param(None, type=["null", "string"], description="By default, CARE_ETL_HOME."),
    },
    tags=["care-etl"],
)
def care_etl_load() -> None:
    planned = step(load.ingest)()

    @task_group
    def shards(share: load.Share) -> None:
        for stage in STAGES:
            share = step(load.run_stage, task_id=stage)(stage, share)

    published = step(load.publish)(planned)
    shards.expand(share=planned) >> published >> step(load.export)()


care_etl_load()
