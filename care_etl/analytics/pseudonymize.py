"""Reads a site's own table and writes its pseudonymised copy, whole or not at all."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from care_etl.analytics.pseudonyms import Layout, Pseudonymizer
from care_etl.cli.output import spreadsheet_safe
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.sources.dates import orders_shown
from care_etl.sources.files import InputFile
from care_etl.sources.records import Cells, RowFault
from care_etl.sources.settings import DateOrder, SourceSettings
from care_etl.sources.values import DATE_ORDER_ADVICE, Values
from care_etl.store.files import atomically
from care_etl.store.parquet import arrow_schema, to_arrow
from care_etl.store.schema import Column

_BATCH_ROWS = 50_000
_SEPARATORS = {".csv": ",", ".tsv": "\t"}

Row = dict[str, object]


@dataclass
class Outcome:
    written: int = 0
    left_out: int = 0


def pseudonymize(home: Home, source: Path, out: Path, layout: Layout, settings: SourceSettings) -> Outcome:
    """A row that cannot be read stops it: a billing file with rows missing would give wrong answers."""
    if (write := {".csv": _write_csv, ".parquet": _write_parquet}.get(out.suffix.lower())) is None:
        raise CareEtlError("--out must be a .csv or .parquet file.")
    file = InputFile(source, str(source), source.name, False, settings, home.work)
    convert, outcome = Pseudonymizer(home, layout), Outcome()

    @cache
    def settle_order(column: str) -> DateOrder:
        if len(orders := orders_shown(cells[column] for cells in _read(file, [column]))) != 1:
            raise CareEtlError(f"{source}: the dates in {column} {DATE_ORDER_ADVICE}")
        return orders.pop()

    def converted() -> Iterator[Row]:
        for number, cells in enumerate(_read(file, layout.inputs), 1):
            try:
                row = convert(Values(cells, settings, settle_order))
            except RowFault as fault:
                raise CareEtlError(f"Nothing was written. {source}, row {number}: {fault}") from None
            if row:
                outcome.written += 1
                yield row
            else:
                outcome.left_out += 1

    with atomically(out) as draft:
        write(draft, layout.outputs, converted())
    return outcome


def _read(file: InputFile, columns: list[str]) -> Iterator[Cells]:
    try:
        if file.suffix == ".parquet":
            table = pq.ParquetFile(file.path)
            _check_header(file, table.schema_arrow.names, columns)
            yield from (row for batch in table.iter_batches(columns=columns) for row in batch.to_pylist())
        elif file.suffix in _SEPARATORS:
            yield from _read_delimited(file, columns)
        else:
            raise CareEtlError(f"{file.label} must be a .csv, .tsv or .parquet file.")
    except (csv.Error, pa.ArrowException, EOFError):
        raise CareEtlError(f"{file.label} is damaged, or has an unclosed quote. Export it again.") from None


def _read_delimited(file: InputFile, columns: list[str]) -> Iterator[Cells]:
    file.check_gzip()
    rows = csv.reader(file.lines(), delimiter=_SEPARATORS[file.suffix], strict=True)
    header = [name.strip() for name in next(rows, [])]
    _check_header(file, header, columns)
    for number, row in enumerate(filter(None, rows), 1):
        if len(row) != len(header):  # a stray comma would move a name into a column that is kept
            raise CareEtlError(f"{file.label}, row {number}: it has {len(row)} cells and the header {len(header)}.")
        yield dict(zip(header, row, strict=True))


def _check_header(file: InputFile, header: list[str], columns: list[str]) -> None:
    if wrong := [name for name in columns if header.count(name) != 1]:
        raise CareEtlError(f"{file.label} needs exactly one column named {wrong[0]}. Check its spelling and case.")


def _write_csv(path: Path, columns: Sequence[Column], rows: Iterator[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as lines:
        writer = csv.writer(lines)
        writer.writerow(spreadsheet_safe(column.name) for column in columns)
        writer.writerows(map(spreadsheet_safe, row.values()) for row in rows)


def _write_parquet(path: Path, columns: Sequence[Column], rows: Iterator[Row]) -> None:
    with pq.ParquetWriter(path, arrow_schema(columns)) as writer:
        while batch := list(islice(rows, _BATCH_ROWS)):
            writer.write_table(to_arrow(columns, batch))
