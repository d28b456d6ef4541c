"""What tables of every format share: title rows above the header, empty rows, and rows of the wrong width."""

import json
from collections.abc import Iterable, Iterator, Sequence

from care_etl.sources.columns import Header
from care_etl.sources.records import Record, RowFault

HEADER_WITHIN_ROWS = 50


def is_empty(row: Iterable[object]) -> bool:
    """Rows of dashes count as empty: SQL clients draw one under the header."""
    return not any(cell is not None and str(cell).strip(" \t\n\xa0\x1a-") for cell in row)


def table_records(header: Header, rows: Iterable[tuple[str, Sequence[object] | Record]]) -> Iterator[Record]:
    """Turn the placed rows below a header into records."""
    needed = max(header.positions.values()) + 1
    for place, row in rows:
        if isinstance(row, Record):
            yield row
        elif is_empty(row) or header.is_repeated_by(row):
            continue
        elif len(row) < needed or not is_empty(row[header.width :]):
            advice = (
                f"it has {len(row)} cells and the header has {header.width}."
                " Put quotes around any text that holds a separator or a line break."
            )
            yield Record(place, {}, RowFault("wrong_cell_count", advice), json.dumps(row, ensure_ascii=False))
        else:
            yield Record(place, header.cells(row))
