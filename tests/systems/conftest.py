import json

import pytest
from click.testing import CliRunner

from care_etl.cli import cli
from care_etl.systems.parsing import PARSER, has_parser

NOTE = """=== {number}
Mr. {{{patient}|patient}} was seen by Dr. {{{doctor}|doctor}} on {{3/{day}/2021|date}}.
He was given {{{drug}|med treats:1}} {{{day}0 mg|dose}} for {{{disease}|dis #1}}.
{{{drug}|med causes:2}} caused {{{symptom}|sym #2}}.
He denies {{{other}|sym absent}}.
A {{biopsy|test}} was done and he has {{{disease}|dis}}.
"""
PEOPLE = "Okafor Lindqvist Marchetti Dunleavy Takahashi Pellerin Rosenthal Abernathy".split()
DRUGS = "metformin lisinopril warfarin prednisone".split()
DISEASES = "diabetes hypertension gout asthma pneumonia".split()
SYMPTOMS = "nausea fever cough dizziness headache".split()


@pytest.fixture(scope="session")
def gold(tmp_path_factory):
    path = tmp_path_factory.mktemp("gold") / "gold.txt"
    notes = (
        NOTE.format(
            number=n,
            day=n + 1,
            patient=PEOPLE[n % 8],
            doctor=PEOPLE[(n + 3) % 8],
            drug=DRUGS[n % 4],
            disease=DISEASES[n % 5],
            symptom=SYMPTOMS[n % 5],
            other=SYMPTOMS[(n + 2) % 5],
        )
        for n in range(12)
    )
    path.write_text("".join(notes))
    return path


@pytest.fixture(scope="session")
def run():
    def invoke(*arguments, succeeds=True):
        result = CliRunner().invoke(cli, list(map(str, arguments)))
        assert (result.exit_code == 0) == succeeds, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def evaluate(run):
    """The rows, by their first two cells."""

    def rows(*arguments):
        printed = json.loads(run("evaluate", *arguments, "--format", "json").stdout)
        return {tuple(row.values())[:2]: row for row in printed}

    return rows


@pytest.fixture
def parser():
    if not has_parser():
        pytest.skip(f"needs spaCy's {PARSER}")


@pytest.fixture
def no_parser(monkeypatch):
    from care_etl.systems import parsing

    parsing._pipeline.cache_clear()
    monkeypatch.setattr(parsing, "PARSER", "a_parser_that_is_not_installed")
