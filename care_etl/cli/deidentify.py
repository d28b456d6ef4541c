from pathlib import Path
from typing import Any

import click

from care_etl.cli.options import home_option
from care_etl.cli.output import counted
from care_etl.cli.progress import progress_bar
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.sources.settings import cli_options, with_flags


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--out",
    required=True,
    metavar="PATH",
    type=click.Path(path_type=Path),
    help="A .csv, .jsonl or .parquet file, or a folder for one text file a note.",
)
@click.option(
    "--crosswalk",
    metavar="FILE.csv",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write which note and patient each key stands for. That file holds PHI.",
)
@home_option
@cli_options
def command(inputs: tuple[str, ...], out: Path, crosswalk: Path | None, home: Home, **flags: Any) -> None:
    """De-identify notes and write them to files, with no warehouse.

    An INPUT is anything that `run` reads. The home gives the key, the settings and the site's lists.
    """
    from care_etl.deidentify_files import deidentify_files  # the models take seconds to import

    _check_apart(inputs, out, crosswalk)
    if not home.root.exists():
        click.echo(f"{home.root} is a new home, so the default settings apply, and no terms of a site.", err=True)
    with progress_bar("De-identifying notes") as progress:
        outcome = deidentify_files(home, inputs, with_flags(home.settings.sources, **flags), out, crosswalk, progress)
    click.echo(
        f"Wrote {counted(outcome.written, 'note')} to {out}. They are pseudonymised, and may hold a missed identifier."
    )
    if outcome.rejected:
        first = "\n  ".join(outcome.messages)
        raise CareEtlError(f"Rejected and left out {counted(outcome.rejected, 'row')}. The first were:\n  {first}")


def _check_apart(inputs: tuple[str, ...], out: Path, crosswalk: Path | None) -> None:
    given = [Path(name).expanduser().resolve() for name in inputs]
    if any(path.resolve().is_relative_to(source) for path in (out, crosswalk) if path for source in given):
        raise CareEtlError("An output would overwrite an input or lie among the inputs. Choose another path.")
    if any(source.is_relative_to(out.resolve()) for source in given):
        raise CareEtlError("--out holds an input, so raw and clean notes would be mixed. Choose another folder.")
    if crosswalk and crosswalk.resolve().is_relative_to(out.resolve()):
        raise CareEtlError("The crosswalk holds PHI, so it cannot go into --out. Choose another path.")
