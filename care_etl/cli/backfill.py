from typing import Any

import click

from care_etl.cli.options import home_option
from care_etl.cli.run import show_load, show_totals
from care_etl.cli.selection import selection_options
from care_etl.home import Home
from care_etl.operations.backfill import backfill
from care_etl.operations.selection import Selection
from care_etl.sources.settings import cli_options, with_flags


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@home_option
@selection_options
@cli_options
def command(inputs: tuple[str, ...], home: Home, selection: Selection, chunk_notes: int, **flags: Any) -> None:
    """Load a long history in chunks, each of them committed. Other loads take their turn between chunks.

    If it is stopped, repeat the command: it goes on after the last chunk that is in.
    """
    for summary in backfill(home, inputs, with_flags(home.settings.sources, **flags), selection, chunk_notes):
        show_load(summary)
    show_totals(home)
