from collections.abc import Collection, Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from care_etl.cli.options import models_option
from care_etl.cli.output import FORMATS, print_rows
from care_etl.cli.systems import LABELLED, chosen_recipes, gold_argument, gold_notes, system_options
from care_etl.evaluation import reports
from care_etl.evaluation.evaluate import FIGURES, Prediction, predict, predict_alone, score
from care_etl.evaluation.mistakes import Mistake, mistakes
from care_etl.evaluation.relation_codes import tally_codes
from care_etl.evaluation.statistics import agreement_tables
from care_etl.models import Models
from care_etl.records import LabelledNote
from care_etl.resources import ModelFiles
from care_etl.store.files import atomically
from care_etl.systems.examples import Example

_FOLDS = 10


@click.command()
@gold_argument
@models_option
@click.option("--alone", is_flag=True, help="Give each task the gold results of those before it, and use no rules.")
@system_options
@click.option("--folds", type=click.IntRange(2), help=f"Cross-validate --system, split by note.  [default: {_FOLDS}]")
@click.option("--ablate", is_flag=True, help="Cross-validate each feature set of --system alone and left out.")
@click.option("--versus", metavar="DIR|default", help="Compare with other weights by the z-test.")
@click.option("--relation-codes", is_flag=True, help="Count relations as the thesis does, with micro and macro F.")
@click.option("--kappa", metavar="OTHER", type=LABELLED, help="Measure agreement with a second labelling.")
@click.option("--errors", metavar="OUT.csv", type=click.Path(dir_okay=False, path_type=Path), help="List the errors.")
@click.option("--format", "style", type=click.Choice(FORMATS), default="table", show_default=True)
def command(
    gold: tuple[Path, ...],
    files: ModelFiles,
    alone: bool,
    folds: int | None,
    ablate: bool,
    versus: str | None,
    relation_codes: bool,
    kappa: Path | None,
    errors: Path | None,
    style: str,
    **choices: Any,
) -> None:
    """Measure the models on labelled notes (JSON Lines, brat or i2b2). A figure on fewer than 30 cases is noise."""
    recipes = chosen_recipes(**choices)
    if (folds or ablate) and not recipes:
        raise click.UsageError("--folds and --ablate need a --system to train.")
    if sum(map(bool, (ablate, versus, relation_codes, kappa))) > 1 or (errors and (ablate or kappa)):
        raise click.UsageError("Give one of --ablate, --versus, --relation-codes and --kappa; --errors needs one run.")
    if versus and versus != "default" and not Path(versus).is_dir():
        raise click.UsageError("--versus takes a folder of weights, or the word default.")
    notes, models = list(gold_notes(gold)), Models(files)
    if kappa:
        print_rows(*reports.kappa_report(agreement_tables(notes, gold_notes([kappa]))), style)
        return
    tasks = list(recipes or choices["tasks"] or FIGURES)
    alone = alone or bool(recipes)
    if relation_codes and "relations" not in tasks:
        raise click.UsageError("--relation-codes needs the task relations.")
    if recipes:
        from care_etl.evaluation.folds import cross_validate

        examples = [Example(note, models) for note in notes]
        if ablate:
            print_rows(*reports.ablation_report(recipes, examples, folds or _FOLDS), style)
            return
        predictions = cross_validate(recipes, examples, folds or _FOLDS)
    else:
        predictions = _predictions(notes, models, tasks, alone)

    figures = [figure for task in tasks for figure in FIGURES[task]] if alone or choices["tasks"] else []
    if relation_codes:
        report = reports.codes_report(tally_codes(predictions, models))
    elif versus:
        others = Models(ModelFiles(() if versus == "default" else (Path(versus).resolve(),)))
        report = reports.comparison_report(
            score(predictions), score(_predictions(notes, others, tasks, alone)), figures
        )
    else:
        report = reports.figures_report(score(predictions), figures)
    print_rows(*report, style)
    if errors:
        _write_errors(errors, [wrong for each in predictions for wrong in mistakes(each) if wrong.task in tasks])


def _predictions(notes: Iterable[LabelledNote], models: Models, tasks: list[str], alone: bool) -> list[Prediction]:
    return [predict_alone(Example(note, models), tasks) if alone else predict(note, models) for note in notes]


def _write_errors(path: Path, rows: Collection[Mistake]) -> None:
    with atomically(path, 0o600) as draft:
        draft.touch(0o600)
        with draft.open("w", encoding="utf-8") as file, redirect_stdout(file):
            print_rows(Mistake._fields, rows, "csv")
    click.echo(f"Wrote {len(rows):,} errors to {path}. It holds raw text, so keep it where PHI may be.", err=True)
