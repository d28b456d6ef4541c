"""Chooses a file's reader by what the file holds."""

import re
import zlib
from collections.abc import Iterable, Iterator
from gzip import BadGzipFile
from zipfile import BadZipFile

from care_etl.errors import CareEtlError, describe_safely
from care_etl.sources.delimited import looks_like_table, read_delimited
from care_etl.sources.files import InputFile
from care_etl.sources.json_lines import read_json
from care_etl.sources.records import Record, RowFault
from care_etl.sources.text_files import TEXT_SUFFIXES, read_text_file

_TABLE_SUFFIXES = (".csv", ".tsv", ".psv", ".tab")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\[?\s*+\{\s*+"')
_HL7_START = re.compile(r"(MSH|FHS|BHS)[^\w\s]{4}")
_OTHER_FORMATS = (b"PK\x03\x04", b"%PDF", b"\xd0\xcf\x11\xe0", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_UNSUPPORTED = "it is in no format that is read. Give CSV, JSON Lines, Parquet, xlsx, HL7 or text, plain or as gzip."


def read_file(file: InputFile) -> Iterator[Record]:
    try:
        yield from _records(file)
    except CareEtlError:
        raise
    except (EOFError, zlib.error, BadGzipFile, BadZipFile):
        raise file.damaged() from None
    except Exception as error:  # libraries quote rows and paths in their errors
        raise CareEtlError(f"{file.label} cannot be read ({describe_safely(error)}).") from None


def _records(file: InputFile) -> Iterable[Record]:
    file.check_gzip()
    with file.open() as stream:
        magic = stream.read(8)
    if not magic and not file.in_folder:
        raise CareEtlError(f"{file.label} is empty, as a failed export is. If that is usual, name its folder instead.")
    if not magic and file.suffix not in TEXT_SUFFIXES:
        return ()
    if magic.startswith(b"PAR1"):
        from care_etl.sources.parquet import read_parquet

        return read_parquet(file)
    if magic.startswith(b"PK") and file.suffix in (".xlsx", ".xlsm"):
        from care_etl.sources.workbook import read_workbook

        return read_workbook(file)
    if magic.startswith(_OTHER_FORMATS):
        return _unsupported(file)
    return _text_records(file)


def _text_records(file: InputFile) -> Iterable[Record]:
    start = file.start().lstrip()
    if _HL7_START.match(start) or file.suffix == ".hl7":
        from care_etl.sources.hl7_messages import read_hl7

        return read_hl7(file)
    if _JSON_START.match(start) or file.suffix in _JSON_SUFFIXES:
        return read_json(file)
    if file.suffix in _TABLE_SUFFIXES or looks_like_table(file):
        return read_delimited(file)
    if file.suffix in TEXT_SUFFIXES:
        return [read_text_file(file)]
    return _unsupported(file)


def _unsupported(file: InputFile) -> list[Record]:
    """A stray file in a folder is counted, and does not stop the load."""
    if not file.in_folder:
        raise CareEtlError(f"{file.label}: {_UNSUPPORTED}")
    return [Record("", {}, RowFault("unsupported_file", _UNSUPPORTED), file.relative)]
