"""The `[deidentify]` table of the settings."""

from typing import Literal

from msgspec import Struct


class DeidentifySettings(Struct, forbid_unknown_fields=True, frozen=True):
    dates: Literal["shift", "year"] = "shift"
