"""What is known of a code: its title, its short name, its chapter, and whether it may be sent."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from care_etl.coding.code_set import CODE, CODE_SET_FILE, CodeSet, dotted
from care_etl.coding.words import Words, spellings
from care_etl.errors import CareEtlError
from care_etl.resources import ModelFiles, read_tsv

CODING_FILES = ("code*", "terms/*.tsv", "abbreviations.tsv")
"""Every file that decides a code."""

_CHAPTERS = {
    "A00": "Certain infectious and parasitic diseases",
    "C00": "Neoplasms",
    "D50": "Diseases of the blood and blood-forming organs and certain disorders involving the immune mechanism",
    "E00": "Endocrine, nutritional and metabolic diseases",
    "F00": "Mental, behavioral and neurodevelopmental disorders",
    "G00": "Diseases of the nervous system",
    "H00": "Diseases of the eye and adnexa",
    "H60": "Diseases of the ear and mastoid process",
    "I00": "Diseases of the circulatory system",
    "J00": "Diseases of the respiratory system",
    "K00": "Diseases of the digestive system",
    "L00": "Diseases of the skin and subcutaneous tissue",
    "M00": "Diseases of the musculoskeletal system and connective tissue",
    "N00": "Diseases of the genitourinary system",
    "O00": "Pregnancy, childbirth and the puerperium",
    "P00": "Certain conditions originating in the perinatal period",
    "Q00": "Congenital malformations, deformations and chromosomal abnormalities",
    "R00": "Symptoms, signs and abnormal clinical and laboratory findings, not elsewhere classified",
    "S00": "Injury, poisoning and certain other consequences of external causes",
    "U00": "Codes for special purposes",
    "V00": "External causes of morbidity",
    "Z00": "Factors influencing health status and contact with health services",
}
_CHAPTER_STARTS = list(_CHAPTERS)
_CATCH_ALL = re.compile(r"\bother\b|not elsewhere classified", re.IGNORECASE)


class Term(NamedTuple):
    """A row of a terms file."""

    code: str
    name: str
    phrases: list[str]
    from_site: bool


class Match(NamedTuple):
    code: str
    title: str


class Terminology:
    """Each file is read when first needed."""

    def __init__(self, files: ModelFiles) -> None:
        self._files = files

    @cached_property
    def code_set(self) -> CodeSet:
        return CodeSet.load(self._files.weights(CODE_SET_FILE))

    @cached_property
    def words(self) -> Words:
        return Words(self._files)

    @cached_property
    def terms(self) -> list[Term]:
        """A site's rows come last."""
        terms = []
        for path in self._files.all("terms/*.tsv"):
            from_site = path.parent.parent != self._files.folders[0]
            for code, name, phrases in read_tsv(path, "code", "name", "terms"):
                listed = list(filter(None, map(str.strip, phrases.split("|"))))
                terms.append(Term(self.checked(code, path) if from_site else code, name, listed, from_site))
        return terms

    @cached_property
    def overrides(self) -> dict[str, str]:
        """A site's replacement for a code; an empty one leaves the mention uncoded."""
        return {
            self.checked(code, path): self.checked(replacement, path)
            for path in self._files.all("code_overrides.tsv")
            for code, replacement in read_tsv(path, "code", "replacement")
        }

    def checked(self, code: str, path: Path) -> str:
        """A code from a site's file, with its point. It may be empty."""
        if code and not self.title(dotted(code)):
            raise CareEtlError(
                f"{path} has the code {code[:12]!r}, which is not in ICD-10-CM. "
                "Correct it, or load a newer release with `care-etl import-icd10cm`."
            )
        return dotted(code)

    @cached_property
    def _terms_by_code(self) -> dict[str, list[Term]]:
        by_code = defaultdict(list)
        for term in self.terms:
            if term.name:
                by_code[term.code].append(term)
        return dict(by_code)

    @cached_property
    def _withdrawn(self) -> frozenset[str]:
        return frozenset(code for (code,) in self._files.rows("codes_withdrawn.tsv", "code"))

    def title(self, code: str) -> str | None:
        listing = self.code_set.get(code)
        return listing.title if listing else None

    def name(self, code: str) -> str:
        """What a clinician would write on a list. A code that holds several problems goes by its title."""
        title, terms = self.title(code) or code, self._terms_by_code.get(code, [])
        if terms and (terms[-1].from_site or (len(terms) == 1 and not _CATCH_ALL.search(title))):
            return terms[-1].name
        titled, is_one_problem = set(self.words.stems(title)), not _CATCH_ALL.search(title) and " and " not in title
        for term in terms:
            named = set(self.words.stems(term.name))
            if named == titled or (is_one_problem and term is terms[0] and named < titled):
                return term.name
        return title

    def is_billable(self, code: str) -> bool:
        listing = self.code_set.get(code)
        return listing is not None and listing.billable and code not in self._withdrawn

    def chapter(self, code: str) -> str | None:
        """The title of the code's chapter."""
        return _CHAPTERS[_CHAPTER_STARTS[bisect_right(_CHAPTER_STARTS, code) - 1]] if self.title(code) else None

    @cached_property
    def _searchable(self) -> list[tuple[str, str]]:
        """Each name with a space before every word, and its code; terms before titles, and short before long."""
        terms = [(phrase, term.code) for term in self.terms for phrase in (term.name, *term.phrases)]
        titles = [(listing.title, code) for code, listing in self.code_set.under().items() if listing.billable]
        marks = str.maketrans("-([/", "    ")
        return [
            (" " + name.lower().translate(marks), code)
            for names in (terms, titles)
            for name, code in sorted(names, key=lambda pair: len(pair[0]))
        ]

    def search(self, text: str, limit: int = 20) -> list[Match]:
        """Billable codes that start with `text`, then those with a name in which each of its words starts a word."""
        prefix = dotted(text.strip())
        codes = list(self.code_set.under(prefix)) if CODE.fullmatch(prefix) else []
        names = self._searchable if (starts := {" " + word for word in spellings(text)}) else []
        for start in starts:
            names = [pair for pair in names if start in pair[0]]
        matches: list[Match] = []
        for code in dict.fromkeys(codes + [code for _, code in names]):
            if len(matches) < limit and self.is_billable(code):
                matches.append(Match(code, self.title(code) or code))
        return matches
