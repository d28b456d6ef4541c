import click

from care_etl.cli.options import home_option
from care_etl.cli.output import FORMATS, counted, print_rows
from care_etl.cli.progress import progress_bar
from care_etl.cli.run import show_load, show_totals
from care_etl.cli.selection import selection_options
from care_etl.home import Home
from care_etl.operations.reprocess import CHANGE_COLUMNS, preview, reprocess
from care_etl.operations.selection import Selection


@click.command()
@home_option
@click.option("--preview", "only_preview", is_flag=True, help="Print what would change, and publish nothing.")
@click.option("--format", "style", type=click.Choice(FORMATS), default="table", help="Of the preview.")
@selection_options
def command(home: Home, only_preview: bool, style: str, selection: Selection, chunk_notes: int) -> None:
    """Redo the notes whose model or rule version is old. If it is stopped, repeat the command."""
    with progress_bar("Reading notes again") as progress:
        if only_preview:
            changes = list(preview(home, selection, chunk_notes, progress))
        else:
            summaries = reprocess(home, selection, chunk_notes, progress)
    if only_preview:
        print_rows(CHANGE_COLUMNS, changes, style)
        patients = len({patient_key for patient_key, *_ in changes})
        affected = f"{counted(len(changes), 'problem')} of {counted(patients, 'patient')}"
        click.echo(f"{affected} would change. Nothing was published.", err=True)
    elif summaries:
        for summary in summaries:
            show_load(summary)
        show_totals(home)
    else:
        click.echo("No note has an old version." if selection.is_everything else "No such note has an old version.")
