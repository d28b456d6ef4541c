from itertools import chain

import click
import duckdb

from care_etl.cli.options import home_option
from care_etl.cli.output import FORMATS, print_rows
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.store.catalog import open_catalog


@click.command(context_settings={"ignore_unknown_options": True})  # a query may start with a -- comment
@click.argument("sql")
@home_option
@click.option("--format", "style", type=click.Choice(FORMATS), default="table", show_default=True)
def command(sql: str, home: Home, style: str) -> None:
    """Print the result of an SQL query on the warehouse. `SHOW TABLES` lists what there is."""
    with open_catalog(home) as con:
        try:
            if not con.extract_statements(sql):
                raise CareEtlError('The query is empty. Try: care-etl query "SHOW TABLES"')
            result = con.execute(sql)
            columns = [column[0] for column in result.description or ()]
            print_rows(columns, chain.from_iterable(iter(lambda: result.fetchmany(2048), [])), style)
        except duckdb.Error as error:
            raise CareEtlError(f"The query failed. {error}") from None
