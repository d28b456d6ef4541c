"""Quick ways to fill a home and to look at all of it."""

import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime

import duckdb
import msgspec
import pyarrow.parquet as pq

from care_etl.load.runner import load_rows
from care_etl.publish.tables import WAREHOUSE_TABLES
from care_etl.sources.rows import NoteRow
from care_etl.store.catalog import current_manifest
from care_etl.store.manifest import folder_of
from care_etl.store.snapshot import STORED_TABLES

KEY = "a key that several homes share"
TEXTS = "SELECT text FROM notes ORDER BY text"
CODES = "SELECT left(code, 3) FROM active_problems ORDER BY 1"
HYPERTENSION, ASTHMA, GOUT = "Has hypertension.", "Has asthma.", "Has gout."


def note(note_id, text="", patient="p1", day=None, **fields):
    """`day` is the day in May 2024 on which this version was made."""
    return NoteRow(note_id=note_id, patient_id=patient, text=text, updated_at=day and datetime(2024, 5, day), **fields)


def deletion(note_id, patient=None, day=None):
    return note(note_id, patient=patient, day=day, status="deleted")


def load(site, *rows):
    """Returns the counts that are not zero."""
    counts = load_rows(site.home, lambda work: rows).counts
    assert counts.read == len(rows)
    return {name: count for name, count in msgspec.structs.asdict(counts).items() if count}


def tables(site, *, problem_keys=True):
    """Every published row, as a plain DuckDB client reads it."""
    with duckdb.connect(site.home.catalog, read_only=True) as con:
        columns = "*" if problem_keys else "COLUMNS(lambda name: name NOT LIKE '%problem_key')"
        names = [table.name for table in WAREHOUSE_TABLES if table.by_patient]
        return {name: con.sql(f"SELECT {columns} FROM {name} ORDER BY ALL").fetchall() for name in names}


def files_holding(folder, *words):
    def content(path):
        is_parquet = (raw := path.read_bytes()).startswith(b"PAR1")
        return raw + (str(pq.ParquetFile(path).read().to_pylist()).encode() if is_parquet else b"")

    # The reference tables name every disease.
    paths = [path for path in folder.rglob("*") if path.is_file() and path.parent.name != "reference"]
    contents = {str(path.relative_to(folder)): content(path) for path in paths}
    return sorted(name for name, held in contents.items() if any(word.encode() in held for word in words))


def unlisted_files(site):
    """What the current load does not need."""
    home, files = site.home, current_manifest(site.home).files
    data = [path for table in STORED_TABLES for path in folder_of(home, table).glob("*")]
    unlisted = [path for path in data if path.name not in files.get(path.parent.name, ())]
    return [*unlisted, *home.work.iterdir(), *site.root.rglob(".*")]


@contextmanager
def analyst(site, *, read_only=True):
    """A session in another process. Yields a function that runs one statement and returns its rows as text."""
    script = (
        f"import duckdb, sys; con = duckdb.connect(sys.argv[1], read_only={read_only})\n"
        "for line in sys.stdin: print(con.execute(line).fetchall(), flush=True)"
    )
    command = [sys.executable, "-c", script, site.home.catalog]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:

        def ask(sql):
            print(sql, file=session.stdin, flush=True)
            return session.stdout.readline().strip()

        assert ask("SELECT 1") == "[(1,)]"
        yield ask


def teach_a_term(site):
    """Changes the models' version, and recodes hypertension as I15.9 for any note that is read again."""
    (folder := site.root / "models" / "terms").mkdir(parents=True)
    (folder / "site.tsv").write_text("code\tname\tterms\nI15.9\tSecondary hypertension\thypertension\n")
