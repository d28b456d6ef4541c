from pathlib import Path

import click

from care_etl.cli.options import EXISTING_FILE, home_option
from care_etl.coding.release import import_release
from care_etl.coding.terminology import Terminology
from care_etl.home import Home


@click.command()
@click.argument("file", type=EXISTING_FILE)
@home_option
def command(file: Path, home: Home) -> None:
    """Use a newer release of ICD-10-CM. FILE is CDC's icd10cm-order-YEAR.txt or icd10cm-codes-YEAR.txt."""
    files = home.model_files
    summary = import_release(file, Terminology(files).code_set, files.folders[-1])
    click.echo(
        f"Imported {summary.billable:,} billable codes into {files.folders[-1]}: "
        f"{summary.added:,} are new and {summary.withdrawn:,} are no longer billable."
    )
