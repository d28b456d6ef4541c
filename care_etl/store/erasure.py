"""Takes rows out of files that are already published: the one exception to their being immutable."""

from pathlib import Path

from care_etl.home import Home
from care_etl.store.duck import Connection
from care_etl.store.manifest import folder_of
from care_etl.store.parquet import write_query
from care_etl.store.schema import Table
from care_etl.store.views import rows_in


def every_row(home: Home, table: Table) -> str:
    """SQL for the rows of every load that is retained, with the `filename` of each."""
    return rows_in(sorted(folder_of(home, table).glob("*.parquet")), table.stored_columns, with_file_name=True)


def erase_rows(con: Connection, home: Home, table: Table, condition: str) -> int:
    """Returns how many files were rewritten. Each keeps its name, so every manifest and catalog stays valid."""
    paths = con.sql(f"SELECT DISTINCT filename FROM {every_row(home, table)} WHERE {condition}").fetchall()
    for path in (Path(path) for (path,) in paths):
        kept = f"{rows_in([path], table.stored_columns)} WHERE ({condition}) IS NOT TRUE"
        write_query(con, home, table, kept, path.name)
    return len(paths)
