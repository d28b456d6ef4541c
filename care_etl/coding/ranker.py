"""A small network that shares out the chance of being right between a mention's candidates and "no code"."""

from dataclasses import dataclass

import numpy as np

from care_etl.coding.arrays import Arrays
from care_etl.coding.features import Described
from care_etl.coding.index import NameIndex, Rows
from care_etl.learning.lexicon import Floats
from care_etl.learning.linear import softmax

RANKER_FILE = "code_ranker.npz"
_UNSUPPORTED = 0.05
"""Within a category, a code with a detail that the note lacks gives way to nearly any other."""


def chances_of(scores: Floats, codes: Rows) -> Floats:
    """The last column is "no code", which scores 0."""
    return softmax(np.column_stack([np.where(codes < 0, -np.inf, scores), np.zeros(len(scores), np.float32)]))


def _pooled(chances: Floats, groups: Rows) -> Floats:
    """For each candidate, the chance of its whole group."""
    pooled: Floats = ((groups[:, :, None] == groups[:, None]) @ chances[:, :, None])[:, :, 0]
    return pooled


@dataclass(frozen=True)
class Ranker(Arrays):
    hidden: Floats
    bias: Floats
    output: Floats
    calibration: Floats
    """Two rows: the network's chances, and how often each proved right on notes that it had not seen."""
    abbreviation_chances: Floats
    """How often an abbreviation's reading proved right: without a context word, and with one."""

    def choose(self, described: Described, index: NameIndex) -> tuple[Rows, Floats]:
        """The likeliest code of the likeliest category, and the chance that the category is right."""
        codes, features, supported = described
        scores = np.maximum(features.reshape(len(features), -1).T @ self.hidden + self.bias, 0) @ self.output
        chances = chances_of(scores.reshape(codes.shape), codes)[:, :-1]
        of_category = _pooled(chances, index.lineage[codes, 1])
        of_code = _pooled(chances * np.where(supported, 1, _UNSUPPORTED), codes)
        chance = of_category.max(axis=1)
        chosen = np.where(of_category >= chance[:, None] * 0.9999, of_code, -1).argmax(axis=1)
        return codes[np.arange(len(codes)), chosen], np.interp(chance, *self.calibration).astype(np.float32)
