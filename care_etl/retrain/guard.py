"""Compares a retrained model with the one in use, and says why it must be refused."""

from collections.abc import Iterator

from care_etl.evaluation.scores import Scores
from care_etl.retrain.site_models import Figure

SITE, GUARD = "this site's", "guard"
_RECALL = "identifier recall"
_FORGETTING = 0.01
_FEW_CASES = 2  # on a small figure, this many may turn by chance


def _measures(scores: Scores) -> dict[str, tuple[int, float]]:
    """Each figure's cases and value."""
    identifiers, categories, relations = (
        scores.tallies[name]["all"] for name in ("identifiers", "categories", "relations")
    )
    return {
        _RECALL: (identifiers.gold, identifiers.recall),
        "identifier precision": (identifiers.gold and identifiers.predicted, identifiers.precision),
        "category F1": (categories.gold, categories.f1),
        "assertion accuracy": (scores.shares["assertion accuracy"].total(), scores.share("assertion accuracy")),
        "code accuracy": (scores.shares["codes"].total(), scores.share("codes")),
        "relation F1": (relations.gold, relations.f1),
    }


def compare(notes: str, before: Scores, after: Scores) -> Iterator[Figure]:
    earlier = _measures(before)
    for name, (cases, value) in _measures(after).items():
        if cases:
            yield Figure(notes, name, cases, round(earlier[name][1], 4), round(value, 4))


def refusals(figures: list[Figure], base: Scores) -> Iterator[str]:
    """Forgetting is counted from the `base` model's guard figures too, so small losses cannot add up unseen."""
    original = _measures(base)
    for figure in figures:
        if figure.name == _RECALL:
            if figure.after < figure.before:
                yield f"It lowers {_fall(figure, figure.before)}."
        elif figure.notes == GUARD:
            best = max(figure.before, original[figure.name][1])
            if best - figure.after > max(_FORGETTING, _FEW_CASES / figure.cases):
                yield f"It forgets: it lowers {_fall(figure, best)}."


def _fall(figure: Figure, start: float) -> str:
    return f"{figure.name} on {figure.notes} notes from {start:.4f} to {figure.after:.4f}"
