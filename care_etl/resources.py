"""Finds the data files that ship with the package, and the ones that a site lays over them."""

import csv
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from care_etl.errors import CareEtlError


@cache
def shipped(folder: str) -> Path:
    """`models`, `sql`, `fhir_mappings` or `dags`: inside the package in a wheel, beside it in a checkout."""
    package = Path(str(files("care_etl")))
    packed = package / "_shipped" / folder
    return packed if packed.is_dir() else package.parent / folder


def read_tsv(path: Path, *columns: str) -> Iterator[tuple[str, ...]]:
    """The named columns of each row. Missing trailing cells are empty, and `#` starts a comment line."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as lines:
            kept = (line for line in lines if line.strip() and not line.startswith("#"))
            rows = csv.DictReader(kept, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
            if missing := [column for column in columns if column not in (rows.fieldnames or columns)]:
                raise CareEtlError(f"{path} has no column {missing[0]!r}. Give it the header: {'<TAB>'.join(columns)}")
            for row in rows:
                yield tuple(row[column].strip() for column in columns)
    except UnicodeDecodeError:
        raise CareEtlError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@dataclass(frozen=True)
class ModelFiles:
    """The shipped `models/` under any overlays. An overlay's weights replace ours; its lists extend ours."""

    overlays: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        # Laid over itself, every shipped cue and term would count as a site's, and overrule the models.
        others = tuple(folder for folder in self.overlays if folder.resolve() != shipped("models").resolve())
        object.__setattr__(self, "overlays", others)

    @property
    def folders(self) -> tuple[Path, ...]:
        return (shipped("models"), *self.overlays)

    def all(self, *patterns: str) -> list[Path]:
        return [path for folder in self.folders for pattern in patterns for path in sorted(folder.glob(pattern))]

    def weights(self, name: str) -> Path:
        if not (found := self.all(name)):
            raise CareEtlError(f"The model file {name} is missing from {self.folders[0]}. Reinstall care-etl.")
        return found[-1]

    def rows(self, pattern: str, *columns: str) -> Iterator[tuple[str, ...]]:
        """Shipped rows first, so that a site's row wins wherever rows go into a dict."""
        for path in self.all(pattern):
            yield from read_tsv(path, *columns)


def content_hash(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
