"""The catalog's tables that no manifest lists, because no load writes them."""

from care_etl.analytics.reference import REFERENCE_TABLES, reference_rows
from care_etl.export.log import EXPORTS, export_rows
from care_etl.home import Home
from care_etl.store.schema import Table


def outside_rows(home: Home) -> dict[Table, str]:
    """SQL for the rows of each."""
    return {table: reference_rows(home, table) for table in REFERENCE_TABLES} | {EXPORTS: export_rows(home)}
