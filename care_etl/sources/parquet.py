"""Reads Parquet a few rows at a time."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from care_etl.sources.columns import Header, best_header
from care_etl.sources.files import InputFile
from care_etl.sources.records import Record

_BATCH_ROWS = 64


def read_parquet(file: InputFile) -> Iterator[Record]:
    try:
        yield from _records(file)
    except pa.ArrowInvalid:
        raise file.damaged() from None


def _records(file: InputFile) -> Iterator[Record]:
    with file.open_seekable() as stream, pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False) as table:
        for group in range(table.num_row_groups):
            for column in range(table.metadata.num_columns):
                chunk = table.metadata.row_group(group).column(column)
                file.check_expansion(chunk.total_compressed_size, chunk.total_uncompressed_size)
        names = table.schema_arrow.names
        header = best_header([Header(names, file.settings.columns)], file.label)
        header.check_mapping(file.label)
        theirs = {column: names[position] for column, position in header.positions.items()}
        number = 0
        for batch in table.iter_batches(_BATCH_ROWS, columns=sorted(set(theirs.values())), use_threads=False):
            for values in zip(*(_values(batch[name]) for name in theirs.values()), strict=True):
                number += 1
                if any(value not in (None, "") for value in values):
                    yield Record(f"row {number}", dict(zip(theirs, values, strict=True)))


def _values(column: pa.Array) -> list[object]:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        column = column.cast(pa.string())  # nanoseconds would need pandas, and one wild year would fail the batch
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        column = column.cast(pa.large_binary())  # writers do not all check their UTF-8
        return [None if value is None else value.decode(errors="surrogateescape") for value in column.to_pylist()]
    return list(column.to_pylist())
