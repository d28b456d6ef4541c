"""Writes a declared table's rows as Parquet."""

import secrets
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from care_etl.home import Home
from care_etl.store.files import atomically
from care_etl.store.manifest import path_of
from care_etl.store.schema import SEGMENT, Column, Table

_ARROW_TYPES = {
    "VARCHAR": pa.string(), "BIGINT": pa.int64(), "INTEGER": pa.int32(), "DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(), "DATE": pa.date32(), "TIMESTAMP": pa.timestamp("us"), "BLOB": pa.binary(),
}  # fmt: skip
_ROW_GROUP_BYTES = 8 << 20  # reading one patient reads about this much of each table


def arrow_schema(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema([(column.name, _ARROW_TYPES[column.type]) for column in columns])


def to_arrow(columns: Sequence[Column], rows: Sequence[Mapping[str, object]]) -> pa.Table:
    return pa.Table.from_pylist(rows, schema=arrow_schema(columns))


def new_segment() -> int:
    return secrets.randbits(62)


def write_table(home: Home, table: Table, rows: pa.Table, segment: int | None = None) -> str:
    """Returns the file's name for a manifest. Until one lists it, the file is not part of the warehouse."""
    segment = segment or new_segment()
    if table.by_patient:
        rows = rows.append_column(SEGMENT.name, pa.repeat(segment, len(rows)))
    name = f"{segment}.parquet"
    rows_in_group = max(len(rows) * _ROW_GROUP_BYTES // max(rows.nbytes, 1), 1)
    # Statistics would put samples of the text in the file's metadata, and only keys are ever looked up.
    indexed = [
        column.name for column in table.stored_columns if column.type != "VARCHAR" or column.name.endswith("_key")
    ]
    with atomically(path_of(home, table, name)) as draft:
        typed = rows.cast(arrow_schema(table.stored_columns))
        pq.write_table(typed, draft, rows_in_group, compression="zstd", write_statistics=indexed)
    return name
