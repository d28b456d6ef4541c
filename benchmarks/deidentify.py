"""Measures de-identification beside Presidio and Philter: python -m benchmarks.deidentify [--peers PYTHON] GOLD...

PYTHON is the interpreter of the environment that deidentify_peers.py describes.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

from care_etl.evaluation.files import read_labelled
from care_etl.evaluation.scores import Scores
from care_etl.models import Models
from care_etl.records import Identifier, LabelledNote
from care_etl.resources import ModelFiles

Run = tuple[list[list[Identifier]], float]
"""Each note's identifiers, and the CPU seconds that finding them took once the models were loaded."""


def ours(notes: list[LabelledNote]) -> Run:
    finder, started = Models(ModelFiles()).identifiers, time.process_time()
    found = [finder.in_chart([(note.text, finder.in_note(note.text))], known=())[0] for note in notes]
    return found, time.process_time() - started


def peer(python: str, name: str, notes: list[LabelledNote]) -> Run:
    command = [python, str(Path(__file__).with_name("deidentify_peers.py")), name]
    texts = json.dumps([note.text for note in notes])
    done = subprocess.run(command, input=texts, stdout=subprocess.PIPE, text=True, check=True)
    found, seconds = json.loads(done.stdout)
    return [[Identifier(start, end, "id") for start, end in spans] for spans in found], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", nargs="+", type=Path)
    parser.add_argument("--peers", metavar="PYTHON")
    arguments = parser.parse_args()
    notes = [note for path in arguments.gold for note in read_labelled(path)]
    runs = {"care-etl": ours(notes)}
    if arguments.peers:
        runs |= {name: peer(arguments.peers, name, notes) for name in ("presidio", "philter")}
    words = sum(len(note.text.split()) for note in notes)
    print("| tool | identifier words | recall | precision | concepts damaged | words per CPU second |")
    print("|---" * 6 + "|")
    for name, (found, seconds) in runs.items():
        scores = Scores()
        for note, identifiers in zip(notes, found, strict=True):
            scores.add_identifiers(note, identifiers)
        tally, damaged = scores.tallies["identifiers"]["all"], scores.share("concepts damaged")
        figures = f"{tally.gold:,} | {tally.recall:.3f} | {tally.precision:.3f} | {damaged:.1%}"
        print(f"| {name} | {figures} | {words / seconds:,.0f} |")


if __name__ == "__main__":
    main()
