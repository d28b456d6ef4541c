import click

from care_etl.cli.options import home_option
from care_etl.home import Home
from care_etl.operations.compact import compact


@click.command()
@home_option
def command(home: Home) -> None:
    """Merge all small files, drop all replaced rows, and remove what has expired. Loads do enough of this unasked."""
    summary = compact(home)
    click.echo(
        f"Load {summary.load_id} compacted the warehouse in {summary.seconds:.1f} s. "
        f"The files that it replaced are kept for {home.settings.load.retention_days:g} days."
    )
