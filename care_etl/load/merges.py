"""Follows merges of patients to the one who survives."""

from care_etl.store.duck import Connection
from care_etl.store.parquet import to_arrow
from care_etl.store.vault_tables import MERGES


class Merges:
    def __init__(self, con: Connection) -> None:
        held = con.sql("SELECT merged_key, patient_key, patient_id FROM merges").fetchall()
        self.into = {merged: (key, patient_id) for merged, key, patient_id in held}

    def survivor(self, key: str, patient_id: str = "") -> tuple[str, str]:
        while key in self.into:
            key, patient_id = self.into[key]
        return key, patient_id


def resolve_merges(con: Connection) -> None:
    """Makes the tables `survivors`, for every merged patient, and `new_merges`, for those of this load.

    Merging joins the two patients' whole groups, so a chain or a loop of merges ends at one survivor.
    """
    merges, new = Merges(con), []
    staged = "SELECT merged_key, patient_key, patient_id FROM staged_merges GROUP BY ALL ORDER BY min(position)"
    for merged, *target in con.sql(staged).fetchall():
        (merged, _), kept = merges.survivor(merged), merges.survivor(*target)
        if merged != kept[0]:
            merges.into[merged] = kept
            new.append(merged)
    names = [column.name for column in MERGES.columns]
    for name, keys in (("survivors", merges.into), ("new_merges", new)):
        rows = [dict(zip(names, (key, *merges.survivor(key)), strict=True)) for key in keys]
        con.register(name, to_arrow(MERGES.columns, rows))
