import json

import pytest

from care_etl.learning.linear import LinearLayer

UNSEEN = """=== unseen
Mr. {Quillfeather|patient} was seen by Dr. {Vantongeren|doctor} on {3/14/2021|date}.
He was given {warfarin|med treats:1} {50 mg|dose} for {diabetes|dis #1}.
He denies {fever|sym absent}.
"""


@pytest.fixture
def unseen(tmp_path):
    (tmp_path / "unseen.txt").write_text(UNSEEN)
    return tmp_path / "unseen.txt"


def f1_by_task(rows):
    tasks = ("identifiers", "categories", "assertions", "relations")
    return {task: rows[task, "all"]["f1"] for task in tasks if (task, "all") in rows}


@pytest.mark.parametrize("assertions", ["rules", "statistical"])
def test_the_thesis_labels_an_unseen_note(parser, run, evaluate, gold, unseen, tmp_path, assertions):
    run("train", gold, "--system", "thesis", "--assertions", assertions, "--out", tmp_path / "out")
    assert "path_words" in LinearLayer.load(tmp_path / "out" / "relations.npz").groups
    assert list(f1_by_task(evaluate(unseen, "--models", tmp_path / "out", "--alone")).values()) == [1, 1, 1, 1]


def test_without_the_parser_train_says_so_and_a_load_uses_the_result(no_parser, run, gold, site):
    result = run("train", gold, "--system", "thesis", "--out", site.root / "models")
    assert "syntax features are left out" in result.stderr
    site.load({"text": "Mr. Okafor was seen.\nHe was given warfarin 50 mg for gout.\nHe denies fever."})
    assert site.column("SELECT text FROM notes")[0].startswith("Mr. [PATIENT] was")
    mentions = site.query("SELECT text, category, assertion FROM mentions ORDER BY start_char")
    assert [tuple(mention.values()) for mention in mentions] == [
        ("warfarin", "treatment", None),
        ("50 mg", "dosage", None),
        ("gout", "disease", "present"),
        ("fever", "symptom", "absent"),
    ]
    assert site.column("SELECT relation FROM relations") == ["treats"]


def test_weights_that_need_the_parser_refuse_to_run_without_it(parser, run, gold, unseen, tmp_path, request):
    run("train", gold, "--system", "thesis", "--task", "identifiers", "--out", tmp_path / "out")
    request.getfixturevalue("no_parser")
    assert "spacy download" in run("evaluate", unseen, "--models", tmp_path / "out", succeeds=False).output


@pytest.mark.parametrize("number", [1, 2])
def test_sheffield_finds_new_names_by_their_context(run, gold, unseen, evaluate, tmp_path, number):
    run("train", gold, "--system", "sheffield", "--run", number, "--out", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["identifiers.npz"]
    assert ("date_rule@-5" in LinearLayer.load(tmp_path / "out" / "identifiers.npz").groups) == (number == 2)
    rows = evaluate(unseen, "--models", tmp_path / "out", "--alone", "--task", "identifiers")
    assert [rows["identifiers", name]["f1"] for name in ("patient", "doctor", "date")] == [1, 1, 1]


def test_each_sheffield_class_sees_only_its_own_window(run, gold, tmp_path, models):
    from care_etl.learning.tagger import token_features

    run("train", gold, "--system", "sheffield", "--run", 1, "--out", tmp_path)
    layer = LinearLayer.load(tmp_path / "identifiers.npz")
    far = token_features(models.identifiers.context("Mr. Okafor was seen by Dr. Pellerin on"), ["root@6"]).hashed
    weighed = dict(zip(layer.labels, layer.hashed[far[:, 0]].any(axis=0), strict=True))
    assert (weighed["B-patient"], weighed["B-doctor"]) == (True, False)


@pytest.mark.parametrize("installed", ["parser", "no_parser"])
def test_the_baselines_look_words_up_and_choose_the_commonest_relation(run, gold, tmp_path, request, installed):
    request.getfixturevalue(installed)
    run("train", gold, "--system", "baseline", "--out", tmp_path / "out")
    text = "Jennifer lives in Brightmoor. Her chest pain was eased by aspirin 81 mg."
    (tmp_path / "in.jsonl").write_text(json.dumps({"id": 1, "text": text}) + '\n{"id": 2, "text": " "}')
    run("annotate", tmp_path / "in.jsonl", "--out", tmp_path / "out.jsonl", "--models", tmp_path / "out")
    note = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert {text[span["start"] : span["end"]]: span["label"] for span in note["phi"] + note["concepts"]} == {
        "Jennifer": "patient",
        "Brightmoor": "location",
        "chest pain": "symptom",
        "aspirin": "treatment",
        "81 mg": "dosage",
    }
    assert [link["label"] for link in note["relations"]] == ["causes"]


def test_a_task_with_no_labels_is_left_out(no_parser, run, tmp_path):
    (tmp_path / "names.txt").write_text("=== a\nMr. {Okafor|patient} is well.\n=== b\n\n")
    result = run("train", tmp_path / "names.txt", "--system", "thesis", "--out", tmp_path / "out")
    assert "too few classes of categories" in result.stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["assertions.npz", "identifiers.npz"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("", "Missing option '--system'"),
        ("--system thesis --run 1", "--run with sheffield"),
        ("--system sheffield --task relations", "has no relations"),
        ("--system sheffield --features syntax", "token, entities, rules"),
        ("--system thesis --task identifiers --features pos", "no features"),
    ],
)
def test_choices_that_make_no_system_are_refused(no_parser, run, gold, tmp_path, options, complaint):
    assert complaint in run("train", gold, *options.split(), "--out", tmp_path / "out", succeeds=False).output
    assert not (tmp_path / "out").exists()
