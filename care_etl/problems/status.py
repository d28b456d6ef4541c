"""The one rule that decides a problem's certainty and status. docs/problems.md states it in words."""

from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from typing import Literal

from care_etl.problems.grouping import Group
from care_etl.problems.meanings import Meaning
from care_etl.problems.mentions import ASSESSMENT, NARRATIVE, Mention
from care_etl.problems.rules import Cues

_WORK_UP_DAYS = 30


@dataclass(frozen=True, slots=True)
class Status:
    certainty: Literal["present", "uncertain", "refuted"]
    clinical: Literal["active", "remission", "inactive", "resolved"]
    reason: Literal["stated", "history", "denied", "lapsed", "dropped"]
    basis: Mention
    """The mention that it rests on."""
    earlier: "Status | None" = None
    """While a new episode is suspected: how the last one ended."""

    @property
    def is_current(self) -> bool:
        return self.certainty == "present" and self.clinical == "active"


def counted_mentions(group: Group) -> list[Mention]:
    """Copies do not count, and undated notes count only where there is no dated one."""
    fresh = [mention for mention in group.mentions if not mention.copied] or group.mentions[:1]
    return [mention for mention in fresh if mention.note.true_date] or fresh


def decide(group: Group, counted: list[Mention], head: Meaning, today: date | None, cues: Cues) -> Status:
    """`today` is the date of the patient's latest note."""
    first = counted[0]
    denials = [
        denial
        for denial in group.denials
        if denial.note_order >= first.note_order
        and not denial.copied
        and (denial.note.true_date or not first.note.true_date)
    ]
    if len(counted) == 1 and not denials:
        return _lapsed(_after_statement(None, first, head, False, cues), head, today)
    status = None
    for _, of_note in groupby(sorted(counted + denials, key=_turn), key=lambda mention: mention.note_order):
        mentions = list(of_note)
        status = status and _lapsed(status, head, mentions[0].note.true_date)
        is_known = status is not None and status.is_current
        for mention in mentions:
            if mention.is_denial:
                status = status and _after_denial(status, mention, head, cues)
            else:
                status = _after_statement(status, mention, head, is_known, cues)
                is_known = is_known or (mention.role == "recalls" and status.is_current)
    assert status is not None  # `counted` is never empty, and holds no denial
    return _lapsed(status, head, today)


def _turn(mention: Mention) -> tuple[int, bool, int, int]:
    """Within a note, history speaks first, and then the sections from the lowest rank up."""
    return mention.note_order, mention.role != "recalls", mention.rank, mention.number


def _lapsed(status: Status, head: Meaning, today: date | None) -> Status:
    days, noted = head.course.days, status.basis.note.true_date
    if status.clinical == "active" and days and today and noted and (today - noted).days > days:
        return replace(status, clinical="inactive", reason="lapsed")
    return status


def _after_statement(status: Status | None, mention: Mention, head: Meaning, is_known: bool, cues: Cues) -> Status:
    if mention.role == "recalls":
        return _after_history(status, mention, head)
    if mention.role == "ends":
        return _after_end(status, mention, head)
    if mention.role == "suspects":
        return _after_suspicion(status, mention, head, is_known)
    if status and head.is_cancer and status.clinical == "remission" and not cues.relapse.search(mention.surroundings):
        return status
    if status and status.basis.note is mention.note and _was_ruled_out(status, mention):
        return status
    return Status("present", "active", "stated", mention)


def _after_end(status: Status | None, mention: Mention, head: Meaning) -> Status:
    if status and status.certainty == "refuted":
        return status
    if mention.in_remission:
        return Status("present", "remission", "stated", mention)
    if _is_episode(mention.meaning, head):
        return status or Status("present", "active", "stated", mention)
    return Status(status.certainty if status else "present", "resolved", "stated", mention)


def _after_suspicion(status: Status | None, mention: Mention, head: Meaning, is_known: bool) -> Status:
    """`is_known`: the problem stood before this note, or the note's history gives it."""
    if status is None or status.certainty != "present":
        return Status("uncertain", "active", "stated", mention, status and status.earlier)
    if status.clinical != "active":
        is_new_episode = status.basis.note is not mention.note or status.reason == "history"
        return (
            Status("uncertain", "active", "stated", mention, status)
            if is_new_episode and not head.is_cancer
            else status
        )
    if is_known or head.course.is_lifelong or mention.meaning.is_flare:
        return status
    outranks = mention.rank > status.basis.rank and mention.rank >= ASSESSMENT
    if outranks and mention.meaning.identity == status.basis.meaning.identity:
        return Status("uncertain", "active", "stated", mention)
    return status


def _is_episode(meaning: Meaning, head: Meaning) -> bool:
    """A flare of COPD or a seizure comes to an end, and the disease stays."""
    passes = meaning.course.days is not None and head.course.days is None
    return meaning.is_flare or (passes and (meaning.in_family or meaning.identity != head.identity))


def _was_ruled_out(status: Status, mention: Mention) -> bool:
    """ "Pneumonia was ruled out, so the antibiotics for pneumonia were stopped" does not bring it back."""
    return status.certainty == "refuted" and status.basis.concept.sentence == mention.concept.sentence


def _after_history(status: Status | None, mention: Mention, head: Meaning) -> Status:
    if status is None:
        if not mention.is_past or _is_episode(mention.meaning, head):
            return Status("present", "active", "stated", mention)
        return Status("present", "inactive" if head.is_cancer else "resolved", "history", mention)
    if status.certainty == "uncertain" and status.clinical == "active" and head.course.days is None:
        return status if mention.is_past else Status("present", "active", "stated", mention)
    if status.is_current and mention.is_past and head.is_cancer and status.basis.role == "recalls":
        return Status("present", "inactive", "history", mention)
    return status


def _after_denial(status: Status, denial: Mention, head: Meaning, cues: Cues) -> Status:
    if denial.in_remission:
        return Status("present", "remission", "stated", denial) if status.certainty == "present" else status
    names_it = any(_names(meaning, head) for meaning in denial.meanings)
    stated, denied = status.basis.note.true_date, denial.note.true_date
    is_same_work_up = not (stated and denied) or (denied - stated).days <= _WORK_UP_DAYS
    if status.certainty == "uncertain":
        is_too_wide = denial.meaning.is_vague and denial.meaning.stems.isdisjoint(head.implied)
        if names_it or (is_same_work_up and not is_too_wide):
            return status.earlier or Status("refuted", "inactive", "denied", denial)
    if not status.is_current:
        return status
    # An embolism that is ruled out in May says nothing against the one in January.
    if names_it and (is_same_work_up or head.course.days is None) and _takes_back(status, denial, head, cues):
        return Status("refuted", "inactive", "denied", denial)
    covers_it = names_it or any(m.code and m.named < head.implied and not m.is_vague for m in denial.meanings)
    is_later = status.basis.note is not denial.note or denial.rank > max(status.basis.rank, NARRATIVE)
    return Status("present", "resolved", "denied", denial) if covers_it and is_later and head.course.days else status


def _names(denied: Meaning, head: Meaning) -> bool:
    """A denial of "COPD exacerbation" is narrower than COPD, and one of "malignancy" is wider than any one cancer."""
    is_same = denied.identity[:2] == head.identity[:2] and not denied.is_flare and denied.named <= head.implied
    return is_same or denied.stems == head.stems


def _takes_back(status: Status, denial: Mention, head: Meaning, cues: Cues) -> bool:
    """It says "ruled out" of a disease, and not just of an acute episode or a relapse."""
    near = denial.surroundings
    if status.basis.concept.label != "disease" or not cues.excluded.search((denial.concept.cue or near).lower()):
        return False
    return head.course.days is not None or not ("acute" in near or cues.relapse.search(near))
