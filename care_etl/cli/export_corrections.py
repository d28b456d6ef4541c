from pathlib import Path

import click

from care_etl.cli.options import home_option
from care_etl.corrections.labelled import corrected_notes
from care_etl.evaluation.files import to_json_line
from care_etl.home import Home
from care_etl.store.catalog import open_catalog
from care_etl.store.files import atomically


@click.command()
@click.option("--out", required=True, metavar="OUT.jsonl", type=click.Path(dir_okay=False, path_type=Path))
@home_option
def command(out: Path, home: Home) -> None:
    """Write the corrected notes as labelled JSON Lines, which `evaluate`, `train` and `retrain` read.

    The file holds raw notes, so only its owner may read it.
    """
    open_catalog(home).close()
    lines = [to_json_line(note) for note in corrected_notes(home)]
    with atomically(out, 0o600) as draft:
        draft.touch(0o600)
        draft.write_bytes(b"".join(lines))
    click.echo(f"Wrote {len(lines):,} corrected notes to {out}. It holds identifiers: guard it like the vault.")
