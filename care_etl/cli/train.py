import shutil
from pathlib import Path
from typing import Any

import click

from care_etl.cli.options import models_option
from care_etl.cli.output import counted
from care_etl.cli.systems import chosen_recipes, gold_argument, gold_notes, system_options
from care_etl.errors import CareEtlError
from care_etl.resources import ModelFiles
from care_etl.store.files import atomically


@click.command()
@gold_argument
@system_options
@click.option("--out", required=True, metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@models_option
def command(gold: tuple[Path, ...], out: Path, files: ModelFiles, **choices: Any) -> None:
    """Train a published system on labelled notes (JSON Lines, brat or i2b2).

    Use the result with --models DIR, or give --out HOME/models so that loads use it.
    """
    from care_etl.models import Models
    from care_etl.systems.examples import Example
    from care_etl.systems.knowledge import UMLS_FILE
    from care_etl.systems.training import train

    if not (recipes := chosen_recipes(**choices)):
        raise click.UsageError("Missing option '--system'.")
    models = Models(files)
    examples = [Example(note, models) for note in gold_notes(gold)]
    layers = {}
    for task, recipe in recipes.items():
        if layer := train(task, recipe, examples, models):
            layers[f"{task}.npz"] = layer
        else:
            click.echo(f"The notes label too few classes of {task} to learn from, so that task is left out.", err=True)
    if not layers:
        raise CareEtlError("Nothing was trained. Name notes that are labelled for this system's tasks.")
    for name, layer in layers.items():
        with atomically(out / name) as draft, draft.open("wb") as file:
            layer.save(file)
    # The ontology features must mean in use what they meant in training.
    for umls in files.all(UMLS_FILE):
        with atomically(out / UMLS_FILE) as draft:
            shutil.copyfile(umls, draft)
    click.echo(
        f"Trained on {counted(len(examples), 'note')} and wrote {', '.join(layers)} to {out}. "
        "The weights have seen those notes, so guard them as you do the notes."
    )
