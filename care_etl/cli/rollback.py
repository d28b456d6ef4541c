import click

from care_etl.cli.options import home_option
from care_etl.cli.output import counted
from care_etl.cli.progress import progress_bar
from care_etl.cli.run import show_totals
from care_etl.home import Home
from care_etl.operations.rollback import rollback


@click.command()
@click.argument("load_id", metavar="LOAD", type=int)
@home_option
def command(load_id: int, home: Home) -> None:
    """Return to the state after LOAD, by a new load. `care-etl status` lists the loads.

    Purges, corrections, problem keys and what each registry was sent are not rolled back.
    """
    with progress_bar("Rebuilding patients") as progress:
        summary = rollback(home, load_id, progress)
    click.echo(f"Load {summary.load_id} restored load {load_id}, and rebuilt {counted(summary.patients, 'patient')}.")
    show_totals(home)
