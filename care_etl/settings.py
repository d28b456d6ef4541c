"""`HOME/care-etl.toml`. Every setting has a default."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from care_etl.deidentify.settings import DeidentifySettings
from care_etl.errors import CareEtlError
from care_etl.export.settings import Target, TargetName
from care_etl.sources.settings import SourceSettings


class LoadSettings(Struct, forbid_unknown_fields=True):
    inputs: list[str] = []
    """What the DAG loads when a run names nothing."""
    workers: Annotated[int, Meta(ge=1)] | None = None
    """Processes for `care-etl run`; by default one for each core."""
    max_rejected_share: Annotated[float, Meta(ge=0, le=1)] = 0.05
    tolerated_rejects: Annotated[int, Meta(ge=0)] = 10
    """A load fails when its rejects exceed both this number and the share."""
    include_drafts: bool = False
    exclude_note_types: list[str] = []
    exclude_patients: list[str] = []
    retention_days: Annotated[float, Meta(ge=0)] = 7
    """How long a load can still be rolled back to, and its files are kept, once a later one has replaced it."""
    abandoned_after_hours: Annotated[float, Meta(gt=0)] = 48
    """A DAG's unpublished load is removed when no task has worked on it for this long."""


class Settings(Struct, forbid_unknown_fields=True):
    sources: SourceSettings = field(default_factory=SourceSettings)
    load: LoadSettings = field(default_factory=LoadSettings)
    deidentify: DeidentifySettings = field(default_factory=DeidentifySettings)
    targets: dict[TargetName, Target] = {}


def read_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Settings)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CareEtlError(
            f"{path} cannot be used: {error}. Correct it; docs/settings.md lists the settings."
        ) from None
