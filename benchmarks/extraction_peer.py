"""Runs medspaCy for extraction.py and speed.py: a dictionary and notes in as JSON, concepts and CPU time out.

It is medspaCy's default pipeline with its sectionizer, and needs the environment that deidentify_peers.py describes:
    pip install medspacy
"""

import json
import sys
import time
from typing import Any

import medspacy
from loguru import logger
from medspacy.ner import TargetRule
from spacy.language import Language
from spacy.tokens import Span
from spacy.util import filter_spans

_MATCHER = "medspacy_target_matcher"
# Its flags are independent, so the first that is set wins.
_ASSERTIONS = {
    "is_family": "someone_else",
    "is_negated": "absent",
    "is_hypothetical": "hypothetical",
    "is_uncertain": "uncertain",
}


def pipeline(dictionary: list[tuple[str, str, str | None]]) -> Language:
    logger.remove()  # its sentence splitter logs every token, which would slow it unfairly
    nlp = medspacy.load()
    nlp.add_pipe("medspacy_sectionizer")
    nlp.get_pipe(_MATCHER).add([TargetRule(term, label, metadata={"code": code}) for term, label, code in dictionary])
    return nlp


def assertion(span: Span) -> str:
    return next((name for flag, name in _ASSERTIONS.items() if span._.get(flag)), "present")


def concepts(nlp: Language, text: str) -> list[dict[str, Any]]:
    return [
        {"start": span.start_char, "end": span.end_char, "label": span.label_, "assertion": assertion(span)}
        | span._.target_rule.metadata
        for span in nlp(text).ents
    ]


def given_assertions(nlp: Language, text: str, given: list[tuple[int, int, str]]) -> list[str]:
    doc = nlp.make_doc(text)
    spans = [doc.char_span(start, end, label, alignment_mode="expand") for start, end, label in given]
    doc.ents = filter_spans(spans)
    nlp(doc, disable=[_MATCHER])
    return [assertion(span) for span in spans]


if __name__ == "__main__":
    request = json.load(sys.stdin)
    nlp, started = pipeline(request["dictionary"]), time.process_time()
    found = [concepts(nlp, text) for text in request["texts"]]
    seconds = time.process_time() - started
    asserted = [given_assertions(nlp, *note) for note in zip(request["texts"], request["given"], strict=False)]
    json.dump({"found": found, "seconds": seconds, "asserted": asserted}, sys.stdout)
