"""A throwaway database for what does not fit in memory."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def scratch_database(spill: Path) -> Iterator[sqlite3.Connection]:
    """Its file loses its name at once, so not even a killed load leaves raw text behind."""
    with tempfile.NamedTemporaryFile(dir=spill) as file:
        database = sqlite3.connect(file.name, check_same_thread=False)
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY")
    with closing(database):
        yield database
