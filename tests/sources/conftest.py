import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import msgspec
import pytest

from care_etl.errors import CareEtlError
from care_etl.sources.read import read_inputs
from care_etl.sources.rows import SourceState
from care_etl.sources.settings import SourceSettings


class Inbox:
    """A folder of inputs, read under the settings given as keywords."""

    def __init__(self, folder):
        self.folder = folder / "inbox"
        self.spill = folder / "home" / "vault" / "spill"
        self.folder.mkdir()

    def put(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def stream(self, *inputs, watermarks=None, known=(), **settings):
        state = SourceState(watermarks=watermarks or {}, known_note_ids=lambda source: known, spill=self.spill)
        return read_inputs([*map(str, inputs or [self.folder])], msgspec.convert(settings, SourceSettings), state)

    def rows(self, *inputs, **settings):
        return list(self.stream(*inputs, **settings))

    def read(self, content, name="notes.csv", **settings):
        return self.rows(self.put(name, content), **settings)

    def one(self, content, name="notes.csv", **settings):
        (row,) = self.read(content, name, **settings)
        return row

    def error(self, *inputs, **settings):
        with pytest.raises(CareEtlError) as raised:
            self.rows(*inputs, **settings)
        assert raised.value.__cause__ is None
        assert raised.value.__context__ is None or raised.value.__suppress_context__
        return str(raised.value)


@pytest.fixture
def inbox(tmp_path):
    return Inbox(tmp_path)


@pytest.fixture(scope="session")
def postgres_url():
    """A server of our own on loopback. PostgreSQL refuses to run as root, so root runs it as nobody."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        pytest.skip("needs PostgreSQL, which .ci/postgres installs")
    pytest.importorskip("psycopg")
    user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
    password = secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # pytest's own folders are closed to other users

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        for path in (folder, Path(folder, "password")):
            os.chown(path, user or -1, -1)
        run("initdb", "--username=etl", "--pwfile=password", "--auth=scram-sha-256", "-EUTF8", "--no-locale", "-N")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield f"postgresql://etl:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def postgres(postgres_url, monkeypatch):
    """A connection to an empty database, whose URL is in NOTES_URL."""
    import psycopg

    monkeypatch.setenv("NOTES_URL", postgres_url)
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield connection
