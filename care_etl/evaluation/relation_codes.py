"""Relations as the thesis counts them (5.4): by its codes, over every pair of a sentence, with "none" as a class."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

import numpy as np

from care_etl.evaluation.evaluate import Prediction
from care_etl.evaluation.scores import Tally
from care_etl.learning.reading import Reading
from care_etl.models import Models
from care_etl.records import Concept
from care_etl.relations.pairs import UNRELATED, candidate_pairs
from care_etl.systems.pair_groups import pair_type

_OF_TREATMENTS = {"treats": "A", "improves": "X", "fails": "N", "causes": "C", "stopped_for": "D"}
_OF_OTHERS = {"reveals": "TRD", "investigates": "TID", "causes": "DCS", "suggests": "SSD"}

CodeTallies = dict[tuple[str, str], Tally]
"""By type of pair and code."""


def thesis_code(head: Concept, tail: Concept, relation: str) -> str:
    if head.label != "treatment":
        return _OF_OTHERS.get(relation, UNRELATED)
    if relation not in _OF_TREATMENTS:
        return UNRELATED
    is_present = tail.assertion == "present"
    # The thesis gives the treatment of an uncertain problem no outcome.
    action = _OF_TREATMENTS[relation if is_present or relation not in ("improves", "fails") else "treats"]
    return f"T{action}{tail.label[0].upper()}{'P' * is_present}"


def tally_codes(predictions: Iterable[Prediction], models: Models) -> CodeTallies:
    tallies: CodeTallies = defaultdict(Tally)
    for gold, _, given in predictions:
        concepts = gold.concepts
        reading = Reading(models.document(gold.text), concepts, np.empty((0, 0), np.float16))
        truths, guesses = (
            {
                frozenset((link.head, link.tail)): thesis_code(concepts[link.head], concepts[link.tail], link.label)
                for link in note.relations
                if not link.rule_derived
            }
            for note in (gold, given)
        )
        types = {
            frozenset(pair): pair_type(concepts[pair.head], concepts[pair.tail])
            for pair in candidate_pairs(reading)
            if reading.sentences[pair.head] == reading.sentences[pair.tail]
        }
        for ends, kind in types.items():
            truth, guess = (tallies[kind, codes.get(ends, UNRELATED)] for codes in (truths, guesses))
            truth.gold += 1
            truth.found += truth is guess
            guess.predicted += 1
            guess.right += truth is guess
    return dict(sorted(tallies.items()))


def micro_and_macro(tallies: Iterable[Tally]) -> tuple[int, float, float]:
    """The number of pairs, then the two F-measures. The macro average is over the codes that the gold has."""
    present = [tally for tally in tallies if tally.gold]
    if not (pairs := sum(tally.gold for tally in present)):
        return 0, 0.0, 0.0
    return pairs, sum(tally.found for tally in present) / pairs, fmean(tally.f1 for tally in present)
