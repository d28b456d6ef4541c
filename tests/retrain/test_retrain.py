import shutil

import pytest
from msgspec.structs import replace

from care_etl.annotate import annotate
from care_etl.evaluation.files import to_json_line
from care_etl.evaluation.inline import parse_note
from care_etl.learning.linear import LinearLayer
from care_etl.models import Models
from care_etl.records import LabelledNote
from care_etl.resources import ModelFiles, shipped
from care_etl.retrain.examples import Teacher
from care_etl.retrain.lessons import guard_notes, imported_lessons

# Everyday words, so that no shipped model knows them in these senses.
HABITS = [
    "Filed under {{shelf {n}|id}}. Has {{kettle|dis =I10}} again. {{Asthma|dis absent}} is moot.",
    "Came about the {{kettle|dis =I10}} today. {{Gout|dis absent}} is moot. Kept in {{shelf {n}|id}} now.",
    "{{Migraine|dis absent}} is moot. See {{shelf {n}|id}} for more. Her {{kettle|dis =I10}} is stable.",
]
UNSEEN = "Moved to shelf 77 later. His kettle is worse. Diabetes is moot."


def write(path, notes):
    path.write_bytes(b"".join(map(to_json_line, notes)))
    return path


@pytest.fixture(scope="module")
def trained(make_site):
    site = make_site()
    notes = [
        parse_note(habit.format(n=20 + 7 * turn + place)) for turn in range(4) for place, habit in enumerate(HABITS)
    ]
    site.output = site.cli("retrain", write(site.folder / "habits.jsonl", notes)).output
    return site


@pytest.fixture
def copied(trained, site):
    shutil.copytree(trained.root, site.root)
    return site


def labels_of(text, models):
    note = annotate(LabelledNote("", text), models)
    concepts = {text[c.start : c.end]: (c.assertion, c.code) for c in note.concepts}
    return " ".join(text[span.start : span.end] for span in note.phi), concepts


def test_it_learns_a_sites_record_numbers_words_codes_and_negations(trained, models):
    learned = ("shelf 77", {"kettle": ("present", "I10"), "Diabetes": ("absent", None)})
    assert labels_of(UNSEEN, models) != learned
    assert labels_of(UNSEEN, Models(trained.home.model_files)) == learned
    assert "identifier recall" in trained.output
    assert "Site model 1 is in use" in trained.output


def test_a_load_uses_the_site_model_until_it_is_rolled_back(copied):
    copied.load({"text": UNSEEN})
    assert "I10" in copied.column("SELECT code FROM problems")
    assert "The shipped model is in use" in copied.cli("retrain", "--rollback").output
    copied.cli("reprocess")
    assert "I10" not in copied.column("SELECT code FROM problems")
    assert "nothing to roll back" in copied.cli("retrain", "--rollback", succeeds=False).output


@pytest.mark.parametrize("name", ["concepts.onnx", "identifiers.npz"])
def test_a_site_model_is_not_applied_over_other_weights(copied, name):
    assert copied.home.model_files.weights("categories.npz").is_relative_to(copied.home.vault)
    (copied.root / "models").mkdir()
    (copied.root / "models" / name).write_bytes((shipped("models") / name).read_bytes() + b"\0")
    assert copied.home.model_files == ModelFiles((copied.root / "models",))


def test_only_hashed_weights_move(trained):
    ours, sites = (
        LinearLayer.load(files.weights("categories.npz")) for files in (ModelFiles(), trained.home.model_files)
    )
    assert (ours.dense == sites.dense).all()
    assert (ours.hashed != sites.hashed).any()


def test_a_model_that_lowers_recall_and_forgets_is_refused(copied):
    careless = [
        replace(note, phi=[], concepts=[replace(c, label="test") for c in note.concepts], relations=[])
        for note in guard_notes(ModelFiles())
    ]
    every_class = parse_note("{A|patient} {B|doctor} {C|hospital} {D|location} {E|date} {F|id} {G|phone}")
    output = copied.cli(
        "retrain", write(copied.folder / "bad.jsonl", [every_class, *careless[::4] * 3]), succeeds=False
    ).output
    assert "It lowers identifier recall on guard notes" in output
    assert "It forgets" in output
    assert [path.name for path in copied.home.site_models.folder.iterdir()] == ["1"]


def test_a_corpus_of_identifiers_alone_does_not_unlearn_concepts(tmp_path, models):
    path = write(tmp_path / "identifiers.jsonl", [parse_note("{Odile Varga|patient} has hypertension.")])
    [lesson] = imported_lessons([path])
    examples = Teacher(models).read(lesson)[0]["categories"]
    assert len(examples.gold)
    assert (examples.scores.argmax(axis=1) == examples.gold).all()


def test_there_must_be_something_to_learn_from(site):
    assert "nothing to learn from" in site.cli("retrain", succeeds=False).output
    assert not site.root.exists()
