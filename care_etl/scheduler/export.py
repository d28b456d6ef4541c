"""The tasks that export: the default target for the DAG that made a load, and the others for `care_etl_export`."""

from typing import Any, TypedDict

from airflow.sdk.exceptions import AirflowSkipException

from care_etl.export.run import export_target, target_names
from care_etl.export.settings import DEFAULT_TARGET
from care_etl.home import Home
from care_etl.scheduler.tasks import announced_homes, home_of_run


class Delivery(TypedDict):
    home: str
    target: str


def default_target() -> dict[str, int]:
    if DEFAULT_TARGET not in target_names(home := home_of_run()):
        raise AirflowSkipException(f"The target {DEFAULT_TARGET} has automatic = false.")
    return _export(home, DEFAULT_TARGET)


def list_targets(params: dict[str, Any]) -> list[Delivery]:
    return [
        Delivery(home=str(home.root), target=name)
        for home in announced_homes() or [home_of_run()]
        for name in params["targets"] or [name for name in target_names(home) if name != DEFAULT_TARGET]
    ]


def one_target(delivery: Delivery, params: dict[str, Any]) -> dict[str, int]:
    return _export(Home.at(delivery["home"]), delivery["target"], full=params["full"])


def _export(home: Home, name: str, *, full: bool = False) -> dict[str, int]:
    summary = export_target(home, name, full=full)
    return {count: getattr(summary, count) for count in ("load_id", "new", "updated", "refuted", "withdrawn")}
