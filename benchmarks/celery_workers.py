"""Tests the DAGs on CeleryExecutor: python -m benchmarks.celery_workers NOTES.csv.gz [--notes N]

It starts PostgreSQL, Redis, a scheduler and two workers on loopback, and loads the notes three times into new homes:
with the CLI, with the DAG, and with the DAG while a worker is killed in mid-task. It fails unless all three end with
the same tables and the same export. It needs the programs postgres and redis-server, and the extra `celery`.
"""

import json
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path
from typing import Any

import click
import psycopg
from msgspec.structs import replace

from benchmarks.celery_services import find_initdb, free_port, postgres, redis
from benchmarks.speed import count_words, time_run, write_notes
from benchmarks.synthetic import read_notes
from care_etl import Warehouse
from care_etl.cli.options import EXISTING_FILE
from care_etl.publish.tables import WAREHOUSE_TABLES
from care_etl.scheduler.local import LocalAirflow
from care_etl.sources.rows import NoteRow

WORKERS = ("worker-1", "worker-2")
_SETTINGS = f'[load]\nworkers = {len(WORKERS)}\n[targets.heart]\ncodes = ["I00-I99"]\n'
_OPTIONS = {
    "CORE__EXECUTOR": "CeleryExecutor",
    "CARE_ETL__LOAD_SCHEDULE": "",
    "CARE_ETL__MAINTENANCE_SCHEDULE": "",
    # With the defaults, the killed task would be tried again only after six minutes.
    "CARE_ETL__RETRY_SECONDS": 1,
    "SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": 30,
}


class Cluster:
    def __init__(self, airflow: LocalAirflow, database: psycopg.Connection[Any], minutes: float) -> None:
        self._airflow, self._database, self._deadline = airflow, database, time.monotonic() + 60 * minutes

    def start(self) -> None:
        self._airflow.start()
        for name in WORKERS:
            options = ["--celery-hostname", name, "--pid", str(self._airflow.folder / f"{name}.pid")]
            self._airflow.serve(name, "celery", "worker", "--skip-serve-logs", "--concurrency", "1", *options)
        logs = [self._airflow.folder / f"{name}.log" for name in WORKERS]
        self._wait(lambda: all(" ready." in log.read_text() for log in logs))
        self._wait(lambda: self._rows("SELECT 1 FROM serialized_dag HAVING count(DISTINCT dag_id) = 3"))

    def trigger(self, home: Path, source: Path) -> None:
        """The run is named after its home."""
        home.mkdir()
        (home / "care-etl.toml").write_text(_SETTINGS)
        parameters = json.dumps({"home": str(home), "inputs": [str(source)]})
        self._airflow.run("dags", "trigger", "care_etl_load", "--run-id", home.name, "--conf", parameters)

    def kill_a_busy_worker(self, home: Path) -> str:
        """Returns the task that it was in."""
        running = """
            SELECT task_id, pid FROM task_instance
            WHERE run_id = %s AND state = 'running' AND task_id LIKE 'shards.%%' AND task_id != 'shards.deidentify'
                AND start_date < now() - interval '1 second'"""
        [(task, pid), *_] = self._wait(lambda: self._rows(running, home.name))
        [worker] = [name for name in WORKERS if pid in [process.pid for process in self._airflow.processes(name)]]
        self._airflow.kill(worker)
        return str(task)

    def finish(self, home: Path) -> float:
        """Waits for the load, then for the export that its Asset triggers. Returns the load's seconds."""
        seconds = self._succeeded("run_id = %s", home.name)
        self._succeeded(
            """id IN (SELECT dag_run_id FROM dagrun_asset_event JOIN asset_event ON asset_event.id = event_id
                      WHERE source_run_id = %s)""",
            home.name,
        )
        return seconds

    def retried(self, home: Path) -> list[str]:
        tasks = self._rows("SELECT task_id FROM task_instance WHERE run_id = %s AND try_number > 1", home.name)
        return [task for (task,) in tasks]

    def _succeeded(self, condition: str, name: str) -> float:
        ended = f"SELECT dag_id, state, end_date - start_date FROM dag_run WHERE {condition} AND end_date IS NOT NULL"
        [(dag, state, took)] = self._wait(lambda: self._rows(ended, name))
        check(state == "success", f"{dag} failed for {name}.")
        return float(took.total_seconds())

    def _rows(self, query: str, *parameters: str) -> list[Any]:
        return self._database.execute(query, parameters).fetchall()

    def _wait(self, condition: Callable[[], Any]) -> Any:
        def in_time() -> Any:
            check(time.monotonic() < self._deadline, "Time ran out. Raise --minutes.")
            return condition()

        return self._airflow.wait_until(in_time)


def check(holds: object, fault: str) -> None:
    if not holds:
        raise click.ClickException(fault)


def contents(home: Path) -> dict[str, object]:
    names = [table.name for table in WAREHOUSE_TABLES if table.by_patient]
    tables = {name: Warehouse(home).query(f"FROM {name} ORDER BY ALL") for name in names}
    for target in ("default", "heart"):
        [path] = home.glob(f"exports/{target}/*/Condition.ndjson")
        tables[f"export {target}"] = sorted(json.loads(line)["id"] for line in path.read_text().splitlines())
    return tables


def compare(home: Path, expected: dict[str, object]) -> None:
    different = [name for name, rows in contents(home).items() if rows != expected[name]]
    check(not different, f"{home.name} differs from the CLI's in: {', '.join(different)}.")


def repeated(notes: list[NoteRow], wanted: int) -> list[NoteRow]:
    """Copies belong to other patients. Their words are in the caches, for the CLI as for the DAG."""
    copies = (replace(n, note_id=f"{n.note_id}.{c}", patient_id=f"{n.patient_id}.{c}") for c in count() for n in notes)
    return list(islice(copies, wanted))


def run_test(cluster: Cluster, source: Path, folder: Path, kill: bool) -> None:
    by_cli, undisturbed, killed = (folder / name for name in ("cli", "undisturbed", "killed"))
    cli_seconds, expected = time_run(source, by_cli, _SETTINGS).wall_seconds, contents(by_cli)
    print(f"The CLI took {cli_seconds:.0f} s.", flush=True)

    cluster.start()
    cluster.trigger(undisturbed, source)
    seconds = cluster.finish(undisturbed)
    compare(undisturbed, expected)
    print(f"The DAG took {seconds:.0f} s, {seconds / cli_seconds:.1f} times as long, with the same result.", flush=True)
    if not kill:
        return

    cluster.trigger(killed, source)
    task = cluster.kill_a_busy_worker(killed)
    seconds = cluster.finish(killed)
    check(task in cluster.retried(killed), f"{task} ended before its worker was killed. Load more notes.")
    compare(killed, expected)
    print(f"With a worker killed in {task}, it took {seconds:.0f} s, with the same result.")


@click.command(help=__doc__)
@click.argument("source", type=EXISTING_FILE)
@click.option("--notes", "limit", type=int, help="Load this many, repeating the source if need be.")
@click.option("--kill/--no-kill", default=True, help="Whether to make the third load.")
@click.option("--minutes", default=30.0, show_default=True, help="Give up after this long.")
def main(source: Path, limit: int | None, kill: bool, minutes: float) -> None:
    check((initdb := find_initdb()) and shutil.which("redis-server"), "Install PostgreSQL and Redis.")
    given, folder = read_notes(source), Path(tempfile.mkdtemp())
    notes = repeated(given, limit or len(given))
    print(f"{len(notes):,} notes of {count_words(notes):,} words. A failure leaves the logs in {folder}.", flush=True)
    os.environ["CARE_ETL_KEY"] = secrets.token_hex()
    with ExitStack() as stack:
        url = stack.enter_context(postgres(initdb))
        with_driver = url.replace("postgresql:", "postgresql+psycopg:")
        options = _OPTIONS | {
            "DATABASE__SQL_ALCHEMY_CONN": with_driver,
            "CELERY__RESULT_BACKEND": f"db+{with_driver}",
            "CELERY__BROKER_URL": stack.enter_context(redis(folder)),
        }
        airflow = stack.enter_context(LocalAirflow(folder / "airflow", free_port(), options))
        database = stack.enter_context(psycopg.connect(url, autocommit=True))
        run_test(Cluster(airflow, database, minutes), write_notes(folder / "notes.csv", notes), folder, kill)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
