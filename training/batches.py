"""Packs labelled notes into rows of equal length, each starting at a sentence."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from torch import Tensor

from care_etl.assertions.outcomes import OUTCOMES, outcome_of
from care_etl.learning.encoder import form_inputs, layouts, places
from care_etl.learning.lexicon import Lexicon
from care_etl.learning.reading import Reading
from care_etl.learning.spelling import WORD, spell
from care_etl.learning.tagger import gold_tags
from care_etl.records import CATEGORIES, IDENTIFIER_CLASSES, LabelledNote
from care_etl.relations.pairs import GEOMETRY_SIZE, PAIR_LABELS, candidate_pairs, geometry, gold_labels
from care_etl.resources import ModelFiles
from care_etl.text.document import Document
from care_etl.text.sections import SectionNames

ROW_LENGTH, ROWS = 112, 16
IGNORED = -100


@dataclass
class Batch:
    by_form: dict[str, Tensor]
    by_token: dict[str, Tensor]
    identifier_tags: Tensor
    category_tags: Tensor
    spans: Tensor
    """Each concept's first token and the one after its last, counted through the whole batch."""
    outcomes: Tensor
    pairs: Tensor
    geometry: Tensor
    relations: Tensor


class Stream:
    """An epoch's notes end to end, as arrays over tokens, concepts and pairs."""

    def __init__(self, notes: Sequence[LabelledNote], lexicon: Lexicon, *, with_pairs: bool) -> None:
        section_names = SectionNames(ModelFiles())
        numbers: dict[str, int] = {}
        tokens, concepts, pairs = [], [], [np.empty((0, 3 + GEOMETRY_SIZE), np.int64)]
        self._sentence_starts: list[int] = []
        token_count = 0
        for note in notes:
            document = Document(note.text, section_names)
            if not len(document.tokens):
                continue
            forms = np.array([numbers.setdefault(form, len(numbers)) for form in document.tokens.forms])
            tags = gold_tags(document, note.phi, IDENTIFIER_CLASSES), gold_tags(document, note.concepts, CATEGORIES)
            if not note.concepts:
                tags[1].fill(IGNORED)
            tokens.append(np.column_stack([forms[document.tokens.form_of], layouts(document), places(document), *tags]))
            reading = Reading(document, note.concepts, np.empty(0, np.float16), note.relations)
            if with_pairs and (found := candidate_pairs(reading)):
                labels = [PAIR_LABELS.index(label) for label in gold_labels(reading, found)]
                pairs.append(np.column_stack([np.array(found) + len(concepts), labels, geometry(reading, found)]))
            for concept, (first, stop) in zip(note.concepts, reading.ranges, strict=True):
                outcome = outcome_of(concept)
                concepts.append(
                    (token_count + first, token_count + stop, OUTCOMES.index(outcome) if outcome else IGNORED)
                )
            self._sentence_starts += [token_count + sentence.first for sentence in document.sentences]
            token_count += len(document.tokens)
        self._tokens, self._concepts, self._pairs = np.vstack(tokens), np.array(concepts), np.vstack(pairs)
        self._forms = form_inputs(spell(list(numbers)), lexicon)

    def batches(self, random: Random) -> Iterator[Batch]:
        rows, start = [], 0
        while start + ROW_LENGTH <= len(self._tokens):
            last_start = self._sentence_starts[bisect_right(self._sentence_starts, start + ROW_LENGTH) - 1]
            stop = last_start if last_start > start else start + ROW_LENGTH
            rows.append((start, stop))
            start = stop
        random.shuffle(rows)
        for first in range(0, len(rows) - ROWS + 1, ROWS):
            yield self._batch(np.array(rows[first : first + ROWS]))

    def _batch(self, rows: np.ndarray) -> Batch:
        positions = rows[:, :1] + np.arange(ROW_LENGTH)
        forms, layout, place, identifier_tags, category_tags = np.moveaxis(self._tokens[positions], 2, 0).copy()
        # The cut sentence that fills a row's end is only context; the next row starts with it.
        identifier_tags[positions >= rows[:, 1:]] = category_tags[positions >= rows[:, 1:]] = IGNORED
        used, forms = np.unique(forms, return_inverse=True)
        spelling, vectors, traits = (torch.from_numpy(values[used]) for values in self._forms)
        # Some forms pose as words that training never saw, or that the lexicon lacks.
        draws = torch.rand(len(used))
        spelling[draws < 0.15, WORD] = 0
        vectors[draws < 0.02] = traits[draws < 0.01] = 0

        number, spans = np.full(len(self._concepts), -1), []
        for row, (start, stop) in enumerate(rows):
            inside = np.arange(*np.searchsorted(self._concepts[:, 0], [start, stop]))
            inside = inside[self._concepts[inside, 1] <= stop]
            number[inside] = len(spans) + np.arange(len(inside))
            shift = row * ROW_LENGTH - start
            spans += list(self._concepts[inside] + [shift, shift, 0])
        concepts = torch.from_numpy(np.array(spans, np.int64).reshape(-1, 3))
        ends = number[self._pairs[:, :2]]
        whole = (ends >= 0).all(axis=1)
        pairs = torch.from_numpy(self._pairs[whole])
        by_token = {"forms": forms, "layouts": layout, "places": place}
        return Batch(
            {"spelling": spelling, "vectors": vectors, "traits": traits},
            {name: torch.from_numpy(values) for name, values in by_token.items()},
            torch.from_numpy(identifier_tags).ravel(),
            torch.from_numpy(category_tags).ravel(),
            concepts[:, :2],
            concepts[:, 2],
            torch.from_numpy(ends[whole]),
            pairs[:, 3:],
            pairs[:, 2],
        )
