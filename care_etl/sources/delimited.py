"""Reads CSV and its kin. The separator is the one that makes a header; nothing is guessed from a sample of rows."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from care_etl.errors import CareEtlError
from care_etl.sources.columns import Header, best_header
from care_etl.sources.files import InputFile
from care_etl.sources.records import Record, RowFault
from care_etl.sources.tables import HEADER_WITHIN_ROWS, table_records

_SEPARATORS = ",\t;|"
_LONGEST_HEADER = 20_000


def looks_like_table(file: InputFile) -> bool:
    """For a file whose name does not say. Taking a table for one note would mix its patients."""
    lines = file.start().split("\n")[:HEADER_WITHIN_ROWS]
    for number, line in enumerate(lines):
        for separator in filter(line.__contains__, _SEPARATORS):
            header = Header(line.split(separator), file.settings.columns)
            if len(header.positions) > 1 and ("note_id" in header.positions or (number == 0 and header.usable)):
                return True
    first, second = (*lines, "")[:2]
    return any(first.strip().count(separator) == second.strip().count(separator) > 1 for separator in "\t|")


class _Start(NamedTuple):
    header_line: int
    separator: str
    is_padded: bool
    """Whether a space follows each separator."""


def _possible_headers(file: InputFile) -> Iterator[tuple[Header, _Start]]:
    """Each of the first lines, split by each separator."""
    for number, line in enumerate(islice(file.lines(), HEADER_WITHIN_ROWS), 1):
        for separator in _SEPARATORS:
            names = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), [])
            yield Header(names, file.settings.columns), _Start(number, separator, f"{separator} " in line)


def read_delimited(file: InputFile) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), file.settings.max_row_chars))
    candidates = dict(_possible_headers(file))
    header = best_header(candidates, file.label)
    header.check_mapping(file.label)
    return table_records(header, _rows(file, candidates[header]))


def _rows(file: InputFile, start: _Start) -> Iterator[tuple[str, list[str] | Record]]:
    row_lines: list[str] = []
    row_chars = 0
    first_line = start.header_line + 1

    def lines() -> Iterator[str]:
        nonlocal row_chars
        for line in islice(file.lines(), start.header_line, None):
            row_chars += len(line)
            if row_chars > file.settings.max_row_chars:
                raise CareEtlError(
                    f"{file.label}, line {first_line}: the row runs past {file.settings.max_row_chars:,} characters."
                    " Close its double quote or, if it is real, raise sources.max_row_chars."
                )
            row_lines.append(line)
            yield line

    reader = csv.reader(lines(), delimiter=start.separator, skipinitialspace=start.is_padded, strict=True)
    while True:
        place = f"line {first_line}"
        try:
            yield place, next(reader)
        except StopIteration:
            return
        except csv.Error:
            advice = 'a double quote is not closed, or one inside quoted text is not written twice ("").'
            if len(row_lines) > 1 or row_lines[0].count('"') % 2:
                # Nothing says where this row ends, and a guess could give one patient another's text.
                raise CareEtlError(f"{file.label}, {place}: {advice} Correct it or export the file again.") from None
            yield place, Record(place, {}, RowFault("bad_quoting", advice), row_lines[0])
        first_line += len(row_lines)
        row_lines.clear()
        row_chars = 0
