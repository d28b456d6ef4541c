import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from care_etl.scheduler.local import own_environment


@dataclass
class Run:
    printed: str
    states: dict[str, str]
    """By task; a mapped one is named like `export[0]`."""
    tries: dict[str, int]
    xcom: list[object]
    events: dict[int, dict]
    """What the Asset events that it emitted say, by their ids."""


class Airflow:
    """A real Airflow with a home of its own, which holds its database and logs."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = own_environment(folder, {"CARE_ETL__RETRY_SECONDS": 0})
        self.cli("db", "migrate")

    def python(self, *arguments, succeeds=True, **environment):
        command, variables = [sys.executable, *map(str, arguments)], self.environment | environment
        result = subprocess.run(command, env=variables, cwd=self.folder, capture_output=True, text=True)
        output = result.stdout + result.stderr
        assert (result.returncode == 0) == succeeds, output[-6000:]
        return output

    def cli(self, *arguments, **options):
        return self.python("-m", "airflow", *arguments, **options)

    @contextmanager
    def running(self):
        ours, theirs = os.pipe()
        command = [sys.executable, "-u", Path(__file__).with_name("dag_runner.py"), str(theirs)]
        with (self.folder / "printed.log").open("w") as log, Path(log.name).open() as self._printed:
            options = {"env": self.environment, "cwd": self.folder, "stdout": log, "stderr": log, "text": True}
            with (
                subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[theirs], **options) as self._runner,
                os.fdopen(ours) as self._answers,
            ):
                os.close(theirs)
                yield self

    def run(self, dag_id, parameters=None, *, succeeds=True, run_type="manual", event_ids=(), **environment):
        request = {"dag_id": dag_id, "parameters": parameters, "environment": environment}
        request |= {"run_type": run_type, "event_ids": list(event_ids)}
        print(json.dumps(request, default=str), file=self._runner.stdin, flush=True)
        run_id, printed = self._answers.readline().strip(), self._printed.read()

        def rows(sql):
            with closing(sqlite3.connect(self.folder / "airflow.db")) as database:
                return database.execute(sql, [run_id]).fetchall()

        outcome = rows("SELECT state FROM dag_run WHERE run_id = ?")
        assert outcome == [("success" if succeeds else "failed",)], printed[-6000:]
        name = "task_id || iif(region_index < 0, '', '[' || region_index || ']')"
        tasks = rows(f"SELECT {name}, state, try_number FROM task_instance WHERE run_id = ? AND working_set")
        xcom = rows("SELECT value FROM xcom_v2 JOIN task_instance AS t ON t.id = task_instance_id WHERE run_id = ?")
        events = rows("SELECT id, extra FROM asset_event WHERE source_run_id = ?")
        return Run(
            printed,
            {task: state for task, state, _ in tasks},
            {task: tries for task, _, tries in tasks},
            [json.loads(value) for (value,) in xcom],
            {number: json.loads(extra) for number, extra in events},
        )

    def load(self, home, *inputs, **options):
        """Runs `care_etl_load` and returns all that it printed."""
        return self.run("care_etl_load", {"home": home, "inputs": inputs}, **options).printed


@pytest.fixture(scope="session")
def airflow(tmp_path_factory):
    with Airflow(tmp_path_factory.mktemp("airflow")).running() as running:
        yield running
