import pytest

from care_etl.evaluation.folds import held_out
from care_etl.evaluation.inline import parse_note
from care_etl.systems.examples import Example
from care_etl.systems.parsing import parse
from care_etl.systems.recipes import recipes_of


@pytest.mark.parametrize(
    "marked",
    [
        "Presumed {angina|dis uncertain}.",
        "{Angina|dis absent} was ruled out.",
        "His sister has no {asthma|dis other}.",
        "Not one of the very many visits mention {gout|dis}.",
        "He did not mention his {malaria|dis}.",
        "He has no {headache|sym absent} but has {fever|sym}.",
        "Denies {rash|sym absent}, {chest pain|sym absent}, {cough|sym absent}, {gout|dis absent}, {ache|sym absent}.",
        "Not {pain in the lower back|sym absent} or {fever|sym absent}.",
        "No {headache|sym absent}, {pain|sym absent}, {fever|sym absent}.",
        "{Headache|sym}, no {pain|sym absent}, {fever|sym}.",
        "No {rash|sym absent}, {swelling|sym}, no {pain|sym absent}.",
        "Call if {fever|sym hypothetical}.",
    ],
)
def test_the_assertion_rules(models, marked):
    example = Example(parse_note(marked), models)
    [(gold, _, given)] = held_out({"assertions": recipes_of("thesis")["assertions"]}, [], [example])
    assert [concept.assertion for concept in given.concepts] == [concept.assertion for concept in gold.concepts]


def test_the_look_up_labels_a_whole_noun_phrase_by_its_head(parser, models):
    example = Example(parse_note("She had a large mediastinal hematoma and a terrible headache."), models)
    [(gold, found, _)] = held_out({"categories": recipes_of("baseline")["categories"]}, [], [example])
    assert [(gold.text[concept.start : concept.end], concept.label) for concept in found.concepts] == [
        ("large mediastinal hematoma", "disease"),
        ("terrible headache", "symptom"),
    ]


def test_syntax_reaches_over_a_clause(parser, models):
    document = models.document("John, who had a hernia, was admitted yesterday.")
    parsed, words = parse(document), document.words
    assert "1 nsubjpass^ admitted" in parsed.bigrams(range(1), words)
    assert [words[token] for token in parsed.path(5, 8)] == ["hernia", "had", "john", "admitted"]
