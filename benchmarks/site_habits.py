"""What 20 corrected notes teach about a new site's habits, and what that does to the dev figures.

    python -m benchmarks.site_habits

The site is invented. Its abbreviations and record numbers are written into labelled notes that the networks never
learned from. Twenty are loaded, corrected and retrained on; errors are then counted on the measuring notes.
"""

import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from random import Random

import click
import msgspec

from care_etl.annotate import annotate
from care_etl.cli.output import print_rows
from care_etl.corrections.log import CorrectionLog
from care_etl.corrections.records import CheckNote, SetIdentifier, text_hash
from care_etl.deidentify.offsets import substitute
from care_etl.evaluation.evaluate import evaluate
from care_etl.evaluation.files import read_labelled
from care_etl.home import Home
from care_etl.load.runner import load_rows
from care_etl.models import Models
from care_etl.records import Concept, Identifier, LabelledNote, Span
from care_etl.retrain.guard import compare
from care_etl.retrain.runner import retrain
from care_etl.sources.rows import NoteRow
from care_etl.store.keys import Keys
from training import data

ABBREVIATIONS = {
    "disease": {"HiBP": "I10", "sugdx": "E11.9", "WkHrt": "I50.9", "lothy": "E03.9", "KFx3": "N18.30"},
    "symptom": {"ChTi": "R07.89", "lsw": "R60.0", "N&Q": "R11.0"},
    "treatment": {"wtab": None, "BLPx": None, "NebTx": None},
    "test": {"FKP": None, "HrtTr": None, "dipU": None},
}
HABITS_IN_A_NOTE = 6
RECORD_LINES = ("{} / ward copy\n", "Filed under {}.\n", "Seen today, {}, as booked.\n", "enc {}\n")


def record_number(random: Random) -> str:
    """Such as `kq 41/7 b`: short parts that each look harmless."""
    return f"kq {random.randint(10, 99)}/{random.randint(1, 9)} {random.choice('abcd')}"


def with_habits(note: LabelledNote, random: Random) -> tuple[LabelledNote, list[Identifier | Concept]]:
    """The note as the site would write it, and the labels of its habits."""
    free = [c for c in note.concepts if c.label in ABBREVIATIONS and not any(overlap(c, i) for i in note.phi)]
    chosen = sorted(random.sample(free, min(len(free), HABITS_IN_A_NOTE)), key=lambda concept: concept.start)
    words = [random.choice(list(ABBREVIATIONS[concept.label])) for concept in chosen]
    body, offsets = substitute(note.text, chosen, words)
    record, line = record_number(random), random.choice(RECORD_LINES)
    head = line.format(record)

    def moved(span):
        start, end = offsets.span(span.start, span.end)
        return msgspec.structs.replace(span, start=start + len(head), end=end + len(head))

    concepts, habits = [moved(concept) for concept in note.concepts], []
    for concept, word in zip(chosen, words, strict=True):
        habits.append(habit := concepts[note.concepts.index(concept)])
        habit.code = ABBREVIATIONS[habit.label][word] if habit.is_patients_problem else None
    number = Identifier(head.index(record), head.index(record) + len(record), "id")
    return LabelledNote(note.id, head + body, [number, *map(moved, note.phi)], concepts, note.relations), [
        number,
        *habits,
    ]


def overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end


def errors(
    notes: Iterable[tuple[LabelledNote, list[Identifier | Concept]]], models: Models
) -> Counter[tuple[str, bool]]:
    counts: Counter[tuple[str, bool]] = Counter()
    for note, habits in notes:
        found = annotate(note, models)
        for habit in habits:
            if isinstance(habit, Identifier):
                left = (at for at in range(habit.start, habit.end) if note.text[at].isalnum())
                is_leaked = not all(any(span.start <= at < span.end for span in found.phi) for at in left)
                counts["record number not wholly removed", is_leaked] += 1
                continue
            hits = [concept for concept in found.concepts if overlap(concept, habit) and concept.label == habit.label]
            counts["abbreviation missed or in the wrong category", not hits] += 1
            if habit.code:
                counts["abbreviated problem without its code", not any(hit.code == habit.code for hit in hits)] += 1
    return counts


def correct(home: Home, notes: list[LabelledNote]) -> None:
    """Loads the notes, and takes the steps of a reviewer who sets every label right."""
    load_rows(
        home, lambda _: (NoteRow(note_id=str(n), patient_id=str(n), text=note.text) for n, note in enumerate(notes))
    )
    keys, log = Keys.of(home), CorrectionLog(home)
    for number, note in enumerate(notes):
        seen = text_hash(note.text)
        unmark = SetIdentifier(seen, 0, len(note.text), None, "")
        for step in (unmark, CheckNote(seen, note.phi, note.concepts, note.relations)):
            log.add(keys.note("default", str(number)), keys.patient(str(number)), "benchmark", step)
    load_rows(home, kind="review")


@click.command()
@click.option("--seed", default=1)
def main(seed: int) -> None:
    random = Random(seed)
    unseen = [note for note in data.public_notes() if data.is_held_out(note) and len(note.concepts) >= 10]
    corrected = [with_habits(note, random)[0] for note in random.sample(unseen, 20)]
    batches = sorted(data.CORPUS.glob("measuring/notes-*.txt"))
    others = [with_habits(note, random) for path in batches for note in read_labelled(path)]
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        correct(home, corrected)
        before, started = Models(home.model_files), time.process_time()
        card = retrain(home, "benchmark")
        print(f"Retrained on {card.notes} notes in {time.process_time() - started:.1f} CPU seconds.", *card.refusals)
        after = Models(home.model_files)
        first, second = errors(others, before), errors(others, after)
        kinds = sorted({kind for kind, _ in first})
        rows = [(kind, first[kind, True] + first[kind, False], first[kind, True], second[kind, True]) for kind in kinds]
        print_rows((f"errors in {len(others)} other notes", "cases", "before", "after"), rows)
        figures = card.figures
        for name in ("dev_dictated", "dev_ehr", "dev_shorthand"):
            notes = list(read_labelled(data.DATA / "labelled" / f"{name}.jsonl.gz"))
            figures += compare(name, evaluate(notes, before), evaluate(notes, after))
        print_rows(("notes", "figure", "cases", "before", "after"), map(msgspec.structs.astuple, figures))


if __name__ == "__main__":
    main()
