"""Reruns the papers' experiments, and prints each result beside the published figure and the default's.

    python -m benchmarks.papers [--words N] [--part identifiers ...]

The default has learned from every training note, so folds of those would flatter it. Instead each system is trained
once, on a sample of the training notes, and all are tested on notes that none has seen.
"""

import string
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

import click

from care_etl.evaluation.evaluate import Prediction, predict_alone, score
from care_etl.evaluation.files import read_labelled
from care_etl.evaluation.folds import lent
from care_etl.evaluation.relation_codes import micro_and_macro, tally_codes
from care_etl.evaluation.scores import Tally
from care_etl.evaluation.statistics import z_test
from care_etl.models import Models
from care_etl.records import Identifier, LabelledNote
from care_etl.resources import ModelFiles
from care_etl.systems.examples import Example
from care_etl.systems.parsing import HOW_TO_INSTALL, has_parser
from care_etl.systems.recipes import Recipe, recipes_of
from care_etl.systems.training import train
from training import data
from training.refill import Refill
from training.variation import rewritten

THESIS, BASELINE = recipes_of("thesis"), recipes_of("baseline")
NAMES = ("patient", "doctor", "hospital", "location")
TIMED_WORDS = 6000

# Published F-measures. Corpus: the thesis's SVM, then its baseline (tables 3.3, 3.7, 3.10 and 3.5).
CORPORA = {
    "random": (0.976, 0.778),
    "ambiguous": (0.953, 0.569),
    "made-up": (0.974, 0.387),
    "as written": (0.968, 0.849),
}
# Recall of the names in no dictionary (table 3.12); F on ambiguous names (3.9).
NAMES_ALONE = {"ambiguous": (0.930, 0.397), "made-up": (0.965, 0.112)}
IDENTIFIER_FEATURES = {  # table 3.13
    "target": 0.565, "lexical_bigrams": 0.776, "syntactic_bigrams": 0.852, "pos": 0.747, "dictionaries": 0.340,
    "ontology": 0.0, "orthography": 0.0,
}  # fmt: skip
SHEFFIELD = {  # table 1, runs 1 and 2
    "date": (0.89, 0.96), "id": (0.82, None), "phone": (0.78, 0.88), "doctor": (0.92, 0.96), "patient": (0.93, 0.93),
    "hospital": (0.83, 0.85), "location": (None, 0.47), "age": (None, None),
}  # fmt: skip
CATEGORY_FEATURES = {
    "target": ["target"], "ontology": ["ontology"], "lexical": ["lexical_bigrams", "section"],
    "syntactic": ["syntactic_bigrams", "head_bigrams"],
}  # fmt: skip
CATEGORIES = {  # tables 4.4 and 4.5, then 4.6 and 4.7 in the order above
    "disease": (0.680, 0.905, 0.764, 0.691, 0.702, 0.755),
    "treatment": (0.625, 0.912, 0.808, 0.658, 0.676, 0.795),
    "test": (0.646, 0.922, 0.831, 0.719, 0.743, 0.817),
    "result": (0.380, 0.832, 0.570, 0.400, 0.696, 0.763),
    "dosage": (0.718, 0.954, 0.791, 0.719, 0.906, 0.914),
    "symptom": (0.442, 0.856, 0.705, 0.449, 0.616, 0.679),
    "practitioner": (0.584, 0.956, 0.727, 0.613, 0.800, 0.900),
    "substance": (0.215, 0.892, 0.811, 0.311, 0.673, 0.723),
}
ASSERTIONS = {  # tables 4.10 and 4.12
    "present": (0.947, 0.984), "absent": (0.923, 0.971), "uncertain": (0.629, 0.907), "hypothetical": (),
    "someone_else": (0.895, 1.0),
}  # fmt: skip
RELATION_FEATURES = {  # micro and macro; tables 5.4 and 5.5
    "trigrams words_between heads surface": (0.845, 0.672), "syntactic_bigrams path_words path verbs": (0.831, 0.652),
    "trigrams": (0.782, 0.592), "words_between": (0.835, 0.654), "heads": (0.726, 0.460), "surface": (0.668, 0.272),
    "syntactic_bigrams": (0.774, 0.573), "path_words": (0.800, 0.607), "path": (0.631, 0.260), "verbs": (0.751, 0.532),
}  # fmt: skip


class Reidentify(Refill):
    """Fills every name slot from one source, as thesis 3.2 does."""

    def __init__(self, random: Random, note: LabelledNote, corpus: str) -> None:
        super().__init__(random, note, {})
        self._corpus = corpus

    def __call__(self, identifier: Identifier) -> str:
        old = self._text[identifier.start : identifier.end]
        if identifier.label not in NAMES:
            return super().__call__(identifier)
        return self._person(old) if identifier.label in ("patient", "doctor") else self._proper_words(old)

    def _name(self, pool: str) -> str:
        return self._pick(pool)

    def _pick(self, pool: str) -> str:
        if self._corpus == "made-up":
            return "".join(self._random.choices(string.ascii_lowercase, k=self._random.randint(3, 9))).title()
        return super()._pick("ambiguous" if self._corpus == "ambiguous" else pool)


def reidentified(notes: Sequence[LabelledNote], corpus: str) -> Iterator[LabelledNote]:
    for note in notes:
        refill = Reidentify(Random(note.text), note, corpus)
        yield note if corpus == "as written" else rewritten(note, [(span, refill(span)) for span in note.phi])


def sample(notes: Sequence[LabelledNote], words: int) -> Iterator[LabelledNote]:
    for note in Random(data.SEED).sample(notes, len(notes)):
        yield note
        if (words := words - len(note.text.split())) <= 0:
            return


@dataclass
class Trial:
    task: str
    models: Models
    training_notes: list[LabelledNote]
    test_notes: list[LabelledNote]

    @cached_property
    def taught(self) -> list[Example]:
        return [Example(note, self.models) for note in self.training_notes]

    @cached_property
    def tested(self) -> list[Example]:
        return [Example(note, self.models) for note in self.test_notes]

    def predictions(self, recipe: Recipe | None, timed_as: str = "") -> list[Prediction]:
        """No recipe means the default. Timing starts from bare text, so it includes any parse."""
        layer = recipe and train(self.task, recipe, self.taught, self.models)
        with lent(self.models, {self.task: layer} if layer else {}):
            predictions = [predict_alone(example, [self.task]) for example in self.tested]
            if timed_as:
                notes, started = list(sample(self.test_notes, TIMED_WORDS)), time.process_time()
                for note in notes:
                    predict_alone(Example(note, self.models), [self.task])
                speed = count_words(notes) / (time.process_time() - started)
                print(f"{self.task}, {timed_as}: {speed:,.0f} words a CPU second")
        return predictions

    def tallies(self, recipe: Recipe | None, timed_as: str = "") -> dict[str, Tally]:
        return score(self.predictions(recipe, timed_as)).tallies[self.task]


def count_words(notes: Sequence[LabelledNote]) -> int:
    return sum(len(note.text.split()) for note in notes)


def beside(ours: Sequence[float], published: Sequence[float | None] = ()) -> list[str]:
    theirs = [*published, *[None] * len(ours)]
    return [
        f"{one:.3f}" + ("" if other is None else f" ({other:.3f})") for one, other in zip(ours, theirs, strict=False)
    ]


def print_table(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (columns, ["---"] * len(columns), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def print_by_class(title: str, columns: dict[str, dict[str, Tally]], published: dict[str, tuple]) -> None:
    rows = [
        [name, columns["default"][name].gold, *beside([tallies[name].f1 for tallies in columns.values()], theirs)]
        for name, theirs in (*published.items(), ("all", ()))
    ]
    print_table(title, ["class", "cases", *columns], rows)


def print_claim(claim: str, first: float, second: float, cases: int) -> None:
    print(f"{claim}: {first:.3f} against {second:.3f}, z = {z_test(first, second, cases).z:.1f}", flush=True)


def identifiers(models: Models, taught: list[LabelledNote], tested: list[LabelledNote]) -> None:
    rows = []
    for corpus, published in CORPORA.items():
        trial = Trial("identifiers", models, list(reidentified(taught, corpus)), list(reidentified(tested, corpus)))
        systems = {"thesis": THESIS[trial.task], "baseline": BASELINE[trial.task], "default": None}
        found = [trial.tallies(recipe, name * (corpus == "random")) for name, recipe in systems.items()]
        rows.append([corpus, "F", found[0]["all"].gold, *beside([each["all"].f1 for each in found], published)])
        if corpus in NAMES_ALONE:
            names = [Tally(*map(sum, zip(*(vars(each[n]).values() for n in NAMES), strict=True))) for each in found]
            figure = "recall" if corpus == "made-up" else "f1"
            ours = [getattr(tally, figure) for tally in names]
            rows.append([corpus, f"names' {figure}", names[0].gold, *beside(ours, NAMES_ALONE[corpus])])
        if corpus == "random":
            _identifier_features(trial)
            runs = {f"run {run}": recipes_of("sheffield", run=run)[trial.task] for run in (1, 2)}
            columns = {name: trial.tallies(recipe, f"Sheffield {name}") for name, recipe in runs.items()}
            print_by_class("Sheffield, table 1", columns | {"thesis": found[0], "default": found[2]}, SHEFFIELD)
            first, second = (tallies["all"] for tallies in columns.values())
            print_claim("run 2 beats run 1", second.f1, first.f1, first.gold)
    print_table("Identifiers, tables 3.3 to 3.12", ["corpus", "figure", "words", *systems], rows)


def _identifier_features(trial: Trial) -> None:
    alone = {name: trial.tallies(THESIS[trial.task].keeping([name]))["all"] for name in IDENTIFIER_FEATURES}
    ours = beside([tally.f1 for tally in alone.values()], list(IDENTIFIER_FEATURES.values()))
    print_table("Identifiers by one feature set, table 3.13", list(alone), [ours])
    syntactic, lexical = alone["syntactic_bigrams"], alone["lexical_bigrams"]
    print_claim("syntax beats neighbours", syntactic.f1, lexical.f1, lexical.gold)


def categories(trial: Trial) -> None:
    thesis = THESIS[trial.task]
    columns = {"look-up": trial.tallies(BASELINE[trial.task], "look-up"), "thesis": trial.tallies(thesis, "thesis")}
    columns |= {name: trial.tallies(thesis.keeping(sets)) for name, sets in CATEGORY_FEATURES.items()}
    columns["default"] = trial.tallies(None, "default")
    print_by_class("Categories, tables 4.4 to 4.7", columns, CATEGORIES)
    syntactic, lexical = columns["syntactic"]["all"], columns["lexical"]["all"]
    print_claim("syntax beats neighbours", syntactic.f1, lexical.f1, lexical.gold)
    unparsed = trial.tallies(thesis.without_parser(), "thesis without the parser")["all"]
    print_claim("the parser helps", columns["thesis"]["all"].f1, unparsed.f1, unparsed.gold)


def assertions(trial: Trial) -> None:
    systems = {name: recipes_of("thesis", name)[trial.task] for name in ("statistical", "rules")}
    columns = {name: trial.tallies(recipe, name) for name, recipe in (systems | {"default": None}).items()}
    print_by_class("Assertions, tables 4.10 and 4.12", columns, ASSERTIONS)
    rules, statistical = columns["rules"]["all"], columns["statistical"]["all"]
    print_claim("rules beat the SVM", rules.f1, statistical.f1, rules.gold)


def relations(trial: Trial) -> None:
    thesis = THESIS[trial.task]
    wholes = {"most common": (BASELINE[trial.task], (0.553, 0.164)), "thesis": (thesis, (0.845, 0.667))}
    parts = {names: (thesis.keeping(names.split()), published) for names, published in RELATION_FEATURES.items()}
    rows, micros = [], {}
    for name, (recipe, published) in (wholes | parts | {"default": (None, ())}).items():
        predictions = trial.predictions(recipe, "" if name in parts else name)
        pairs, micros[name], macro = micro_and_macro(tally_codes(predictions, trial.models).values())
        stated = score(predictions).tallies[trial.task]["all"]
        rows.append([name, *beside([micros[name], macro, stated.f1], published)])
    title = f"Relations, tables 5.2 to 5.5: {pairs:,} pairs, {stated.gold:,} stated relations"
    print_table(title, ["system or features", "micro F", "macro F", "F of stated relations"], rows)
    lexical, syntactic, *_ = parts
    print_claim("lexical features beat syntactic ones", micros[lexical], micros[syntactic], pairs)
    print_claim("words between beat words on the path", micros["words_between"], micros["path_words"], pairs)


PARTS = {"categories": categories, "assertions": assertions, "relations": relations}


@click.command(help=__doc__)
@click.option("--words", default=100_000, show_default=True, help="Training words; a third as many for identifiers.")
@click.option("--part", "parts", multiple=True, type=click.Choice(["identifiers", *PARTS]))
def main(words: int, parts: tuple[str, ...]) -> None:
    if not has_parser():
        raise click.ClickException(f"The experiments need spaCy's parser. {HOW_TO_INSTALL}")
    models = Models(ModelFiles())
    dictated, ehr = (list(read_labelled(data.DATA / f"labelled/dev_{name}.jsonl.gz")) for name in ("dictated", "ehr"))
    measuring = [note for path in sorted(data.CORPUS.glob("measuring/*.txt")) for note in read_labelled(path)]
    if not parts or "identifiers" in parts:
        # The real reports hold few identifiers, and those are placeholders.
        taught, tested = list(sample(data.written_notes(), words // 3)), [*ehr, *sample(measuring, 8000)]
        print(f"identifiers: {count_words(taught):,} words taught, {count_words(tested):,} tested")
        identifiers(models, taught, tested)
    trial = Trial("", models, list(sample(data.labelled_notes(), words)), [*dictated, *ehr, *measuring])
    print(f"extraction: {count_words(trial.training_notes):,} words taught, {count_words(trial.test_notes):,} tested")
    for trial.task in (name for name in parts or PARTS if name in PARTS):
        PARTS[trial.task](trial)
    print(f"{time.process_time():.0f} CPU seconds in all")


if __name__ == "__main__":
    main()
