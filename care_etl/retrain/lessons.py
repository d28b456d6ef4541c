"""The notes that a retraining learns from and is judged on."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from care_etl.evaluation.files import read_labelled
from care_etl.records import CATEGORIES, IDENTIFIER_CLASSES, RELATION_KINDS, LabelledNote
from care_etl.resources import ModelFiles
from care_etl.retrain.examples import Lesson

_GUARD_FILE = "guard.txt"
_CLASSES = frozenset((*IDENTIFIER_CLASSES, *CATEGORIES, *RELATION_KINDS))


def rehearsal_notes(files: ModelFiles) -> list[LabelledNote]:
    """Model-written notes that are mixed into every retraining, against forgetting."""
    return [note for path in files.all("rehearsal/*.txt") if path.name != _GUARD_FILE for note in read_labelled(path)]


def guard_notes(files: ModelFiles) -> list[LabelledNote]:
    """Model-written notes that neither the networks nor a retraining learn from."""
    return [note for path in files.all(f"rehearsal/{_GUARD_FILE}") for note in read_labelled(path)]


def imported_lessons(paths: Iterable[Path]) -> Iterator[Lesson]:
    """A corpus may label only identifiers, or only three categories; what it never labels is not unlearned."""
    for path in paths:
        notes = list(read_labelled(path))
        used = {item.label for note in notes for items in (note.phi, note.concepts, note.relations) for item in items}
        yield from (Lesson(note, _CLASSES - used) for note in notes)


def first_of(lessons: Iterable[Lesson], characters: int) -> list[Lesson]:
    """Lessons up to and with the one that passes `characters` in all."""
    taken = []
    for lesson in lessons:
        taken.append(lesson)
        if (characters := characters - len(lesson.note.text)) <= 0:
            break
    return taken
