"""PostgreSQL and Redis on loopback, each with a password, for as long as a block lasts."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from care_etl.scheduler.local import LOOPBACK


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def find_initdb() -> Path | None:
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve()


@contextmanager
def postgres(initdb: Path) -> Iterator[str]:
    """Yields its URL. PostgreSQL refuses to run as root, so root runs it as nobody."""
    user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
    password, port = secrets.token_hex(), free_port()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # TMPDIR may be closed to other users

        def run(program: str, *arguments: str) -> None:
            command = [initdb.with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        for path in (folder, Path(folder, "password")):
            os.chown(path, user or -1, -1)
        run("initdb", "--username=etl", "--pwfile=password", "--auth=scram-sha-256", "-EUTF8", "--no-locale", "-N")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h {LOOPBACK} -p {port} -k '' -F")
        try:
            yield f"postgresql://etl:{password}@{LOOPBACK}:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def redis(folder: Path) -> Iterator[str]:
    """Yields its URL."""
    password, port = secrets.token_hex(), free_port()
    (settings := folder / "redis.conf").write_text(f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n')
    with subprocess.Popen(["redis-server", settings], cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            yield f"redis://:{password}@{LOOPBACK}:{port}/0"
        finally:
            server.terminate()
