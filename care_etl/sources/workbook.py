"""Reads every sheet of an xlsx workbook that holds a table."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from care_etl.errors import CareEtlError
from care_etl.sources.columns import Header, best_header
from care_etl.sources.files import InputFile
from care_etl.sources.records import Record, RowFault
from care_etl.sources.tables import HEADER_WITHIN_ROWS, is_empty, table_records

_LARGEST_STRING_TABLE = 200_000_000
_FULL_CELL = 32_767
_EXACT_BELOW = 10**15
_ZERO_PADDED = re.compile(r"0[0-]*")


def read_workbook(file: InputFile) -> Iterator[Record]:
    with file.open_seekable() as stream:
        for part in ZipFile(stream).infolist():
            file.check_expansion(part.compress_size, part.file_size)
            if "worksheets/" not in part.filename and part.file_size > _LARGEST_STRING_TABLE:
                raise CareEtlError(f"{file.label} has over 200 MB of text, too much to hold. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # they name sheets and ranges
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        sheets = [(sheet, _possible_headers(sheet, file)) for sheet in book.worksheets]
        best_header((header for _, headers in sheets for header in headers), file.label)
        for number, (sheet, headers) in enumerate(sheets, 1):
            if not any(len(header.positions) > 1 for header in headers) and not _is_long(sheet):
                continue  # a cover sheet or a legend
            header = best_header(headers, f"{file.label}, sheet {number}")
            header.check_mapping(file.label)
            rows = islice(enumerate(_rows(sheet, header.width), 1), headers.index(header) + 1, None)
            yield from map(_unless_cut, table_records(header, ((f"sheet {number}, row {n}", row) for n, row in rows)))


def _possible_headers(sheet: Any, file: InputFile) -> list[Header]:
    sheet.reset_dimensions()  # some writers state a size that leaves rows out
    return [Header(row, file.settings.columns) for row in islice(_rows(sheet), HEADER_WITHIN_ROWS)]


def _is_long(sheet: Any) -> bool:
    return not all(map(is_empty, islice(_rows(sheet), HEADER_WITHIN_ROWS, None)))


def _rows(sheet: Any, width: int | None = None) -> Iterator[list[object]]:
    return ([_value(cell) for cell in row] for row in sheet.iter_rows(max_col=width))


def _value(cell: Any) -> object:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, int | float) and value >= _EXACT_BELOW:
        return f"{value:E}"  # Excel keeps 15 digits
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(cell.number_format.count("0"))
    return value


def _unless_cut(record: Record) -> Record:
    if len(str(record.cells.get("text"))) != _FULL_CELL:
        return record
    return record._replace(fault=RowFault("cut_text", "its text fills a cell, so Excel has cut it. Export it as CSV."))
