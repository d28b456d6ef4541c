import click

from care_etl.cli.options import home_option
from care_etl.cli.output import FORMATS, print_rows
from care_etl.home import Home
from care_etl.operations.rejects import REJECT_COLUMNS, discard_rejects, held_rejects

reason_option = click.option(
    "--reason", "reasons", multiple=True, metavar="CODE", help="Only the rejects with this reason; may be repeated."
)


@click.command()
@home_option
@reason_option
@click.option("--format", "style", type=click.Choice(FORMATS), default="table", show_default=True)
@click.option("--raw", is_flag=True, help="Print each row and its file too. They hold identifiers.")
@click.option("--discard", is_flag=True, help="Give the rows up, instead of listing them.")
def command(home: Home, reasons: tuple[str, ...], style: str, raw: bool, discard: bool) -> None:
    """List the rows that could not be loaded, and that no later row has made good."""
    if discard:
        click.echo(f"Load {discard_rejects(home, reasons).load_id} discarded them.")
    else:
        columns = (*REJECT_COLUMNS, "origin", "raw") if raw else REJECT_COLUMNS
        print_rows(columns, held_rejects(home, reasons, raw=raw), style)
