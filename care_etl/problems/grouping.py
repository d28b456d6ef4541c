"""Gathers a patient's mentions into problems."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from care_etl.problems.meanings import Identity, Meaning
from care_etl.problems.mentions import Mention
from care_etl.problems.rules import LooseName, Stems


@dataclass(eq=False)
class Group:
    identity: Identity
    mentions: list[Mention] = field(default_factory=list)
    """Those that give the patient the problem, in chart order."""
    denials: list[Mention] = field(default_factory=list)

    @property
    def own_mentions(self) -> list[Mention]:
        """Those that name this very problem, and not something looser."""
        return [mention for mention in self.mentions if mention.meaning.identity == self.identity]


class _Index:
    """The chart's distinct meanings, filed so that a loose one finds its specific ones without a scan."""

    def __init__(self, meanings: Iterable[Meaning]) -> None:
        self._by_category: dict[str, list[Meaning]] = defaultdict(list)
        self._by_stems: dict[Stems, list[Meaning]] = defaultdict(list)
        self._by_rule: dict[LooseName, list[Meaning]] = defaultdict(list)
        for meaning in meanings:
            for rule in meaning.specific_for:
                self._by_rule[rule].append(meaning)
            self._by_stems[meaning.stems].append(meaning)
            if meaning.code:
                self._by_category[meaning.identity.root[:3]].append(meaning)

    def same_words(self, meaning: Meaning) -> list[Meaning]:
        return self._by_stems.get(meaning.stems, [])

    def same_category(self, meaning: Meaning) -> list[Meaning]:
        return self._by_category.get(meaning.identity.root[:3], [])

    def more_specific(self, loose: Meaning, rule: LooseName | None) -> list[Meaning]:
        rivals = self.same_category(loose) if loose.code else self.same_words(loose)
        found = [other for other in rivals if other is not loose and _says_more(other, loose)]
        if rule:
            found += [other for other in self._by_rule.get(rule, ()) if other.identity != loose.identity]
        return found and [other for other in found if loose.identity.side in ("", other.identity.side)]


def _says_more(other: Meaning, loose: Meaning) -> bool:
    (root, variant, side), theirs = loose.identity, other.identity
    if (root, variant) == theirs[:2]:
        return side != theirs.side
    if not loose.code:
        return other.code is not None
    if loose.in_family or other.is_vague or root[:3] != theirs.root[:3]:
        return False
    is_same_kind = loose.named <= other.implied or (root[:5] == theirs.root[:5] and root[5:] == "0")
    return is_same_kind and not other.named <= loose.implied and loose.stems <= other.implied


def group_mentions(mentions: list[Mention]) -> list[Group]:
    """`mentions` are in chart order, and so are the groups."""
    stated = [mention for mention in mentions if not mention.is_denial]
    by_meaning: dict[Meaning, list[Mention]] = defaultdict(list)
    by_looseness: dict[tuple[Meaning, LooseName | None], list[Mention]] = defaultdict(list)
    for mention in stated:
        by_meaning[mention.meaning].append(mention)
        by_looseness[mention.meaning, mention.loose_rule].append(mention)
    index = _Index(by_meaning)
    stands_for: dict[Mention, Mention] = {}
    for (meaning, rule), loose in by_looseness.items():
        if specific := index.more_specific(meaning, rule):
            targets = sorted(chain.from_iterable(by_meaning[other] for other in dict.fromkeys(specific)), key=_place)
            present = [target for target in targets if target.role != "suspects"]
            for mention in loose:
                if target := _antecedent(mention, targets if mention.role == "suspects" else present):
                    stands_for[mention] = target
    _break_circles(stands_for)
    groups: dict[Identity, Group] = {}
    groups_of: dict[Meaning, dict[Group, None]] = defaultdict(dict)
    for mention in stated:
        identity = _referent(mention, stands_for).meaning.identity
        group = groups.get(identity) or groups.setdefault(identity, Group(identity))
        group.mentions.append(mention)
        groups_of[mention.meaning][group] = None
    _attach_denials([mention for mention in mentions if mention.is_denial], index, groups_of)
    return list(groups.values())


def _place(mention: Mention) -> tuple[int, int]:
    return mention.note_order, mention.number


def _antecedent(mention: Mention, targets: list[Mention]) -> Mention | None:
    """The nearest in its own note, one before it first; then the nearest in another note."""
    after = bisect_left(targets, _place(mention), key=_place)
    nearest = targets[max(after - 1, 0) : after + 1]
    nearest.sort(key=lambda target: target.note is not mention.note)
    return next((target for target in nearest if _may_stand_for(mention, target)), None)


def _may_stand_for(mention: Mention, target: Mention) -> bool:
    loose, reach = mention.meaning, mention.loose_rule.reach if mention.loose_rule else "chart"
    if reach == "note" and target.note is mention.note:
        return True
    if loose.identity[:2] == target.meaning.identity[:2]:
        return True
    if reach == "note" or (reach == "later" and target.note_order < mention.note_order):
        return False
    # A new pneumonia is not last year's aspiration pneumonia, nor a new mass the cancer that was cured.
    if mention.role in ("affirms", "suspects") and target.is_over and target.note_order < mention.note_order:
        return False
    if target.is_past and not mention.is_past and (reach == "later" or not target.meaning.is_cancer):
        return False
    days, dates = target.meaning.course.days, (mention.note.true_date, target.note.true_date)
    return mention.is_past or not (days and dates[0] and dates[1]) or abs((dates[0] - dates[1]).days) <= days


def _break_circles(stands_for: dict[Mention, Mention]) -> None:
    """One rule may make a name looser than another, and a second rule the reverse."""
    for mention in list(stands_for):
        passed = {mention.meaning}
        while target := stands_for.get(mention):
            if target.meaning in passed:
                del stands_for[mention]
            else:
                passed.add((mention := target).meaning)


def _referent(mention: Mention, stands_for: dict[Mention, Mention]) -> Mention:
    """As "the pain" stands for "knee pain", which stands for "left knee pain"."""
    while target := stands_for.get(mention):
        mention = target
    return mention


def _attach_denials(denials: list[Mention], index: _Index, groups_of: dict[Meaning, dict[Group, None]]) -> None:
    reached: dict[Meaning, list[Group]] = {}
    for denial in denials:
        for meaning in denial.meanings:
            if meaning not in reached:
                alike = [other for other in index.same_category(meaning) if other.identity[:2] == meaning.identity[:2]]
                alike += index.same_words(meaning) + index.more_specific(meaning, meaning.loose_rule)
                found = dict.fromkeys(group for other in alike for group in groups_of[other])
                reached[meaning] = [group for group in found if meaning.identity.side in ("", group.identity.side)]
        groups = list(dict.fromkeys(group for meaning in denial.meanings for group in reached[meaning]))
        if denial.in_remission:
            groups = [group for group in groups if group.mentions[-1].meaning.is_cancer]
        for group in groups:
            group.denials.append(denial)
