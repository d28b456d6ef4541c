"""Finds which disease a note's "in remission" or "no evidence of disease" is about."""

import re
from bisect import bisect_left

from care_etl.problems.copies import CopyFinder
from care_etl.problems.mentions import DISCHARGE, Mention
from care_etl.problems.rules import Cues
from care_etl.publish.notes import PublishedNote

_NEAR = 48  # characters
_OPERATIVE_SECTIONS = frozenset({"procedure", "results", "other"})
_PLACES = frozenset({"in", "within", "elsewhere", "outside", "involving"})
_CLAUSE_BREAK = re.compile(r"[.;\n]")


def mark_remissions(note: PublishedNote, mentions: list[Mention], cues: Cues, copies: CopyFinder) -> None:
    """The mention that it is about then has the note's last word, wherever it stands."""
    diseases = [mention for mention in mentions if mention.concept.label == "disease" and mention.role != "suspects"]
    stated = [mention for mention in diseases if not mention.is_denial]
    cancers = [mention for mention in stated if mention.meaning.is_cancer]
    denials = [mention for mention in diseases if mention.is_denial and mention.meaning.is_vague]
    text = note.text.lower()
    if not (cancers or denials or "remission" in text):
        return
    is_operative = any(concept.section == "procedure" for concept in note.concepts)
    for match in cues.remission.finditer(text):
        lead = text[max(match.start() - _NEAR, 0) : match.end()]
        next_word = text[match.end() : match.end() + _NEAR].split()[:1]
        if cues.not_remission.search(" ".join([_CLAUSE_BREAK.split(lead)[-1], *next_word])):
            continue
        beside = _nearest(stated, match.start())
        if beside and not _shares_sentence(beside, match.start()):
            beside = None
        if beside and (beside.meaning.is_cancer or match[0] == "remission"):
            subject: Mention | None = beside
        elif beside and beside.concept.start < match.start():
            continue  # "pilonidal cyst, no recurrence"
        elif _is_local(note, match.start(), next_word, is_operative):
            continue
        else:
            denial = _nearest(denials, match.end())
            subject = _nearest(cancers, match.start()) or (
                denial if denial and _shares_sentence(denial, match.start()) else None
            )
        if subject:
            subject.is_past = subject.is_past or subject.role == "recalls"
            subject.role, subject.in_remission, subject.rank = "ends", True, DISCHARGE
            subject.copied = copies.repeats(note, lead.split())


def _is_local(note: PublishedNote, offset: int, next_word: list[str], is_operative: bool) -> bool:
    """No evidence of disease in one organ, or in what a surgeon sees, is not a remission."""
    before = bisect_left(note.concepts, offset, key=lambda concept: concept.start)
    section = note.concepts[max(before - 1, 0)].section
    return (is_operative and section in _OPERATIVE_SECTIONS) or not _PLACES.isdisjoint(next_word)


def _nearest(mentions: list[Mention], offset: int) -> Mention | None:
    """The last one before `offset`, or else the first after it."""
    before = bisect_left(mentions, offset, key=lambda mention: mention.concept.start)
    return mentions[max(before - 1, 0)] if mentions else None


def _shares_sentence(mention: Mention, offset: int) -> bool:
    start, end = mention.concept.sentence or (0, 0)
    return start <= offset < end
