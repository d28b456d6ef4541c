"""Fits the coder's ranker with Adam. Several candidates may be right, and often none is."""

from typing import NamedTuple

import numpy as np

from care_etl.coding.ranker import Ranker, chances_of
from training.data import SEED

HIDDEN, EPOCHS, BATCH, RATE, DECAY = 48, 24, 64, 0.006, 0.35
_CODE_PART = 0.5
"""The weight of the full code in the loss, beside the category's 1."""


class Examples(NamedTuple):
    """A row for each mention."""

    codes: np.ndarray
    features: np.ndarray
    supported: np.ndarray
    right_category: np.ndarray
    right_code: np.ndarray

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(*(column[rows] for column in self))


def _score_gradient(scores: np.ndarray, batch: Examples) -> np.ndarray:
    chances = chances_of(scores, batch.codes) + 1e-12
    category = chances * np.column_stack([batch.right_category, ~batch.right_category.any(axis=1)])
    category /= category.sum(axis=1, keepdims=True)
    code = chances[:, :-1] * batch.right_code
    code /= code.sum(axis=1, keepdims=True) + 1e-20
    within = (category[:, :-1] - code) * batch.right_code.any(axis=1, keepdims=True)
    return (chances - category)[:, :-1] + _CODE_PART * within


def fit(examples: Examples) -> Ranker:
    """Not yet calibrated."""
    random = np.random.default_rng(SEED)
    sample = examples.features[::7][examples.codes[::7] >= 0]
    mean, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.2)
    hidden = random.normal(0, len(mean) ** -0.5, (len(mean), HIDDEN)).astype(np.float32)
    bias, output = np.zeros(HIDDEN, np.float32), random.normal(0, 0.1, HIDDEN).astype(np.float32)
    weights = (hidden, bias, output)
    moments = [np.zeros((2, *weight.shape), np.float32) for weight in weights]
    count = len(examples.codes)
    batches = [rows for _ in range(EPOCHS) for rows in np.array_split(random.permutation(count), count // BATCH)]
    for step, rows in enumerate(batches, 1):
        batch = examples.take(rows)
        inputs = (batch.features.reshape(-1, len(mean)) - mean) / spread
        states = np.maximum(inputs @ hidden + bias, 0)
        error = _score_gradient((states @ output).reshape(batch.codes.shape), batch).ravel() / len(rows)
        inner = error[:, None] * output * (states > 0)
        rate = RATE * min(step / 50, 1 - step / len(batches))
        for weight, moment, slope in zip(
            weights, moments, (inputs.T @ inner, inner.sum(0), error @ states), strict=True
        ):
            moment[0] += 0.1 * (slope - moment[0])
            moment[1] += 0.01 * (slope**2 - moment[1])
            weight -= rate * (moment[0] / (np.sqrt(moment[1]) + 1e-7) + DECAY * weight)
    hidden /= spread[:, None]
    unchanged = np.array([[0, 1], [0, 1]], np.float32)
    return Ranker(hidden, bias - mean @ hidden, output, unchanged, np.ones(2, np.float32))
