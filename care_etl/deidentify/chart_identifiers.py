"""All that is known to identify one patient, gathered from the whole chart and then looked for in each text."""

import re
from collections.abc import Sequence

from care_etl.deidentify.listed_terms import ListedTerms
from care_etl.deidentify.names import Names
from care_etl.deidentify.numbers import Numbers, digits_of
from care_etl.deidentify.old_age import latest_day, old_years
from care_etl.deidentify.spans import NAMES, tidied
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.deidentify.words import Phrases, Typos, Words, word_before
from care_etl.records import Identifier, IdentifierClass
from care_etl.sources.rows import NoteRow, PatientRow

_ADDRESS_PARTS = re.compile(r"[,\n^]")
_SHORTEST_CODE = 6  # shorter ones are as likely to be a dose or a count


class ChartIdentifiers:
    def __init__(self, known: Sequence[NoteRow | PatientRow], vocabulary: Vocabulary, listed: ListedTerms) -> None:
        self._vocabulary, self._listed = vocabulary, listed
        self._names, self._numbers = Names(vocabulary), Numbers(vocabulary)
        self._known_names, self._known_phrases = Names(vocabulary), Phrases[IdentifierClass]()
        self._phrases, self._street_typos = Phrases[IdentifierClass](), Typos()
        self._learnt: set[tuple[str, IdentifierClass, bool]] = set()
        self._today = latest_day(known)
        births = {row.birth_date for row in known if row.birth_date}
        self._birth_years = {birth.year for birth in births}
        for birth in births:
            for spelling in ("%Y%m%d", "%m%d%Y", "%d%m%Y", "%m%d%y", "%d%m%y"):
                self._numbers.add(birth.strftime(spelling), "date")
        for name in _values(known, "patient_name"):
            self._add_known_name(Words(name).folded)
        for mrn in _values(known, "mrn"):
            self._numbers.add(mrn, "id", with_typos=True)
            self._add_code(mrn, shortest=4)
        for phone in _values(known, "phone"):
            self._numbers.add(phone, "phone", with_typos=True)
        for address in _values(known, "address"):
            self._add_address(address)
        for code in _values(known, "patient_id", "note_id", "encounter_id"):
            self._add_code(code, _SHORTEST_CODE)

    def _add_known_name(self, parts: list[str]) -> None:
        self._known_names.add_known(parts)
        if len(parts) > 1:  # as in a user name, or O'Neil typed as ONeil
            joined = {a + b for a in parts[:8] for b in parts[:8] if a != b and len(a + b) > 4}
            for word in sorted(word for word in joined if not self._vocabulary.usage(word).is_ordinary):
                self._known_phrases.add([word], "patient")

    def _add_code(self, code: str, shortest: int) -> None:
        if code.isdecimal():
            if len(digits_of(code)) >= shortest:
                self._numbers.add(code, "id")
                self._known_phrases.add([code] if code.startswith("0") else [], "id")
        elif len("".join(folded := Words(code).folded)) >= shortest and any(map(str.isdigit, code)):
            self._known_phrases.add(folded, "id")

    def _add_address(self, address: str) -> None:
        self._add_place(Words(address).folded, "location", self._known_phrases)
        for part in _ADDRESS_PARTS.split(address):
            folded = Words(part).folded
            self._add_place(folded, "location", self._known_phrases)
            if len(folded) > 2 and folded[0].isdecimal():  # the street's type may be cut short, or its number left out
                self._known_phrases.add(folded[:-1], "location")
                self._known_phrases.add(folded[1:], "location")
            if folded and len(folded[-1]) == 5 and folded[-1].isdecimal():
                self._numbers.add(folded[-1], "location")
            for word in folded:
                if len(word) > 5 and word.isalpha() and not self._vocabulary.usage(word).is_ordinary:
                    self._street_typos.add(word)

    def _add_place(self, folded: list[str], label: IdentifierClass, phrases: Phrases[IdentifierClass]) -> None:
        usages = {word: self._vocabulary.usage(word) for word in folded}
        proper = [word for word in folded if len(word) > 3 and word.isalpha() and not usages[word].is_ordinary]
        for word in proper:
            phrases.add([word], label)
        if len(folded) > 1 and (proper or any(not usage.is_medical and len(w) > 2 for w, usage in usages.items())):
            phrases.add(folded, label)

    def learn(self, text: str, found: list[Identifier]) -> None:
        """Take in what a note gave away by itself."""
        for span in found:
            if span.label not in ("date", "age"):
                is_titled = span.label in NAMES and word_before(text, span.start) in self._vocabulary.titles
                if (sighting := (text[span.start : span.end], span.label, is_titled)) not in self._learnt:
                    self._learnt.add(sighting)
                    self._learn(*sighting)

    def _learn(self, spelling: str, label: IdentifierClass, is_titled: bool) -> None:
        folded = Words(spelling).folded
        if label in NAMES:
            self._names.add_found(folded, label, is_titled=is_titled)
        elif label in ("hospital", "location"):
            self._add_place(folded, label, self._phrases)
        elif len(digits_of(spelling)) >= _SHORTEST_CODE:
            self._numbers.add(spelling, label)
        elif len("".join(folded)) >= _SHORTEST_CODE and not spelling.isalpha() and not "".join(folded).isdecimal():
            self._phrases.add(folded, label)

    def find(self, text: str, found: list[Identifier]) -> list[Identifier]:
        """All that must go from `text`, given what was `found` in it. Known identifiers outrank terms to keep."""
        words = Words(text)
        settled = {position for span in found for position in words.touched_by(span)}
        inferred = [
            *self._names.find(words, settled),
            *self._listed.find(words, settled),
            *self._in(words, self._phrases, settled),
        ]
        certain = [
            *self._known_names.find(words, settled),
            *self._in(words, self._known_phrases, settled),
            *self._misspelt_places(words),
            *self._numbers.find(words, settled),
            *old_years(text, self._today, self._birth_years, self._vocabulary),
        ]
        more = [*certain, *(span for span in inferred if not self._listed.keeps(text, span))]
        return tidied(text, [*found, *more], self._vocabulary) if more else found

    def _in(self, words: Words, phrases: Phrases[IdentifierClass], settled: set[int]) -> list[Identifier]:
        return [
            words.identifier(positions, label)
            for positions, label in phrases.find(words)
            if not settled.issuperset(positions)
            if len(positions) > 1 or not self._names.is_eponym(words, positions.start)
        ]

    def _misspelt_places(self, words: Words) -> list[Identifier]:
        near = filter(self._street_typos.meant_by, set(words.folded)) if self._street_typos else ()
        slips = {word for word in near if not self._vocabulary.usage(word).is_ordinary}
        positions = words.positions_in(slips) if slips else ()
        return [words.identifier(range(position, position + 1), "location") for position in positions]


def _values(known: Sequence[NoteRow | PatientRow], *fields: str) -> list[str]:
    cells = {getattr(row, field, None) or "" for row in known for field in fields}
    return sorted({value for cell in cells for value in cell.split("; ") if value})
