"""The tasks of `care_etl_maintenance`."""

from airflow.sdk.exceptions import AirflowSkipException

from care_etl.home import Home
from care_etl.scheduler.tasks import announce, home_of_run, not_set_up, on_one_core


def reprocess() -> dict[str, int]:
    """Each chunk is committed, so a retry or the next run goes on where a time-out stopped this one."""
    home = _loaded_home()
    from care_etl.operations.reprocess import reprocess

    if not (summaries := reprocess(home)):
        raise AirflowSkipException("No note has an old version.")
    announce(home, summaries[-1].load_id)
    return {"load_id": summaries[-1].load_id, "patients": sum(summary.patients for summary in summaries)}


def compact() -> dict[str, int]:
    home = _loaded_home()
    from care_etl.operations.compact import compact

    return {"load_id": compact(home).load_id}


def _loaded_home() -> Home:
    if not (home := home_of_run()).catalog.exists():
        not_set_up(f"Nothing has been loaded into {home.root}. Run care_etl_load first.")
    return on_one_core(home)
