"""A text with its tokens, sentences and sections, each worked out when first asked for."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from care_etl.records import Span
from care_etl.text.sections import NO_SECTION, UNKNOWN_SECTION, Heading, SectionNames
from care_etl.text.sentences import sentence_starts
from care_etl.text.tokens import Gap, Indices, Tokens, tokenize


class Sentence(NamedTuple):
    first: int
    stop: int
    """Token positions, `stop` excluded."""
    section: str
    heading: str
    """The section's heading as the note spells it."""


class Document:
    def __init__(self, text: str, section_names: SectionNames) -> None:
        self.text = text
        self._section_names = section_names

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize(self.text)

    @cached_property
    def words(self) -> list[str]:
        """Each token in lower case."""
        lowered = [form.lower() for form in self.tokens.forms]
        return [lowered[form] for form in self.tokens.form_of.tolist()]

    @cached_property
    def sentences(self) -> list[Sentence]:
        firsts = sentence_starts(self.text, self.tokens, self.words)
        offsets, gaps = self.tokens.starts.tolist(), self.tokens.gaps.tolist()
        sentences, current, spelling = [], Heading(NO_SECTION, 0, True), ""
        for first, stop in zip(firsts, [*firsts[1:], len(offsets)], strict=False):
            if heading := self._section_names.heading_at(self.text, offsets[first], gaps[first]):
                current, spelling = heading, self.text[offsets[first] : heading.end].strip(" \t\r\n:#*=-–")
                if first < (body := bisect_left(offsets, heading.end)) < stop:
                    sentences.append(Sentence(first, body, current.section, spelling))
                    first = body
            elif not self._section_names.continues(current, gaps[first]):
                current, spelling = Heading(UNKNOWN_SECTION, 0, True), ""
            sentences.append(Sentence(first, stop, current.section, spelling))
        return sentences

    def packed(self) -> bytes:
        """The tokens and sentences, for `restore` in another process."""
        tokens = self.tokens
        table = np.stack([tokens.starts, tokens.ends, tokens.form_of, tokens.gaps[:-1]]).astype(np.int32)
        return msgspec.msgpack.encode((table.tobytes(), tokens.forms, self.sentences))

    def restore(self, packed: bytes) -> None:
        table, forms, self.sentences = msgspec.msgpack.decode(packed, type=tuple[bytes, list[str], list[Sentence]])
        starts, ends, form_of, gaps = np.frombuffer(table, np.int32).astype(np.int64).reshape(4, -1)
        self.tokens = Tokens(starts, ends, forms, form_of, np.append(gaps, Gap.EDGE))

    @cached_property
    def _sentence_firsts(self) -> list[int]:
        return [sentence.first for sentence in self.sentences]

    def sentence_of(self, token: int) -> Sentence:
        return self.sentences[max(bisect_right(self._sentence_firsts, token) - 1, 0)]

    def token_ranges(self, spans: Sequence[Span]) -> tuple[Indices, Indices]:
        """The first token that each span touches and the one after its last; never an empty range."""
        firsts = np.searchsorted(self.tokens.ends, [span.start for span in spans], side="right")
        firsts = np.minimum(firsts, len(self.tokens) - 1)
        return firsts, np.maximum(np.searchsorted(self.tokens.starts, [span.end for span in spans]), firsts + 1)

    def offsets(self, first: int, stop: int) -> tuple[int, int]:
        return int(self.tokens.starts[first]), int(self.tokens.ends[stop - 1])
