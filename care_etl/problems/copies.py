"""Finds text that a note copies from the patient's earlier notes. Case and spacing do not count."""

from care_etl.publish.notes import PublishedNote

_FEWEST_WORDS = 6
"""A shorter passage ("Has a cough.") is as likely to have been written afresh."""


class CopyFinder:
    """Give it a patient's notes in order."""

    def __init__(self) -> None:
        self._first_note: dict[str, str] = {}

    def repeats(self, note: PublishedNote, words: list[str]) -> bool:
        return len(words) >= _FEWEST_WORDS and self._first_note.setdefault(" ".join(words), note.key) != note.key

    def copied_sentences(self, note: PublishedNote) -> set[tuple[int, int]]:
        """A short sentence is judged together with the ones that follow it."""
        spans = list(dict.fromkeys(concept.sentence for concept in note.concepts if concept.sentence))
        sentences = [note.text[start:end].lower().split() for start, end in spans]
        copied: set[tuple[int, int]] = set()
        for first, words in enumerate(sentences):
            stop = first + 1
            while len(words) < _FEWEST_WORDS and stop < len(sentences):
                words, stop = words + sentences[stop], stop + 1
            if self.repeats(note, words):
                copied.update(spans[first:stop])
        return copied
