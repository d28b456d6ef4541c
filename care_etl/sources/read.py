"""Reads every input of a load as one stream of rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain

from care_etl.errors import CareEtlError
from care_etl.sources.convert import NOT_REPLAYABLE, Converter, stored_cells
from care_etl.sources.dates import orders_shown
from care_etl.sources.finding import find_files
from care_etl.sources.formats import read_file
from care_etl.sources.note_lines import joined_rows
from care_etl.sources.records import Record
from care_etl.sources.rows import Reject, Row, SourceState
from care_etl.sources.settings import DateOrder, SourceSettings
from care_etl.sources.values import DATE_ORDER_ADVICE


def read_inputs(inputs: Sequence[str], settings: SourceSettings, state: SourceState) -> Iterator[Row]:
    """Stream the rows of files, folders, globs and named sources. Every input is found before any is read."""
    state.spill.mkdir(mode=0o700, parents=True, exist_ok=True)
    return chain.from_iterable([_open_input(name, settings, state) for name in inputs])


def replay(reject: Reject, settings: SourceSettings) -> Row:
    """Read a stored reject again. One that never got as far as cells stays as it is."""
    if (cells := stored_cells(reject)) is None or NOT_REPLAYABLE in cells:
        return reject
    feeds = {named.source or name: name for name, named in settings.named.items()}
    if name := feeds.get(str(cells.get("source"))):
        settings = settings.of_named(name)
    return Converter(settings, reject.message.partition(": ")[0], reject.origin).row(Record("", cells))


def _open_input(name: str, settings: SourceSettings, state: SourceState) -> Iterator[Row]:
    if name not in settings.named:
        return _open_files(name, name, settings, state)
    if (path := settings.named[name].path) is not None:
        return _open_files(path, f"source {name}", settings.of_named(name), state)
    from care_etl.sources.database import Query

    query = Query(name, settings, state)
    part = _part(query.records, settings.of_named(name), query.label, name)
    return chain(joined_rows([part], state.spill), query.closing_rows())


def _open_files(pattern: str, label: str, settings: SourceSettings, state: SourceState) -> Iterator[Row]:
    files = find_files(pattern, label, settings, state.spill)
    parts = (_part(partial(read_file, file), settings, file.label, str(file.path)) for file in files)
    return joined_rows(parts, state.spill)


def _part(
    records: Callable[[], Iterator[Record]], settings: SourceSettings, label: str, origin: str
) -> tuple[Converter, Iterator[Record]]:
    @cache
    def settle_order(column: str) -> DateOrder:
        """A date that reads both ways costs one more pass, in search of dates that do not."""
        orders = orders_shown(record.cells.get(column) for record in records())
        if len(orders) != 1:
            raise CareEtlError(f"{label}: the dates in {column} {DATE_ORDER_ADVICE}") from None
        return orders.pop()

    return Converter(settings, label, origin, settle_order), records()
