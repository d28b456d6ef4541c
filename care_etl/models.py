"""The trained models and rule sets, each loaded when a stage first needs it."""

from functools import cache, cached_property

from care_etl.assertions.classifier import AssertionClassifier
from care_etl.categories.finder import ConceptFinder
from care_etl.coding.coder import Coder
from care_etl.deidentify.finder import IdentifierFinder
from care_etl.learning.lexicon import Lexicon
from care_etl.relations.classifier import PairClassifier
from care_etl.resources import ModelFiles
from care_etl.text.document import Document
from care_etl.text.sections import SectionNames


class Models:
    def __init__(self, files: ModelFiles) -> None:
        self.files = files

    def document(self, text: str) -> Document:
        return Document(text, self.section_names)

    @cached_property
    def section_names(self) -> SectionNames:
        return SectionNames(self.files)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.files.weights("lexicon.npz"))

    @cached_property
    def identifiers(self) -> IdentifierFinder:
        return IdentifierFinder(self.files, self.lexicon, self.section_names)

    @cached_property
    def concepts(self) -> ConceptFinder:
        return ConceptFinder(self.files, self.lexicon)

    @cached_property
    def assertions(self) -> AssertionClassifier:
        return AssertionClassifier(self.files)

    @cached_property
    def coder(self) -> Coder:
        return Coder(self.files)

    @cached_property
    def relations(self) -> PairClassifier:
        return PairClassifier(self.files)


@cache
def load_models(files: ModelFiles, version: str) -> Models:
    """One copy for each process, until the files' `version` changes."""
    return Models(files)
