"""Reads a file that is one note. Its path says whose it is."""

import re
from functools import cache
from pathlib import PurePosixPath

from care_etl.errors import CareEtlError
from care_etl.sources.columns import COLUMNS
from care_etl.sources.files import InputFile
from care_etl.sources.records import Cells, Record, RowFault, cut_record

TEXT_SUFFIXES = (".txt", ".text", ".md", ".rtf", ".html", ".htm")


def read_text_file(file: InputFile) -> Record:
    text = file.whole_text()
    if len(text) > file.settings.max_row_chars:
        return cut_record("", text, file.settings.max_row_chars)
    path = file.relative.removesuffix(".gz")
    stem = str(PurePosixPath(path).with_suffix(""))
    # With no pattern each file is its own patient: a folder may as well be a month or a ward.
    cells: Cells = {"note_id": stem, "patient_id": stem, "text": text}
    if not file.settings.path_pattern:
        return Record("", cells)
    pattern = _compiled(file.settings.path_pattern)
    if match := pattern.fullmatch(stem) or pattern.fullmatch(path):
        return Record("", cells | match.groupdict())
    return Record("", {}, RowFault("path_mismatch", "its path does not fit the path pattern."), text)


@cache
def _compiled(path_pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"\{(\w*)\}", path_pattern)
    columns = pieces[1::2]
    if not set(columns) <= set(COLUMNS) or len(set(columns)) < len(columns):
        raise CareEtlError("A path pattern may name each column once, as in '{patient_id}/{note_date}_*'.")
    pieces[0::2] = [re.escape(literal).replace(r"\*", "[^/]*") for literal in pieces[0::2]]
    pieces[1::2] = [f"(?P<{column}>[^/]+?)" for column in columns]
    return re.compile("".join(pieces))
