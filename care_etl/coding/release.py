"""Imports a release of ICD-10-CM from the text files that CDC publishes."""

import re
from pathlib import Path
from typing import NamedTuple

from care_etl.coding.code_set import CODE_SET_FILE, CodeSet, Listing, dotted
from care_etl.errors import CareEtlError

_CODE = r"(?P<code>[A-Z][0-9A-Z]{2,6})"
_ORDER_LINE = re.compile(rf"\d{{5}} {_CODE} +(?P<billable>[01]) .{{60}} (?P<title>\S.*)")
_CODES_LINE = re.compile(rf"{_CODE} +(?P<title>\S.*)")
_LEAST_SHARE_KEPT = 0.9
"""No release drops a tenth of the codes. A file that does is cut short, or is the list of changes."""
_ADVICE = "Give icd10cm-order-YEAR.txt or icd10cm-codes-YEAR.txt, from CDC's code descriptions archive."


class ImportSummary(NamedTuple):
    billable: int
    added: int
    withdrawn: int


def read_release(path: Path) -> dict[str, Listing]:
    """The order file lists headers too; the codes file has billable codes alone."""
    listings = {}
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(map(str.rstrip, lines), 1):
            if row := _ORDER_LINE.fullmatch(line) or _CODES_LINE.fullmatch(line):
                listings[dotted(row["code"])] = Listing(row["title"], row.groupdict().get("billable") != "0")
            elif line:
                raise CareEtlError(f"Line {number} of {path} is not a code and its title. Nothing changed. {_ADVICE}")
    return listings


def import_release(path: Path, current: CodeSet, folder: Path) -> ImportSummary:
    """A code that the release lacks keeps its title, for the problems that carry it, but is no longer billable."""
    old, new = current.under(), read_release(path)
    before, after = ({code for code, listing in listings.items() if listing.billable} for listings in (old, new))
    if len(before & after) < _LEAST_SHARE_KEPT * len(before):
        raise CareEtlError(
            f"{path} has {len(before & after):,} of the {len(before):,} codes in use, so it is not a whole release. "
            f"Nothing changed. {_ADVICE}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / f".{CODE_SET_FILE}"
    CodeSet.of({code: Listing(listing.title, False) for code, listing in old.items()} | new).save(unfinished)
    unfinished.replace(folder / CODE_SET_FILE)
    return ImportSummary(len(after), len(after - before), len(before - after))
