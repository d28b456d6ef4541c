"""Each published system as a choice of feature groups, windows and label scheme."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

from care_etl.records import IdentifierClass

TASKS = ("identifiers", "categories", "assertions", "relations")
ALL_CLASSES = "all"
_NEEDS_PARSER = frozenset(
    """pos syntactic_bigrams head head_bigrams verbs path path_words lookup
    date_entity person_entity organisation_entity place_entity unknown_entity""".split()
)
_WITHOUT_PARSER = {"lookup": ("unparsed_lookup",)}

Groups = tuple[str, ...]
FeatureSets = dict[str, Groups]
"""Groups under the names that the papers' tables give them."""


@dataclass(frozen=True)
class Recipe:
    """How to make one task's layer."""

    classifiers: dict[str, FeatureSets]
    """One SVM over `ALL_CLASSES`, or a BIO classifier for each class named."""
    always: Groups = ()
    is_rule: bool = False
    """Its one group gives a verdict, so its weights are fixed."""

    def groups_of(self, name: str) -> Groups:
        return (*self.always, *(group for groups in self.classifiers[name].values() for group in groups))

    @property
    def groups(self) -> Groups:
        return tuple(dict.fromkeys(group for name in self.classifiers for group in self.groups_of(name)))

    @property
    def feature_sets(self) -> list[str]:
        return list({name: None for sets in self.classifiers.values() for name in sets})

    def keeping(self, names: Iterable[str]) -> Self:
        kept = set(names)
        return self._changed(lambda name, groups: groups if name in kept else ())

    def without_parser(self) -> Self:
        def stand_ins(group: str) -> Groups:
            return _WITHOUT_PARSER.get(group, ()) if group.partition("@")[0] in _NEEDS_PARSER else (group,)

        def unparsed(groups: Groups) -> Groups:
            return tuple(other for group in groups for other in stand_ins(group))

        return replace(self._changed(lambda _, groups: unparsed(groups)), always=unparsed(self.always))

    def _changed(self, change: Callable[[str, Groups], Groups]) -> Self:
        classifiers = {
            label: {name: changed for name, groups in sets.items() if (changed := change(name, groups))}
            for label, sets in self.classifiers.items()
        }
        return replace(self, classifiers=classifiers)


def _window(reach: int, *attributes: str) -> Groups:
    return tuple(f"{attribute}@{offset}" for attribute in attributes for offset in range(-reach, reach + 1))


def _svm(always: Groups = (), **sets: Groups) -> Recipe:
    return Recipe({ALL_CLASSES: sets}, always)


def _rule(group: str) -> Recipe:
    return Recipe({ALL_CLASSES: {}}, (group,), is_rule=True)


_LEXICAL_BIGRAMS = ("neighbours", "lexical_bigrams")
_THESIS = {
    "identifiers": _svm(
        target=("word@0",),
        lexical_bigrams=_LEXICAL_BIGRAMS,
        syntactic_bigrams=("syntactic_bigrams",),
        pos=_window(2, "pos"),
        dictionaries=_window(2, "dictionaries"),
        ontology=("term@0",),
        section=("section",),
        orthography=("orthography",),
    ),
    "categories": _svm(
        target=("word@0",),
        lexical_bigrams=_LEXICAL_BIGRAMS,
        section=("section",),
        syntactic_bigrams=("syntactic_bigrams",),
        head_bigrams=("head_bigrams",),
        head=("head",),
        pos=_window(2, "pos"),
        ontology=("lookup",),
        orthography=("orthography",),
    ),
    "assertions": _rule("rules"),
    "relations": _svm(
        always=("pair_type",),
        trigrams=("trigrams",),
        words_between=("words_between",),
        heads=("heads",),
        surface=("surface",),
        syntactic_bigrams=("syntactic_bigrams",),
        path_words=("path_words",),
        path=("path",),
        verbs=("verbs",),
    ),
}
_STATISTICAL_ASSERTIONS = _svm(
    trigrams=("trigrams",), section=("section",), verbs=("verbs",), syntactic_bigrams=("syntactic_bigrams",)
)
_BASELINE = {"identifiers": _rule("heuristics"), "categories": _rule("lookup"), "relations": _svm(("pair_type",))}

_TOKEN_LEVEL = ("root", "case", "affix", "length", "pos", "kind")
# class: the windows of runs 1 and 2, then what run 2 adds: general entities, and rules and cue lists
_SHEFFIELD: dict[IdentifierClass, tuple[tuple[int, int], str, str]] = {
    "date": ((5, 5), "date_entity", "date_rule"),
    "id": ((4, 4), "", ""),
    "phone": ((4, 4), "", "phone_rule"),
    "doctor": ((4, 3), "person_entity", "title doctor_cue"),
    "patient": ((6, 6), "person_entity", "title"),
    "hospital": ((5, 4), "organisation_entity", "hospital_cue"),
    "location": ((3, 3), "place_entity organisation_entity unknown_entity", "hospital_cue street_cue dictionaries"),
    "age": ((2, 3), "", "age_rule"),
    "contact": ((4, 4), "", ""),  # not a class of the paper's, but a load must still remove it
}


def _sheffield(run: int) -> Recipe:
    classifiers: dict[str, FeatureSets] = {}
    for label, (windows, entities, rules) in _SHEFFIELD.items():
        reach = windows[run - 1]
        classifiers[label] = {
            "token": _window(reach, *_TOKEN_LEVEL),
            "entities": _window(reach, *entities.split()),
            "rules": _window(reach, *rules.split()),
        }
    return Recipe(classifiers).keeping(["token"] if run == 1 else ["token", "entities", "rules"])


def recipes_of(system: str, assertions: str = "rules", run: int = 2) -> dict[str, Recipe]:
    """By task. `assertions` chooses among the thesis's two classifiers, and `run` among Sheffield's."""
    if system == "thesis":
        return _THESIS | ({"assertions": _STATISTICAL_ASSERTIONS} if assertions == "statistical" else {})
    return {"identifiers": _sheffield(run)} if system == "sheffield" else dict(_BASELINE)
