"""Options that several commands share."""

from pathlib import Path

import click

from care_etl.home import DEFAULT_HOME, Home
from care_etl.resources import ModelFiles

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

home_option = click.option(
    "--home",
    metavar="DIR",
    callback=lambda _context, _option, folder: Home.at(folder),
    help=f"The site's folder.  [default: $CARE_ETL_HOME, then ./{DEFAULT_HOME}]",
)
models_option = click.option(
    "--models",
    "files",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    callback=lambda _context, _option, folder: ModelFiles((folder,) if folder else ()),
    help="A folder of weights and lists to lay over the shipped ones.",
)
