import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from care_etl.export import changes, exporter, folders
from care_etl.export.log import export_rows
from care_etl.export.run import export_target
from care_etl.store.duck import connect

HYPERTENSION = ("I10", "unconfirmed", "active")
WITHDRAWN = ("I10", "entered-in-error", None)


def test_an_export_holds_and_reads_only_what_changed(site, exports, monkeypatch):
    notes = site.write({"text": "Has hypertension.", "patient_id": "a"}, {"text": "Has gout.", "patient_id": "b"})
    site.cli("run", notes)
    assert sorted(item["id"] for item in exports.resources()) == site.column(
        "SELECT problem_key FROM problems ORDER BY 1"
    )
    read, reader = [], changes.read_problems
    monkeypatch.setattr(changes, "read_problems", lambda con, keys: read.extend(keys) or reader(con, keys))
    assert "nothing new" in site.cli("run", notes).output
    assert read == []
    site.load({"text": "Has asthma.", "patient_id": "a"})
    assert len(read) == 1
    assert [state[0][:3] for state in exports.states()] == ["J45"]
    assert [folder.name for folder in exports.folders()] == ["1", "3"]


def test_an_id_outlasts_new_evidence_a_withdrawal_and_a_return(site, exports):
    site.load({"note_id": "1", "text": "Has hypertension.", "note_date": "2024-01-01"})
    site.load({"note_id": "2", "text": "Has hypertension today.", "note_date": "2024-06-01"})
    assert len(exports.resources()[0]["evidence"]) == 2
    site.load({"note_id": "1", "text": "Feels well."}, {"note_id": "2", "text": "Feels well."})
    assert exports.states() == [WITHDRAWN]
    site.load({"text": "Has hypertension."})
    assert exports.states() == [HYPERTENSION]
    assert len({exports.resources(number=number)[0]["id"] for number in range(4)}) == 1


def test_a_moved_note_is_withdrawn_from_the_wrong_patient(site, exports):
    site.load({"note_id": "n", "patient_id": "wrong", "text": "Has hypertension."})
    [first] = exports.resources()
    site.load({"note_id": "n", "patient_id": "right", "text": "Has hypertension."})
    sent = {exports.state(condition): condition for condition in exports.resources()}
    assert sent[WITHDRAWN]["subject"] == first["subject"] != sent[HYPERTENSION]["subject"]


def test_a_merge_keeps_the_older_condition_even_across_batches(site, exports, monkeypatch):
    monkeypatch.setattr(changes, "PATIENTS_AT_ONCE", 1)
    site.load({"patient_id": "old", "text": "Has hypertension."})
    site.load({"patient_id": "new", "text": "Has hypertension."})
    [older], [younger] = (exports.resources(number=number) for number in (0, 1))
    site.load({"patient_id": "old", "merged_into": "new", "text": "Feels well."})
    assert exports.states() == [WITHDRAWN, HYPERTENSION]
    sent = {exports.state(condition): condition for condition in exports.resources()}
    assert (sent[HYPERTENSION]["id"], sent[HYPERTENSION]["subject"]) == (older["id"], younger["subject"])
    assert sent[WITHDRAWN]["id"] == younger["id"]


def test_only_a_target_that_had_a_problem_hears_that_it_was_ruled_out(site, publish, exports):
    site.configure('[targets.wide]\ncertainty = ["present", "uncertain"]')
    publish({"code": "J18.9", "certainty": "uncertain"})
    site.cli("export")
    publish({"code": "J18.9", "certainty": "refuted", "clinical_status": "inactive", "listed": False})
    site.cli("export")
    assert exports.states("wide") == [("J18.9", "refuted", "inactive")]
    assert exports.folders("default") == []


@pytest.mark.parametrize(
    ("change", "sent"),
    [
        ({"clinical_status": "resolved"}, ("I10", "unconfirmed", "resolved")),
        ({"review": "accepted"}, ("I10", "confirmed", "active")),
        ({"code": "I15.9", "review": "recoded"}, ("I15.9", "confirmed", "active")),
        ({"code": "F20.9", "review": "recoded"}, WITHDRAWN),
        ({"review": "rejected"}, WITHDRAWN),
        ({"certainty": "uncertain"}, WITHDRAWN),
        ({"confidence": 0.4}, WITHDRAWN),
    ],
)
def test_a_target_hears_of_a_problem_that_changes_or_leaves_its_filter(site, publish, exports, change, sent):
    site.configure('[targets.default]\nstatus = ["active"]\ncodes = ["I10-I16"]\nmin_confidence = 0.5')
    publish({"key": "k", "code": "I10"})
    site.cli("export")
    publish({"key": "k", "code": "I10"} | change)
    site.cli("export")
    assert exports.states() == [sent]


def test_a_narrower_filter_withdraws_without_a_new_load(site, publish, exports):
    publish({"code": "I10"}, {"code": "J18.9"})
    site.cli("export")
    site.configure('[targets.default]\ncodes = ["J00-J99"]')
    site.cli("export")
    assert exports.states() == [WITHDRAWN]


def test_a_rollback_is_exported_like_any_other_change(site, exports):
    site.load({"text": "Has gout."})
    site.load({"text": "Has hypertension."})
    site.cli("rollback", 1)
    site.cli("export")
    assert exports.states() == [WITHDRAWN]


def test_full_repeats_withdrawals_and_a_dry_run_changes_nothing(site, publish, exports):
    publish({"code": "I10"}, {"code": "M10.9"})
    site.cli("export")
    publish({"code": "M10.9"})
    assert "would get 1 Condition " in site.cli("export", "--dry-run").output
    assert "would get 2 Conditions" in site.cli("export", "--dry-run", "--full").output
    site.cli("export")
    assert exports.states() == [WITHDRAWN]
    site.cli("export", "default", "--full")
    assert exports.states() == [WITHDRAWN, ("M10.9", "unconfirmed", "active")]
    assert [folder.name for folder in exports.folders()] == ["1", "2", "2-2"]
    with connect() as con:
        logged = con.sql(f'SELECT load_id, "full", new, updated, withdrawn FROM {export_rows(site.home)}').fetchall()
    assert logged == [(1, False, 2, 0, 0), (2, False, 0, 0, 1), (2, True, 0, 1, 1)]


def test_files_are_bounded_counted_and_refer_only_to_what_came_before(site, publish, exports):
    site.configure("[targets.default]\nbundle_entries = 6\nconditional_entries = 3")
    publish(*({"patient": f"p{n}", "code": code} for n in range(4) for code in ("I10", "M10.9")))
    site.cli("export")
    folder, known = exports.folders()[0], set()
    outputs = json.loads((folder / "manifest.json").read_text())["output"]
    counts = {output["type"]: len((folder / output["url"]).read_text().splitlines()) for output in outputs}
    assert counts == {output["type"]: output["count"] for output in outputs}
    assert counts == {"Condition": 8, "Provenance": 8, "Patient": 4, "DocumentReference": 8}
    for bundle in exports.bundles():
        requests = [entry["request"] for entry in bundle["entry"]]
        assert len(requests) <= (3 if "ifNoneExist" in requests[0] else 6)
        assert all(
            (item["method"] == "PUT") == item["url"].startswith(("Condition", "Provenance")) for item in requests
        )
        known |= {"?".join(filter(None, (item["url"], item.get("ifNoneExist")))) for item in requests}
        assert {part.split('"')[0] for part in json.dumps(bundle).split('"reference": "')[1:]} <= known
    assert len(known) == 28


@pytest.mark.parametrize("crash", ["mark_seen", "sync", "rename"])
def test_a_crash_neither_loses_nor_repeats_a_change(site, publish, exports, monkeypatch, crash):
    publish({"code": "I10"})
    with monkeypatch.context() as patch:
        owner = {"mark_seen": exporter, "sync": folders, "rename": type(site.root)}[crash]
        patch.setattr(owner, crash, lambda *_: 1 / 0)
        site.cli("export", "default", succeeds=False)
    assert list(site.root.glob("exports/default/[0-9]*")) == []
    site.cli("export", "default")
    assert len(exports.folders()) == 1
    assert exports.states() == [HYPERTENSION]


def test_exports_at_the_same_time_send_a_change_once(site, publish):
    publish({"code": "I10"})
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(lambda _: export_target(site.home, "default").sent, range(3))) == [0, 0, 1]
