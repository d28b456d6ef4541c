"""An Airflow of its own on loopback. `airflow standalone` would serve task logs on every interface."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Self, TypeVar

import psutil

from care_etl.errors import CareEtlError
from care_etl.resources import shipped

LOOPBACK = "127.0.0.1"
_STOP_SECONDS = 15
_Result = TypeVar("_Result")


def own_environment(folder: Path, options: Mapping[str, object]) -> dict[str, str]:
    """`options` are named SECTION__KEY. Those of another Airflow are left out: one may name a site's real database."""
    theirs = ("AIRFLOW__", "AIRFLOW_CONFIG")
    kept = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("AIRFLOW__CARE_ETL__") or not name.startswith(theirs)
    }
    ours = {"CORE__DAGS_FOLDER": shipped("dags"), "CORE__LOAD_EXAMPLES": False, **options}
    return kept | {"AIRFLOW_HOME": str(folder)} | {f"AIRFLOW__{name}": str(value) for name, value in ours.items()}


def _answers_tasks(port: int) -> bool:
    """This API is built at its first request, which can take longer than a task would wait."""
    with suppress(OSError), closing(HTTPConnection(LOOPBACK, port, timeout=10)) as server:
        server.request("GET", "/execution/health")
        return server.getresponse().status == 200
    return False


class LocalAirflow:
    """Its database, passwords and logs are in `folder`. Leaving the block ends all that it started."""

    def __init__(self, folder: Path, port: int, options: Mapping[str, object] | None = None) -> None:
        self.folder, self.url, self._port = folder.resolve(), f"http://{LOOPBACK}:{port}", port
        defaults = {
            "API__HOST": LOOPBACK,
            "API__PORT": port,
            "API__BASE_URL": self.url,
            "CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": False,
            "CORE__PARALLELISM": 2,
        }
        self.environment = own_environment(self.folder, {**defaults, **(options or {})})
        self._services: dict[str, psutil.Popen] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        processes = [process for name in self._services for process in self.processes(name)]
        for service in self._services.values():
            with suppress(psutil.NoSuchProcess):
                service.terminate()
        psutil.wait_procs(self._services.values(), _STOP_SECONDS)
        _kill(processes)

    def start(self) -> None:
        try:
            socket.create_server((LOOPBACK, self._port)).close()
        except OSError as error:
            raise CareEtlError(f"Port {self._port} cannot be used ({error.strerror}). Choose another.") from None
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self.run("db", "migrate")
        self.serve("api-server", "api-server")
        self.serve("dag-processor", "dag-processor")
        self.wait_until(lambda: _answers_tasks(self._port))
        self.serve("scheduler", "scheduler", "--skip-serve-logs")

    def run(self, *arguments: str) -> None:
        if self._launch("commands", *arguments).wait():
            raise CareEtlError(f"airflow {' '.join(arguments[:2])} failed. See {self._log('commands')}.")

    def serve(self, name: str, *arguments: str) -> None:
        self._services[name] = self._launch(name, *arguments)

    def processes(self, name: str) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return [self._services[name], *self._services[name].children(recursive=True)]
        return []

    def kill(self, name: str) -> None:
        """As if its machine had lost power."""
        _kill(self.processes(name))
        self._services.pop(name).wait()

    def wait_until(self, condition: Callable[[], _Result]) -> _Result:
        while not (result := condition()):
            if stopped := [name for name, service in self._services.items() if service.poll() is not None]:
                raise CareEtlError(f"Airflow's {stopped[0]} has stopped. See {self._log(stopped[0])}.")
            time.sleep(0.25)
        return result

    def _log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def _launch(self, name: str, *arguments: str) -> psutil.Popen:
        with self._log(name).open("ab") as log:
            return psutil.Popen(
                [sys.executable, "-m", "airflow", *arguments],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
