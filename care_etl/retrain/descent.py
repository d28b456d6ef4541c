"""Continues a layer's hashed weights with scikit-learn's SGD."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse
from scipy.special import logsumexp
from sklearn.linear_model import SGDClassifier

from care_etl.learning.linear import BUCKETS, LinearLayer, softmax
from care_etl.retrain.examples import Examples

_ROUNDS, _EPOCHS, _STEP = 4, 3, 0.5
_LEAST_SHARE, _SHARE_TO_UNLEARN = 0.1, 0.55
_PRIOR_COUNT = 2  # so that one mistake says less than many
_MARGIN = 6  # log odds to spare on a mistake, so that the lesson holds in other sentences
_SURE = 30  # log odds past which an example pulls no weight
# SGDClassifier takes no offset, so the odds so far go in as a feature too small to move its huge weight.
_FROZEN = 1e5


def continued(
    layer: LinearLayer, site: Sequence[Examples], rehearsal: Sequence[Examples], *, guards_recall: bool
) -> LinearLayer | None:
    """None if the layer makes no mistake on the site's examples.

    Only features that occur in those mistakes may move, each scaled by the share of its occurrences that are
    mistakes. So a site's own word is learned at once, while a common one, which other notes depend on, barely stirs.
    With `guards_recall`, only a feature that is nearly always a mistake may come to speak for label 0, "nothing here".
    """
    if not (site_rows := sum(len(part.gold) for part in site)):
        return None
    parts = [*site, *rehearsal]
    scores, gold = np.vstack([part.scores for part in parts]), np.concatenate([part.gold for part in parts])
    occurrences = scipy.sparse.vstack([_occurrences(part) for part in parts], format="csr")
    doubt = 1 - softmax(scores[:site_rows])[np.arange(site_rows), gold[:site_rows]]
    blame = occurrences[:site_rows].T @ np.where(doubt > 0.5, doubt, 0)
    share = blame / (occurrences.sum(axis=0) + _PRIOR_COUNT)
    share[0] = 0  # padding
    if not len(buckets := np.flatnonzero(share >= _LEAST_SHARE)):
        return None

    mistakes = np.flatnonzero((doubt > 0.5) & ((gold[:site_rows] > 0) | (not guards_recall)))
    scores[mistakes, gold[mistakes]] -= _MARGIN
    matrix, scale = occurrences[:, buckets], share[buckets]
    rows, one_way = np.flatnonzero(matrix.sum(axis=1)), guards_recall & (share[buckets] < _SHARE_TO_UNLEARN)
    weights = _descend(
        matrix[rows] @ scipy.sparse.diags_array(scale), scores[rows].astype(np.float64), gold[rows], one_way
    )
    hashed = layer.hashed.copy()
    hashed[buckets] += weights * scale[:, None]
    return replace(layer, hashed=hashed)


def _occurrences(examples: Examples) -> Any:
    count, width = examples.hashed.shape
    layout = (
        np.ones(count * width),
        examples.hashed.ravel().astype(np.int32),
        np.arange(count + 1, dtype=np.int32) * width,
    )
    return scipy.sparse.csr_array(layout, shape=(count, BUCKETS))


def _descend(matrix: Any, scores: Any, gold: Any, one_way: Any) -> Any:
    """With the other labels' scores held still, a softmax is a logistic regression in each label's weights."""
    weights = np.zeros((matrix.shape[1], scores.shape[1]))
    for seed in range(_ROUNDS):
        for label in range(scores.shape[1]):
            odds = scores[:, label] - logsumexp(np.delete(scores, label, axis=1), axis=1)
            is_gold = gold == label
            rows = np.flatnonzero(is_gold | (odds > -_SURE))
            if len(np.unique(is_gold[rows])) < 2:
                continue
            design = scipy.sparse.hstack([scipy.sparse.csr_array(odds[rows, None] / _FROZEN), matrix[rows]], "csr")
            descent = SGDClassifier(
                "log_loss", penalty=None, fit_intercept=False, learning_rate="constant", eta0=_STEP,
                max_iter=_EPOCHS, tol=None, random_state=seed,
            )  # fmt: skip
            descent.fit(design, is_gold[rows], coef_init=np.append(_FROZEN, np.zeros(matrix.shape[1])))
            weights[:, label] += descent.coef_[0, 1:]
            scores[:, label] += matrix @ descent.coef_[0, 1:]
        shortfall = np.maximum(weights[:, :1] - weights, 0) * one_way[:, None]
        weights, scores = weights + shortfall, scores + matrix @ shortfall
    return weights
