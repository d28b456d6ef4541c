"""The z-test between two figures (thesis 2.3.3), and Cohen's kappa between two labellings (4.2.2)."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from care_etl.errors import CareEtlError
from care_etl.evaluation.scores import word_labels
from care_etl.records import PROBLEM_CATEGORIES, LabelledNote


class Difference(NamedTuple):
    z: float
    p: float
    """Two-sided."""


def z_test(first: float, second: float, cases: int) -> Difference:
    """For two accuracies or F-measures, each on `cases` cases."""
    pooled = (first + second) / 2
    spread = math.sqrt(pooled * (1 - pooled) * 2 / max(cases, 1))
    z = (first - second) / spread if spread else 0.0
    return Difference(z, math.erfc(abs(z) / math.sqrt(2)))


Table = Counter[tuple[str | None, str | None]]
"""How often the first labelling said one thing and the second another."""


def agreement(table: Table) -> float:
    return sum(count for (first, second), count in table.items() if first == second) / table.total()


def kappa(table: Table) -> float | None:
    """None when both gave every case the same one label, which leaves nothing to agree on."""
    firsts, seconds = Counter[str | None](), Counter[str | None]()
    for (first, second), count in table.items():
        firsts[first] += count
        seconds[second] += count
    chance = sum(count * seconds[label] for label, count in firsts.items()) / table.total() ** 2
    return (agreement(table) - chance) / (1 - chance) if chance < 1 else None


def agreement_tables(firsts: Iterable[LabelledNote], seconds: Iterable[LabelledNote]) -> dict[str, Table]:
    """By task, over the notes that both labelled. Notes are matched by their text."""
    by_text = {note.text: note for note in seconds}
    tables: dict[str, Table] = defaultdict(Counter)
    for first in firsts:
        if second := by_text.get(first.text):
            for task, labels in _both_labels(first, second):
                tables[task][labels] += 1
    if not tables:
        raise CareEtlError("The two labellings have no note in common. Their texts must be the same to the character.")
    return tables


def _both_labels(first: LabelledNote, second: LabelledNote) -> Iterator[tuple[str, tuple[str | None, str | None]]]:
    """Identifiers and categories by word; assertions over the problems that both marked with the same span."""
    for task, spans in (("identifiers", (first.phi, second.phi)), ("categories", (first.concepts, second.concepts))):
        for (one, _), (other, _) in zip(*(word_labels(first.text, each) for each in spans), strict=True):
            yield task, (one, other)
    ones, others = (
        {(c.start, c.end): c.assertion for c in note.concepts if c.label in PROBLEM_CATEGORIES}
        for note in (first, second)
    )
    yield from (("assertions", (ones[span], others[span])) for span in ones.keys() & others.keys())
