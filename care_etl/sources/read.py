"""Reads every input of a load as one stream of rows."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain

from care_etl.errors import CareEtlError
from care_etl.sources.convert import DATE_ORDER_ADVICE, Converter, stored_cells
from care_etl.sources.dates import orders_shown
from care_etl.sources.files import InputFile
from care_etl.sources.finding import find_files
from care_etl.sources.formats import read_file
from care_etl.sources.records import Record
from care_etl.sources.rows import Reject, Row, SourceState
from care_etl.sources.settings import DateOrder, SourceSettings


def read_inputs(inputs: Sequence[str], settings: SourceSettings, state: SourceState) -> Iterator[Row]:
    """Stream the rows of files, folders, globs and named sources. Every input is found before any is read."""
    state.spill.mkdir(mode=0o700, parents=True, exist_ok=True)
    return chain.from_iterable([_open_input(name, settings, state) for name in inputs])


def replay(reject: Reject, settings: SourceSettings) -> Row:
    """Read a stored reject again. One that never got as far as cells stays as it is."""
    try:
        cells = json.loads(reject.raw)
    except (ValueError, RecursionError):
        return reject
    if not isinstance(cells, dict):
        return reject
    for name, named in settings.named.items():
        if (named.source or name) == cells.get("source"):
            settings = settings.of_named(name)
    label = reject.message.partition(": ")[0]
    return Converter(settings, label, reject.origin).row(Record("", stored_cells(cells)))


def _open_input(name: str, settings: SourceSettings, state: SourceState) -> Iterator[Row]:
    if name not in settings.named:
        return _file_rows(find_files(name, name, settings, state.spill))
    return _file_rows(
        find_files(settings.named[name].path or "", f"source {name}", settings.of_named(name), state.spill)
    )


def _file_rows(files: Iterator[InputFile]) -> Iterator[Row]:
    for file in files:
        converter = Converter(file.settings, file.label, str(file.path), _order_finder(file))
        yield from map(converter.row, read_file(file))


def _order_finder(file: InputFile) -> Callable[[str], DateOrder]:
    @cache
    def settle(column: str) -> DateOrder:
        orders = orders_shown(cells.get(column) for _, cells, _ in read_file(file) if isinstance(cells, dict))
        if len(orders) != 1:
            raise CareEtlError(f"{file.label}: the dates in {column} {DATE_ORDER_ADVICE}")
        return orders.pop()

    return settle
