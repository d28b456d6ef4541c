from pathlib import Path
from typing import Any, get_args

import click

from care_etl.analytics.pseudonymize import pseudonymize
from care_etl.analytics.pseudonyms import Layout
from care_etl.cli.options import EXISTING_FILE, home_option
from care_etl.cli.output import counted
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.sources.settings import DateOrder, with_flags


@click.command()
@click.argument("source", metavar="TABLE", type=EXISTING_FILE)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .csv or .parquet file.")
@click.option("--patient", default="patient_id", show_default=True, metavar="COLUMN", help="It becomes patient_key.")
@click.option("--date", "dates", multiple=True, metavar="COLUMN", help="A column of dates to shift. Repeatable.")
@click.option("--keep", "kept", multiple=True, metavar="COLUMN", help="A column to copy as it is. Repeatable.")
@click.option("--date-order", type=click.Choice(get_args(DateOrder)), help="How to read a date like 01/02/2024.")
@click.option("--encoding", metavar="NAME", help="Such as windows-1252.  [default: UTF-8, or by byte-order mark]")
@home_option
def command(
    source: Path, out: Path, patient: str, dates: tuple[str, ...], kept: tuple[str, ...], home: Home, **flags: Any
) -> None:
    """Give a table of your own the warehouse's patient keys and date shifts, so that the two can be joined.

    TABLE is a .csv, .tsv or .parquet file. Columns that you do not name are dropped.
    """
    if out.resolve() == source.resolve():
        raise CareEtlError("--out would overwrite the input. Choose another path.")
    outcome = pseudonymize(home, source, out, Layout(patient, dates, kept), with_flags(home.settings.sources, **flags))
    click.echo(f"Wrote {counted(outcome.written, 'row')} to {out}.")
    if outcome.left_out:
        click.echo(f"Left out {counted(outcome.left_out, 'row')} of purged or excluded patients.")
    if kept:
        click.echo(f"Copied unchanged, so check them for identifiers and true dates: {', '.join(kept)}.")
