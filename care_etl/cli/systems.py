"""What `train` and `evaluate` share: the gold notes, and the options that choose a published system."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click

from care_etl.errors import CareEtlError
from care_etl.evaluation.files import read_labelled
from care_etl.records import LabelledNote
from care_etl.systems.parsing import HOW_TO_INSTALL, PARSER, has_parser
from care_etl.systems.recipes import TASKS, Recipe, recipes_of

LABELLED = click.Path(exists=True, path_type=Path)
Command = Callable[..., None]

gold_argument = click.argument("gold", metavar="GOLD...", nargs=-1, required=True, type=LABELLED)
_OPTIONS = (
    click.option("--system", type=click.Choice(["thesis", "sheffield", "baseline"]), help="The system to train."),
    click.option(
        "--assertions",
        type=click.Choice(["rules", "statistical"]),
        help="The thesis's assertion classifier.  [default: rules]",
    ),
    click.option("--run", type=click.IntRange(1, 2), help="Sheffield's run.  [default: 2]"),
    click.option("--task", "tasks", type=click.Choice(TASKS), multiple=True, help="Only this task. May be repeated."),
    click.option("--features", metavar="A,B", help="Only these of the system's feature sets."),
)


def system_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def gold_notes(paths: Iterable[Path]) -> Iterator[LabelledNote]:
    is_empty = True
    for path in paths:
        for note in read_labelled(path):
            is_empty = False
            yield note
    if is_empty:
        raise CareEtlError("There are no labelled notes in those files. See docs/evaluation.md for the formats.")


def chosen_recipes(
    system: str | None, assertions: str | None, run: int | None, tasks: tuple[str, ...], features: str | None
) -> dict[str, Recipe]:
    """By task; empty when no system is named."""
    if (assertions and system != "thesis") or (run and system != "sheffield") or (features and not system):
        raise click.UsageError("--assertions goes with --system thesis, --run with sheffield, --features with either.")
    if not system:
        return {}
    recipes = recipes_of(system, assertions or "rules", run or 2)
    if lacking := [task for task in tasks if task not in recipes]:
        raise click.UsageError(f"The system {system} has no {lacking[0]}; it has {', '.join(recipes)}.")
    recipes = {task: recipes[task] for task in tasks or recipes}
    if features:
        known = {name: None for recipe in recipes.values() for name in recipe.feature_sets}
        if not known.keys() >= (names := set(features.replace(",", " ").split())):
            raise click.UsageError(f"The feature sets here are: {', '.join(known) or 'none'}.")
        recipes = {task: kept for task, recipe in recipes.items() if (kept := recipe.keeping(names)).feature_sets}
    unparsed = {task: recipe.without_parser() for task, recipe in recipes.items()}
    if unparsed != recipes and not has_parser():
        click.echo(f"The parser {PARSER} is missing, so the syntax features are left out. {HOW_TO_INSTALL}", err=True)
        recipes = unparsed
    if not recipes or not all(recipe.groups for recipe in recipes.values()):
        raise click.UsageError("That leaves no features to train on.")
    return recipes
