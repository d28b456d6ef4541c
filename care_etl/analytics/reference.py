"""The ICD-10-CM tables that ship with the package. `python -m training --steps reference` builds them."""

import filecmp
import shutil
from pathlib import Path

from care_etl.home import Home
from care_etl.resources import shipped
from care_etl.store.files import atomically
from care_etl.store.schema import Column, Table
from care_etl.store.views import rows_in

ICD_CODES = Table(
    "icd_codes",
    "ICD-10-CM code of the shipped release, headers included",
    ("code",),
    (
        Column("code", "VARCHAR", "With its point, as in `problems`."),
        Column("title", "VARCHAR", "The official long title."),
        Column("billable", "BOOLEAN", "Whether a claim may carry it; a header is not billable."),
        Column("ccsr", "VARCHAR", "Its first CCSR category, such as CIR019; null for a header or an unmapped code."),
    ),
    by_patient=False,
)
ICD_CHAPTERS = Table(
    "icd_chapters",
    "chapter of ICD-10-CM",
    ("chapter",),
    (
        Column("chapter", "VARCHAR", "Its range of categories, such as I00-I99."),
        Column("title", "VARCHAR", "Such as Diseases of the circulatory system."),
        Column("first_category", "VARCHAR", "The first three-character category in it."),
        Column("last_category", "VARCHAR", "The last, included."),
    ),
    by_patient=False,
)
ICD_TERMS = Table(
    "icd_terms",
    "everyday name or abbreviation that has one code in the shipped lists",
    ("term",),
    (
        Column("term", "VARCHAR", "In lower case."),
        Column("code", "VARCHAR", "The ICD-10-CM code that it stands for when nothing more is said."),
    ),
    by_patient=False,
)
REFERENCE_TABLES = (ICD_CODES, ICD_CHAPTERS, ICD_TERMS)


def shipped_file(table: Table) -> Path:
    return shipped("sql") / "reference" / f"{table.name}.parquet"


def reference_rows(home: Home, table: Table) -> str:
    """SQL for the rows of a copy in the warehouse: an analyst may have no access to the installed package."""
    source = shipped_file(table)
    copy = home.warehouse / "reference" / source.name
    if not (copy.exists() and filecmp.cmp(source, copy, shallow=False)):
        with atomically(copy) as draft:
            shutil.copyfile(source, draft)
    return rows_in([copy], table.columns)
