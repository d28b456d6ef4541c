"""Writes a declared table's rows as Parquet."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from care_etl.home import Home
from care_etl.store.duck import Connection
from care_etl.store.files import atomically
from care_etl.store.manifest import path_of
from care_etl.store.schema import Column, Table
from care_etl.store.views import names_of

_ARROW_TYPES = {
    "VARCHAR": pa.string(), "BIGINT": pa.int64(), "INTEGER": pa.int32(), "DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(), "DATE": pa.date32(), "TIMESTAMP": pa.timestamp("us"), "BLOB": pa.binary(),
}  # fmt: skip
_ROW_GROUP_BYTES = 8 << 20  # reading one patient reads about this much of each table
_BATCH_ROWS = 512


def arrow_schema(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema([(column.name, _ARROW_TYPES[column.type]) for column in columns])


def to_arrow(columns: Sequence[Column], rows: Sequence[Mapping[str, object]]) -> pa.Table:
    return pa.Table.from_pylist(rows, schema=arrow_schema(columns))


def register_keys(con: Connection, name: str, keys: Iterable[str]) -> None:
    """Make `name` a table with the one column `key`."""
    con.register(name, to_arrow([Column("key", "VARCHAR", "A pseudonym.")], [{"key": key} for key in keys]))


def new_segment() -> int:
    return secrets.randbits(62)


def new_file_name() -> str:
    return f"{new_segment()}.parquet"


def write_table(home: Home, table: Table, rows: pa.Table) -> str:
    """Returns the file's name for a manifest. Until one lists it, the file is not part of the warehouse."""
    name = new_file_name()
    with atomically(path_of(home, table, name)) as draft:
        write_rows(draft, table, rows)
    return name


def write_rows(path: Path, table: Table, rows: pa.Table) -> None:
    _write(path, table, rows.to_batches(_BATCH_ROWS))


def write_query(con: Connection, home: Home, table: Table, rows: str, name: str | None = None) -> str:
    """Like `write_table`, for a FROM clause of any size. A file that has the `name` is replaced."""
    name = name or new_file_name()
    result = con.sql(f"SELECT {names_of(table.stored_columns)} FROM {rows}")
    with atomically(path_of(home, table, name)) as draft:
        _write(draft, table, result.to_arrow_reader(_BATCH_ROWS))
    return name


def _write(path: Path, table: Table, batches: Iterable[pa.RecordBatch]) -> None:
    schema = arrow_schema(table.stored_columns)
    # Statistics would put samples of the text in the file's metadata, and only keys are ever looked up.
    indexed = [c.name for c in table.stored_columns if c.type != "VARCHAR" or c.name.endswith("_key")]
    with pq.ParquetWriter(path, schema, compression="zstd", write_statistics=indexed) as writer:
        for group in _row_groups(batches):
            writer.write_table(pa.Table.from_batches(group).cast(schema))


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        if (size := size + batch.nbytes) >= _ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
