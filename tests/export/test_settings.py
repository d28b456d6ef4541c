import subprocess
import sys

import pytest

from care_etl.export.run import target_names
from care_etl.resources import shipped


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ('[targets."../up"]', "targets"),
        ('[targets.t]\ncodes = ["cancer"]', "CANCER"),
        ('[targets.t]\ncodes = ["C96-C00"]', "low to high"),
        ('[targets.t]\ncodes = [""]', "matches no code"),
        ('[targets.t]\nformats = ["worklist"]', "identified"),
        ('[targets.default]\nidentity = "identified"', "name of its own"),
        ('[targets.t.server]\nurl = "http://registry.invalid/fhir"', "https://"),
        ('[targets.t.server]\nurl = "https://me:hunter2@registry.invalid"', "password"),
        ('[targets.t.server]\nurl = "https://registry.invalid"\ntoken = "hunter2"', "unknown field `token`"),
        ('[targets.t.server]\nurl = "https://registry.invalid"\nclient_id = "me"', "need token_url"),
    ],
)
def test_unsafe_or_mistaken_settings_are_refused(site, toml, complaint):
    site.configure(toml)
    output = site.cli("export", succeeds=False).output
    assert complaint in output and "hunter2" not in output


def test_the_examples_are_valid_and_only_the_pseudonymous_one_is_automatic(site):
    site.configure((shipped("sql").parent / "examples/care-etl.toml").read_text())
    assert target_names(site.home) == ["default", "heart-failure"]


def test_a_wrong_home_or_target_is_named_and_nothing_is_made(site, publish):
    assert "no warehouse" in site.cli("export", succeeds=False).output
    assert not site.root.exists()
    publish({"code": "I10"})
    assert "The targets are: default" in site.cli("export", "typo", succeeds=False).output


def test_the_dags_can_list_targets_without_heavy_imports():
    code = "import sys, care_etl.export.run; print({'duckdb', 'pyarrow', 'numpy', 'requests'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
