"""A site's folder: its settings, vault, warehouse and exports."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from care_etl.resources import ModelFiles
from care_etl.retrain.site_models import SiteModels
from care_etl.settings import Settings, read_settings

DEFAULT_HOME = "care-etl-data"


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def at(cls, folder: str | Path | None = None) -> "Home":
        return cls(Path(folder or os.environ.get("CARE_ETL_HOME") or DEFAULT_HOME).expanduser().resolve())

    @property
    def vault(self) -> Path:
        return self.root / "vault"

    @property
    def work(self) -> Path:
        """Unfinished loads and spill files, which hold raw text."""
        return self.vault / "work"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse"

    @property
    def catalog(self) -> Path:
        return self.warehouse / "warehouse.duckdb"

    @property
    def exports(self) -> Path:
        return self.root / "exports"

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.root / "care-etl.toml")

    @property
    def site_models(self) -> SiteModels:
        return SiteModels(self.vault / "models", ModelFiles((self.root / "models",)))

    @property
    def model_files(self) -> ModelFiles:
        return self.site_models.files

    def create(self) -> None:
        self.root.mkdir(0o750, parents=True, exist_ok=True)
        for folder, mode in ((self.vault, 0o700), (self.work, 0o700), (self.warehouse, 0o750), (self.exports, 0o750)):
            folder.mkdir(mode, exist_ok=True)
            folder.chmod(folder.stat().st_mode & ~(0o777 ^ mode))
