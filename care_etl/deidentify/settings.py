"""The `[deidentify]` table of the settings."""

from typing import Literal

from msgspec import Struct

from care_etl.sources.settings import DateOrder


class DeidentifySettings(Struct, forbid_unknown_fields=True, frozen=True):
    dates: Literal["shift", "year"] = "shift"
    date_order: DateOrder | None = None
    """How the notes' text writes 01/02/2024. If not set, each patient's other dates decide."""
    surrogates: bool = False
