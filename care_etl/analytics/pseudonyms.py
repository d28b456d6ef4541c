"""Gives the rows of a site's own table the warehouse's patient keys and date shifts."""

from collections.abc import Sequence
from dataclasses import dataclass

from care_etl.chart import Chart
from care_etl.deidentify.date_shifts import DateShifts
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.load.merges import Merges
from care_etl.sources.records import RowFault
from care_etl.sources.values import Values
from care_etl.store.keys import Keys
from care_etl.store.schema import PATIENT_KEY, Column
from care_etl.store.snapshot import open_snapshot, published_manifest
from care_etl.store.vault_tables import MERGES, PURGED


@dataclass(frozen=True)
class Layout:
    """The columns to carry over. Any other is dropped, since it may identify someone."""

    patient: str
    dates: Sequence[str]
    kept: Sequence[str]

    def __post_init__(self) -> None:
        names = [name.casefold() for name in (*self.dates, *self.kept)]
        if len(set(names)) < len(names) or {self.patient.casefold(), PATIENT_KEY.name} & set(names):
            raise CareEtlError("Name each column once, and neither the patient's nor patient_key in --date or --keep.")

    @property
    def inputs(self) -> list[str]:
        return [self.patient, *self.dates, *self.kept]

    @property
    def outputs(self) -> list[Column]:
        dates = [Column(name, "DATE", "Shifted.") for name in self.dates]
        return [PATIENT_KEY, *dates, *(Column(name, "VARCHAR", "As it was given.") for name in self.kept)]


class Pseudonymizer:
    def __init__(self, home: Home, layout: Layout) -> None:
        manifest, self._keys = published_manifest(home), Keys.of(home)
        if manifest.key_fingerprint != self._keys.fingerprint:
            raise CareEtlError("CARE_ETL_KEY is not this warehouse's key, so no row would match. Correct or unset it.")
        with open_snapshot(home, manifest, MERGES, PURGED) as con:
            self._merges = Merges(con)
            self._barred = {key for (key,) in con.sql("FROM purged").fetchall()}
        self._barred.update(map(self._key, home.settings.load.exclude_patients))
        self._settings, self._layout = home.settings.deidentify, layout

    def __call__(self, values: Values) -> dict[str, object] | None:
        """None for a purged or excluded patient. Ids and dates are read exactly as a load reads them."""
        if not (patient_id := values.id(self._layout.patient)):
            raise RowFault("missing_patient_id", f"it has no {self._layout.patient}. Fill it in or remove the row.")
        if (key := self._key(patient_id)) in self._barred:
            return None
        shifts = DateShifts(Chart(key, None), self._keys.date_shift(key), self._settings)
        return {
            PATIENT_KEY.name: key,
            **{name: (day := values.day(name)) and shifts.in_column(day) for name in self._layout.dates},
            **{name: values.short(name) for name in self._layout.kept},
        }

    def _key(self, patient_id: str) -> str:
        return self._merges.survivor(self._keys.patient(patient_id))[0]
