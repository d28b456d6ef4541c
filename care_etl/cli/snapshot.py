from pathlib import Path

import click

from care_etl.analytics.snapshot import write_snapshot
from care_etl.cli.options import home_option
from care_etl.errors import CareEtlError
from care_etl.home import Home


@click.command()
@click.argument("out", metavar="OUT.duckdb", type=click.Path(dir_okay=False, resolve_path=True, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace OUT if it exists.")
@home_option
def command(out: Path, overwrite: bool, home: Home) -> None:
    """Write the warehouse as one self-contained DuckDB file, for other tools and machines."""
    if out.is_relative_to(home.warehouse) or out.is_relative_to(home.vault):
        raise CareEtlError("A snapshot cannot go into the warehouse or the vault. Choose another folder.")
    if out.exists() and not overwrite:
        raise CareEtlError(f"{out} exists. Choose another name, or pass --overwrite.")
    load_id = write_snapshot(home, out)
    click.echo(
        f"Wrote load {load_id} to {out} ({out.stat().st_size / 1e6:,.1f} MB). "
        "It holds pseudonymised notes and may hold a missed identifier, and no later purge reaches it."
    )
