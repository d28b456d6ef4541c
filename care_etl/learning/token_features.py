"""The tagger's feature groups. Each gives one row for each token."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from care_etl.learning.encoder import Encoder, layouts, places
from care_etl.learning.lexicon import Floats, Hashes, Lexicon, hash_text
from care_etl.learning.linear import Block
from care_etl.learning.spelling import FIRST_PART, SHAPE, WORD, spell
from care_etl.resources import ModelFiles
from care_etl.text.document import Document


class TokenContext:
    """What the groups share, each part computed once."""

    def __init__(self, document: Document, lexicon: Lexicon, encoder: Encoder, files: ModelFiles) -> None:
        self.document = document
        self.lexicon = lexicon
        self.files = files
        self._encoder = encoder

    @cached_property
    def states(self) -> Floats:
        return self._encoder(self.document)

    @cached_property
    def spelling(self) -> Hashes:
        return spell(self.document.tokens.forms)[self.document.tokens.form_of]


def named(name: str, values: Hashes) -> Hashes:
    """Rehash values under a name, so that a word counts apart in each role that it plays."""
    mixed: Hashes = (values ^ np.uint32(hash_text(name))) * np.uint32(0x9E3779B1)
    return mixed ^ (mixed >> np.uint32(15))


def at_offset(values: Hashes, offset: int) -> Hashes:
    """Each token's neighbour's value, zero past the edges."""
    reach = abs(offset)
    return np.pad(values, reach)[reach + offset : reach + offset + len(values)]


def _word(context: TokenContext) -> Hashes:
    return np.hstack([context.spelling[:, [WORD]], context.spelling[:, FIRST_PART : FIRST_PART + 6]])


def _neighbours(context: TokenContext) -> Hashes:
    words = context.spelling[:, WORD]
    return np.column_stack([named(f"word {offset}", at_offset(words, offset)) for offset in (-2, -1, 1, 2)])


def _shape(context: TokenContext) -> Hashes:
    shapes = context.spelling[:, SHAPE]
    around = [named(f"shape {offset}", at_offset(shapes, offset)) for offset in (-1, 0, 1)]
    layout = named("layout", layouts(context.document).astype(np.uint32))
    return np.column_stack([*around, layout, around[0] ^ around[1] ^ around[2] ^ layout])


def _section(context: TokenContext) -> Hashes:
    return named("place", places(context.document).astype(np.uint32))[:, None]


TOKEN_GROUPS: dict[str, Callable[[TokenContext], Block]] = {
    "encoder": lambda context: context.states,
    "word": _word,
    "neighbours": _neighbours,
    "shape": _shape,
    "section": _section,
    "lexicons": lambda context: context.lexicon.traits(context.spelling[:, WORD]),
}
