"""Runs Presidio or Philter, as they come, for deidentify.py: a JSON list of texts in, their spans and CPU time out.

It needs an environment of its own, with Python 3.12:
    pip install presidio-analyzer philter-lite nltk==3.8.1
    python -m spacy download en_core_web_lg
    python -m nltk.downloader averaged_perceptron_tagger
"""

import json
import re
import sys
import time
from collections.abc import Callable
from importlib.resources import files

Finder = Callable[[str], list[tuple[int, int]]]


def presidio() -> Finder:
    import tldextract
    from presidio_analyzer import AnalyzerEngine

    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())  # or it downloads the list
    engine = AnalyzerEngine()
    return lambda text: [(hit.start, hit.end) for hit in engine.analyze(text, language="en")]


def philter() -> Finder:
    from philter_lite import detect_phi, load_filters, transform_text_asterisk

    filters = load_filters(str(files("philter_lite") / "configs" / "philter_delta.toml"))

    def find(text: str) -> list[tuple[int, int]]:
        """Philter keeps what it knows to be safe, so its finds are the words that it starred out."""
        safe, _, _ = detect_phi(text, filters)
        starred = transform_text_asterisk(text, safe)
        return [stars.span() for stars in re.finditer(r"\*+", starred) if stars[0] != text[slice(*stars.span())]]

    return find


if __name__ == "__main__":
    find = {"presidio": presidio, "philter": philter}[sys.argv[1]]()
    texts, started = json.load(sys.stdin), time.process_time()
    json.dump([[find(text) for text in texts], time.process_time() - started], sys.stdout)
