"""The pair classifier: names the relation, if any, of each candidate pair."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from care_etl.learning.encoder import Network
from care_etl.learning.linear import Features, LinearLayer, softmax
from care_etl.learning.reading import Reading
from care_etl.records import RELATIONS_BY_PAIR, Relation, RelationKind
from care_etl.relations.features import PAIR_GROUPS, PairContext
from care_etl.relations.pairs import UNRELATED, Pair, candidate_pairs
from care_etl.relations.plan import plan_links
from care_etl.resources import ModelFiles
from care_etl.systems.pair_groups import SYSTEM_PAIR_GROUPS

_GROUPS = PAIR_GROUPS | SYSTEM_PAIR_GROUPS


class PairClassifier:
    def __init__(self, files: ModelFiles) -> None:
        self._network = Network(files.weights("pairs.onnx"))
        self.layer = LinearLayer.load(files.weights("relations.npz"))
        self._possible = {
            kind: [label == UNRELATED or label in relations for label in self.layer.labels]
            for kind, relations in RELATIONS_BY_PAIR.items()
        }

    def features(self, reading: Reading, pairs: list[Pair], groups: Sequence[str]) -> Features:
        context = PairContext(reading, pairs, self._network)
        return Features.join([_GROUPS[group](context) for group in groups])

    def __call__(self, reading: Reading) -> None:
        reading.relations = []
        if pairs := candidate_pairs(reading):
            self._classify(reading, pairs)
        reading.relations += plan_links(reading)

    def _classify(self, reading: Reading, pairs: list[Pair]) -> None:
        scores = self.layer.scores(self.features(reading, pairs, self.layer.groups))
        possible = [self._possible[reading.concepts[head].label, reading.concepts[tail].label] for head, tail in pairs]
        chances = softmax(np.where(possible, scores, -np.inf))
        for pair, best, chance in zip(
            pairs, chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), strict=True
        ):
            if (label := self.layer.labels[best]) != UNRELATED:
                reading.relations.append(Relation(*pair, cast(RelationKind, label), round(chance, 3)))
