import json

STATE = "SELECT code, review, listed, reopened FROM problems ORDER BY code"


def states(site):
    return [tuple(row.values()) for row in site.query(STATE)]


def test_verdicts_keep_their_keys_and_reach_the_next_export(site, review):
    reviewer = review("Has hypertension. Has asthma. Has gout.")
    keys = site.column("SELECT problem_key FROM problems ORDER BY 1")
    reviewer.decide("I10", "accepted")
    reviewer.decide("M10.9", "rejected")
    reviewer.decide("J45.909", "recoded", "J45", status=400)
    reviewer.decide("J45.909", "recoded", "I10", status=400)
    reviewer.decide("J45.909", "recoded", "J45.20")
    assert states(site) == [
        ("I10", "accepted", True, False),
        ("J45.20", "recoded", True, False),
        ("M10.9", "rejected", False, False),
    ]
    assert site.column("SELECT problem_key FROM problems ORDER BY 1") == keys
    assert {signed["reviewer"] for signed in reviewer.get(reviewer.patient_path())["signatures"].values()} == {"ana"}

    site.cli("export")
    latest = max(site.home.exports.glob("default/*/Condition.ndjson"), key=lambda path: path.stat().st_mtime_ns)
    sent = [json.loads(line)["verificationStatus"]["coding"][0]["code"] for line in latest.read_text().splitlines()]
    assert sorted(sent) == ["confirmed", "confirmed", "entered-in-error"]

    reviewer.decide("M10.9", "undo")
    assert states(site)[2] == ("M10.9", None, True, False)


def test_a_rejection_holds_against_new_evidence_but_is_reopened(site, review):
    reviewer = review("Has hypertension.")
    reviewer.decide("I10", "rejected")
    site.load({"note_id": "n2", "text": "Still has hypertension."})
    assert states(site) == [("I10", "rejected", False, True)]
    assert [item["reopened"] for item in reviewer.get("queue")["problems"]] == [True]


def test_a_verdict_lapses_with_the_text_that_it_was_given_on(site, review):
    review("Has hypertension.").decide("I10", "accepted")
    site.load({"note_id": "n1", "text": "Has hypertension. Amended."})
    assert states(site) == [("I10", None, True, True)]


def test_a_verdict_follows_its_problem_into_a_patient_who_had_it_first(site, review):
    site.load({"note_id": "older", "patient_id": "p2", "text": "Has hypertension."})
    review("Has hypertension.").decide("I10", "accepted")
    site.load({"note_id": "n2", "merged_into": "p2", "text": "Moved."})
    assert states(site) == [("I10", "accepted", True, False)]


def test_the_queue_starts_with_the_least_certain_and_remembers_each_reviewers_place(review):
    def waiting(reviewer):
        return [item["code"] for item in reviewer.get("queue")["problems"]]

    ana = review("Has hypertension. Has asthma. Has gout.")
    items = ana.get("queue")["problems"]
    assert [item["certainty"] for item in items] == sorted(item["certainty"] for item in items)
    first, second, third = waiting(ana)
    ana.decide(first, "accepted")
    ana.post("queue/skip", {"problem_key": items[1]["problem_key"]})

    assert waiting(review(name="ana")) == [third]
    assert waiting(review(name="ben")) == [second, third]
    ana.post("queue/skip", {"problem_key": None})
    assert waiting(ana) == [second, third]
