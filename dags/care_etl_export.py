"""Sends each target the Conditions that changed, whenever the warehouse does. The load exports `default` itself."""

from airflow.sdk import Param, dag

from care_etl.scheduler import export
from care_etl.scheduler.tasks import WAREHOUSE, dag_options, names, step


@dag(
    doc_md=__doc__,
    schedule=[WAREHOUSE],
    **dag_options(
        targets=names("By default, the automatic targets other than `default`."),
        full=Param(False, type="boolean", description="Send everything again, changed or not."),
    ),
)
def care_etl_export() -> None:
    send = step(export.one_target, task_id="export", map_index_template="{{ task.op_kwargs.delivery.target }}")
    send.expand(delivery=step(export.list_targets)())


care_etl_export()
