"""Builds `ontology.npz`: hashed terms of open terminologies, which stand in for the UMLS in the published systems."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from care_etl.resources import ModelFiles
from care_etl.systems.knowledge import LONGEST_TERM, OPEN_TERMS_FILE, TERM_KINDS, TermTable, term_key
from care_etl.systems.umls import KINDS_OF_TYPES
from care_etl.text.tokens import words_of
from training import data

_SIGNS_AND_SYMPTOMS = "C23.888"


def _medmentions() -> Iterator[tuple[str, str]]:
    """Each phrase by the semantic type that its annotators gave it most often."""
    types: dict[str, Counter[str]] = defaultdict(Counter)
    for record in data.records("external/medmentions_devtest"):
        for span in record["spans"]:
            types[record["text"][span["start"] : span["end"]].lower()][span["label"]] += 1
    for phrase, counts in types.items():
        if kind := KINDS_OF_TYPES.get(counts.most_common(1)[0][0]):
            yield kind, phrase


def _terms() -> Iterator[tuple[str, str]]:
    """Kinds and terms. Where sources differ, the later one wins."""
    yield from _medmentions()
    yield from (("disease", row["term"]) for row in data.table("terminology/doid_terms"))
    for row in data.table("terminology/nlm_conditions"):
        kind = "treatment" if row["is_procedure"] == "1" else "disease"
        yield from ((kind, term) for term in (row["primary_name"], *row.get("synonyms", "").split("|")))
    for row in data.table("terminology/mesh_diseases"):
        kind = "symptom" if _SIGNS_AND_SYMPTOMS in row["tree_numbers"] else "disease"
        yield from ((kind, term) for term in (row["heading"], *row["entry_terms"].split("|")))
    yield from (("test", row["label"]) for row in data.table("terminology/lab_names"))
    yield from (("treatment", row["name"]) for row in data.table("terminology/drug_names"))
    yield from (("treatment" if kind == "drug" else kind, term) for kind, term in data.vocabulary())
    for code, terms in ModelFiles().rows("terms/*.tsv", "code", "terms"):
        yield from (("symptom" if code.startswith("R") else "disease", term) for term in terms.split("|"))


def build(out: Path) -> None:
    phrases = ((words_of(term), kind) for kind, term in _terms())
    kinds = {term_key(words): TERM_KINDS.index(kind) for words, kind in phrases if 0 < len(words) <= LONGEST_TERM}
    keys = sorted(kinds)
    TermTable(np.array(keys, np.uint64), np.array([kinds[key] for key in keys], np.uint8)).save(out / OPEN_TERMS_FILE)
    print(f"ontology: {len(keys):,} terms")
