"""One load's tables, the vault's among them, for the program's own use."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.publish.tables import WAREHOUSE_TABLES
from care_etl.store.catalog import create_views, current_manifest
from care_etl.store.duck import Connection, connect
from care_etl.store.keys import Keys
from care_etl.store.manifest import Manifest
from care_etl.store.schema import Table
from care_etl.store.vault_tables import VAULT_TABLES

ALL_TABLES = (*VAULT_TABLES, *WAREHOUSE_TABLES)


def open_snapshot(home: Home, manifest: Manifest, *tables: Table) -> Connection:
    """A session with a view for each of `tables`, or for every table if none is named."""
    con = connect(home.work / f"spill-{secrets.token_hex(6)}")
    create_views(con, home, manifest, tables or ALL_TABLES)
    return con


@contextmanager
def exclusively(home: Home) -> Iterator[Manifest]:
    """Wait to be the only writer, and yield the state to build on. One thread may nest this."""
    home.create()
    with FileLock(home.vault / "publish.lock", is_singleton=True):
        manifest = current_manifest(home)
        if manifest.key_fingerprint not in (None, Keys.of(home).fingerprint):
            raise CareEtlError(
                f"The warehouse in {home.root} was made with another key, and nothing was changed. "
                "Set CARE_ETL_KEY to that key, or unset it if the key is in the vault."
            )
        yield manifest
