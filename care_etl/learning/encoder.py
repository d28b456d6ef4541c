"""Runs the small networks behind the `encoder` feature groups."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from care_etl.learning.lexicon import TRAITS, Floats, Hashes, Lexicon
from care_etl.learning.spelling import WORD, spell
from care_etl.resources import ModelFiles
from care_etl.text.document import Document
from care_etl.text.tokens import Gap, Indices

SPELLING_BUCKETS = 1 << 16
# The network knows these by position; a site's own section reads as "other".
SECTIONS = (
    "other", "none", "chief_complaint", "present_illness", "past_history", "problem_list", "surgical_history",
    "family_history", "social_history", "medications", "allergies", "review_of_systems", "exam", "results",
    "indication", "admission_diagnosis", "discharge_diagnosis", "diagnosis", "assessment", "plan",
    "hospital_course", "procedure", "consent", "instructions",
)  # fmt: skip
LAYOUTS = len(Gap) ** 2
PLACES = 2 * len(SECTIONS)
_SECTION_NUMBERS = {section: number for number, section in enumerate(SECTIONS)}
_CLINICAL = TRAITS.index("clinical")
_MOST_FORMS = 60_000
_WINDOW, _MARGIN = 4096, 64


class Network:
    """An ONNX graph with one output, run on one thread: a load spreads over cores by shard."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self.inputs: list[str] = [given.name for given in self._session.get_inputs()]

    def __call__(self, inputs: dict[str, NDArray[np.generic]]) -> Floats:
        output: Floats = self._session.run(None, {name: inputs[name] for name in self.inputs})[0]
        return output


class FormInputs(NamedTuple):
    spelling: Indices
    vectors: Floats
    traits: Floats


def form_inputs(spelling: Hashes, lexicon: Lexicon) -> FormInputs:
    traits = lexicon.traits(spelling[:, WORD])
    buckets = (spelling % SPELLING_BUCKETS).astype(np.int64)
    # A rare word would land on a bucket that was trained for another.
    buckets[traits[:, _CLINICAL] == 0, WORD] = 0
    return FormInputs(buckets, lexicon.vectors(spelling[:, WORD]), traits)


def layouts(document: Document) -> Indices:
    gaps = document.tokens.gaps
    return gaps[:-1] * len(Gap) + gaps[1:]


def places(document: Document) -> Indices:
    """Each token's section, and whether it opens a sentence."""
    sentences = document.sentences
    numbers = np.array([2 * _SECTION_NUMBERS.get(sentence.section, 0) for sentence in sentences], dtype=np.int64)
    numbers = np.repeat(numbers, [sentence.stop - sentence.first for sentence in sentences])
    numbers[[sentence.first for sentence in sentences]] += 1
    return numbers


class FormEmbeddings:
    """What a network knows of a spelling before any context. Most of a note's forms have been met before."""

    def __init__(self, path: Path, lexicon: Lexicon) -> None:
        self._network, self._lexicon = Network(path), lexicon
        self._known: dict[str, bytes] = {}

    def __call__(self, forms: list[str]) -> Floats:
        if len(self._known) > _MOST_FORMS:
            self._known = {}
        known = self._known
        if new := [form for form in forms if form not in known]:
            # A lone row takes another kernel, which rounds differently: results would depend on the notes before.
            embedded = self._network(form_inputs(spell([*new, "."]), self._lexicon)._asdict())
            known.update(zip(new, map(np.ndarray.tobytes, embedded[:-1]), strict=True))
        return np.frombuffer(b"".join(map(known.__getitem__, forms)), np.float32).reshape(len(forms), -1)


class Encoder:
    def __init__(self, files: ModelFiles, name: str, lexicon: Lexicon) -> None:
        self._embed = FormEmbeddings(files.weights(f"{name}_forms.onnx"), lexicon)
        self._network = Network(files.weights(f"{name}.onnx"))

    def __call__(self, document: Document) -> Floats:
        """One state for each token. Notes are never batched: in int8, a note's result would depend on its batch."""
        tokens = document.tokens
        by_token = {"layouts": layouts(document), "forms": tokens.form_of}
        if "places" in self._network.inputs:
            by_token["places"] = places(document)
        embedded, states = self._embed(tokens.forms), []
        for first in range(0, len(tokens), _WINDOW):
            low = max(first - _MARGIN, 0)
            window = {name: values[None, low : first + _WINDOW + _MARGIN] for name, values in by_token.items()}
            states.append(self._network({"embedded": embedded, **window})[0, first - low : first - low + _WINDOW])
        return states[0] if len(states) == 1 else np.concatenate(states)
