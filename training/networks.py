"""The small networks, and their export to ONNX."""

import tempfile
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from care_etl.learning.encoder import LAYOUTS, PLACES, SPELLING_BUCKETS
from care_etl.learning.lexicon import TRAITS
from care_etl.learning.spelling import FIRST_PART, SHAPE, WORD
from care_etl.relations.pairs import GEOMETRY_VALUES

_SPELLING_SIZE = 32


class FormEncoder(nn.Module):
    """Embeds a distinct spelling, with no context. It is exported by itself, so that a load can keep its results."""

    def __init__(self, vector_size: int, size: int) -> None:
        super().__init__()
        self.spelling = nn.Embedding(SPELLING_BUCKETS, _SPELLING_SIZE)
        nn.init.normal_(self.spelling.weight, std=0.05)
        self.mix = nn.Sequential(
            nn.Linear(3 * _SPELLING_SIZE + vector_size + len(TRAITS), 2 * size), nn.ReLU(), nn.Linear(2 * size, size)
        )

    def forward(self, spelling: Tensor, vectors: Tensor, traits: Tensor) -> Tensor:
        spelt = self.spelling(spelling) * (spelling > 0).unsqueeze(2)
        known = torch.cat(
            [3 * spelt[:, WORD], 6 * spelt[:, SHAPE], spelt[:, FIRST_PART:].sum(1), vectors, 4 * traits], 1
        )
        return self.mix(nn.functional.dropout(known, 0.1, self.training))


class ContextEncoder(nn.Module):
    """Reads the tokens with two bidirectional LSTM layers."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.layouts, self.places = nn.Embedding(LAYOUTS, size), nn.Embedding(PLACES, size)
        for embedding in (self.layouts, self.places):
            nn.init.normal_(embedding.weight, std=0.05)
        self.norm = nn.LayerNorm(size)
        self.lower = nn.LSTM(size, width, bidirectional=True, batch_first=True)
        self.upper = nn.LSTM(2 * width, width, bidirectional=True, batch_first=True)
        self.dropout = dropout

    def drop(self, values: Tensor) -> Tensor:
        """One mask for a whole row: a mask for each token costs a fifth of the training time."""
        if not self.training:
            return values
        return values * nn.functional.dropout(values.new_ones(len(values), 1, values.shape[2]), self.dropout)

    def forward(self, embedded: Tensor, forms: Tensor, layouts: Tensor, places: Tensor | None = None) -> Tensor:
        tokens = nn.functional.embedding(forms, embedded) + self.layouts(layouts)
        if places is not None:
            tokens = tokens + self.places(places)
        lower = self.lower(self.drop(self.norm(tokens)))[0]
        return self.drop(lower + self.upper(self.drop(lower))[0])


class TokenEncoder(nn.Module):
    def __init__(self, vector_size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.forms, self.context = FormEncoder(vector_size, width + 32), ContextEncoder(width + 32, width, dropout)

    def forward(self, by_form: dict[str, Tensor], by_token: dict[str, Tensor]) -> Tensor:
        """One state for each token of the batch."""
        return self.context(self.forms(**by_form), **by_token).flatten(0, 1)

    def save(self, out: Path, name: str, by_form: dict[str, Tensor], by_token: dict[str, Tensor]) -> None:
        export(self.forms, by_form, out / f"{name}_forms.onnx", quantise=True)
        export(self.context, {"embedded": self.forms(**by_form), **by_token}, out / f"{name}.onnx", quantise=True)


class PairEncoder(nn.Module):
    def __init__(self, vector_size: int, size: int = 128) -> None:
        super().__init__()
        self.head, self.tail = nn.Linear(vector_size, size), nn.Linear(vector_size, size)
        self.geometry = nn.Embedding(GEOMETRY_VALUES, size)
        nn.init.normal_(self.geometry.weight, std=0.1)
        self.mix = nn.Linear(4 * size, size)
        self.size = size

    def forward(self, vectors: Tensor, pairs: Tensor, geometry: Tensor) -> Tensor:
        head, tail = self.head(vectors)[pairs[:, 0]], self.tail(vectors)[pairs[:, 1]]
        joined = torch.cat([head, tail, head * tail, self.geometry(geometry).sum(1)], 1)
        return torch.relu(self.mix(nn.functional.dropout(joined, 0.2, self.training)))


def export(network: nn.Module, example: dict[str, Tensor], path: Path, *, quantise: bool) -> None:
    axes = {name: {axis: f"{name}_{axis}" for axis in range(value.dim())} for name, value in example.items()}
    for name in {"embedded", "spelling", "vectors", "traits", "pairs", "geometry"} & set(axes):
        del axes[name][1]
    with tempfile.TemporaryDirectory() as folder:
        exact = Path(folder, path.name) if quantise else path
        torch.onnx.export(
            network.eval(), tuple(example.values()), exact, input_names=list(example), dynamic_axes=axes, dynamo=False
        )
        if quantise:
            # Seven bits: eight can overflow the integer kernels of processors without VNNI.
            # One scale for a whole matrix is a seventh faster than one for each channel, and as accurate.
            kinds = ["LSTM"] if isinstance(network, ContextEncoder) else ["Gather"]
            quantize_dynamic(exact, path, kinds, reduce_range=True, weight_type=QuantType.QInt8)
