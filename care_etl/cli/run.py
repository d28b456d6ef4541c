import shlex
from typing import Any

import click
import msgspec

from care_etl.analytics.report import write_report
from care_etl.cli.export import export_all
from care_etl.cli.options import home_option
from care_etl.cli.output import counted
from care_etl.cli.progress import progress_bar
from care_etl.export.run import target_names
from care_etl.home import Home
from care_etl.load.commit import LoadSummary
from care_etl.load.runner import run
from care_etl.operations.exclusions import idle_exclusions
from care_etl.sources.settings import cli_options, with_flags
from care_etl.store.catalog import open_catalog

_FIRST_QUERY = "SELECT name, code, count(*) AS patients FROM active_problems GROUP BY ALL ORDER BY 3 DESC LIMIT 20"


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@home_option
@cli_options
def command(inputs: tuple[str, ...], home: Home, **flags: Any) -> None:
    """Load, process, publish and export notes. It is safe to repeat.

    An INPUT is a file, a folder, a glob or the name of a source in care-etl.toml.
    """
    with progress_bar("Loading notes") as progress:
        summary = run(home, inputs, with_flags(home.settings.sources, **flags), progress)
    show_summary(home, summary)
    click.echo(f"Its report is {write_report(home, summary.load_id)}.")
    export_all(home, target_names(home))
    home_flag = "" if home == Home.at() else f" --home {shlex.quote(str(home.root))}"
    click.echo(f'\nTry next:\n  care-etl query "{_FIRST_QUERY}"{home_flag}')


def show_summary(home: Home, summary: LoadSummary) -> None:
    show_load(summary)
    for warning in idle_exclusions(home):
        click.echo(warning, err=True)
    show_totals(home)


def show_load(summary: LoadSummary) -> None:
    counts = ", ".join(f"{count:,} {name}" for name, count in msgspec.structs.asdict(summary.counts).items())
    click.echo(
        f"Load {summary.load_id} took {summary.seconds:.1f} s and read {counted(summary.counts.read, 'row')}: {counts}."
    )
    if summary.reject_messages:
        click.echo("Rejected rows are kept in the vault:\n  " + "\n  ".join(summary.reject_messages), err=True)


def show_totals(home: Home) -> None:
    with open_catalog(home) as con:
        query = "SELECT count(*), count(DISTINCT patient_key), (SELECT count(*) FROM active_problems) FROM notes"
        [(notes, patients, problems)] = con.sql(query).fetchall()
    held = f"{counted(notes, 'note')} of {counted(patients, 'patient')}"
    click.echo(f"{home.catalog} holds {held}, with {counted(problems, 'active problem')}.")
