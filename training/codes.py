"""Builds the coder's files."""

from pathlib import Path

from care_etl.coding.code_set import CODE_SET_FILE, CodeSet, Listing


def published_code_set() -> CodeSet:
    import simple_icd_10_cm as icd

    codes = filter(icd.is_category_or_subcategory, icd.get_all_codes())
    return CodeSet.of({code: Listing(icd.get_description(code).split("/\t")[0], icd.is_leaf(code)) for code in codes})


def build(out: Path) -> None:
    published_code_set().save(out / CODE_SET_FILE)
