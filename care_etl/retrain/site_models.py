"""A site's retrained layers. They have seen raw notes, so they live in the vault, one numbered folder each."""

import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from care_etl.resources import ModelFiles, content_hash

LAYERS = ("identifiers", "categories", "assertions", "relations")
CARD = "card.json"


class Figure(Struct):
    notes: str
    name: str
    cases: int
    before: float
    after: float


class Card(Struct):
    """What is known of one retraining."""

    base: str
    """The weights that it continues, as a hash."""
    trained_by: str
    trained_at: datetime
    notes: int
    seconds: float
    figures: list[Figure]
    refusals: list[str]
    """Why it may not be used; empty for a model that was installed."""


def base_hash(files: ModelFiles) -> str:
    """A layer's weights mean nothing over another encoder's states, and would undo a newer layer's gains."""
    names = {path.name for path in files.all("*.onnx")} | {f"{name}.npz" for name in (*LAYERS, "lexicon")}
    return content_hash(files.weights(name) for name in sorted(names))


@dataclass(frozen=True)
class SiteModels:
    folder: Path
    base: ModelFiles

    def cards(self) -> dict[int, Card]:
        """By number, oldest first. Someone who may not read the vault sees none."""
        if not os.access(self.folder, os.R_OK):
            return {}
        paths = sorted((int(path.parent.name), path) for path in self.folder.glob(f"[0-9]*/{CARD}"))
        return {number: msgspec.json.decode(path.read_bytes(), type=Card) for number, path in paths}

    def in_use(self) -> int | None:
        """The latest one that continues the installed weights."""
        if not (cards := self.cards()):
            return None
        base = base_hash(self.base)
        return max((number for number, card in cards.items() if card.base == base), default=None)

    def laid_over(self, name: str) -> ModelFiles:
        return ModelFiles((*self.base.overlays, self.folder / name))

    @property
    def files(self) -> ModelFiles:
        return self.laid_over(str(number)) if (number := self.in_use()) else self.base
