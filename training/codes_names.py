"""Gathers the names of problems from the code set, public terminologies and the project's terms."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from care_etl.coding.terminology import Terminology
from training.data import table

SOURCES = ("term", "title", "inclusion", "index", "reference", "neoplasm", "nlm", "ontology")
_BRACKETED = re.compile(r"\bNEC\b|\([^()]*\)|\[[^\]]*\]")
_WITHOUT = re.compile(r"\b(?:without|not (?:specified|intractable|elsewhere)|uncomplicated)\b[^,]*", re.IGNORECASE)
_ENCOUNTER = re.compile(
    r", initial encounter.*|\bunspecified (?:site|part|type|cause|organism|severity|region|degree|level)\b"
)
_ALTERNATIVES = re.compile(r", | or ")
_NEOPLASMS = {
    "malignant_primary": ("malignant neoplasm", "carcinoma"),
    "malignant_secondary": ("metastasis",),
    "in_situ": ("carcinoma in situ",),
    "benign": ("benign neoplasm",),
    "unspecified": ("neoplasm",),
}


class Name(NamedTuple):
    text: str
    code: str
    source: str


def essential(title: str) -> str:
    """ICD-10-CM gives a code whether or not the note has the words in brackets, or says what is absent."""
    return _WITHOUT.sub("", _ENCOUNTER.sub("", _BRACKETED.sub("", title)))


def _readings(path: str) -> Iterator[str]:
    """Each level of an index entry lists its alternatives: "Effusion|pericardium, pericardial"."""
    levels = [[word for word in _ALTERNATIVES.split(level) if word] or [""] for level in essential(path).split("|")]
    return (" ".join(choice) for choice in islice(product(*levels), 8))


def _alphabetic_index() -> Iterator[Name]:
    rows = list(table("terminology/icd10cm_index_fy2017"))
    for row in rows:
        row["path"] = row["path"].replace("Fracture, traumatic", "Fracture").replace(", as cause of", " (").lower()
    code_of = {text: row["code"] for row in reversed(rows) if row["code"] for text in _readings(row["path"])}
    for row in rows:
        if code := row["code"] or code_of.get(
            " ".join((row["see"] or row["see_also"]).lower().replace(",", "").split())
        ):
            source = "index" if row["code"] else "reference"
            yield from (Name(text, code, source) for text in _readings(row["path"].split(" (")[0]))


def _neoplasm_table() -> Iterator[Name]:
    for row in table("terminology/icd10cm_neoplasm_2024"):
        for site in _readings(row["path"].partition("|")[2]):
            for column, kinds in _NEOPLASMS.items():
                yield from (Name(f"{kind} {site}", row[column], "neoplasm") for kind in kinds if row[column])


def _ontologies() -> Iterator[Name]:
    """Mondo and the Disease Ontology map to codes, and lend them to their own and MeSH's synonyms."""
    codes = defaultdict(set)
    for row in table("terminology/doid_xrefs"):
        if row["xref"].startswith("ICD10CM:"):
            codes[row["doid"]].add(row["xref"].partition(":")[2])
    named = defaultdict(set)
    for row in table("terminology/doid_terms"):
        if row["kind"] in ("label", "exact"):
            named[row["term"].lower()] |= codes[row["doid"]]
    for row in table("terminology/mondo_xrefs"):
        if row["xref"].startswith("ICD10CM:"):
            named[row["label"].lower()].add(row["xref"].partition(":")[2])
    for row in table("terminology/mesh_diseases"):
        for term in row["entry_terms"].lower().split("|"):
            named[term] = named[term] or named[row["heading"].lower()]
    # A short synonym here is an abbreviation, which a note may well use for something else.
    yield from (
        Name(text, code, "ontology") for text, found in named.items() if len(text) > 6 for code in sorted(found)
    )


def known_names(terminology: Terminology) -> Iterator[Name]:
    """The codes are as the sources give them: some are headers, and some are long withdrawn."""
    for term in terminology.terms:
        yield from (Name(phrase, term.code, "term") for phrase in term.phrases)
    for code, listing in terminology.code_set.under().items():
        if len(code) < 8 or not code[-1].isalpha():
            yield Name(essential(listing.title), code, "title")
    for row in table("terminology/icd10cm_tabular_notes"):
        if row["kind"] in ("inclusionTerm", "includes"):
            yield Name(essential(row["text"]), row["code"], "inclusion")
    for row in table("terminology/nlm_conditions"):
        if row["is_procedure"] == "0" and "|" not in row["icd10cm"]:
            texts = [row["primary_name"], row["consumer_name"], *row["synonyms"].split("|")]
            yield from (Name(essential(text), row["icd10cm"], "nlm") for text in texts if len(text) > 3)
    yield from _alphabetic_index()
    yield from _neoplasm_table()
    yield from _ontologies()
