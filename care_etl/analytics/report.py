"""Writes a load's report: one HTML file of counts and ICD titles, with no words of any note and no script."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.records import ASSERTIONS
from care_etl.store.catalog import open_catalog
from care_etl.store.files import atomically

_LOADS_SHOWN, _PROBLEMS_SHOWN = 14, 12

# Reviews and compactions are loads too, and would crowd out those that read input.
_LOADS = """
FROM loads WHERE load_id = {load_id:d} OR (load_id < {load_id:d} AND kind IN ('run', 'backfill'))
ORDER BY load_id DESC LIMIT {shown}
"""
_FINDINGS = """
SELECT load_id, measure, value, count, coalesce(title, '')
FROM load_findings LEFT JOIN icd_codes ON code = value
WHERE load_id BETWEEN {first} AND {last}
"""
_REJECTS = "SELECT reason, count(*) FROM rejected_rows GROUP BY reason ORDER BY 2 DESC, 1"


class TopProblem(NamedTuple):
    code: str
    title: str
    patients: int
    share: float
    earlier_share: float


def write_report(home: Home, load_id: int) -> Path:
    """It reads only the loads' own counts, so it costs the same on a warehouse of any size."""
    with open_catalog(home) as con:
        loads = con.sql(_LOADS.format(load_id=load_id, shown=_LOADS_SHOWN)).to_arrow_table().to_pylist()
        if not loads or loads[0]["load_id"] != load_id:
            raise CareEtlError(f"There is no load {load_id} to report on. `care-etl status` lists the latest.")
        findings = con.sql(_FINDINGS.format(first=loads[-1]["load_id"], last=load_id)).fetchall()
        rejects = con.sql(_REJECTS).fetchall()
    counts: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for number, measure, value, count, _ in findings:
        counts[number, measure][value] = count
    for load in loads:
        load |= {measure: counts[load["load_id"], measure] for measure in ("assertion", "problem")}
    problems = _top_problems(loads, titles={value: title for _, _, value, _, title in findings})
    page = _template().render(loads=loads, problems=problems, rejects=rejects, assertions=ASSERTIONS)
    path = home.root / "reports" / f"load-{load_id}.html"
    with atomically(path) as draft:
        draft.write_text(page, "utf-8")
    return path


def _template() -> Template:
    loader = PackageLoader("care_etl", "analytics")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters |= {"number": "{:,}".format, "percent": "{:.1%}".format}
    return pages.get_template("report.html")


def _top_problems(loads: list[dict[str, Any]], titles: dict[str, str]) -> list[TopProblem]:
    this, *earlier = loads
    top = sorted(this["problem"].items(), key=lambda item: (-item[1], item[0]))[:_PROBLEMS_SHOWN]

    def share(code: str, among: list[dict[str, Any]]) -> float:
        patients = sum(load["patients"] for load in among)
        return min(sum(load["problem"][code] for load in among) / patients, 1) if patients else 0

    return [TopProblem(code, titles[code], n, share(code, [this]), share(code, earlier)) for code, n in top]
