"""One load's tables, the vault's among them, for the program's own use."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.publish.tables import WAREHOUSE_TABLES
from care_etl.store.catalog import current_manifest, no_warehouse, refresh_catalog, repair_catalog
from care_etl.store.duck import Connection, connect
from care_etl.store.keys import Keys
from care_etl.store.lock import locked
from care_etl.store.manifest import Manifest
from care_etl.store.schema import STALE, Table
from care_etl.store.vault_tables import VAULT_TABLES
from care_etl.store.views import create_views

ALL_TABLES = (*VAULT_TABLES, *WAREHOUSE_TABLES)
STORED_TABLES = (*ALL_TABLES, STALE)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def open_session(home: Home) -> Connection:
    """A session with no views, which spills into the vault."""
    return connect(home.work / f"spill-{secrets.token_hex(6)}")


def open_snapshot(home: Home, manifest: Manifest, *tables: Table) -> Connection:
    """A session with a view for each of `tables`, or for every table if none is named."""
    con = open_session(home)
    create_views(con, home, manifest, tables or ALL_TABLES)
    return con


def published_manifest(home: Home) -> Manifest:
    """For the commands that must not make a new home out of a mistyped path."""
    if not (manifest := current_manifest(home)).load_id:
        raise no_warehouse(home)
    refresh_catalog(home)
    return manifest


@contextmanager
def exclusively(home: Home) -> Iterator[Manifest]:
    """Wait to be the only writer, and yield the state to build on. One thread may nest this."""
    with explaining_a_full_disk(home):
        home.create()
        with locked(home):
            manifest = current_manifest(home)
            if manifest.key_fingerprint not in (None, Keys.of(home).fingerprint):
                raise CareEtlError(
                    f"The warehouse in {home.root} was made with another key, and nothing was changed. "
                    "Set CARE_ETL_KEY to that key, or unset it if the key is in the vault."
                )
            repair_catalog(home, manifest)
            yield manifest


@contextmanager
def explaining_a_full_disk(home: Home) -> Iterator[None]:
    try:
        yield
    except (OSError, duckdb.Error) as error:
        # DuckDB's errors carry no number.
        if cause := next((text for text in map(os.strerror, _NO_ROOM) if text in str(error)), None):
            raise CareEtlError(
                f"{home.root} has no room ({cause}). The last load is whole. Free some space and repeat the command."
            ) from None
        raise
