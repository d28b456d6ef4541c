"""Measures the problem list.

python -m benchmarks.problem_lists agreement
python -m benchmarks.problem_lists reliability GOLD.jsonl.gz...
python -m benchmarks.problem_lists speed GOLD.jsonl.gz...
"""

import subprocess
import sys
import tempfile
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import click
import msgspec

from care_etl.annotate import annotate
from care_etl.chart import Chart
from care_etl.evaluation.files import read_labelled
from care_etl.home import Home
from care_etl.models import Models
from care_etl.problems.rows import problem_rows
from care_etl.publish.notes import PublishedNote
from care_etl.publish.tables import PROBLEM_EVIDENCE, PROBLEMS
from care_etl.records import PROBLEM_CATEGORIES, Concept, LabelledNote
from care_etl.resources import ModelFiles
from care_etl.store.catalog import open_catalog
from care_etl.store.keys import Keys

PATIENTS = Path(__file__).parent.parent / "training/corpus/measuring/patients.jsonl"
BANDS = (0.0, 0.5, 0.7, 0.9, 0.97)
KEYS = Keys(b"a key for the benchmark")
gold_files = click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))


@click.group()
def main() -> None:
    pass


@main.command()
def agreement() -> None:
    """Load the model-written patients, and compare `active_problems` with the lists written for them."""
    patients = msgspec.json.Decoder().decode_lines(PATIENTS.read_bytes())
    notes = [{**note, "patient_id": patient["patient_id"]} for patient in patients for note in patient["notes"]]
    with tempfile.TemporaryDirectory() as folder:
        path, home = Path(folder, "notes.jsonl"), Home.at(Path(folder, "home"))
        path.write_bytes(msgspec.json.Encoder().encode_lines(notes))
        run = [sys.executable, "-m", "care_etl", "run", str(path), "--home", str(home.root)]
        subprocess.run(run, check=True, stdout=subprocess.DEVNULL)
        with open_catalog(home) as con:
            # An uncoded row goes by its key, so it counts against us.
            ours = con.sql("SELECT patient_key, code, problem_key FROM active_problems").fetchall()
        keys = Keys.of(home)
    kept = [(keys.patient(each["patient_id"]), problem["code"]) for each in patients for problem in each["active"]]
    uncoded = sum(code is None for _, code, _ in ours)
    print(f"{len(patients)} patients, {len(notes)} notes; {len(ours)} active problems, {uncoded} of them uncoded")
    for level, length in (("three-character", 3), ("exact", None)):
        wanted = {(patient, code[:length]) for patient, code in kept}
        found = {(patient, code[:length] if code else key) for patient, code, key in ours}
        both = len(wanted & found)
        print(
            f"{level}: precision {both / len(found):.3f} ({both}/{len(found)}),",
            f"recall {both / len(wanted):.3f} ({both}/{len(wanted)}), F1 {2 * both / (len(found) + len(wanted)):.3f}",
        )


@main.command()
@gold_files
def reliability(paths: tuple[Path, ...]) -> None:
    """How often mentions, codes and problems of each confidence are right. Each note is a patient."""
    models = Models(ModelFiles())
    bands: dict[tuple[str, int], list[tuple[float, bool]]] = defaultdict(list)
    for gold in (note for path in paths for note in read_labelled(path)):
        for kind, said, is_right in _outcomes(gold, annotate(gold, models)):
            if said is not None:
                bands[kind, bisect_right(BANDS, said) - 1].append((said, is_right))
    print("| what | confidence from | count | mean confidence | right |\n|---|---|---|---|---|")
    for (kind, band), outcomes in sorted(bands.items()):
        said, right = (sum(column) / len(outcomes) for column in zip(*outcomes, strict=True))
        print(f"| {kind} | {BANDS[band]} | {len(outcomes)} | {said:.2f} | {right:.2f} |")


def _outcomes(gold: LabelledNote, ours: LabelledNote) -> Iterator[tuple[str, float | None, bool]]:
    def under(concept: Concept) -> list[Concept]:
        return [other for other in gold.concepts if other.start < concept.end and concept.start < other.end]

    for concept in ours.concepts:
        if concept.label in PROBLEM_CATEGORIES:
            labels = [(other.label, other.assertion) for other in under(concept)]
            yield "mention", concept.confidence, (concept.label, concept.assertion) in labels
        if concept.code and (codes := [other.code[:3] for other in under(concept) if other.code]):
            yield "code", concept.code_confidence, concept.code[:3] in codes
    rows: list[Any] = list(problem_rows(Chart("p", None), [_published(ours, 0)], KEYS, ModelFiles()))
    categories = {concept.code[:3] for concept in gold.concepts if concept.code}
    supported = {
        row["problem_key"]
        for table, row in rows
        if table is PROBLEM_EVIDENCE
        and any(other.is_patients_problem for other in under(ours.concepts[int(row["mention_key"].split("-")[1])]))
    }
    for row in (row for table, row in rows if table is PROBLEMS):
        is_right = row["code"][:3] in categories if row["code"] else row["problem_key"] in supported
        yield "problem", row["confidence"], is_right


def _published(note: LabelledNote, number: int) -> PublishedNote:
    day = date(2000, 1, 1) + timedelta(number)
    return PublishedNote(str(number), day, day, None, None, note.text, note.concepts, note.relations, "")


@main.command()
@gold_files
def speed(paths: tuple[Path, ...]) -> None:
    """CPU time of this stage alone, with the files' labels given. The first line includes reading the lists."""
    models, notes = Models(ModelFiles()), [note for path in paths for note in read_labelled(path)]
    for note in notes:
        document = models.document(note.text)
        for concept, first in zip(note.concepts, document.token_ranges(note.concepts)[0].tolist(), strict=True):
            sentence = document.sentence_of(first)
            concept.section, concept.sentence = sentence.section, document.offsets(sentence.first, sentence.stop)
    for size, total in ((3, len(notes)), (3, len(notes)), (500, 500), (5000, 5000)):
        published = [_published(notes[number % len(notes)], number) for number in range(total)]
        words, started = sum(len(note.text.split()) for note in published), time.process_time()
        for first in range(0, total, size):
            list(problem_rows(Chart("p", None), published[first : first + size], KEYS, ModelFiles()))
        seconds = time.process_time() - started
        print(f"charts of {size} notes: {words} words, {seconds:.2f} CPU s, {1e6 * seconds / words:.2f} per million")


if __name__ == "__main__":
    main()
