"""Learns which code a site means by a phrase, where the coder keeps giving another."""

from collections import Counter, defaultdict
from pathlib import Path

from care_etl.coding.coder import Coder
from care_etl.learning.reading import Reading

_LEAST_NOTES = 2  # one note may have had its own reason


class TermLearner:
    def __init__(self, coder: Coder) -> None:
        self._coder = coder
        self._meant: dict[str, set[str]] = defaultdict(set)
        self._notes_miscoded: Counter[str] = Counter()

    def add(self, reading: Reading) -> None:
        """`reading` holds gold codes, which this overwrites."""
        coded = [
            (concept, concept.code) for concept in reading.concepts if concept.is_patients_problem and concept.code
        ]
        if not coded:
            return
        self._coder(reading)
        miscoded = set()
        for concept, code in coded:
            phrase = " ".join(reading.document.text[concept.start : concept.end].lower().split())
            self._meant[phrase].add(code)
            if concept.code != code and "[" not in phrase and "|" not in phrase:
                miscoded.add(phrase)
        self._notes_miscoded.update(miscoded)

    def terms(self) -> dict[str, str]:
        """A phrase with two meanings is left to the coder, which reads its context."""
        learned = (phrase for phrase, notes in self._notes_miscoded.items() if notes >= _LEAST_NOTES)
        return {phrase: min(self._meant[phrase]) for phrase in sorted(learned) if len(self._meant[phrase]) == 1}


def write_terms(folder: Path, terms: dict[str, str]) -> None:
    """In the form of a site's own terms file."""
    (folder / "terms").mkdir()
    rows = "".join(f"{code}\t\t{phrase}\n" for phrase, code in terms.items())
    (folder / "terms" / "learned.tsv").write_text("code\tname\tterms\n" + rows, "utf-8")
