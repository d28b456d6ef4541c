import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from care_etl.cli import cli
from care_etl.home import Home
from care_etl.models import load_models
from care_etl.resources import ModelFiles

ROOT = Path(__file__).resolve().parent.parent


class Site:
    """A home in a temporary folder, driven through the CLI."""

    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "home"
        self._files = 0

    @property
    def home(self):
        return Home.at(self.root)

    def configure(self, toml):
        self.root.mkdir(parents=True, exist_ok=True)
        (self.root / "care-etl.toml").write_text(toml)

    def cli(self, *arguments, succeeds=True):
        result = CliRunner().invoke(cli, [*map(str, arguments), "--home", str(self.root)])
        assert (result.exit_code == 0) == succeeds, result.output
        return result

    def write(self, *notes):
        """A CSV file of notes. `note_id` and `patient_id` may be left out."""
        self._files += 1
        rows = [{"note_id": f"{self._files}-{n}", "patient_id": "p1", **note} for n, note in enumerate(notes)]
        path = self.folder / f"notes-{self._files}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def load(self, *notes):
        return self.cli("run", self.write(*notes))

    def query(self, sql):
        return json.loads(self.cli("query", sql, "--format", "json").stdout)

    def column(self, sql):
        return [next(iter(row.values())) for row in self.query(sql)]


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    monkeypatch.delenv("CARE_ETL_HOME", raising=False)
    monkeypatch.delenv("CARE_ETL_KEY", raising=False)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(scope="session")
def make_site(tmp_path_factory):
    return lambda: Site(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="session")
def models():
    return load_models(ModelFiles(), "shipped")


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared beside the checkout")
    return folder
