from care_etl.evaluation.inline import parse_note
from care_etl.evaluation.scores import Scores, Tally
from care_etl.records import Identifier


def test_a_word_counts_as_removed_only_if_all_of_it_is():
    gold, scores = parse_note("{Ann Leeds|patient} has {gout|dis}."), Scores()
    scores.add_identifiers(gold, [Identifier(0, 7, "doctor"), Identifier(14, 18, "patient")])
    assert scores.tallies["identifiers"]["all"] == Tally(gold=2, found=1, predicted=3, right=2)
    assert scores.share("concepts damaged") == 1


def test_categories_count_by_word_and_the_list_by_three_characters():
    gold = parse_note("{Left knee pain|sym =M25.562}, {gout|dis =M10.9}, no {fever|sym absent}")
    guess = parse_note("Left {knee pain|sym =M25.569}, {gout|sym =R52}, no {fever|sym absent}")
    scores = Scores()
    scores.add_concepts(gold, guess.concepts)
    assert scores.tallies["categories"]["all"] == Tally(gold=5, found=3, predicted=4, right=3)
    assert scores.tallies["exact spans"]["all"].found == 1
    assert scores.tallies["problem list"]["all"] == Tally(gold=2, found=1, predicted=2, right=1)


def test_unrelated_pairs_earn_nothing():
    gold = parse_note("{Aspirin|med treats:1} {statin|med} {pain|sym #1 =R52} {MI|dis uncertain =I21.9}")
    guess = parse_note("{Aspirin|med} {statin|med} {pain|sym} {MI|dis =I21.4}")
    scores = Scores()
    scores.add_given(gold, guess)
    assert scores.tallies["relations"]["all"].f1 == 0
    assert (scores.share("assertion accuracy"), scores.share("codes")) == (0.5, 0.5)
