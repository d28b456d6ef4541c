import json
import os
import subprocess
import sys

import pytest

from care_etl.resources import shipped


class Airflow:
    """A real Airflow with a home of its own, which holds its database and logs."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            "AIRFLOW_HOME": str(folder),
            "AIRFLOW__CORE__DAGS_FOLDER": str(shipped("dags")),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        }
        self.cli("db", "migrate")

    def cli(self, *arguments, succeeds=True, **environment):
        command = [sys.executable, "-m", "airflow", *arguments]
        variables = os.environ | self.environment | environment
        result = subprocess.run(command, env=variables, cwd=self.folder, capture_output=True, text=True)
        output = result.stdout + result.stderr
        assert (result.returncode == 0) == succeeds, output[-6000:]
        return output

    def load(self, home, *inputs, **options):
        """Runs `care_etl_load` and returns all that it printed."""
        parameters = json.dumps({"home": str(home), "inputs": [str(path) for path in inputs]})
        return self.cli("dags", "test", "care_etl_load", "--conf", parameters, **options)


@pytest.fixture(scope="session")
def airflow(tmp_path_factory):
    return Airflow(tmp_path_factory.mktemp("airflow"))
