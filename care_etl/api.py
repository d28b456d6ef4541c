"""The Python API. `care_etl` exposes these names, and imports this module when one is first used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import pyarrow as pa
from msgspec.structs import asdict
from threadpoolctl import ThreadpoolController

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.publish.tables import MENTIONS
from care_etl.records import Concept, Identifier, LabelledNote, Relation
from care_etl.resources import ModelFiles
from care_etl.store.catalog import open_catalog
from care_etl.store.parquet import to_arrow

if TYPE_CHECKING:
    from care_etl.models import Models

_CONCEPT_COLUMNS = [column for column in MENTIONS.columns if not column.name.endswith("_key")]


@dataclass(frozen=True, repr=False)
class Annotation:
    """What a text holds. Offsets point into `text` as it was given, identifiers and all."""

    text: str
    identifiers: list[Identifier]
    concepts: list[Concept]
    relations: list[Relation]
    """Their `head` and `tail` are positions in `concepts`."""

    def __repr__(self) -> str:
        """It quotes nothing, as a repr ends up in logs."""
        counts = f"{len(self.identifiers)} identifiers, {len(self.concepts)} concepts, {len(self.relations)} relations"
        return f"<Annotation of {counts}>"

    def mentions(self) -> pa.Table:
        """The concepts, with the columns of the warehouse's `mentions` but for its keys."""
        return to_arrow(_CONCEPT_COLUMNS, [self._row(concept) for concept in self.concepts])

    def _row(self, concept: Concept) -> dict[str, object]:
        sentence_start, sentence_end = concept.sentence or (concept.start, concept.end)
        return asdict(concept) | {
            "start_char": concept.start,
            "end_char": concept.end,
            "text": self.text[concept.start : concept.end],
            "category": concept.label,
            "sentence_start": sentence_start,
            "sentence_end": sentence_end,
        }


def annotate_text(text: str, *, models: str | Path | None = None) -> Annotation:
    """Run a load's stages on one string, and store nothing. `models` is a folder to lay over the shipped ones."""
    from care_etl.annotate import annotate

    if models and not Path(models).is_dir():
        raise CareEtlError(f"{models} is not a folder of models.")
    files = ModelFiles((Path(models).resolve(),) if models else ())
    with _thread_pools().limit(limits=1, user_api="blas"):  # the matrices are small, so other threads would only spin
        note = annotate(LabelledNote("", text), _models(files))
    return Annotation(text, note.phi, note.concepts, note.relations)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _models(files: ModelFiles) -> "Models":
    from care_etl.models import Models  # a second's import, which a reader of tables is spared

    return Models(files)


class Warehouse:
    """Reads a home's tables as Arrow; add `.to_pandas()` for a DataFrame. Each call sees the latest load."""

    def __init__(self, home: str | Path | None = None) -> None:
        self._home = Home.at(home)

    def query(self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> pa.Table:
        """The result of a SELECT. `parameters` fill the query's `?` or `$name` places."""
        with open_catalog(self._home) as con:
            try:
                return con.sql(sql, params=parameters).to_arrow_table()
            except duckdb.Error as error:
                raise CareEtlError(f"The query failed. {error}") from None

    def table(self, name: str) -> pa.Table:
        return self.query("FROM query_table(?)", [name])

    def table_names(self) -> list[str]:
        return list(self.query("SHOW TABLES")["name"].to_pylist())
