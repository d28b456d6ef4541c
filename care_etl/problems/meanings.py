"""What a mention's code and words say about which problem it is."""

import re
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from care_etl.coding.abbreviations import Abbreviations
from care_etl.coding.terminology import Term, Terminology
from care_etl.coding.variants import Variants
from care_etl.coding.words import SIDES
from care_etl.problems.rules import Course, Cues, Family, LooseName, Rules, Stems
from care_etl.resources import ModelFiles

_CATCH_ALL = re.compile(r"\bother\b|not elsewhere classified", re.IGNORECASE)
_CODING_TALK = re.compile(
    r", (?:\w+ )?(?:unspecified|not specified|not elsewhere|encounter)(?! bronchus)[^,]*|,? without .*"
    r"|(?: of| in| at| with) unspecified (?:site|part|side|type|severity)(?=,|$)|\b[Uu]nspecified "
)
_NOT_IMPLIED = frozenset({"pain"})
"""Tenderness supports a code for pain, but it is a sign and not a kind of pain."""
_LONGEST_NAME = 120
_REMEMBERED = 100_000


class Identity(NamedTuple):
    """Mentions with equal identities are one problem."""

    root: str
    """The code without its side, or its family's plainest; empty for an uncoded problem."""
    variant: str
    """Which of the problems under that code, where it holds several."""
    side: str


@dataclass(frozen=True, eq=False, slots=True)
class Meaning:
    identity: Identity
    code: str | None
    name: str
    stems: Stems
    """The mention's own words, without side or degree."""
    named: Stems
    """The words of `name`."""
    implied: Stems
    """Both of those and what they imply: "sigmoid" implies "colon"."""
    course: Course
    loose_rule: LooseName | None
    """The rule that makes it a loose name."""
    specific_for: frozenset[LooseName]
    """The rules whose loose names may stand for it."""
    is_term: bool
    """Its name is a clinician's, and not a title or the note's words."""
    in_family: bool
    is_plain: bool
    is_flare: bool

    @property
    def is_cancer(self) -> bool:
        return self.code is not None and "C00" <= self.code < "D10"

    @property
    def is_vague(self) -> bool:
        return self.loose_rule is not None and self.loose_rule.reach == "note"


class _Name(NamedTuple):
    name: str
    variant: str
    is_term: bool


class _Code(NamedTuple):
    sideless: str
    side: str
    family: Family | None
    course: Course | None
    is_catch_all: bool
    terms: list[tuple[Term, list[Stems]]]
    loose_rules: list[LooseName]
    specific_for: list[LooseName]


class Meanings:
    def __init__(self, files: ModelFiles) -> None:
        self.terminology = Terminology(files)
        self._words, self._variants = self.terminology.words, Variants(self.terminology)
        self._abbreviations = Abbreviations(files, self.terminology)
        self._rules, self.cues = Rules(files, self._words), Cues(files)
        self._terms: dict[str, list[Term]] = defaultdict(list)
        self._code_of_phrase: dict[str, str] = {}
        for term in self.terminology.terms:
            self._code_of_phrase |= dict.fromkeys(map(str.lower, term.phrases), term.code)
            if term.name:
                self._terms[term.code].append(term)
        self._code, self.is_billable = cache(self._read_code), cache(self.terminology.is_billable)
        self._stems = lru_cache(_REMEMBERED)(self._read_stems)
        self.of = lru_cache(_REMEMBERED)(self._of)
        self.denied = lru_cache(_REMEMBERED)(self._denied)

    def rule_for_words(self, meaning: Meaning) -> LooseName | None:
        """The rule for its words alone, whatever code they were given."""
        return self._rules.loose_by_words.get(meaning.stems)

    def _read_stems(self, text: str) -> Stems:
        return frozenset(self._words.stems(text)) - SIDES

    def _sides_in(self, text: str) -> Stems:
        return SIDES.intersection(self._words.stems(text))

    def _read_code(self, code: str) -> _Code:
        title, sideless, side = (self.terminology.title(code) or "").lower(), code, ""
        if any(word in title for word in SIDES):
            side = next((side or "" for side, its in self._variants.by_side(code).items() if its == code and side), "")
            sideless = self._variants.plain(code) if side else code
        terms = self._terms.get(sideless) or self._terms.get(code, [])
        return _Code(
            sideless,
            side,
            self._rules.families.last(code),
            self._rules.courses.last(code),
            bool(_CATCH_ALL.search(title)),
            [(term, [self._stems(phrase) for phrase in (term.name, *term.phrases)]) for term in terms],
            self._rules.loose_by_code.all(code)[::-1],
            self._rules.loose_by_specific_code.all(code),
        )

    def _denied(self, text: str, is_symptom: bool, side: str) -> list[Meaning]:
        """A denial is not coded, so it may mean any problem that its words are a term or an abbreviation for."""
        lowered = text.lower()
        bare = " ".join(self.cues.degree.sub("", lowered).split())
        codes = [sense.code for sense in self._abbreviations.senses(text)]
        by_phrase = self._code_of_phrase
        termed = by_phrase.get(lowered) or by_phrase.get(bare) or by_phrase.get(bare.removesuffix("s"), "")
        return [self.of(code or None, text, is_symptom, side) for code in codes or [termed]]

    def _of(self, code: str | None, text: str, is_symptom: bool, side_after: str) -> Meaning:
        text = " ".join(text[:_LONGEST_NAME].split())
        lowered = text.lower()
        stems = self._stems(self.cues.degree.sub("", lowered)) or frozenset({lowered})
        facts = self._code(code) if code else _Code("", "", None, None, True, [], [], [])
        name, variant, is_term = self._name(facts, text, stems)
        course = facts.course or (self._rules.passing if is_symptom or lowered.startswith("acute") else Course())
        if course.days and self.cues.lasting.search(lowered) and "acute" not in lowered:
            course = Course()
        side, named = facts.side, self._stems(name)
        is_one_organ = course.is_lifelong or facts.family is not None
        if not side and not is_one_organ and len(sides := self._sides_in(text) or {side_after}) == 1:
            side = next(iter(sides))
        if side and not self._sides_in(name):
            name = f"{name}, {side}"
        root, family = facts.sideless, facts.family
        if family:
            root, variant = family.plain or root[:3], ""
        rules = (*facts.loose_rules, self._rules.loose_by_words.get(stems))
        loose_rule = next((rule for rule in rules if rule and rule.fits(code, stems)), None)
        if family and loose_rule and loose_rule.names:
            variant = "untyped"  # "diabetes" is coded as type 2 only by convention
        implied, vague = self._implied(named | stems), self._rules.vague_by_word
        specific_for = frozenset([*facts.specific_for, *(vague[word] for word in implied if word in vague)])
        return Meaning(
            Identity(root, variant, side),
            code,
            name,
            stems,
            named,
            implied,
            course,
            loose_rule,
            frozenset(rule for rule in specific_for if rule is not loose_rule),
            is_term=is_term,
            in_family=family is not None,
            is_plain=family is not None and code == family.plain,
            is_flare=family is not None and code in family.flares,
        )

    def _implied(self, stems: Stems) -> Stems:
        return stems | {word for stem in stems for word in self._words.broader.get(stem, ())} - _NOT_IMPLIED

    def _name(self, facts: _Code, text: str, stems: Stems) -> _Name:
        """A term's name if the words are that term's; otherwise the code's title, if that names one problem."""
        all_stems = self._stems(text)
        fits = [
            (phrase == all_stems, len(phrase), term.from_site, -order, term.name)
            for order, (term, phrases) in enumerate(facts.terms)
            for phrase in phrases
            if phrase and phrase <= all_stems
        ]
        if fits:
            name = max(fits)[-1]
            is_usual = name == facts.terms[0][0].name and not facts.is_catch_all
            return _Name(name, "" if is_usual else " ".join(sorted(self._stems(name))), is_term=True)
        if facts.is_catch_all:
            words = text.lower() if text.isupper() and " " in text else text
            return _Name(_capitalised(words), " ".join(sorted(stems)), is_term=False)
        title = self.terminology.title(facts.sideless) or text
        said = self._implied(self._stems(title) | all_stems)
        name = next((term.name for term, phrases in facts.terms if phrases[0] <= said), "")
        return _Name(name or _capitalised(_CODING_TALK.sub("", title)), "", is_term=bool(name))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def load_meanings(files: ModelFiles) -> Meanings:
    """One copy for each process, until the site edits one of its lists."""
    edits = [(path, path.stat().st_mtime_ns) for folder in files.overlays for path in folder.rglob("*.*")]
    return _loaded(files, tuple(edits))


@lru_cache(maxsize=2)
def _loaded(files: ModelFiles, _edits: Hashable) -> Meanings:
    return Meanings(files)
