"""Keeps a dataclass of arrays in a file."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np


@dataclass(frozen=True)
class Arrays:
    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path | BinaryIO) -> None:
        np.savez_compressed(path, **{field.name: getattr(self, field.name) for field in fields(self)})
