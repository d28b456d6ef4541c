"""What the DAGs have in common: their options, their home, their Asset and the guard around every task."""

import os
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any, NoReturn

from airflow.sdk import Asset, Param, conf, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from care_etl.errors import CareEtlError, describe_safely
from care_etl.home import Home
from care_etl.process import prepare_process

WAREHOUSE = Asset("care_etl_warehouse")

_SECTION = "care_etl"  # of airflow.cfg, as the DAG processor need not be able to read a home


def schedule(option: str, default: str) -> str | None:
    return conf.get(_SECTION, option, fallback=default) or None


def dag_options(**params: Param) -> dict[str, Any]:
    home = Param(None, type=["null", "string"], description="The site's folder; by default, CARE_ETL_HOME.")
    return {
        "catchup": False,  # a run takes all that is new, so the latest makes up for those that were missed
        "max_active_runs": 1,
        "params": {**params, "home": home},
        "tags": ["care-etl"],
        "default_args": {
            "queue": conf.get(_SECTION, "queue", fallback=conf.get("operators", "default_queue")),
            "retries": conf.getint(_SECTION, "retries", fallback=2),
            "retry_delay": timedelta(seconds=conf.getfloat(_SECTION, "retry_seconds", fallback=60)),
            "execution_timeout": timedelta(hours=conf.getfloat(_SECTION, "timeout_hours", fallback=4)),
        },
    }


def names(description: str) -> Param:
    """Null is allowed, or the trigger form would not let the list stay empty."""
    return Param([], type=["null", "array"], items={"type": "string"}, description=description)


def step(function: Callable[..., object], **options: Any) -> Any:
    """`function` as a task. Airflow logs an error with its causes, and a library's message may quote a note."""

    @wraps(function)
    def guarded(*args: object, **kwargs: object) -> object:
        prepare_process()
        try:
            return function(*args, **kwargs)
        except (AirflowFailException, AirflowSkipException):
            raise
        except Exception as error:
            message = describe_safely(error)
        raise CareEtlError(message)

    return task(multiple_outputs=False, **options)(guarded)


def home_of_run() -> Home:
    """Never the CLI's default: a worker's working directory is no place for a vault."""
    if not (folder := get_current_context()["params"]["home"] or os.environ.get("CARE_ETL_HOME")):
        not_set_up("No home is named. Set CARE_ETL_HOME on every worker, or pass the parameter `home`.")
    home = Home.at(folder)
    try:
        home.settings  # noqa: B018  a retry would not mend them
    except CareEtlError as error:
        raise AirflowFailException(str(error)) from None
    return home


def on_one_core(home: Home) -> Home:
    """A task has one slot, and one that Celery runs may not start a pool of processes."""
    home.settings.load.workers = 1
    return home


def not_set_up(message: str) -> NoReturn:
    """Whoever asked for a run is told that it failed, with no retry. One that the schedule made is only skipped."""
    is_asked_for = get_current_context()["dag_run"].run_type != "scheduled"
    raise (AirflowFailException if is_asked_for else AirflowSkipException)(message)


def announce(home: Home, load_id: int) -> None:
    """Fills in the event that a task with the outlet `WAREHOUSE` emits if it succeeds."""
    get_current_context()["outlet_events"][WAREHOUSE].extra = {"home": str(home.root), "load_id": load_id}


def announced_homes() -> list[Home]:
    """Those of the events that started this run. Airflow gives one run all that came since the last."""
    events = get_current_context()["triggering_asset_events"][WAREHOUSE]
    return [Home.at(folder) for folder in sorted({event.extra["home"] for event in events if "home" in event.extra})]
