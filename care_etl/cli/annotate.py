from pathlib import Path

import click

from care_etl.annotate import annotate
from care_etl.cli.options import EXISTING_FILE, models_option
from care_etl.cli.output import counted
from care_etl.evaluation.files import read_labelled, to_json_line
from care_etl.models import Models
from care_etl.resources import ModelFiles
from care_etl.store.files import atomically


@click.command()
@click.argument("source", metavar="IN.jsonl", type=EXISTING_FILE)
@click.option("--out", required=True, metavar="OUT.jsonl", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--given", type=click.Choice(["concepts"]), help="Keep the input's spans and categories.")
@models_option
def command(source: Path, out: Path, given: str | None, files: ModelFiles) -> None:
    """Label {"id", "text"} lines with identifiers, concepts and relations. The output holds PHI."""
    models, count = Models(files), 0
    with atomically(out, 0o600) as draft:
        draft.touch(0o600)
        with draft.open("wb") as lines:
            for note in read_labelled(source):
                lines.write(to_json_line(annotate(note, models, given_concepts=bool(given))))
                count += 1
    click.echo(
        f"Wrote {counted(count, 'note')} to {out}. It holds the raw text, so keep it where PHI may be.", err=True
    )
