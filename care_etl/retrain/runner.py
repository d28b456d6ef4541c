"""Retrains, judges the result, and installs it or rolls it back."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from care_etl.coding.terminology import Terminology
from care_etl.corrections.labelled import corrected_notes
from care_etl.errors import CareEtlError
from care_etl.evaluation.evaluate import evaluate
from care_etl.home import Home
from care_etl.models import Models
from care_etl.retrain.descent import continued
from care_etl.retrain.examples import Examples, Lesson, Teacher
from care_etl.retrain.guard import GUARD, SITE, compare, refusals
from care_etl.retrain.lessons import first_of, guard_notes, imported_lessons, rehearsal_notes
from care_etl.retrain.site_models import CARD, Card, base_hash
from care_etl.retrain.terms import TermLearner, write_terms

# Characters of text. These keep a retraining under a minute.
MOST_LEARNED, _MOST_JUDGED = 1_000_000, 100_000
_DRAFT = "draft"


def retrain(home: Home, trained_by: str, paths: Sequence[Path] = ()) -> Card:
    """Always continues the base weights, so a correction that was undone or purged leaves no trace in the result."""
    started, site = time.monotonic(), home.site_models
    lessons = first_of(chain(map(Lesson, corrected_notes(home)), imported_lessons(paths)), MOST_LEARNED)
    if not lessons:
        raise CareEtlError(
            "There is nothing to learn from. Correct notes in `care-etl review`, or name labelled files."
        )
    with _alone(home) as draft:
        base, in_use = Models(site.base), site.files
        _fit(base, lessons, draft)
        before, after = base if in_use == site.base else Models(in_use), Models(site.laid_over(_DRAFT))

        judged, guard = [lesson.note for lesson in first_of(lessons, _MOST_JUDGED)], guard_notes(site.base)
        guarded = {models: evaluate(guard, models) for models in {base, before, after}}
        figures = [
            *compare(SITE, evaluate(judged, before), evaluate(judged, after)),
            *compare(GUARD, guarded[before], guarded[after]),
        ]
        reasons, seconds = list(refusals(figures, guarded[base])), round(time.monotonic() - started, 1)
        card = Card(base_hash(site.base), trained_by, datetime.now(UTC), len(lessons), seconds, figures, reasons)
        if not reasons:
            (draft / CARD).write_bytes(msgspec.json.encode(card))
            draft.rename(site.folder / str(max(site.cards(), default=0) + 1))
    return card


def roll_back(home: Home) -> int:
    """Removes the site model in use, so that the one before it applies again, and returns its number."""
    with _alone(home) as draft:
        if not (number := home.site_models.in_use()):
            raise CareEtlError("No retrained model is in use, so there is nothing to roll back.")
        (home.site_models.folder / str(number)).replace(draft)
    return number


@contextmanager
def _alone(home: Home) -> Iterator[Path]:
    """Yields an empty folder that no load reads, and removes it afterwards."""
    home.create()
    draft = home.site_models.folder / _DRAFT
    try:
        lock = FileLock(home.vault / "retrain.lock", blocking=False).acquire()
    except Timeout:
        raise CareEtlError("Another retraining is under way. Try again when it has finished.") from None
    with lock:
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(0o700, parents=True)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _fit(models: Models, lessons: Sequence[Lesson], folder: Path) -> None:
    teacher, learner = Teacher(models), TermLearner(models.coder)
    site: dict[str, list[Examples]] = defaultdict(list)
    rehearsal: dict[str, list[Examples]] = defaultdict(list)
    for gathered, given in ((site, lessons), (rehearsal, map(Lesson, rehearsal_notes(models.files)))):
        for examples, reading in map(teacher.read, given):
            for name, found in examples.items():
                gathered[name].append(found)
            if reading and gathered is site:
                learner.add(reading)
    for name, layer in teacher.layers.items():
        if learned := continued(layer, site[name], rehearsal[name], guards_recall=name == "identifiers"):
            learned.save(folder / f"{name}.npz")
    terminology = Terminology(models.files)
    write_terms(folder, {phrase: code for phrase, code in learner.terms().items() if terminology.is_billable(code)})
