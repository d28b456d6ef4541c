import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from care_etl.scheduler.local import own_environment


class Airflow:
    """A real Airflow with a home of its own, which holds its database and logs."""

    def __init__(self, folder):
        self.folder = folder
        self.cli("db", "migrate")

    def python(self, *arguments, succeeds=True, **environment):
        variables = own_environment(self.folder, {"CARE_ETL__RETRY_SECONDS": 0}) | environment
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, env=variables, cwd=self.folder, capture_output=True, text=True)
        output = result.stdout + result.stderr
        assert (result.returncode == 0) == succeeds, output[-6000:]
        return output

    def cli(self, *arguments, **options):
        return self.python("-m", "airflow", *arguments, **options)

    def load(self, home, *inputs, **options):
        """Runs `care_etl_load` and returns all that it printed."""
        parameters = json.dumps({"home": str(home), "inputs": [str(path) for path in inputs]})
        return self.cli("dags", "test", "care_etl_load", "--conf", parameters, **options)

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.folder / "airflow.db")) as database:
            return database.execute(sql, parameters).fetchall()


@pytest.fixture(scope="session")
def airflow(tmp_path_factory):
    return Airflow(tmp_path_factory.mktemp("airflow"))
