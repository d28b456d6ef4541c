"""Figures on other people's labels: python -m benchmarks.external FOLDER

FOLDER holds negex_kit_dev.jsonl.gz and uthealth_dev.jsonl.gz. The first has no `uncertain`, so ours counts as present.
The second has `problem` for disease and symptom alike, which is how overlapping spans are counted anyway.
"""

import gzip
import sys
from pathlib import Path

import msgspec

from care_etl.annotate import annotate
from care_etl.evaluation.files import read_labelled
from care_etl.evaluation.scores import Scores
from care_etl.models import Models
from care_etl.records import LabelledNote
from care_etl.resources import ModelFiles

folder, models, scores, agreements = Path(sys.argv[1]), Models(ModelFiles()), Scores(), []
for note in read_labelled(folder / "negex_kit_dev.jsonl.gz"):
    for gold, found in zip(note.concepts, annotate(note, models, given_concepts=True).concepts, strict=True):
        agreements.append(gold.assertion == ("present" if found.assertion == "uncertain" else found.assertion))
print(f"negex_kit_dev: accuracy {sum(agreements) / len(agreements):.3f} on {len(agreements):,} mentions")

with gzip.open(folder / "uthealth_dev.jsonl.gz") as lines:
    for record in map(msgspec.json.decode, lines):
        for concept in record["concepts"]:
            concept["label"] = concept["label"].replace("problem", "disease")
        note = msgspec.convert(record, LabelledNote)
        scores.add_concepts(note, annotate(note, models).concepts)
for name, tally in sorted(scores.tallies["overlapping spans"].items()):
    print(f"uthealth_dev, {name}: P {tally.precision:.3f}, R {tally.recall:.3f}, F1 {tally.f1:.3f} on {tally.gold:,}")
