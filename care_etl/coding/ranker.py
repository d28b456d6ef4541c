"""A small network that shares out the chance of being right between a mention's candidates and "no code"."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from care_etl.coding.candidates import Candidates
from care_etl.coding.index import NameIndex, Rows
from care_etl.learning.lexicon import Floats
from care_etl.learning.linear import softmax

RANKER_FILE = "code_ranker.npz"


def chances_of(scores: Floats, codes: Rows) -> Floats:
    """ "No code" scores 0 and takes the last column."""
    return softmax(np.column_stack([np.where(codes < 0, -np.inf, scores), np.zeros(len(scores), np.float32)]))


@dataclass(frozen=True)
class Ranker:
    hidden: Floats
    bias: Floats
    output: Floats
    calibration: Floats
    """Two rows: the network's chances, and how often each proved right on notes that it had not seen."""
    abbreviation_chances: Floats
    """How often an abbreviation's reading proved right: without a context word, and with one."""

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{field.name: getattr(self, field.name) for field in fields(self)})

    def choose(self, candidates: Candidates, index: NameIndex) -> tuple[Rows, Floats]:
        """The likeliest code of the likeliest category, and the chance that the category is right."""
        codes, features = candidates
        scores = np.maximum(features.reshape(codes.size, -1) @ self.hidden + self.bias, 0) @ self.output
        chances = chances_of(scores.reshape(codes.shape), codes)[:, :-1, None]
        of_code, of_category = (
            ((group[:, :, None] == group[:, None]) @ chances)[:, :, 0] for group in (codes, index.lineage[codes, 1])
        )
        chance = of_category.max(axis=1)
        chosen = np.where(of_category >= chance[:, None] - 1e-6, of_code, -1).argmax(axis=1)
        return codes[np.arange(len(codes)), chosen], np.interp(chance, *self.calibration).astype(np.float32)
