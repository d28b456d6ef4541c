import sys
from typing import TextIO

import click

from care_etl.cli.options import home_option
from care_etl.cli.output import counted
from care_etl.home import Home
from care_etl.operations.purge import purge, unfinished_purge


@click.command()
@click.argument("patient_ids", metavar="PATIENT_ID...", nargs=-1)
@home_option
@click.option(
    "--file",
    "listing",
    type=click.File(encoding="utf-8-sig"),
    help="Ids, one to a line, which keeps them out of the shell's history; - is standard input.",
)
@click.option("--allow-unknown", is_flag=True, help="Bar an id from later loads even if no patient here has it.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def command(patient_ids: tuple[str, ...], home: Home, listing: TextIO | None, allow_unknown: bool, yes: bool) -> None:
    """Remove patients from every file, old snapshots and the vault included. No load or rollback brings them back."""
    ids = [given for line in (*patient_ids, *(listing or ())) if (given := line.strip())]
    if not ids and not unfinished_purge(home).exists():
        raise click.UsageError("Name a patient, or pass --file.")
    if ids and not yes and sys.stdin.isatty():
        click.confirm(f"Remove {counted(len(ids), 'patient')}, and any merged with them, for good?", abort=True)
    summary = purge(home, ids, allow_unknown=allow_unknown)
    notes, files = counted(summary.notes, "note"), counted(summary.files_rewritten, "file")
    click.echo(f"Load {summary.load_id} purged {notes} and rewrote {files}.")
    click.echo("The next export withdraws their Conditions. Backups and copies outside the home still hold them.")
