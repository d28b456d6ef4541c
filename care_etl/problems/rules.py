"""The data files behind the problem list: courses, families of codes, loose names and cue words."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from care_etl.coding.words import Words
from care_etl.errors import CareEtlError
from care_etl.problems.code_ranges import CodeRanges, CodeTable
from care_etl.resources import ModelFiles

_COURSES, _FAMILIES, _GENERICS = "problem_courses.tsv", "problem_families.tsv", "problem_generics.tsv"
_REACHES = ("note", "chart", "later")
_ANY_SYMPTOM = "R69"

Stems = frozenset[str]


class Course(NamedTuple):
    days: int | None = None
    """How long it may go unmentioned; None if it never lapses."""
    is_lifelong: bool = False


class Family(NamedTuple):
    plain: str
    flares: CodeRanges


@dataclass(frozen=True, eq=False)
class LooseName:
    reach: str
    names: tuple[Stems, ...]
    codes: CodeRanges
    specific: CodeRanges

    def fits(self, code: str | None, stems: Stems) -> bool:
        if self.reach == "later":
            return code in self.codes and any(name <= stems for name in self.names)
        if self.names:
            return stems in self.names and (code is None or not self.codes.bounds or code in self.codes)
        return code in self.codes


class Rules:
    def __init__(self, files: ModelFiles, words: Words) -> None:
        self.courses = CodeTable(
            (CodeRanges.parse(codes, _COURSES), _course(course))
            for course, codes in files.rows(_COURSES, "course", "codes")
        )
        self.passing = self.courses.last(_ANY_SYMPTOM) or Course()
        """The course of a symptom, or of an "acute" disease, whose code has no row."""
        self.families = CodeTable(
            (CodeRanges.parse(codes, _FAMILIES), Family(plain, CodeRanges.parse(flares, _FAMILIES)))
            for plain, codes, flares in files.rows(_FAMILIES, "plain", "codes", "flares")
        )
        loose = [_loose_name(words, *row) for row in files.rows(_GENERICS, "reach", "words", "codes", "specific")]
        self.loose_by_code = CodeTable((rule.codes, rule) for rule in loose)
        self.loose_by_specific_code = CodeTable((rule.specific, rule) for rule in loose)
        self.loose_by_words = {name: rule for rule in loose if rule.reach != "later" for name in rule.names}
        self.vague_by_word = {
            min(name): rule for name, rule in self.loose_by_words.items() if rule.reach == "note" and len(name) == 1
        }


def _course(text: str) -> Course:
    if text.isdecimal():
        return Course(int(text))
    if text not in ("chronic", "lifelong"):
        raise CareEtlError(f"{_COURSES} has the course {text[:20]!r}. Write a number of days, chronic or lifelong.")
    return Course(is_lifelong=text == "lifelong")


def _loose_name(words: Words, reach: str, names: str, codes: str, specific: str) -> LooseName:
    if reach not in _REACHES:
        raise CareEtlError(f"{_GENERICS} has the reach {reach[:20]!r}. Write one of: {', '.join(_REACHES)}.")
    stems = tuple(frozenset(words.stems(name)) for name in names.split("|") if name)
    return LooseName(reach, stems, CodeRanges.parse(codes, _GENERICS), CodeRanges.parse(specific, _GENERICS))


class Cues:
    """Patterns over lower-case text. `before` ones match at the end of what precedes a mention."""

    def __init__(self, files: ModelFiles) -> None:
        phrases: dict[str, list[str]] = defaultdict(list)
        for meaning, cues in files.rows("problem_cues.tsv", "meaning", "cues"):
            phrases[meaning] += [re.escape(cue.strip().lower()) for cue in cues.split("|") if cue.strip()]
        cue = {meaning: rf"\b(?:{'|'.join(found)})\b".replace(r"\ ", r"\s+") for meaning, found in phrases.items()}
        modifiers = r"(?:\s+(?:an?|the|his|her|their|left|right|bilateral|multiple|two|mild|severe))*[\s:]*$"
        self.history_before = re.compile(cue["history"] + modifiers)
        self.former_before = re.compile(r"(?<!year.)(?<!years.)(?<!month.)" + cue["former"] + modifiers)
        self.recent_before = re.compile(cue["recent"] + r"'?\s+" + cue["history"] + modifiers)
        self.no_longer_before = re.compile(cue["no_longer"] + modifiers)
        self.partial_denial_before = re.compile(cue["partial_denial"] + r"\s*$")
        self.former = re.compile(cue["former"])
        self.former_after = re.compile(r"[ ,(]*" + cue["outgrown"])
        self.long_ago = re.compile(cue["long_ago"] + r"|\b(?:19|20)\d\d\b|\[date\]|\bage \d")
        # In "hypertension, resolved pneumonia" the cue belongs to what follows it.
        self.over_after = re.compile(
            r"[ ,.:(–—-]*(?:(?:which|that|has|have|had|is|are|was|now|since|also|completely|fully)\s+)*"
            + cue["over"]
            + r"(?=\s*$|[ \t]*[^\w\s:]|[ \t]*[\r\n]|\s+(?:with|after|on|in|by|since|and|now|at|\w+ly|following)\b)"
        )
        self.remission = re.compile(cue["remission"])
        self.not_remission = re.compile(cue["not_remission"])
        self.relapse = re.compile(cue["relapse"])
        self.treated_after = re.compile(r"[^.;\n]{0,14}?" + cue["treated"])
        self.excluded = re.compile(cue["excluded"])
        self.rule_out = re.compile(cue["rule_out"])
        self.degree = re.compile(cue["degree"])
        self.lasting = re.compile(cue["lasting"])
