"""Reads the tables, columns and comments of a database, as any DuckDB client would see them."""

from itertools import groupby
from typing import NamedTuple

from care_etl.store.duck import Connection

_COLUMNS = """
WITH relations AS (
    SELECT database_name, view_name AS table_name, comment FROM duckdb_views() WHERE NOT internal
    UNION ALL SELECT database_name, table_name, comment FROM duckdb_tables()
)
SELECT table_name, relations.comment, column_name, data_type, columns.comment
FROM relations JOIN duckdb_columns() AS columns USING (database_name, table_name)
WHERE database_name = current_database()
ORDER BY table_name, column_index
"""


class DescribedColumn(NamedTuple):
    name: str
    type: str
    comment: str | None


class DescribedTable(NamedTuple):
    comment: str | None
    columns: list[DescribedColumn]


def described_tables(con: Connection) -> dict[str, DescribedTable]:
    return {
        name: DescribedTable(comment, [DescribedColumn(*row[2:]) for row in rows])
        for (name, comment), rows in groupby(con.sql(_COLUMNS).fetchall(), key=lambda row: row[:2])
    }
