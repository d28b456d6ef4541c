"""Hands features to scikit-learn, and turns what it fits back into a linear layer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse

from care_etl.learning.linear import BUCKETS, Features, LinearLayer


class Design:
    """A sparse matrix of stacked features: the dense columns, then one for each bucket that occurs."""

    def __init__(self, parts: Sequence[Features]) -> None:
        counts = np.concatenate([np.count_nonzero(part.hashed, axis=1) for part in parts])
        occurrences = np.concatenate([part.hashed[part.hashed > 0] for part in parts])
        self._buckets, columns = np.unique(occurrences, return_inverse=True)
        self._dense_size = parts[0].dense.shape[1]
        layout = (np.ones(len(columns), np.float32), columns, np.append(0, counts.cumsum()))
        hashed = scipy.sparse.csr_matrix(layout, shape=(len(counts), len(self._buckets)))
        dense = scipy.sparse.csr_matrix(np.vstack([part.dense for part in parts]))
        self.matrix = scipy.sparse.hstack([dense, hashed], format="csr")

    def layer(self, fitted: Any, labels: Sequence[str], groups: Sequence[str]) -> LinearLayer:
        """`fitted` is a linear classifier of three or more classes, which are positions in `labels`."""
        weights, bias = np.zeros((self.matrix.shape[1], len(labels)), np.float32), np.zeros(len(labels), np.float32)
        weights[:, fitted.classes_] = fitted.coef_.T
        bias[:], bias[fitted.classes_] = -1e4, fitted.intercept_
        hashed = np.zeros((BUCKETS, len(labels)), np.float32)
        hashed[self._buckets] = weights[self._dense_size :]
        return LinearLayer(tuple(labels), tuple(groups), bias, weights[: self._dense_size], hashed)
