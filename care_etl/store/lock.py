"""One writer at a time. The system frees the lock of a process that is killed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from filelock import FileLock, Timeout

from care_etl.home import Home

_held: ContextVar[frozenset[Home]] = ContextVar("held", default=frozenset())


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """One thread may nest this."""
    if home in _held.get():
        yield
        return
    lock = FileLock(home.vault / "publish.lock", mode=0o600)
    # Whoever waits holds the turnstile, so a backfill cannot start its next chunk ahead of the nightly load.
    with FileLock(home.vault / "turnstile.lock", mode=0o600):
        try:
            lock.acquire(timeout=2)
        except Timeout:
            logging.getLogger(__name__).warning("Waiting for another load of %s to finish.", home.root)
            lock.acquire()
    token = _held.set(_held.get() | {home})
    try:
        yield
    finally:
        _held.reset(token)
        lock.release()
