"""Chooses a file's reader by what the file holds."""

import zlib
from collections.abc import Iterator

from care_etl.errors import CareEtlError, describe_safely
from care_etl.sources.delimited import read_delimited
from care_etl.sources.files import InputFile
from care_etl.sources.json_lines import read_json
from care_etl.sources.records import Record


def read_file(file: InputFile) -> Iterator[Record]:
    try:
        yield from _records(file)
    except CareEtlError:
        raise
    except (EOFError, zlib.error):
        raise CareEtlError(f"{file.label} is cut short or damaged. Copy it again.") from None
    except Exception as error:  # libraries quote rows and paths in their errors
        raise CareEtlError(f"{file.label} cannot be read ({describe_safely(error)}).") from None


def _records(file: InputFile) -> Iterator[Record]:
    with file.open() as stream:
        magic = stream.peek()[:8]
    if magic.startswith(b"PAR1"):
        from care_etl.sources.parquet import read_parquet

        return read_parquet(file)
    if file.start().lstrip().startswith("{"):
        return read_json(file)
    return read_delimited(file)
