"""Measures the coder on labelled notes, with their spans given: python -m benchmarks.coding GOLD.jsonl.gz..."""

import gzip
import sys
import time
from pathlib import Path

import msgspec
import numpy as np

from care_etl.coding.coder import Coder
from care_etl.learning.reading import Reading
from care_etl.records import LabelledNote
from care_etl.resources import ModelFiles
from care_etl.text.document import Document
from care_etl.text.sections import SectionNames

BANDS = (0, 0.5, 0.7, 0.9, 0.97, 1.01)


def main(paths: list[Path]) -> None:
    files, started = ModelFiles(), time.process_time()
    coder = Coder(files)
    print(f"load: {time.process_time() - started:.2f} CPU s")
    section_names, outcomes = SectionNames(files), []
    for path in paths:
        notes = msgspec.json.Decoder(LabelledNote).decode_lines(gzip.decompress(path.read_bytes()))
        readings = [Reading(Document(note.text, section_names), note.concepts, np.empty(0)) for note in notes]
        problems = [concept for note in notes for concept in note.concepts if concept.is_patients_problem]
        gold = np.array([concept.code or "" for concept in problems])
        for reading in readings:
            _ = reading.sentences, reading.document.words  # earlier stages pay for these
        started = time.process_time()
        for reading in readings:
            coder(reading)
        seconds = time.process_time() - started
        ours = np.array([concept.code or "" for concept in problems])
        right, has_gold = ours.astype("U3") == gold.astype("U3"), gold != ""
        print(
            f"{path.name}: {has_gold.sum()} mentions, category {right[has_gold].mean():.3f},",
            f"full code {(ours == gold)[has_gold].mean():.3f}, uncoded {(ours == '')[has_gold].mean():.3f},",
            f"right when coded {right[ours != ''].mean():.3f}, {1e6 * seconds / len(problems):.0f} CPU µs each",
        )
        outcomes += [(c.code_confidence, hit) for c, hit in zip(problems, right, strict=True) if c.code]
    confidence, right = np.array(outcomes).T
    bands = np.digitize(confidence, BANDS)
    for band in np.unique(bands):
        said, was = confidence[bands == band], right[bands == band]
        print(f"confidence from {BANDS[band - 1]}: {len(said)} codes, said {said.mean():.2f}, right {was.mean():.2f}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
