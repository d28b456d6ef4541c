"""Imports a site's own UMLS release: its terms with their categories, and SNOMED CT concepts for ICD-10-CM codes."""

import gzip
from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from care_etl.coding.code_set import CODE
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.store.files import atomically
from care_etl.systems.knowledge import LONGEST_TERM, TERM_KINDS, UMLS_FILE, TermTable, term_key
from care_etl.text.tokens import words_of

# Thesis 4.2.1, and the body parts that its look-up reads.
_SEMANTIC_TYPES = {
    "symptom": "T184",
    "disease": "T046 T047 T048 T049 T019 T020 T037 T190 T191 T005 T007",
    "treatment": "T061 T074 T110 T121 T122 T195 T200 T203",
    "test": "T059 T060 T201 T032",
    "substance": "T131",
    "practitioner": "T091 T097",
    "result": "T034 T033",
    "anatomy": "T023 T029 T030",
}
KINDS_OF_TYPES = {code: kind for kind, codes in _SEMANTIC_TYPES.items() for code in codes.split()}
_COLUMNS = {"MRCONSO": 18, "MRSTY": 6}


class Imported(NamedTuple):
    terms: int
    codes: int


def import_umls(folder: Path, home: Home) -> Imported:
    """Nothing is written until both files have been read whole."""
    ranks: dict[str, int] = {}
    for concept, semantic_type, *_ in _rows(folder, "MRSTY"):
        if kind := KINDS_OF_TYPES.get(semantic_type):
            ranks[concept] = min(TERM_KINDS.index(kind), ranks.get(concept, len(TERM_KINDS)))
    keys, key_ranks = array("Q"), array("B")
    icd: dict[str, set[str]] = defaultdict(set)
    snomed: dict[str, dict[str, str]] = defaultdict(dict)
    for concept, language, *_, source, term_type, code, term, _, suppressed, _ in _rows(folder, "MRCONSO"):
        if language != "ENG" or suppressed != "N" or concept not in ranks:
            continue
        if len(words := words_of(term)) <= LONGEST_TERM:
            keys.append(term_key(words))
            key_ranks.append(ranks[concept])
        if source == "ICD10CM" and term_type in ("PT", "HT") and CODE.fullmatch(code):
            icd[code].add(concept)
        elif source == "SNOMEDCT_US" and term_type == "PT":
            snomed[concept][code] = " ".join(term.split())
    if not keys:
        raise CareEtlError(f"{folder} has no English term of a clinical semantic type. Use a fuller UMLS subset.")
    return Imported(_write_terms(np.array(keys), np.array(key_ranks), home), _write_codes(icd, snomed, home))


def _rows(folder: Path, name: str) -> Iterator[list[str]]:
    if not (path := next(filter(Path.is_file, (folder / f"{name}.RRF", folder / f"{name}.RRF.gz")), None)):
        raise CareEtlError(f"{folder} has no {name}.RRF. Name the release's META folder.")
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if len(fields := line.split("|")[:-1]) != _COLUMNS[name]:
                    raise CareEtlError(f"{path}, line {number} has not {_COLUMNS[name]} columns. Unpack it again.")
                yield fields
    except (UnicodeDecodeError, gzip.BadGzipFile, EOFError):
        raise CareEtlError(f"{path} is not whole UTF-8 text. Unpack it again.") from None


def _write_terms(keys: np.ndarray, ranks: np.ndarray, home: Home) -> int:
    by_rank = np.argsort(ranks, kind="stable")
    distinct, firsts = np.unique(keys[by_rank], return_index=True)
    with atomically(home.root / "models" / UMLS_FILE) as draft, draft.open("wb") as file:
        TermTable(distinct, ranks[by_rank][firsts]).save(file)
    return len(distinct)


def _write_codes(icd: dict[str, set[str]], snomed: dict[str, dict[str, str]], home: Home) -> int:
    """A wrong code is worse than none, so a code with several SNOMED CT synonyms gets none."""
    lines = []
    for code, concepts in sorted(icd.items()):
        synonyms = {number: name for concept in concepts for number, name in snomed[concept].items()}
        if len(synonyms) == 1:
            lines.append("\t".join([code, *synonyms.popitem()]) + "\n")
    with atomically(home.root / "fhir_mappings" / "snomed-umls.tsv") as draft:
        draft.write_text("".join(["code\tconcept_id\tdisplay\n", *lines]), "utf-8")
    return len(lines)
