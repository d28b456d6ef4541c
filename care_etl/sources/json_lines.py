"""Reads JSON Lines."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from care_etl.sources.columns import Header, best_header
from care_etl.sources.files import InputFile
from care_etl.sources.records import Record, RowFault, too_large
from care_etl.sources.tables import HEADER_WITHIN_ROWS

# Numbers stay as they were written, so that the ids 1.10 and 1.1 differ.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)


def read_json(file: InputFile) -> Iterator[Record]:
    @lru_cache(maxsize=256)
    def header_of(keys: tuple[str, ...]) -> Header:
        return Header(keys, file.settings.columns)

    first = (record.content for record in islice(_objects(file), HEADER_WITHIN_ROWS))
    if headers := [header_of(tuple(content)) for content in first if isinstance(content, dict)]:
        best_header(headers, file.label)
    for record in _objects(file):
        if isinstance(record.content, dict):
            values = list(record.content.values())
            positions = header_of(tuple(record.content)).positions
            yield Record(record.place, {column: values[position] for column, position in positions.items()})
        else:
            yield record


def _objects(file: InputFile) -> Iterator[Record]:
    longest = file.settings.max_row_chars
    for number, line in enumerate(file.lines(), 1):
        if len(line) > longest:
            yield Record(f"line {number}", line[:1000], too_large("max_row_chars", longest))
        elif isinstance(value := _decode(line), dict):
            yield Record(f"line {number}", value)
        elif line.strip():
            yield Record(f"line {number}", line, RowFault("bad_json", "it is not one whole JSON object."))


def _decode(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
