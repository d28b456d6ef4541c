"""spaCy's dependency parse and general entities over our own tokens. The model is optional."""

from collections.abc import Callable, Iterator
from functools import cache, wraps
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import spacy
from spacy.tokens import Doc

from care_etl.errors import CareEtlError
from care_etl.text.document import Document

PARSER = "en_core_web_sm"
HOW_TO_INSTALL = f"Install it with `python -m spacy download {PARSER}`."
_PIECE = 4000  # tokens; bounds the parser's memory
_MOST_LINKS = 4  # on each side of a word
_LONGEST_PATH = 12

Key = TypeVar("Key")
Value = TypeVar("Value")


def once(compute: Callable[[Key], Value]) -> Callable[[Key], Value]:
    """Keeps each result for as long as its argument lives."""
    results: WeakKeyDictionary[Key, Value] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(key: Key) -> Value:
        if key not in results:
            results[key] = compute(key)
        return results[key]

    return remembered


def has_parser() -> bool:
    return find_spec(PARSER) is not None


@cache
def _pipeline() -> Any:
    if not has_parser():
        raise CareEtlError(f"These weights were trained with the parser {PARSER}, which is missing. {HOW_TO_INSTALL}")
    return spacy.load(PARSER, exclude=["lemmatizer", "senter"])


def _pieces(document: Document, *components: str) -> Iterator[tuple[int, Any]]:
    """Each piece's first token, and what the components made of it."""
    pipeline, tokens = _pipeline(), document.tokens
    firsts = {sentence.first for sentence in document.sentences}
    for first in range(0, len(tokens), _PIECE):
        words = [tokens.forms[form] for form in tokens.form_of[first : first + _PIECE].tolist()]
        starts: list[bool | int | None] = [not n or first + n in firsts for n in range(len(words))]
        piece = Doc(pipeline.vocab, words, (tokens.gaps[first + 1 :][: len(words)] > 0).tolist(), sent_starts=starts)
        for component in components:
            piece = pipeline.get_pipe(component)(piece)
        yield first, piece


class Parse(NamedTuple):
    tags: list[str]
    heads: list[int]
    """A sentence's root is its own head."""
    links: list[str]
    """The name of each token's link to its head."""
    linked: list[list[int]]
    """Each token's head and dependants, nearest first."""
    noun_phrases: list[range]
    """Each ends in its head."""

    def link(self, source: int, target: int) -> str:
        return f"{self.links[source]}^" if self.heads[source] == target else self.links[target]

    def head_of(self, tokens: range) -> int:
        return next((token for token in reversed(tokens) if self.heads[token] not in tokens), tokens[-1])

    def verbs(self, tokens: range) -> list[int]:
        return [token for token in tokens if self.tags[token].startswith(("VB", "MD"))]

    def bigrams(self, tokens: range, words: list[str]) -> Iterator[str]:
        """The links and words within two steps to the left and to the right. Links inside `tokens` are skipped."""
        for side in (-1, 1):
            for link, near in self._steps(tokens, side):
                yield from (f"{side} {link}", f"{side} {link} {words[near]}")
                for further_link, far in self._steps(range(near, near + 1), side):
                    yield f"{side} then {further_link} {words[far]}"

    def _steps(self, tokens: range, side: int) -> list[tuple[str, int]]:
        return [
            (self.link(token, other), other)
            for token in tokens
            for other in self.linked[token]
            if other not in tokens and (other - token) * side > 0
        ][:_MOST_LINKS]

    def path(self, source: int, target: int) -> list[int]:
        """From one token to the other, both included; empty if no short path joins them."""
        up, down = self._ancestry(source), self._ancestry(target)
        meeting = next((token for token in up if token in down), None)
        return [] if meeting is None else up[: up.index(meeting)] + down[down.index(meeting) :: -1]

    def _ancestry(self, token: int) -> list[int]:
        line = [token]
        while self.heads[line[-1]] != line[-1] and len(line) < _LONGEST_PATH:
            line.append(self.heads[line[-1]])
        return line


@once
def parse(document: Document) -> Parse:
    found = Parse([], [], [], [[] for _ in document.words], [])
    for first, piece in _pieces(document, "tok2vec", "tagger", "parser", "attribute_ruler"):
        found.tags.extend(token.tag_ for token in piece)
        found.heads.extend(first + token.head.i for token in piece)
        found.links.extend(token.dep_ for token in piece)
        found.noun_phrases.extend(range(first + phrase.start, first + phrase.end) for phrase in piece.noun_chunks)
    for token, head in sorted(enumerate(found.heads), key=lambda link: abs(link[0] - link[1])):
        if head != token:
            found.linked[token].append(head)
            found.linked[head].append(token)
    return found


@once
def entities(document: Document) -> list[tuple[range, str]]:
    """Newswire's entity types, such as PERSON, ORG, GPE and DATE."""
    return [
        (range(first + entity.start, first + entity.end), entity.label_)
        for first, piece in _pieces(document, "ner")
        for entity in piece.ents
    ]
