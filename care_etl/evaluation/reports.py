"""The tables that `care-etl evaluate` prints."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from care_etl.evaluation.evaluate import score
from care_etl.evaluation.relation_codes import CodeTallies, micro_and_macro
from care_etl.evaluation.scores import Scores, Tally
from care_etl.evaluation.statistics import Table, agreement, kappa, z_test
from care_etl.systems.examples import Example
from care_etl.systems.recipes import Recipe

Row = tuple[object, ...]


class Report(NamedTuple):
    columns: tuple[str, ...]
    rows: list[Row]

    @classmethod
    def of(cls, columns: str, rows: Iterator[Row]) -> "Report":
        rounded = [tuple(round(cell, 4) if isinstance(cell, float) else cell for cell in row) for row in rows]
        return cls(tuple(columns.split()), rounded)


def _cells(tally: Tally) -> Row:
    return tally.gold, tally.precision, tally.recall, tally.f1


def _tallies(scores: Scores, figures: Collection[str]) -> Iterator[tuple[str, str, Tally]]:
    """No `figures` means all of them."""
    for figure, tallies in scores.tallies.items():
        by_class = sorted(set(tallies) - {"all"}) if len(tallies) > 2 and figure != "exact spans" else []
        if tallies["all"].gold and figure in (figures or [figure]):
            yield from ((figure, name, tallies[name]) for name in ("all", *by_class))


def _shares(scores: Scores, figures: Collection[str]) -> Iterator[tuple[str, int]]:
    return ((figure, counts.total()) for figure, counts in scores.shares.items() if figure in (figures or [figure]))


def figures_report(scores: Scores, figures: Collection[str]) -> Report:
    def rows() -> Iterator[Row]:
        yield from ((figure, name, *_cells(tally), None) for figure, name, tally in _tallies(scores, figures))
        for figure, cases in _shares(scores, figures):
            yield figure, "all", cases, None, None, None, scores.share(figure)

    return Report.of("figure class cases precision recall f1 share", rows())


def comparison_report(scores: Scores, versus: Scores, figures: Collection[str]) -> Report:
    def rows() -> Iterator[Row]:
        for figure, name, tally in _tallies(scores, figures):
            other = versus.tallies[figure][name].f1
            yield figure, name, tally.gold, tally.f1, other, *z_test(tally.f1, other, tally.gold)
        for figure, cases in _shares(scores, figures):
            shares = scores.share(figure), versus.share(figure)
            yield figure, "all", cases, *shares, *z_test(*shares, cases)

    return Report.of("figure class cases value versus z p", rows())


def ablation_report(recipes: dict[str, Recipe], examples: Sequence[Example], folds: int) -> Report:
    from care_etl.evaluation.folds import ablations, cross_validate

    def rows() -> Iterator[Row]:
        for task, recipe in recipes.items():
            tallies = {
                name: score(cross_validate({task: variant}, examples, folds)).tallies[task]["all"]
                for name, variant in ablations(recipe)
            }
            for name, tally in tallies.items():
                yield task, name, *_cells(tally), *z_test(tally.f1, tallies["all"].f1, tally.gold)

    return Report.of("task features cases precision recall f1 z p", rows())


def codes_report(tallies: CodeTallies) -> Report:
    def averages(kind: str, among: list[Tally]) -> Iterator[Row]:
        pairs, micro, macro = micro_and_macro(among)
        yield from ((kind, "micro", pairs, None, None, micro), (kind, "macro", pairs, None, None, macro))

    def rows() -> Iterator[Row]:
        for kind, keys in groupby(tallies, lambda key: key[0]):
            codes = {code: tallies[kind, code] for _, code in keys}
            yield from ((kind, code, *_cells(tally)) for code, tally in codes.items())
            yield from averages(kind, list(codes.values()))
        yield from averages("all", list(tallies.values()))

    return Report.of("pair code cases precision recall f1", rows())


def kappa_report(tables: dict[str, Table]) -> Report:
    rows = ((task, table.total(), agreement(table), kappa(table)) for task, table in tables.items())
    return Report.of("task cases agreement kappa", rows)
