"""Loads notes: the steps of `care-etl run`, with each stage mapped over shards."""

from airflow.sdk import dag, task_group

from care_etl.load.plan import STAGES
from care_etl.scheduler import export, load
from care_etl.scheduler.shares import Share
from care_etl.scheduler.tasks import WAREHOUSE, dag_options, names, schedule, step


@dag(
    doc_md=__doc__,
    schedule=schedule("load_schedule", "0 2 * * *"),
    **dag_options(inputs=names("Folders or source names; by default, inputs under [load] in care-etl.toml.")),
)
def care_etl_load() -> None:
    @task_group
    def shards(share: Share) -> None:
        for stage in STAGES:
            share = step(load.run_stage, task_id=stage)(stage, share)

    shares = step(load.ingest)()
    published = step(load.publish, outlets=[WAREHOUSE])(shares)
    shards.expand(share=shares) >> published >> step(export.default_target, task_id="export")()
    step(load.report)(published)


care_etl_load()
