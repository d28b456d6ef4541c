"""A patient's problems, as a function of their notes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from care_etl.problems.copies import CopyFinder
from care_etl.problems.diabetes import retype_complications
from care_etl.problems.discharges import Discharges
from care_etl.problems.grouping import Group, group_mentions
from care_etl.problems.meanings import Meaning, Meanings
from care_etl.problems.mentions import ASSESSMENT, Mention, read_mentions
from care_etl.problems.remissions import mark_remissions
from care_etl.problems.rules import Course
from care_etl.problems.status import Status, counted_mentions, decide
from care_etl.publish.notes import PublishedNote

_FLARE_DAYS = 30
_LEAST_IN_ASSESSMENT, _LEAST_ELSEWHERE, _LEAST_UNCODED, _LEAST_IN_PROCEDURE = 0.3, 0.5, 0.7, 0.9
"""The confidence that a listed problem needs. An operation's narrative is full of words that look like diseases."""
_EXTERNAL_CAUSES = "VWXY"
_LISTING_SECTIONS = frozenset({"admission_diagnosis", "problem_list"})


@dataclass(frozen=True, eq=False)
class Problem:
    group: Group
    counted: list[Mention]
    """The mentions that count as evidence."""
    head: Meaning
    """The one that gives the problem its name and code."""
    kind: str
    status: Status
    confidence: float | None


def build_problems(notes: list[PublishedNote], meanings: Meanings) -> list[Problem]:
    """`notes` are in clinical order."""
    copies, mentions = CopyFinder(), []
    for order, note in enumerate(notes):
        of_note = read_mentions(note, order, copies.copied_sentences(note), meanings)
        mark_remissions(note, of_note, meanings.cues, copies)
        mentions += of_note
    retype_complications(mentions, meanings)
    today, discharges, problems = notes[-1].true_date if notes else None, Discharges(notes), []
    for group in group_mentions(mentions):
        counted = counted_mentions(group)
        own = [mention for mention in counted if mention.meaning.identity == group.identity] or group.own_mentions
        head = _head(own, today)
        if head.course.days and any(m.meaning.course.days is None and m.meaning.code == head.code for m in own):
            head = replace(head, course=Course())  # once called chronic, it stays so
        status = decide(group, counted, head, today, meanings.cues)
        if status.certainty == "uncertain" and discharges.dropped(status.basis, group.mentions[-1]):
            status = status.earlier or replace(status, clinical="inactive", reason="dropped")
        kind = "disease" if 2 * [mention.concept.label for mention in own].count("disease") >= len(own) else "symptom"
        problems.append(Problem(group, counted, head, kind, status, best_chance(m.confidence for m in own)))
    return problems


def best_chance(chances: Iterable[float | None]) -> float | None:
    """Not their combination: a model that misreads a wording once misreads it every time."""
    return max((chance for chance in chances if chance is not None), default=None)


def _head(own: list[Mention], today: date | None) -> Meaning:
    """The latest wording that is certain, still holds, and is not a looser form of another."""
    if len(own) == 1:
        return own[0].meaning
    certain = [mention for mention in own if mention.role != "suspects"] or own
    holding = [mention for mention in certain if not _is_spent_flare(mention, today)] or certain
    latest_first = sorted(holding, key=lambda mention: (-mention.note_order, mention.role == "recalls", -mention.rank))
    wordings = list({mention.meaning.name: mention.meaning for mention in latest_first}.values())
    specific = [meaning for meaning in wordings if not meaning.is_plain] or wordings
    return next(
        (meaning for meaning in specific if not any(_is_looser(meaning, other) for other in specific)), specific[0]
    )


def _is_looser(meaning: Meaning, other: Meaning) -> bool:
    if meaning.code == other.code and meaning.is_term != other.is_term:
        return other.is_term
    return meaning.named <= other.implied and not other.named <= meaning.implied


def _is_spent_flare(mention: Mention, today: date | None) -> bool:
    noted = mention.note.true_date
    is_old = today is not None and noted is not None and (today - noted).days > _FLARE_DAYS
    return mention.meaning.is_flare and (is_old or mention.role != "affirms")


def is_listed(problem: Problem) -> bool:
    counted, head, status = problem.counted, problem.head, problem.status
    chance = 1 if problem.confidence is None else problem.confidence
    if status.certainty == "refuted" or status.reason == "dropped" or (head.code or " ")[0] in _EXTERNAL_CAUSES:
        return False
    if any(mention.rank >= ASSESSMENT or mention.concept.section in _LISTING_SECTIONS for mention in counted):
        return chance >= _LEAST_IN_ASSESSMENT
    if head.is_vague or chance < (_LEAST_ELSEWHERE if head.code else _LEAST_UNCODED):
        return False
    if all(mention.concept.section == "procedure" for mention in counted):
        return problem.kind == "disease" and head.code is not None and chance >= _LEAST_IN_PROCEDURE
    return problem.kind == "disease" or len({mention.note.true_date for mention in counted if not mention.is_over}) > 1
