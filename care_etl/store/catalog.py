"""The views-only catalog. Renaming a new one into place is the only commit."""

from collections.abc import Iterable

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.publish.tables import WAREHOUSE_TABLES
from care_etl.resources import shipped
from care_etl.store.duck import Connection, connect, literal
from care_etl.store.files import atomically
from care_etl.store.manifest import Manifest, manifest_path, path_of, read_manifest, write_manifest
from care_etl.store.schema import STALE, Table


def stored_rows(home: Home, manifest: Manifest, table: Table) -> str:
    """SQL for every row in the table's files, stale ones included."""
    if names := manifest.files.get(table.name):
        paths = ", ".join(literal(path_of(home, table, name)) for name in names)
        return f"read_parquet([{paths}], hive_partitioning = false)"
    nulls = ", ".join(f'NULL::{column.type} AS "{column.name}"' for column in table.stored_columns)
    return f"(SELECT {nulls} LIMIT 0)"


def live_rows(home: Home, manifest: Manifest, table: Table) -> str:
    rows = stored_rows(home, manifest, table)
    if table.by_patient and manifest.files.get(STALE.name):
        rows += f" AS stored ANTI JOIN {stored_rows(home, manifest, STALE)} AS stale USING (segment, patient_key)"
    return rows


def create_views(con: Connection, home: Home, manifest: Manifest, tables: Iterable[Table]) -> None:
    for table in tables:
        columns = ", ".join(f'"{column.name}"' for column in table.columns)
        con.execute(f"CREATE VIEW {table.name} AS SELECT {columns} FROM {live_rows(home, manifest, table)}")


def _describe(con: Connection, table: Table) -> None:
    comments = [f"COMMENT ON VIEW {table.name} IS {literal(f'One row for each {table.grain}.')}"]
    comments += [f'COMMENT ON COLUMN {table.name}."{c.name}" IS {literal(c.meaning)}' for c in table.columns]
    con.execute(";".join(comments))


def commit(home: Home, manifest: Manifest) -> None:
    """Make `manifest` the current state. The caller holds the home's lock."""
    write_manifest(home, manifest)
    with atomically(home.catalog) as draft, connect() as con:
        # The oldest storage version, so that any client opens it.
        con.execute(f"ATTACH {literal(draft)} AS warehouse (STORAGE_VERSION 'v1.0.0'); USE warehouse; BEGIN")
        create_views(con, home, manifest, WAREHOUSE_TABLES)
        for table in WAREHOUSE_TABLES:
            _describe(con, table)
        for path in sorted(shipped("sql").glob("*.sql")):
            con.execute(path.read_text("utf-8"))
        con.execute(f"CREATE MACRO current_load() AS {manifest.load_id}")
        con.execute("COMMIT; USE memory; DETACH warehouse")


def open_catalog(home: Home) -> Connection:
    """A read-only session on the latest load, as an analyst sees it."""
    if not home.catalog.exists():
        raise CareEtlError(f"There is no warehouse in {home.root}. Load notes with `care-etl run`, or pass --home.")
    con = connect()
    con.execute(f"ATTACH {literal(home.catalog)} AS warehouse (READ_ONLY); USE warehouse")
    return con


def current_manifest(home: Home) -> Manifest:
    if not home.catalog.exists():
        if manifest_path(home, 2).exists():
            raise CareEtlError(f"{home.catalog} is missing, but the vault holds loads. Restore it from a backup.")
        return Manifest()
    with open_catalog(home) as con:
        [(load_id,)] = con.sql("SELECT current_load()").fetchall()
    return read_manifest(home, load_id)
