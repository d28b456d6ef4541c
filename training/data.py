"""The text that the models learn from. No `dev` file and nothing in `corpus/measuring` is read here."""

import gzip
import hashlib
import json
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from care_etl.evaluation.inline import parse_notes
from care_etl.records import LabelledNote
from care_etl.resources import read_tsv

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("CARE_ETL_TRAINING_DATA", ROOT.parent / "shared" / "data"))
CORPUS = ROOT / "training" / "corpus"
SEED = 20060526


def records(name: str) -> Iterator[dict[str, Any]]:
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def table(name: str) -> Iterator[dict[str, str]]:
    with gzip.open(DATA / f"{name}.tsv.gz", "rt", encoding="utf-8") as lines:
        columns = next(lines).rstrip("\n").split("\t")
        for line in lines:
            yield dict(zip(columns, line.rstrip("\n").split("\t"), strict=False))


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def unlabelled_texts(name: str) -> list[str]:
    return [record["text"] for record in records(f"unlabelled/{name}")]


def vocabulary() -> Iterator[tuple[str, str]]:
    """Model-written terms, each with its kind: drug, treatment, test or disease."""
    for kind, terms in read_tsv(CORPUS / "vocabulary.tsv", "kind", "terms"):
        yield from ((kind, term) for term in terms.split("|"))


def written_notes() -> list[LabelledNote]:
    """The project's own model-written notes."""
    batches = [*CORPUS.glob("written/*.txt"), *ROOT.glob("models/rehearsal/*.txt")]
    return [note for path in sorted(batches) for note in parse_notes(path.read_text("utf-8"))]


def public_notes() -> list[LabelledNote]:
    """Real reports: those that came labelled, and those whose labels the project keeps as offsets and a hash."""
    given = [row for name in ("dictated", "outpatient", "sentences") for row in records(f"labelled/train_{name}")]
    texts = {text_hash(text): text for name in ("mtsamples", "aci_bench", "vaers") for text in unlabelled_texts(name)}
    for path in sorted(CORPUS.glob("offsets/*.jsonl")):
        ours = map(json.loads, path.read_text("utf-8").splitlines())
        given += [{**row, "text": texts[row["hash"]]} for row in ours]
    return msgspec.convert(given, list[LabelledNote])


def labelled_notes() -> list[LabelledNote]:
    return public_notes() + written_notes()


def is_held_out(note: LabelledNote) -> bool:
    """One note in twenty is kept from the networks, to weigh and calibrate the layers above them."""
    return int(text_hash(note.text), 16) % 20 == 0
