"""Makes a task's layer from a recipe: linear SVMs, or a rule's fixed weights."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from care_etl.assertions.outcomes import OUTCOMES
from care_etl.learning.fitting import Design
from care_etl.learning.linear import BUCKETS, LinearLayer
from care_etl.models import Models
from care_etl.records import CATEGORIES, IDENTIFIER_CLASSES
from care_etl.systems.examples import TAGGING_TASKS, Example, decider
from care_etl.systems.recipes import ALL_CLASSES, Groups, Recipe
from care_etl.text.tokens import Indices

_VERDICTS: dict[str, Sequence[str]] = {
    "identifiers": IDENTIFIER_CLASSES, "categories": CATEGORIES, "assertions": OUTCOMES,
}  # fmt: skip
_COST = 0.3
_SHARPNESS = np.float32(3)  # turns margins into scores whose softmax can stand as a confidence
_NEVER = -1e4


def train(task: str, recipe: Recipe, examples: Sequence[Example], models: Models) -> LinearLayer | None:
    """None if the notes do not label at least two classes of this task."""
    labels = decider(models, task).layer.labels
    if recipe.is_rule:
        layer = _fixed(labels, recipe.groups, _VERDICTS[task])
    else:
        golds = {example: gold for example in examples if len(gold := example.gold(task))}
        gold = np.concatenate([np.empty(0, np.int64), *golds.values()])
        if task in TAGGING_TASKS and ALL_CLASSES in recipe.classifiers:
            gold += gold % 2  # by word: a span's first token is like its others
        if len(np.unique(gold[gold >= 0])) < 2:
            return None
        fit = _Fitter(task, list(golds), labels)
        layer = fit(recipe.groups, gold) if ALL_CLASSES in recipe.classifiers else _by_class(fit, recipe, gold)
    sharp = {name: getattr(layer, name) * _SHARPNESS for name in ("bias", "dense", "hashed")}
    return replace(layer, **sharp, by_token=task in TAGGING_TASKS)


def _fixed(labels: tuple[str, ...], groups: Groups, verdicts: Sequence[str]) -> LinearLayer:
    """A verdict outweighs the bias, which favours a tagger's "O"."""
    weights = np.array([[label in (name, f"I-{name}") for label in labels] for name in verdicts], np.float32)
    return LinearLayer.over_dense(labels, groups, np.array([label == "O" for label in labels], np.float32), 2 * weights)


class _Fitter:
    def __init__(self, task: str, examples: list[Example], labels: tuple[str, ...]) -> None:
        self._task, self._examples, self.labels = task, examples, labels

    def __call__(self, groups: Groups, gold: Indices) -> LinearLayer:
        """One label against the rest."""
        design = Design([example.features(self._task, groups) for example in self._examples])
        # Each type of pair has a bias feature of its own.
        svm = LinearSVC(C=_COST, tol=0.01, fit_intercept=self._task != "relations", random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(design.matrix[gold >= 0], gold[gold >= 0])
        if len(svm.classes_) == 2:  # scikit-learn then keeps only the second's weights
            svm.coef_, svm.intercept_ = np.vstack([-svm.coef_, svm.coef_]), np.array([-1, 1]) * svm.intercept_
        return design.layer(svm, self.labels, groups)


def _by_class(fit: _Fitter, recipe: Recipe, gold: Indices) -> LinearLayer:
    """A class's B and I score by how far they beat its own O, so a token goes to the class that is surest of it."""
    size = len(fit.labels)
    bias, hashed = np.full(size, _NEVER, np.float32), np.zeros((BUCKETS, size), np.float32)
    bias[0] = 0
    for name in recipe.classifiers:
        own = [fit.labels.index(f"{place}-{name}") for place in "BI"]
        if (groups := recipe.groups_of(name)) and (is_own := np.isin(gold, own)).any():
            layer = fit(groups, np.where(is_own, gold, 0))
            bias[own], hashed[:, own] = layer.bias[own] - layer.bias[0], layer.hashed[:, own] - layer.hashed[:, :1]
    return LinearLayer(fit.labels, recipe.groups, bias, np.empty((0, size), np.float32), hashed)
