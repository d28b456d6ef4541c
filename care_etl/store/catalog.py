"""The views-only catalog. Renaming a new one into place is the only commit."""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import duckdb

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.publish.tables import PROBLEMS, WAREHOUSE_TABLES
from care_etl.resources import content_hash, shipped
from care_etl.store.duck import Connection, connect, literal
from care_etl.store.files import atomically, make_folder, move_into_place, sync
from care_etl.store.manifest import (
    Manifest,
    manifest_path,
    pending_catalog,
    read_manifest,
    retained_loads,
    write_manifest,
)
from care_etl.store.schema import Table
from care_etl.store.views import create_views


def current_manifest(home: Home) -> Manifest:
    """It never opens the catalog, which an analyst's session may have locked."""
    was_published, loads = home.catalog.exists(), retained_loads(home)
    if loads:
        return read_manifest(home, loads[-1])
    if was_published:
        raise CareEtlError(
            f"{home.vault} is missing, incomplete or not yours to read. It must be beside the warehouse."
        )
    return Manifest()


def no_warehouse(home: Home) -> CareEtlError:
    return CareEtlError(f"There is no warehouse in {home.root}. Load notes with `care-etl run`, or pass --home.")


def commit(home: Home, manifest: Manifest) -> None:
    """Make `manifest` the current state. The caller holds the home's lock."""
    drop_uncommitted(home, manifest.load_id)
    pending = pending_catalog(home, manifest.load_id)
    _build(home, manifest, pending)
    sync(home.warehouse)
    write_manifest(home, manifest)
    move_into_place(pending, home.catalog)
    with suppress(OSError):  # the load is published; the next command makes up for anything missed here
        _record(home, manifest)


def drop_uncommitted(home: Home, load_id: int) -> None:
    """The manifest goes first: without the pending catalog beside it, it would count as committed."""
    pending = pending_catalog(home, load_id)
    for left_by_a_crash in (manifest_path(home, load_id), pending, _log_of(pending)):
        left_by_a_crash.unlink(missing_ok=True)


def repair_catalog(home: Home, manifest: Manifest) -> None:
    """Rebuild a catalog that is lost, or was made in another place or for other views. The caller holds the lock."""
    if manifest.load_id and not _is_fit(home):
        with atomically(home.catalog) as draft:
            _build(home, manifest, draft)
        _record(home, manifest)


def refresh_catalog(home: Home) -> None:
    """`repair_catalog` for a reader: it takes the lock only if there is something to repair."""
    if not _is_fit(home) and os.access(home.vault, os.W_OK) and current_manifest(home).load_id:
        from care_etl.store.lock import locked  # its library is slow to import, and a query seldom needs it

        with locked(home):
            repair_catalog(home, current_manifest(home))


def open_catalog(home: Home) -> Connection:
    """A read-only session on the latest load, as an analyst sees it."""
    refresh_catalog(home)
    if not home.catalog.exists():
        raise no_warehouse(home)
    if _read_stamp(home).rpartition("\n")[0] != str(home.root):
        raise CareEtlError(f"{home.root} was moved or copied. The owner of its vault must run `care-etl status` once.")
    try:
        return _attach(home.catalog)
    except duckdb.Error:
        return _attach_copy(home)


def catalog_links(home: Home) -> Path:
    """A second name for each retained load's catalog, by which a session that is still open on it can be seen."""
    return home.warehouse / "catalogs"


def _attach(path: Path) -> Connection:
    con = connect()
    con.execute(f"ATTACH {literal(path)} AS warehouse (READ_ONLY); USE warehouse")
    return con


def _attach_copy(home: Home) -> Connection:
    """A client's default, read-write session locks the file. It holds only views, so a copy serves as well."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            return _attach(Path(shutil.copy(home.catalog, folder)))
        except duckdb.Error:
            raise CareEtlError(f"{home.catalog} is damaged. Delete it, and the next command rebuilds it.") from None


def _build(home: Home, manifest: Manifest, path: Path) -> None:
    from care_etl.analytics.outside import outside_rows  # it imports Arrow, which a query does not need

    with connect() as con:
        # The oldest storage version, so that any client opens it.
        con.execute(f"ATTACH {literal(path)} AS warehouse (STORAGE_VERSION 'v1.0.0'); USE warehouse; BEGIN")
        create_views(con, home, manifest, WAREHOUSE_TABLES)
        for table in WAREHOUSE_TABLES:
            _describe(con, table)
        for table, rows in outside_rows(home).items():
            con.execute(f"CREATE VIEW {table.name} AS FROM {rows}")
            _describe(con, table)
        for view in view_files():
            con.execute(view.read_text("utf-8"))
        _describe_columns(con, "active_problems", PROBLEMS)
        con.execute(f"CREATE MACRO current_load() AS {manifest.load_id}")
        con.execute("COMMIT; CHECKPOINT warehouse; USE memory; DETACH warehouse")
    _log_of(home.catalog).unlink(missing_ok=True)  # a read-write session's, which must not meet the new catalog


def _describe(con: Connection, table: Table) -> None:
    con.execute(f"COMMENT ON VIEW {table.name} IS {literal(f'One row for each {table.grain}.')}")
    _describe_columns(con, table.name, table)


def _describe_columns(con: Connection, view: str, table: Table) -> None:
    con.execute(";".join(f'COMMENT ON COLUMN {view}."{c.name}" IS {literal(c.meaning)}' for c in table.columns))


def view_files() -> list[Path]:
    return sorted(shipped("sql").glob("*.sql"))


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _record(home: Home, manifest: Manifest) -> None:
    if _read_stamp(home) != (stamp := _stamp(home)):
        with atomically(_stamp_path(home)) as draft:
            draft.write_text(stamp, "utf-8")
    make_folder(catalog_links(home))
    link = catalog_links(home) / str(manifest.load_id)
    link.unlink(missing_ok=True)
    with suppress(OSError):  # where there are no hard links, sessions have the grace period alone
        link.hardlink_to(home.catalog)


def _is_fit(home: Home) -> bool:
    return home.catalog.exists() and _read_stamp(home) == _stamp(home)


def _stamp(home: Home) -> str:
    """What a catalog depends on besides its manifest. Views hold absolute paths."""
    definitions = f"{WAREHOUSE_TABLES}{content_hash(view_files())}"
    return f"{home.root}\n{hashlib.sha256(definitions.encode()).hexdigest()[:12]}"


def _stamp_path(home: Home) -> Path:
    return home.warehouse / "built-for"


def _read_stamp(home: Home) -> str:
    return _stamp_path(home).read_text("utf-8") if _stamp_path(home).exists() else ""
