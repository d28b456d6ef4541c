"""Redoes the notes whose model or rule version is old, as after an upgrade, and compacts the warehouse."""

from airflow.sdk import dag

from care_etl.scheduler import export, maintenance
from care_etl.scheduler.tasks import WAREHOUSE, dag_options, schedule, step


@dag(doc_md=__doc__, schedule=schedule("maintenance_schedule", "0 12 * * 0"), **dag_options())
def care_etl_maintenance() -> None:
    reprocessed = step(maintenance.reprocess, outlets=[WAREHOUSE])()
    reprocessed >> step(export.default_target, task_id="export")()
    reprocessed >> step(maintenance.compact, trigger_rule="all_done")()


care_etl_maintenance()
