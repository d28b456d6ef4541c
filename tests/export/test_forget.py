import json

from care_etl.export.forget import forget_patients, forget_text
from care_etl.store.keys import Keys

TARGETS = """
[targets.named]
identity = "identified"
automatic = true
text = true
formats = ["ndjson", "bundles", "worklist"]
[targets.matched]
update = "conditional"
formats = ["bundles"]
"""


def files_holding(site, *words):
    paths = [path for pattern in ("**/exports/**/*", "vault/ledgers/**/*") for path in site.root.glob(pattern)]
    return {path.name for path in paths if path.is_file() and any(word.encode() in path.read_bytes() for word in words)}


def test_a_purge_leaves_only_what_a_withdrawal_needs(site, exports, fhircheck):
    site.configure(TARGETS)
    gone = {"patient_id": "gone-1", "patient_name": "Ada Quill", "note_id": "note-gone", "text": "Has gout."}
    site.load(gone, {"patient_id": "kept", "text": "Has hypertension."})
    site.load(gone | {"note_id": "note-gone-2", "text": "Has asthma."})
    key, sent = Keys.of(site.home).patient("gone-1"), exports.resources(target="named")
    site.configure("[targets.default]\nautomatic = false")  # a ledger outlives its settings
    site.cli("purge", "gone-1", "--yes")

    assert files_holding(site, "Quill", "note-gone", "M10.9", "J45.") == set()
    assert files_holding(site, key, "gone-1") == {"ledger.sqlite"}
    assert exports.states() == exports.states("named") == [("I10", "unconfirmed", "active")]
    assert [len(bundle["entry"]) for bundle in exports.bundles("matched")] == [2, 2]
    assert [
        output["count"] for output in json.loads((exports.folders()[0] / "manifest.json").read_text())["output"]
    ] == [1] * 4

    site.configure(TARGETS)
    site.cli("export")
    assert exports.states("named") == [("masked", "entered-in-error", None)] * 2
    assert sent[0]["id"] in {condition["id"] for condition in exports.resources(target="named")}
    assert "ledger.sqlite" not in files_holding(site, key, "gone-1")
    fhircheck(site.root)


def test_words_leave_old_exports_and_the_next_export_has_them_as_they_are_now(site, publish, exports):
    site.configure("[targets.default]\ntext = true")
    leaky = {"sentence": "Quill has it.", "name": "Quill's illness"}
    other = {"patient": "p2", "code": "I10", "sentence": "Stays."}
    publish({"code": "I10"} | leaky, {"code": None, "key": "uncoded"} | leaky, other)
    site.cli("export")
    publish({"code": "I10", "sentence": "[PATIENT] has it."}, {"code": None, "key": "uncoded"}, other)
    forget_text(site.home, [Keys.of(site.home).patient("p1")])
    assert files_holding(site, "Quill") == set()
    assert files_holding(site, "Stays.") == {"Condition.ndjson", "bundle-0002.json"}
    assert [state[0] for state in exports.states()] == ["I10", "I10", "masked"]
    site.cli("export")
    assert len(exports.resources()) == 2 and "[PATIENT] has it." in exports.text()


def test_there_is_nothing_to_forget_before_the_first_export(site):
    forget_patients(site.home, ["0" * 32])
    forget_text(site.home, ["0" * 32])
    assert not site.root.exists()
