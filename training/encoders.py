"""Trains the identifier encoder and the concept encoder, each with the linear layers that read it."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from care_etl.assertions.outcomes import OUTCOMES
from care_etl.learning.lexicon import Lexicon
from care_etl.learning.linear import LinearLayer
from care_etl.learning.tagger import tag_names
from care_etl.models import Models
from care_etl.records import CATEGORIES, IDENTIFIER_CLASSES, LabelledNote
from care_etl.relations.pairs import PAIR_LABELS
from care_etl.resources import ModelFiles
from training import data, layers
from training.batches import IGNORED, Batch, Stream
from training.networks import PairEncoder, TokenEncoder, export
from training.plain_text import plain_passages
from training.teacher import taught_notes
from training.variation import Variation

_RATE = 4e-3


class IdentifierModel(nn.Module):
    """Also learns the categories, so that it can tell a drug or an eponym from a name."""

    def __init__(self, vector_size: int, width: int = 96) -> None:
        super().__init__()
        self.encoder = TokenEncoder(vector_size, width, dropout=0.2)
        self.identifiers = nn.Linear(2 * width, len(tag_names(IDENTIFIER_CLASSES)))
        self.categories = nn.Linear(2 * width, len(tag_names(CATEGORIES)))

    def forward(self, batch: Batch) -> Tensor:
        states = self.encoder(batch.by_form, self._by_token(batch))
        side_task = cross_entropy(self.categories(states), batch.category_tags)
        return cross_entropy(self.identifiers(states), batch.identifier_tags) + 0.25 * side_task

    def _by_token(self, batch: Batch) -> dict[str, Tensor]:
        return {name: values for name, values in batch.by_token.items() if name != "places"}

    def save(self, out: Path, example: Batch) -> None:
        self.encoder.save(out, "identifiers", example.by_form, self._by_token(example))
        _layer(self.identifiers, tag_names(IDENTIFIER_CLASSES)).save(out / "identifiers.npz")


class ConceptModel(nn.Module):
    def __init__(self, vector_size: int, width: int = 128) -> None:
        super().__init__()
        self.encoder = TokenEncoder(vector_size, width, dropout=0.25)
        self.pairs = PairEncoder(2 * width)
        self.categories = nn.Linear(2 * width, len(tag_names(CATEGORIES)))
        self.assertions = nn.Linear(2 * width, len(OUTCOMES))
        self.relations = nn.Linear(self.pairs.size, len(PAIR_LABELS))

    def forward(self, batch: Batch) -> Tensor:
        states = self.encoder(batch.by_form, batch.by_token)
        firsts, stops = batch.spans[:, :1], batch.spans[:, 1:]
        positions = torch.arange(len(states))
        vectors = (((positions >= firsts) & (positions < stops)) / (stops - firsts)).to_sparse() @ states
        relations = self.relations(self.pairs(vectors, batch.pairs, batch.geometry))
        total = cross_entropy(self.categories(states), batch.category_tags, reduction="sum")
        total += 2 * cross_entropy(self.assertions(vectors), batch.outcomes, reduction="sum")
        total += 2 * cross_entropy(relations, batch.relations, reduction="sum")
        return total / (batch.category_tags != IGNORED).sum()

    def save(self, out: Path, example: Batch) -> None:
        self.encoder.save(out, "concepts", example.by_form, example.by_token)
        vectors = torch.zeros(len(example.spans), self.categories.in_features)
        pair_inputs = {"vectors": vectors, "pairs": example.pairs, "geometry": example.geometry}
        export(self.pairs, pair_inputs, out / "pairs.onnx", quantise=False)
        _layer(self.categories, tag_names(CATEGORIES)).save(out / "categories.npz")
        _layer(self.assertions, OUTCOMES).save(out / "assertions.npz")
        _layer(self.relations, PAIR_LABELS).save(out / "relations.npz")


def _layer(linear: nn.Linear, labels: Sequence[str]) -> LinearLayer:
    return LinearLayer.over_dense(labels, ["encoder"], linear.bias.detach().numpy(), linear.weight.detach().numpy().T)


def fit(
    model: IdentifierModel | ConceptModel,
    draw_epoch: Callable[[], list[LabelledNote]],
    lexicon: Lexicon,
    epochs: int,
    random: Random,
) -> Batch:
    """Returns the last batch, as an example of the inputs for export."""
    torch.set_flush_denormal(True)
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    model.train()
    for epoch in range(epochs):
        began, notes, total = time.process_time(), draw_epoch(), 0.0
        random.shuffle(notes)
        batches = list(Stream(notes, lexicon, with_pairs=isinstance(model, ConceptModel)).batches(random))
        for step, batch in enumerate(batches):
            done = (epoch + step / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = _RATE * min(0.02 + done / 0.02, 1, (1 - done) / 0.7)
            optimiser.zero_grad()
            loss = model(batch)
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            total += loss.item() / len(batches)
        print(f"{type(model).__name__} epoch {epoch + 1}: loss {total:.4f}, {time.process_time() - began:.0f} s")
    return batches[-1]


def _prepare(out: Path) -> tuple[Random, Lexicon, list[LabelledNote], list[LabelledNote]]:
    torch.set_num_threads(1)
    torch.manual_seed(data.SEED)
    public, written = (
        [n for n in notes if not data.is_held_out(n)] for notes in (data.public_notes(), data.written_notes())
    )
    return Random(data.SEED), Lexicon(ModelFiles((out,)).weights("lexicon.npz")), public, written


def build_identifiers(out: Path, epochs: int = 72) -> None:
    random, lexicon, public, written = _prepare(out)
    variation, plain = Variation(public + written, random), plain_passages()

    def draw_epoch() -> list[LabelledNote]:
        # Real reports have few identifiers, so an epoch takes only some of them.
        notes = written + random.sample(public, len(public) // 3) + random.sample(plain, len(plain) // 6)
        return [variation.for_identifiers(note) for note in notes]

    model = IdentifierModel(lexicon.vector_size)
    model.save(out, fit(model, draw_epoch, lexicon, epochs, random))


def build_concepts(out: Path, teacher_epochs: int = 20, student_epochs: int = 20) -> None:
    """Trains on the labels; then goes on with unlabelled reports too, as labelled by all that it has become."""
    random, lexicon, public, written = _prepare(out)
    variation, model = Variation(public + written, random), ConceptModel(lexicon.vector_size)
    taught: list[LabelledNote] = []

    def draw_epoch() -> list[LabelledNote]:
        # Real reports outnumber the terse notes, which are the harder kind.
        notes = public + written + random.sample(written, len(written) // 2) + random.sample(taught, len(taught) // 4)
        return [variation.for_concepts(note) for note in notes]

    model.save(out, fit(model, draw_epoch, lexicon, teacher_epochs, random))
    layers.build(out)
    taught += taught_notes(Models(ModelFiles((out,))))
    model.save(out, fit(model, draw_epoch, lexicon, student_epochs, random))
