"""Adds hashed feature groups to the assertion and relation layers that the concept encoder was trained with.

The groups are fitted by themselves: the encoder fits its own training notes so well that, fitted together with it,
they would get no weight. The held-out notes then decide how much each of the two counts.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from care_etl.assertions.outcomes import outcome_of
from care_etl.learning.fitting import Design
from care_etl.learning.linear import Features, LinearLayer
from care_etl.learning.reading import Reading
from care_etl.models import Models
from care_etl.relations.pairs import UNRELATED, candidate_pairs, gold_labels
from care_etl.resources import ModelFiles
from training import data
from training.variation import tagged

Examples = Callable[[Reading, Sequence[str]], tuple[Features, Sequence[str | None]] | None]


def _blend(
    network: LinearLayer, groups: Sequence[str], examples: Examples, fitted: list[Reading], held: list[Reading]
) -> LinearLayer:
    def gather(readings: list[Reading], names: Sequence[str]) -> tuple[list[Features], np.ndarray]:
        found = [example for reading in readings if (example := examples(reading, names))]
        labels = [network.labels.index(label) for _, labels in found for label in labels]
        return [features for features, _ in found], np.array(labels)

    features, labels = gather(fitted, groups)
    design = Design(features)
    words = design.layer(LogisticRegression(C=0.7, max_iter=300).fit(design.matrix, labels), network.labels, groups)
    network = LinearLayer.over_dense(network.labels, ["encoder"], network.bias, network.dense)
    scores = []
    for layer in (network, words):
        features, labels = gather(held, layer.groups)
        scores.append(np.vstack([layer.scores(part) for part in features]))

    def loss(fit: np.ndarray) -> float:
        """`fit` is the two shares, then a change to each label's bias."""
        blended = np.tensordot(fit[:2], scores, 1) + fit[2:]
        return -log_softmax(blended, axis=1)[np.arange(len(labels)), labels].mean() + 1e-4 * fit[2:] @ fit[2:]

    fit = minimize(loss, [0.5, 0.5, *np.zeros(len(network.labels))], method="L-BFGS-B").x
    print(f"shares {fit[:2].round(2)}; held-out loss {loss(fit):.3f}")
    first, second = fit[:2].astype(np.float32)
    bias = first * network.bias + second * words.bias + fit[2:].astype(np.float32)
    return replace(
        words, groups=("encoder", *groups), bias=bias, dense=first * network.dense, hashed=second * words.hashed
    )


def _lean_towards_relations(layer: LinearLayer, held: list[tuple[Features, list[str]]]) -> None:
    """The likeliest label is "none" too often for the best F1, so its bias is lowered as far as that improves."""
    scores = np.vstack([layer.scores(features) for features, _ in held])
    gold = np.array([layer.labels.index(label) for _, labels in held for label in labels])
    unrelated = layer.labels.index(UNRELATED)

    def f1(cut: float) -> float:
        chosen = (scores - cut * (np.arange(len(layer.labels)) == unrelated)).argmax(axis=1)
        return (
            2
            * ((chosen == gold) & (gold != unrelated)).sum()
            / ((chosen != unrelated).sum() + (gold != unrelated).sum())
        )

    cut = max(np.arange(0, 1.5, 0.1), key=lambda cut: f1(cut - 0.2) + f1(cut) + f1(cut + 0.2))
    print(f"relations: bias {cut:.1f}; held-out F1 {f1(0):.3f} -> {f1(cut):.3f}")
    layer.bias[unrelated] -= cut


def build(out: Path) -> None:
    models = Models(ModelFiles((out,)))
    fitted: list[Reading] = []
    held: list[Reading] = []
    for original in data.labelled_notes():
        note = tagged(original)
        reading = models.concepts(models.document(note.text), note.concepts)
        reading.relations = note.relations
        (held if data.is_held_out(original) else fitted).append(reading)

    def mentions(reading: Reading, groups: Sequence[str]) -> tuple[Features, list[str | None]] | None:
        context = models.assertions.context(reading)
        outcomes = [outcome_of(reading.concepts[number]) for number in context.concepts]
        return (models.assertions.features(context, groups), outcomes) if outcomes else None

    def pairs(reading: Reading, groups: Sequence[str]) -> tuple[Features, list[str]] | None:
        found = candidate_pairs(reading)
        return (models.relations.features(reading, found, groups), gold_labels(reading, found)) if found else None

    assertions = _blend(models.assertions.layer, ["cues", "neighbours", "word", "section"], mentions, fitted, held)
    relations = _blend(models.relations.layer, ["between", "neighbours", "word"], pairs, fitted, held)
    _lean_towards_relations(relations, [example for reading in held if (example := pairs(reading, relations.groups))])
    assertions.save(out / "assertions.npz")
    relations.save(out / "relations.npz")
