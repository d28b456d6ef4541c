"""Reads JSON Lines and whole JSON documents, of flat rows or of FHIR resources."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from care_etl.errors import CareEtlError
from care_etl.sources.columns import Header, best_header
from care_etl.sources.fhir import READ_TYPES, fhir_records
from care_etl.sources.files import InputFile
from care_etl.sources.records import Record, RowFault, cut_record
from care_etl.sources.tables import HEADER_WITHIN_ROWS

# Numbers stay as they were written, so that the ids 1.10 and 1.1 differ.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)


def read_json(file: InputFile) -> Iterator[Record]:
    @lru_cache(maxsize=256)
    def header_of(keys: tuple[str, ...]) -> Header:
        return Header(keys, file.settings.columns)

    objects = _document_objects if _is_one_document(file) else _line_objects
    first = [record.cells for record in islice(objects(file), HEADER_WITHIN_ROWS) if not record.fault]
    kinds = {str(cells["resourceType"]) for cells in first if "resourceType" in cells}
    if file.in_folder and len(kinds) == 1 and (kind := min(kinds)) not in READ_TYPES and kind in file.path.name:
        return  # a bulk export's file of Observations, say
    if first and not kinds:
        best_header((header_of(tuple(cells)) for cells in first), file.label)
    for record in objects(file):
        if record.fault:
            yield record
        elif "resourceType" in record.cells:
            yield from fhir_records(record.place, record.cells)
        else:
            yield Record(record.place, header_of(tuple(record.cells)).cells(list(record.cells.values())))


def _is_one_document(file: InputFile) -> bool:
    start = file.start().lstrip()
    return start.startswith("[") or start.partition("\n")[0].strip() == "{"


def _line_objects(file: InputFile) -> Iterator[Record]:
    for number, line in enumerate(file.lines(), 1):
        if len(line) > file.settings.max_row_chars:
            yield cut_record(f"line {number}", line, file.settings.max_row_chars)
        elif line.strip():
            try:
                value = _DECODER.decode(line)
            except (ValueError, RecursionError):
                value = None
            yield Record(f"line {number}", value) if isinstance(value, dict) else _not_an_object(f"line {number}", line)


def _document_objects(file: InputFile) -> Iterator[Record]:
    text = file.whole_text()
    if len(text) > file.settings.max_row_chars:
        raise CareEtlError(f"{file.label} is one JSON document, too large to hold. Save it as JSON Lines.")
    try:
        document = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise CareEtlError(f"{file.label}, line {error.lineno}: not valid JSON. Write one object to a line.") from None
    for number, value in enumerate(document if isinstance(document, list) else [document], 1):
        place = f"item {number}"
        yield Record(place, value) if isinstance(value, dict) else _not_an_object(place, json.dumps(value))


def _not_an_object(place: str, text: str) -> Record:
    return Record(place, {}, RowFault("bad_json", "it is not one whole JSON object."), text)
