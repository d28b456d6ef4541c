"""Measures extraction beside medspaCy: python -m benchmarks.extraction --peers PYTHON GOLD...

PYTHON is the interpreter of the environment that extraction_peer.py describes. medspaCy ships no concepts, so it is
given a dictionary of what our own models learned from: the training notes' labelled phrases and our lists of terms.
"""

import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import click
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from care_etl.cli.options import EXISTING_FILE
from care_etl.evaluation.evaluate import evaluate
from care_etl.evaluation.files import read_labelled
from care_etl.evaluation.scores import Scores
from care_etl.models import Models
from care_etl.records import Assertion, Concept, LabelledNote
from care_etl.resources import ModelFiles, read_tsv
from training.data import labelled_notes, vocabulary

_TOKEN = re.compile(r"[^\W_]+|\S")
_LONGEST_TERM = 8  # tokens

peers_option = click.option("--peers", metavar="PYTHON", required=True, help="The peers' interpreter.")


class Extracted(Struct):
    found: list[list[Concept]]
    seconds: float
    """Of CPU, for `found`, once the dictionary was loaded."""
    asserted: list[list[Assertion]]
    """For each of the given concepts."""


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(text.lower()))


def _listed_terms() -> Iterator[tuple[str, str, str | None]]:
    for kind, term in vocabulary():
        yield term, "treatment" if kind == "drug" else kind, None
    for path in ModelFiles().all("terms/*.tsv"):
        label = "symptom" if path.stem == "symptoms" else "disease"
        yield from ((term, label, code) for code, terms in read_tsv(path, "code", "terms") for term in terms.split("|"))


@cache
def dictionary() -> list[tuple[str, str, str | None]]:
    """Each term with its commonest category and code. One that the notes mostly leave unlabelled would only mislead."""
    notes = labelled_notes()
    labelled = [(note.text[c.start : c.end], c.label, c.code) for note in notes for c in note.concepts]
    meanings = defaultdict(list)
    for term, label, code in (*labelled, *_listed_terms()):
        if 0 < len(_tokens(term)) <= _LONGEST_TERM:
            meanings[" ".join(term.lower().split())].append((label, code))
    standing_alone = _unlabelled_uses(notes, set(map(_tokens, meanings)))
    times_labelled = Counter(_tokens(term) for term, *_ in labelled)
    return [
        (term, _commonest(label for label, _ in seen), _commonest(code for _, code in seen))
        for term, seen in meanings.items()
        if standing_alone[_tokens(term)] <= times_labelled[_tokens(term)]
    ]


def _unlabelled_uses(notes: list[LabelledNote], terms: set[tuple[str, ...]]) -> Counter[tuple[str, ...]]:
    uses = Counter[tuple[str, ...]]()
    for note in notes:
        concepts = sorted(note.concepts, key=lambda concept: concept.start)
        for start, end in zip([0, *(c.end for c in concepts)], [*(c.start for c in concepts), None], strict=True):
            gap = _tokens(note.text[start:end])
            runs = (gap[at : at + size] for size in range(1, _LONGEST_TERM + 1) for at in range(len(gap) - size + 1))
            uses.update(run for run in runs if run in terms)
    return uses


def _commonest(values: Iterable[str | None]) -> str | None:
    return next((value for value, _ in Counter(filter(None, values)).most_common(1)), None)


def medspacy(python: str, texts: Sequence[str], given: Iterable[list[Concept]] = ()) -> Extracted:
    spans = [[(concept.start, concept.end, concept.label) for concept in concepts] for concepts in given]
    request = msgspec.json.encode({"dictionary": dictionary(), "texts": texts, "given": spans})
    command = [python, Path(__file__).with_name("extraction_peer.py")]
    answer = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True).stdout
    return msgspec.json.decode(answer, type=Extracted)


def _code_within(given: Concept, found: list[Concept]) -> str | None:
    touching = [
        concept for concept in found if concept.code and concept.start < given.end and given.start < concept.end
    ]
    return max(touching, key=lambda concept: concept.end - concept.start).code if touching else None


def medspacy_scores(python: str, notes: list[LabelledNote]) -> Scores:
    scores, extracted = Scores(), medspacy(python, [note.text for note in notes], (note.concepts for note in notes))
    for gold, found, assertions in zip(notes, extracted.found, extracted.asserted, strict=True):
        scores.add_concepts(gold, found)
        given = [
            replace(concept, assertion=assertion, code=_code_within(concept, found))
            for concept, assertion in zip(gold.concepts, assertions, strict=True)
        ]
        scores.add_given(gold, LabelledNote(gold.id, gold.text, concepts=given))
    return scores


def _figures(scores: Scores) -> Iterator[tuple[str, int, float]]:
    for figure in ("categories", "exact spans", "problem list"):
        yield f"{figure}, F1", scores.tallies[figure]["all"].gold, scores.tallies[figure]["all"].f1
    for figure in ("assertion accuracy", "codes"):
        yield figure, scores.shares[figure].total(), scores.share(figure)


@click.command(help=__doc__)
@click.argument("gold", nargs=-1, required=True, type=EXISTING_FILE)
@peers_option
def main(gold: tuple[Path, ...], peers: str) -> None:
    print(f"medspaCy's dictionary has {len(dictionary()):,} terms. It finds no relations.\n")
    print("| notes | figure | cases | medspaCy | care-etl |\n|---|---|---|---|---|")
    models = Models(ModelFiles())
    for path in gold:
        notes = list(read_labelled(path))
        theirs, ours = _figures(medspacy_scores(peers, notes)), _figures(evaluate(notes, models))
        for (figure, cases, their), (*_, our) in zip(theirs, ours, strict=True):
            if cases:
                print(f"| {path.name.split('.')[0]} | {figure} | {cases:,} | {their:.3f} | {our:.3f} |", flush=True)


if __name__ == "__main__":
    main()
