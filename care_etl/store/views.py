"""The SQL that makes tables of a manifest's files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from care_etl.home import Home
from care_etl.store.duck import Connection, literal
from care_etl.store.manifest import Manifest, path_of
from care_etl.store.schema import STALE, Column, Table

_GLOB_CHARACTERS = str.maketrans({character: f"[{character}]" for character in "[*?"})


def rows_in(paths: Iterable[Path], columns: Sequence[Column], *, with_file_name: bool = False) -> str:
    """A column that an older release did not write reads as null."""
    nulls = [f'NULL::{column.type} AS "{column.name}"' for column in columns]
    nulls += ["NULL::VARCHAR AS filename"] if with_file_name else []
    query = f"SELECT {', '.join(nulls)} WHERE false"
    if listed := ", ".join(literal(str(path).translate(_GLOB_CHARACTERS)) for path in paths):
        options = f"union_by_name = true, hive_partitioning = false, filename = {with_file_name}"
        query += f" UNION ALL BY NAME FROM read_parquet([{listed}], {options})"
    return f"({query})"


def stored_rows(home: Home, manifest: Manifest, table: Table) -> str:
    """Every row in the table's files, stale ones included."""
    return rows_in((path_of(home, table, name) for name in manifest.files.get(table.name, ())), table.stored_columns)


def live_rows(home: Home, manifest: Manifest, table: Table) -> str:
    rows = stored_rows(home, manifest, table)
    if table.by_patient and manifest.files.get(STALE.name):
        rows += f" AS stored ANTI JOIN {stored_rows(home, manifest, STALE)} AS stale USING (segment, patient_key)"
    return rows


def names_of(columns: Sequence[Column]) -> str:
    return ", ".join(f'"{column.name}"' for column in columns)


def create_views(con: Connection, home: Home, manifest: Manifest, tables: Iterable[Table]) -> None:
    for table in tables:
        rows = live_rows(home, manifest, table)
        con.execute(f"CREATE VIEW {table.name} AS SELECT {names_of(table.columns)} FROM {rows}")


def has_rows(con: Connection, rows: str) -> bool:
    return bool(con.sql(f"SELECT 1 FROM {rows} LIMIT 1").fetchall())
