import csv

import pytest


def written(folder, name, *notes):
    (folder / name).write_text("".join(f"=== {number}\n{note}\n" for number, note in enumerate(notes)))
    return folder / name


def test_cross_validation_never_tests_on_a_note_that_it_taught(evaluate, tmp_path):
    notes = [f"Seen {{{name}|patient}} today." for name in ("Okafor", "Pellerin", "Dunleavy", "Marchetti")]
    path = written(tmp_path, "twice.txt", *notes, *notes)
    options = "--system thesis --task identifiers --folds 4 --features".split()
    remembered, from_context = (evaluate(path, *options, name) for name in ("target", "lexical_bigrams"))
    assert (remembered["identifiers", "all"]["cases"], remembered["identifiers", "all"]["recall"]) == (8, 0)
    assert from_context["identifiers", "all"]["f1"] == 1


def test_ablation_shows_which_feature_set_matters(evaluate, gold):
    options = "--system thesis --assertions statistical --task assertions --features trigrams,section --folds 2"
    rows = evaluate(gold, *options.split(), "--ablate")
    assert {name: row["f1"] for (_, name), row in rows.items()} == {
        "all": 1,
        "only trigrams": 1,
        "without trigrams": 0.75,
        "only section": rows["assertions", "without trigrams"]["f1"],
        "without section": 1,
    }
    assert rows["assertions", "only section"]["z"] < -1.96


def test_relation_codes_count_unrelated_pairs_too(evaluate, tmp_path):
    common = "{Aspirin|med treats:1} for {gout|dis #1} day %d."
    rare = "{Lasix|med improves:1} helped {CHF|dis uncertain #1}. {Statin|med}, {gout|dis}."
    tested = "{Biopsy|test reveals:2} showed {cancer|dis #2}."
    path = written(tmp_path, "gold.txt", *(f"{common % day} {tested}" for day in range(4)), rare)
    rows = evaluate(path, *"--system baseline --task relations --folds 5 --relation-codes".split())
    assert rows["present disease-treatment", "TADP"] | {"pair": None} == {
        "pair": None, "code": "TADP", "cases": 4, "precision": 0.8, "recall": 1, "f1": 0.8889,
    }  # fmt: skip
    assert rows["present disease-treatment", "none"]["f1"] == 0
    assert rows["present disease-treatment", "macro"]["f1"] == 0.4444
    assert rows["uncertain disease-treatment", "TAD"]["cases"] == 1


def test_versus_gives_the_z_test(no_parser, evaluate, gold):
    options = "--system thesis --task categories --features section --folds 2 --versus default"
    row = evaluate(gold, *options.split())["categories", "all"]
    assert row["value"] < row["versus"]
    assert (row["z"] < -1.96, row["p"] < 0.05) == (True, True)


def test_kappa_between_two_labellings(evaluate, tmp_path):
    first = written(tmp_path, "first.txt", "{gout|dis} and {knee pain|sym}", "only here")
    second = written(tmp_path, "second.txt", "{gout|dis} and knee {pain|sym}")
    row = evaluate(first, "--kappa", second)["categories", 4]
    assert (row["agreement"], row["kappa"]) == (0.75, round((12 - 5) / (16 - 5), 4))


def test_errors_go_to_a_private_file(run, tmp_path):
    path = written(tmp_path, "gold.txt", "=He has {hypertension|dis absent}.")
    result = run("evaluate", path, "--task", "assertions", "--errors", tmp_path / "errors.csv")
    [row] = csv.DictReader((tmp_path / "errors.csv").read_text().splitlines())
    assert (row["gold"], row["predicted"], row["context"]) == ("absent", "present", "'=He has «hypertension».")
    assert (tmp_path / "errors.csv").stat().st_mode & 0o777 == 0o600
    assert "hypertension" not in result.output


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--folds 3", "need a --system"),
        ("--system baseline --folds 13", "there are 12"),
        ("--versus nowhere", "a folder of weights"),
        ("--relation-codes --versus default", "Give one of"),
    ],
)
def test_options_that_cannot_work_are_refused(run, gold, options, complaint):
    assert complaint in run("evaluate", gold, *options.split(), succeeds=False).output
