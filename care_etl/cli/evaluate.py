from collections.abc import Iterator
from pathlib import Path

import click

from care_etl.cli.options import EXISTING_FILE, models_option
from care_etl.cli.output import FORMATS, print_rows
from care_etl.evaluation.evaluate import evaluate
from care_etl.evaluation.files import read_labelled
from care_etl.evaluation.scores import Scores
from care_etl.models import Models
from care_etl.resources import ModelFiles

_COLUMNS = ("figure", "class", "cases", "precision", "recall", "f1", "share")


@click.command()
@click.argument("gold", metavar="GOLD.jsonl...", nargs=-1, required=True, type=EXISTING_FILE)
@models_option
@click.option("--format", "style", type=click.Choice(FORMATS), default="table", show_default=True)
def command(gold: tuple[Path, ...], files: ModelFiles, style: str) -> None:
    """Measure the models on labelled notes. A figure on fewer than 30 cases is noise."""
    scores = evaluate((note for path in gold for note in read_labelled(path)), Models(files))
    print_rows(_COLUMNS, _rows(scores), style)


def _rows(scores: Scores) -> Iterator[tuple[object, ...]]:
    for figure, tallies in scores.tallies.items():
        by_class = sorted(set(tallies) - {"all"}) if len(tallies) > 2 and figure != "exact spans" else []
        for name in ("all", *by_class) if tallies["all"].gold else ():
            tally = tallies[name]
            yield figure, name, tally.gold, *(round(x, 4) for x in (tally.precision, tally.recall, tally.f1)), None
    for figure, outcomes in scores.shares.items():
        yield figure, "all", outcomes.total(), None, None, None, round(scores.share(figure), 4)
