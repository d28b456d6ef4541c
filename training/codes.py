"""Builds the coder's files: the code set, the index of names, the topics and the ranker.

The ranker must learn how far to trust the index on a note that it has never seen, so each note's candidates come from
an index and topics built without that note.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from care_etl.coding.candidates import CandidateFinder, Query
from care_etl.coding.code_set import CODE_SET_FILE, CodeSet, Listing
from care_etl.coding.features import Described, describe
from care_etl.coding.index import INDEX_FILE, NameIndex
from care_etl.coding.ranker import RANKER_FILE, Ranker
from care_etl.coding.terminology import Terminology
from care_etl.coding.topics import TOPICS_FILE
from care_etl.coding.triage import Triager
from care_etl.learning.reading import Reading
from care_etl.records import Concept, LabelledNote
from care_etl.resources import ModelFiles
from care_etl.text.document import Document
from care_etl.text.sections import SectionNames
from training.codes_index import IndexBuilder, Usage
from training.codes_ranker import Examples, fit
from training.codes_topics import CodedNote, build_topics
from training.data import labelled_notes, text_hash

FOLDS = 8
_ONE_MISTAKEN_IN = 40


class Trial(NamedTuple):
    """Every labelled mention, as the coder meets it in a new note."""

    queries: list[Query]
    folds: np.ndarray
    examples: Examples
    abbreviations: list[tuple[bool, bool]]
    """Whether a reading had a context word, and whether it was right."""


def published_code_set() -> CodeSet:
    import simple_icd_10_cm as icd

    codes = filter(icd.is_category_or_subcategory, icd.get_all_codes())
    # The package joins a seventh character's notes to the title.
    return CodeSet.of({code: Listing(icd.get_description(code).split("/\t")[0], icd.is_leaf(code)) for code in codes})


def reading_of(note: LabelledNote, section_names: SectionNames) -> Reading:
    """A few other concepts pass for problems, as they do after the tagger, to teach the ranker when not to code."""
    others = [concept for concept in note.concepts if concept.label in ("treatment", "test", "practitioner")]
    mistaken = [Concept(c.start, c.end, "disease", "present") for c in others if c.start % _ONE_MISTAKEN_IN == 0]
    concepts = note.concepts + mistaken
    return Reading(Document(note.text, section_names), concepts, np.empty((len(concepts), 0), np.float16))


def coded_phrases(reading: Reading) -> Iterator[tuple[str, str, bool]]:
    for concept in reading.concepts:
        if concept.is_patients_problem and concept.code:
            yield reading.document.text[concept.start : concept.end], concept.code, concept.label == "disease"


def usages_in(reading: Reading, builder: IndexBuilder) -> list[Usage]:
    """A note counts once for each, however often it repeats itself."""
    plain = [(text, builder.plain_code(code), is_disease) for text, code, is_disease in coded_phrases(reading)]
    usages = {Usage(builder.bag(text, code), code, is_disease) for text, code, is_disease in plain if code}
    return sorted(usage for usage in usages if usage.bag)


def try_out(
    readings: list[Reading], coded: list[CodedNote], builder: IndexBuilder, files: ModelFiles, terminology: Terminology
) -> Trial:
    fold_of = [int(text_hash(reading.document.text), 16) % FOLDS for reading in readings]
    usages = [usages_in(reading, builder) for reading in readings]
    queries, folds, found, abbreviations = [], [], [], []
    for fold in range(FOLDS):
        index = builder.build([u for own, place in zip(usages, fold_of, strict=True) if place != fold for u in own])
        topics = build_topics([note for note, place in zip(coded, fold_of, strict=True) if place != fold], index)
        triage = Triager(files, terminology, index)
        for reading in (reading for reading, place in zip(readings, fold_of, strict=True) if place == fold):
            _, abbreviated, asked = triage(reading)
            for mention, (code, supported) in abbreviated:
                if code:
                    abbreviations.append((supported, code[:3] == (mention.concept.code or "")[:3]))
            queries += asked
            folds += [fold] * len(asked)
            for candidates in triage.candidates(reading, asked):
                codes, features, supported = describe(candidates, index, topics)
                found.append((codes, features.transpose(1, 2, 0), supported))
    codes, features, supported = map(np.concatenate, zip(*found, strict=True))
    features = np.ascontiguousarray(features)
    offered = np.where(codes < 0, b"-", index.codes[codes])
    gold = [query.mention.concept.code or "" for query in queries]
    right_category = offered.astype("S3") == np.array(gold, "S3")[:, None]
    right_code = offered == np.array([builder.plain_code(code) or "" for code in gold], "S8")[:, None]
    examples = Examples(codes, features, supported, right_category, right_code)
    return Trial(queries, np.array(folds), examples, abbreviations)


def cross_validate(trial: Trial, index: NameIndex) -> tuple[np.ndarray, np.ndarray]:
    """Each mention's code and chance, from a ranker fitted to the other half of the notes."""
    codes, chances = np.zeros(len(trial.folds), np.intp), np.zeros(len(trial.folds))
    for half in (trial.folds % 2 == 0, trial.folds % 2 == 1):
        own = trial.examples.take(half)
        described = Described(own.codes, own.features.transpose(2, 0, 1), own.supported)
        codes[half], chances[half] = fit(trial.examples.take(~half)).choose(described, index)
    return codes, chances


def calibrated_ranker(trial: Trial, index: NameIndex) -> Ranker:
    def log_odds(chances: np.ndarray) -> np.ndarray:
        return np.log((chances + 1e-3) / (1.001 - chances))[:, None]

    codes, chances = cross_validate(trial, index)
    right = (trial.examples.right_category & (trial.examples.codes == codes[:, None])).any(axis=1)
    coded = right[[bool(query.mention.concept.code) for query in trial.queries]]
    print(f"codes: the right category comes first for {coded.mean():.3f} of {len(coded):,} held-out mentions")
    grid = np.linspace(0, 1, 201)
    proved = LogisticRegression().fit(log_odds(chances), right).predict_proba(log_odds(grid))[:, 1]
    outcomes = [[right for supported, right in trial.abbreviations if supported == kind] for kind in (False, True)]
    return replace(
        fit(trial.examples),
        calibration=np.array([grid, proved], np.float32),
        abbreviation_chances=np.array([(sum(kind) + 1) / (len(kind) + 2) for kind in outcomes], np.float32),
    )


def build(out: Path) -> None:
    files = ModelFiles()
    terminology, section_names = Terminology(files), SectionNames(files)
    terminology.code_set = published_code_set()
    terminology.code_set.save(out / CODE_SET_FILE)
    readings = [reading_of(note, section_names) for note in labelled_notes()]
    builder = IndexBuilder(terminology, (phrase[:2] for reading in readings for phrase in coded_phrases(reading)))
    usages = [usages_in(reading, builder) for reading in readings]
    index = builder.build([usage for own in usages for usage in own])
    index.save(out / INDEX_FILE)
    evidence = CandidateFinder(index, terminology.words).evidence
    coded = [
        CodedNote(np.unique(evidence(reading)), {usage.code for usage in own})
        for reading, own in zip(readings, usages, strict=True)
    ]
    build_topics(coded, index).save(out / TOPICS_FILE)
    calibrated_ranker(try_out(readings, coded, builder, files, terminology), index).save(out / RANKER_FILE)
