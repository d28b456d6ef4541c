"""Varies a labelled note from epoch to epoch: its identifiers, concepts, case and spacing."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from msgspec.structs import replace

from care_etl.deidentify.offsets import substitute, tag
from care_etl.records import IDENTIFIER_CLASSES, Concept, Identifier, LabelledNote, Span
from care_etl.resources import ModelFiles
from training import data
from training.refill import Refill

_PLAIN_WORD = re.compile(r"(?<= )[a-z]{3,}(?=[ ,.])")


def rewritten(note: LabelledNote, changes: Sequence[tuple[Span, str]]) -> LabelledNote:
    changes = sorted(changes, key=lambda change: change[0].start)
    text, offsets = substitute(note.text, [span for span, _ in changes], (value for _, value in changes))
    phi = [Identifier(*offsets.span(found.start, found.end), found.label) for found in note.phi]
    return replace(note, text=text, phi=phi, concepts=offsets.concepts(note.concepts))


def tagged(note: LabelledNote) -> LabelledNote:
    return rewritten(note, [(identifier, tag(identifier)) for identifier in note.phi])


def _values(notes: Sequence[LabelledNote], label: str) -> list[str]:
    return sorted({note.text[span.start : span.end] for note in notes for span in note.phi if span.label == label})


class Variation:
    def __init__(self, notes: Sequence[LabelledNote], random: Random) -> None:
        self._random = random
        self._drugs = {row["name"].lower() for row in data.table("terminology/drug_names") if row["name"].isalpha()}
        mentions: dict[str, set[str]] = defaultdict(set)
        for note in notes:
            for concept in note.concepts:
                mention = note.text[concept.start : concept.end]
                mentions[self._kind(concept, mention)].add(" ".join(mention.split()))
        known = {mention.lower(): kind for kind in ("symptom", "disease") for mention in mentions[kind]}
        for code, terms in ModelFiles().rows("terms/*.tsv", "code", "terms"):
            for term in terms.split("|"):
                if term.lower() not in known and " " in term:
                    mentions["symptom" if code.startswith("R") else "disease"].add(term)
        mentions["drug"].update(sorted(self._drugs)[::8])
        for kind, term in data.vocabulary():
            mentions[kind].add(term)
        self._drugs.update(drug.lower() for drug in mentions["drug"])
        self._identifiers = {label: _values(notes, label) for label in IDENTIFIER_CLASSES}
        everyday = Counter(word for text in data.unlabelled_texts("mtsamples") for word in _PLAIN_WORD.findall(text))
        self._plain_words = sorted(everyday)
        self._frequent_words = {word for word, _ in everyday.most_common(700)}
        self._pools = {kind: sorted(mentions[kind]) for kind in ("disease", "symptom", "drug", "treatment", "test")}

    def _kind(self, concept: Concept, mention: str) -> str:
        return "drug" if concept.label == "treatment" and mention.lower() in self._drugs else concept.label

    def for_identifiers(self, note: LabelledNote) -> LabelledNote:
        refill = Refill(self._random, note, self._identifiers)
        refilled = [(identifier, refill(identifier)) for identifier in note.phi]
        return self._retyped(rewritten(note, [*refilled, *self._swaps(note, 0.25), *self._other_words(note)]), 0.1)

    def for_concepts(self, note: LabelledNote) -> LabelledNote:
        return tagged(self._retyped(rewritten(note, self._swaps(note, 0.15)), 0.04))

    def _other_words(self, note: LabelledNote) -> list[tuple[Span, str]]:
        """Ordinary words in odd places, so that a word is not taken for a name just for being unexpected."""
        labelled = {at for span in (*note.phi, *note.concepts) for at in range(span.start, span.end)}
        return [
            (Span(*word.span()), self._random.choice(self._plain_words))
            for word in _PLAIN_WORD.finditer(note.text)
            if word[0] not in self._frequent_words and word.start() not in labelled and self._random.random() < 0.15
        ]

    def _swaps(self, note: LabelledNote, share: float) -> list[tuple[Concept, str]]:
        """Other concepts of the same kind in a few slots, so that context counts as well as vocabulary."""
        swaps = []
        for concept in note.concepts:
            if self._random.random() < share:
                old = note.text[concept.start : concept.end]
                if pool := self._pools.get(self._kind(concept, old)):
                    new = self._random.choice(pool)
                    swaps.append((concept, new[0].upper() + new[1:] if old.istitle() else new))
        return swaps

    def _retyped(self, note: LabelledNote, recased_share: float) -> LabelledNote:
        """Every change here keeps the text's length."""
        text, draw = note.text, self._random.random()
        if draw < 2 * recased_share:
            recased = text.upper() if draw < recased_share else text.lower()
            text = recased if len(recased) == len(text) else text
        draw = self._random.random()
        if draw < 0.08:
            text = re.sub(rf"(?m)([^\n]{{1,{self._random.randint(55, 85)}}})( |$)", _wrapped, text)
        elif draw < 0.08 + recased_share / 2:
            text = text.replace("\n", " ")
        return replace(note, text=text)


def _wrapped(line: re.Match[str]) -> str:
    return line[1] + "\n" * len(line[2])
