"""The linear layer behind every decision: arrays of weights over dense and hashed features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

import numpy as np

from care_etl.learning.lexicon import Floats, Hashes, hash_text

BUCKETS = 1 << 19
Block = Floats | Hashes
"""What a feature group gives, one row for each item: real numbers, or hashes padded with zeros."""


class Features(NamedTuple):
    dense: Floats
    hashed: Hashes
    """Bucket numbers; bucket 0 is padding and has no weight."""

    @classmethod
    def join(cls, blocks: Sequence[Block]) -> Self:
        rows = len(blocks[0])
        dense = [block for block in blocks if block.dtype == np.float32] or [np.empty((rows, 0), np.float32)]
        hashed = [block for block in blocks if block.dtype == np.uint32] or [np.empty((rows, 0), np.uint32)]
        joined = dense[0] if len(dense) == 1 else np.hstack(dense)
        return cls(joined.astype(np.float32, copy=False), (np.hstack(hashed) % BUCKETS).astype(np.uint32))


def hash_rows(rows: Iterable[Iterable[str]]) -> Hashes:
    """A block from the names of each item's features."""
    hashed = [[hash_text(name) for name in row] for row in rows]
    width = max(map(len, hashed), default=0)
    return np.array([row + [0] * (width - len(row)) for row in hashed], dtype=np.uint32).reshape(len(hashed), width)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances: Floats = odds / odds.sum(axis=1, keepdims=True)
    return chances


@dataclass(frozen=True)
class LinearLayer:
    labels: tuple[str, ...]
    groups: tuple[str, ...]
    bias: Floats
    dense: Floats
    hashed: Floats
    """`BUCKETS` rows, with a column for each label."""
    by_token: bool = False
    """A tagger gives each token its best label, as the published systems do, and takes no vote over a span."""

    @classmethod
    def over_dense(cls, labels: Sequence[str], groups: Sequence[str], bias: Floats, dense: Floats) -> Self:
        return cls(tuple(labels), tuple(groups), bias, dense, np.zeros((BUCKETS, len(labels)), np.float32))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            layer = cls.over_dense(
                arrays["labels"].tolist(), arrays["groups"].tolist(), arrays["bias"], arrays["dense"]
            )
            layer.hashed[arrays["buckets"]] = arrays["hashed"]
            return replace(layer, by_token=bool(arrays.get("by_token")))

    def save(self, path: Path | BinaryIO) -> None:
        buckets = np.flatnonzero(self.hashed.any(axis=1)).astype(np.uint32)
        np.savez_compressed(
            path,
            labels=np.array(self.labels),
            groups=np.array(self.groups),
            bias=self.bias,
            dense=self.dense,
            buckets=buckets,
            hashed=self.hashed[buckets].astype(np.float16),
            by_token=self.by_token,
        )

    def scores(self, features: Features) -> Floats:
        scores: Floats = features.dense @ self.dense + self.bias
        if features.hashed.size:
            scores += self.hashed[features.hashed].sum(axis=1)
        return scores
