"""A DuckDB session that stays open until the next load, since opening one costs as much as a page."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from care_etl.home import Home
from care_etl.store.duck import Connection


class KeptSession:
    def __init__(self, home: Home, open_session: Callable[[], Connection]) -> None:
        self._catalog, self._open = home.catalog, open_session
        self._lock = threading.Lock()
        self._con: Connection | None = None
        self._opened_on: tuple[int, int] | None = None

    @contextmanager
    def __call__(self) -> Iterator[Connection]:
        """For one thread at a time."""
        with self._lock:
            status = self._catalog.stat() if self._catalog.exists() else None
            catalog = status and (status.st_ino, status.st_mtime_ns)
            if self._con is None or catalog != self._opened_on:
                self.close()
                self._con, self._opened_on = self._open(), catalog
                self._con.execute("SET parquet_metadata_cache = true")
            yield self._con

    def close(self) -> None:
        if self._con:
            self._con.close()
        self._con = None
