"""Cross-validation split by note, and feature ablation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sklearn.model_selection import GroupKFold

from care_etl.errors import CareEtlError
from care_etl.evaluation.evaluate import Prediction, predict_alone
from care_etl.learning.linear import LinearLayer
from care_etl.models import Models
from care_etl.systems.examples import Example, decider
from care_etl.systems.recipes import Recipe
from care_etl.systems.training import train


@contextmanager
def lent(models: Models, layers: dict[str, LinearLayer]) -> Iterator[None]:
    """Puts layers, by task, in place of the models' own, with no file written."""
    own = {task: decider(models, task).layer for task in layers}
    try:
        for task, layer in layers.items():
            decider(models, task).layer = layer
        yield
    finally:
        for task, layer in own.items():
            decider(models, task).layer = layer


def held_out(recipes: dict[str, Recipe], taught: Sequence[Example], tested: Sequence[Example]) -> list[Prediction]:
    models, layers = tested[0].models, {}
    for task, recipe in recipes.items():
        if not (layer := train(task, recipe, taught, models)):
            raise CareEtlError(f"A fold has too few labelled {task} to learn from. Add notes, or choose a --task.")
        layers[task] = layer
    with lent(models, layers):
        return [predict_alone(example, recipes) for example in tested]


def cross_validate(recipes: dict[str, Recipe], examples: Sequence[Example], folds: int) -> list[Prediction]:
    """In the order of `examples`. Copies of one text share a fold."""
    numbers: dict[str, int] = {}
    texts = [numbers.setdefault(example.note.text, len(numbers)) for example in examples]
    if len(numbers) < folds:
        raise CareEtlError(f"{folds} folds need as many different notes, and there are {len(numbers)}. Lower --folds.")
    predictions: dict[int, Prediction] = {}
    for taught, tested in GroupKFold(folds, shuffle=True, random_state=0).split(texts, groups=texts):
        found = held_out(recipes, [examples[number] for number in taught], [examples[number] for number in tested])
        predictions.update(zip(tested.tolist(), found, strict=True))
    return [predictions[number] for number in range(len(examples))]


def ablations(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    """The whole recipe, then each feature set alone and left out."""
    yield "all", recipe
    names = recipe.feature_sets
    for name in names if len(names) > 1 else ():
        yield f"only {name}", recipe.keeping([name])
        yield f"without {name}", recipe.keeping(set(names) - {name})
