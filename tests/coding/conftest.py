import numpy as np
import pytest

from care_etl.coding.coder import Coder
from care_etl.evaluation.inline import parse_note
from care_etl.learning.reading import Reading
from care_etl.resources import ModelFiles
from care_etl.text.document import Document
from care_etl.text.sections import SectionNames


class Marked:
    """Codes a note whose concepts are labelled inline."""

    def __init__(self, files):
        self.coder, self.section_names = Coder(files), SectionNames(files)

    def concepts(self, marked):
        note = parse_note(marked)
        self.coder(Reading(Document(note.text, self.section_names), note.concepts, np.empty(0)))
        return note.concepts

    def codes(self, marked):
        return [concept.code for concept in self.concepts(marked)]

    def check(self, marked):
        assert self.codes(marked) == [concept.code for concept in parse_note(marked).concepts]


@pytest.fixture(scope="session")
def coding():
    return Marked(ModelFiles())


@pytest.fixture
def coding_with(tmp_path):
    """A coder under a site's files, given as {name: text}."""

    def make(files=()):
        folder = tmp_path / "home" / "models"
        (folder / "terms").mkdir(parents=True, exist_ok=True)
        for name, text in dict(files).items():
            (folder / name).write_text(text)
        return Marked(ModelFiles((folder,)))

    return make
