"""Decides each concept's assertion, and finds the cue behind the decision."""

from collections.abc import Sequence

import numpy as np

from care_etl.assertions.cues import CueFinder, Reach
from care_etl.assertions.features import MENTION_GROUPS, MentionContext
from care_etl.assertions.outcomes import outcomes_for, set_outcome
from care_etl.assertions.vetoes import is_only_intended, is_unanswered, vetoed
from care_etl.learning.linear import Features, LinearLayer, softmax
from care_etl.learning.reading import Reading
from care_etl.records import CATEGORIES
from care_etl.resources import ModelFiles
from care_etl.systems.mention_groups import SYSTEM_MENTION_GROUPS

_GROUPS = MENTION_GROUPS | SYSTEM_MENTION_GROUPS
_SECTIONS_THAT_EXPLAIN = {
    "someone_else": ("family_history",),
    "allergy": ("allergies",),
    "hypothetical": ("allergies", "consent", "instructions"),
    "uncertain": ("indication",),
}
_NOBODY_IN_PARTICULAR = frozenset({"family", "fam", "fh", "fhx", "relative", "relatives", "contacts"})
_CONTINUES_LIST = frozenset({",", "or", "nor", "/"})
_NEAR = 3  # tokens


class AssertionClassifier:
    def __init__(self, files: ModelFiles) -> None:
        self.cues = CueFinder(files)
        self.layer = LinearLayer.load(files.weights("assertions.npz"))
        self._possible = {
            category: [label in outcomes_for(category) for label in self.layer.labels] for category in CATEGORIES
        }

    def context(self, reading: Reading) -> MentionContext:
        concepts = [number for number, concept in enumerate(reading.concepts) if outcomes_for(concept.label)]
        return MentionContext(reading, concepts, self.cues.reaching(reading, concepts))

    @staticmethod
    def features(context: MentionContext, groups: Sequence[str]) -> Features:
        return Features.join([_GROUPS[group](context) for group in groups])

    def __call__(self, reading: Reading) -> None:
        context = self.context(reading)
        if context.concepts:
            self._classify(context)
        self._negate_results(reading)

    def _classify(self, context: MentionContext) -> None:
        reading, labels = context.reading, self.layer.labels
        possible = [self._possible[reading.concepts[number].label] for number in context.concepts]
        scores = self.layer.scores(self.features(context, self.layer.groups))
        all_chances = softmax(np.where(possible, scores, -np.inf)).tolist()
        for number, cues, row in zip(context.concepts, context.cues, all_chances, strict=True):
            concept, chances = reading.concepts[number], dict(zip(labels, row, strict=True))
            is_past = chances["past"] > chances["present"] and not is_only_intended(reading, cues.get("past"))
            chances["present"] += chances.pop("past")
            outcome = max(chances, key=chances.__getitem__)
            if vetoed(reading, number, outcome, cues.get(outcome)):
                chances["present"] += chances.pop(outcome)
                outcome = "present"
            if concept.confidence is not None:
                concept.confidence = round(concept.confidence * chances[outcome], 3)
            if "hypothetical" in outcomes_for(concept.label) and is_unanswered(reading, number):
                outcome = "hypothetical"
            outcome = _sites_ruling(cues, outcomes_for(concept.label)) or outcome
            outcome = "past" if is_past and outcome == "present" else outcome
            set_outcome(concept, outcome)
            _explain(reading, number, outcome, cues.get(outcome))

    def _negate_results(self, reading: Reading) -> None:
        """The labels give a result no assertion, so a rule finds "no infiltrate or consolidation"."""
        results = [number for number, concept in enumerate(reading.concepts) if concept.label == "result"]
        for number, cues in zip(results, self.cues.reaching(reading, results), strict=True):
            reach, first = cues.get("absent"), reading.ranges[number][0]
            if reach is None or reach.is_cut_off or reach.cue.first > first:
                continue
            if number and reading.ranges[number - 1][1] > reach.cue.first:
                link = reading.document.words[reading.ranges[number - 1][1] : first]
                is_negated = reading.concepts[number - 1].assertion == "absent" and _ends_in_or(reading, number, link)
            else:
                is_negated = reach.distance <= _NEAR and "," not in reading.document.words[reach.cue.stop : first]
            if is_negated:
                reading.concepts[number].assertion, reading.concepts[number].rule_derived = "absent", True
                _explain(reading, number, "absent", reach)


def _ends_in_or(reading: Reading, number: int, link: list[str]) -> bool:
    """A bare comma may start a new finding ("no rash, soft"); a denied list has an "or" in it."""
    rest = reading.document.words[reading.ranges[number - 1][1] : reading.sentences[number].stop][:16]
    return _CONTINUES_LIST.issuperset(link) and not {"or", "nor", "/"}.isdisjoint(rest)


def _sites_ruling(cues: dict[str, Reach], outcomes: Sequence[str]) -> str | None:
    """A cue that the site added wins over the model, which was never trained on it."""
    ruling = [(r.distance, meaning) for meaning, r in cues.items() if r.cue.rule.is_sites and not r.is_cut_off]
    return next((meaning for _, meaning in sorted(ruling) if meaning in outcomes), None)


def _explain(reading: Reading, number: int, outcome: str, reach: Reach | None) -> None:
    concept, sentence = reading.concepts[number], reading.sentences[number]
    if reach:
        start, end = reading.document.offsets(reach.cue.first, reach.cue.stop)
        concept.cue = " ".join(reading.document.text[start:end].split()).removeprefix(":").strip()
        if outcome == "someone_else" and reach.cue.rule.words[0] not in _NOBODY_IN_PARTICULAR:
            concept.relative = concept.cue.lower()
    elif sentence.section in _SECTIONS_THAT_EXPLAIN.get(outcome, ()):
        concept.cue = sentence.heading
