"""Which version of a note counts."""

import random

import pytest

from care_etl.sources.rows import PatientRow
from tests.homes import ASTHMA, CODES, GOUT, HYPERTENSION, KEY, TEXTS, deletion, files_holding, load, note, tables


def test_the_same_row_twice_is_one_note(site):
    assert load(site, note("n5", ASTHMA), note("n5", ASTHMA)) == {"loaded": 1, "unchanged": 1}
    assert site.column("SELECT count(*) FROM mentions") == [1]


def test_an_older_version_that_arrives_late_loses(site):
    load(site, note("n8", "Lump is a benign cyst.", day=9))
    assert load(site, note("n8", "Possible lymphoma.", day=2)) == {"superseded": 1}
    assert site.column(TEXTS) == ["Lump is a benign cyst."]


def test_without_a_time_the_later_row_wins_and_times_still_order_the_rows_after_it(site):
    load(site, note("a", GOUT, day=9), note("b", GOUT, day=20))
    rows = [note("a", ASTHMA), note("b", GOUT), note("b", HYPERTENSION, day=9), note("b", GOUT, day=2)]
    assert load(site, *rows) == {"loaded": 2, "superseded": 2}
    assert site.column(TEXTS) == [ASTHMA, HYPERTENSION]


def test_an_amendment_with_no_findings_takes_the_old_ones_away(site):
    load(site, note("n3", "Has vertigo and nausea."), note("n4", ASTHMA, "p2"))
    load(site, note("n3", "Visit cancelled."))
    assert site.column("SELECT m.text FROM mentions m JOIN notes USING (note_key)") == ["asthma"]
    assert site.column("SELECT count(*) FROM mentions UNION ALL SELECT count(*) FROM problem_evidence") == [1, 1]


def test_a_deleted_or_moved_note_leaves_the_list_that_it_fed(site):
    load(site, note("a", ASTHMA, day=1), note("b", GOUT), note("c", HYPERTENSION))
    assert load(site, deletion("a", day=2), note("b", GOUT, "p2")) == {"deleted": 1, "loaded": 1}
    assert load(site, note("a", ASTHMA, day=1)) == {"superseded": 1}
    assert site.column("SELECT list(left(code, 3)) FROM problems GROUP BY patient_key ORDER BY 1") == [["I10"], ["M10"]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_replaced_note_does_not_count_whichever_comes_first(site, order):
    for row in [note("n1", "Has appendicitis."), note("n2", "Appendicitis was ruled out.", replaces="n1")][::order]:
        load(site, row)
    assert site.column(TEXTS) == ["Appendicitis was ruled out."]
    assert site.query("FROM problems") == []


def test_merged_patients_get_one_list_under_the_older_problem_key(site):
    load(site, note("a", ASTHMA, "p1"))
    older = site.column("SELECT problem_key FROM problems")
    load(site, note("b", ASTHMA, "p2"), note("c", GOUT, "p3"), note("d", HYPERTENSION, "p1"))
    merges = [PatientRow(patient_id=f"p{n}", merged_into=f"p{n % 3 + 1}") for n in (1, 2, 3)]  # a loop
    load(site, *merges, deletion("d"))
    load(site, note("e", GOUT, "p1"))
    assert site.column("SELECT count(DISTINCT patient_key) FROM notes") == [1]
    assert site.column(CODES) == ["J45", "M10"]
    assert site.column("SELECT problem_key FROM problems WHERE code LIKE 'J45%'") == older


def test_a_draft_is_excluded_and_leaves_the_signed_version_in_place(site):
    load(site, note("a", ASTHMA))
    assert load(site, note("a", GOUT, status="draft")) == {"excluded": 1}
    assert site.column(TEXTS) == [ASTHMA]


@pytest.mark.parametrize(
    "setting", ["exclude_note_types = ['PSYCHOTHERAPY']", "exclude_patients = ['old-id']", "include_drafts = false"]
)
def test_an_exclusion_takes_out_what_was_loaded_until_it_is_lifted(site, setting):
    site.configure("[load]\ninclude_drafts = true")
    merge = PatientRow(patient_id="old-id", merged_into="p2")
    load(site, note("a", ASTHMA), note("b", GOUT, "p2", note_type="Psychotherapy", status="draft"), merge)
    site.configure(f"[load]\n{setting}\n{'' if 'drafts' in setting else 'include_drafts = true'}")
    load(site)
    assert site.column(CODES) == ["J45"]
    site.configure("[load]\ninclude_drafts = true")
    load(site)
    assert site.column(CODES) == ["J45", "M10"]


def test_an_excluded_version_retires_the_one_before_and_its_text_is_not_kept(site):
    site.configure("[load]\nexclude_note_types = ['Psychotherapy']")
    retyped = note("a", "Has bulimia.", day=2, note_type="Psychotherapy")
    load(site, note("a", ASTHMA, day=1))
    assert load(site, retyped) == {"excluded": 1}
    assert site.column(TEXTS) == files_holding(site.root, "bulimia") == []
    site.configure("")
    assert load(site, retyped) == {"loaded": 1}
    assert site.column(TEXTS) == ["Has bulimia."]


def history(chance):
    """Versions, moves, retypings, replacements, deletions and merges of a few notes."""
    rows = [PatientRow(patient_id="p1", merged_into="p2"), PatientRow(patient_id="p0", patient_name="Tove Okonkwo")]
    texts = [ASTHMA, GOUT, HYPERTENSION, "Denies asthma.", "Tove has gout.", "Forms signed."]
    for number in range(20):
        for day in chance.sample(range(1, 28), chance.randint(1, 4)):
            patient, text = f"p{chance.randrange(5)}", chance.choice(texts)
            if chance.random() < 0.2:
                rows.append(deletion(f"n{number}", chance.choice([patient, None]), day))
                continue
            extra = chance.choice([{}] * 6 + [{"note_type": "Private"}, {"replaces": f"n{chance.randrange(20)}"}])
            rows.append(note(f"n{number}", text, patient, day, **extra))
    return rows


@pytest.mark.parametrize("seed", range(3))
def test_any_order_and_batching_gives_the_same_tables(make_site, monkeypatch, seed):
    monkeypatch.setenv("CARE_ETL_KEY", KEY)
    chance = random.Random(seed)
    rows, at_once, in_pieces = history(chance), make_site(), make_site()
    for site in (at_once, in_pieces):
        site.configure("[load]\nexclude_note_types = ['Private']\nexclude_patients = ['p4']")
    load(at_once, *rows)
    rows += chance.sample(rows, 8)
    chance.shuffle(rows)
    while rows:
        size = chance.randint(1, 20)
        load(in_pieces, *rows[:size])
        del rows[:size]
    expected = tables(at_once, problem_keys=False)
    assert expected["problems"]
    assert tables(in_pieces, problem_keys=False) == expected


def test_notes_numbered_for_each_patient_stop_the_load(site):
    rows = [{"note_id": 1, "patient_id": "a", "text": ASTHMA}, {"note_id": 1, "patient_id": "b", "text": HYPERTENSION}]
    assert "1 of 2 rows share their note_id" in site.cli("run", site.write(*rows), succeeds=False).output
    assert not site.home.catalog.exists()


def test_an_exclusion_that_matches_nothing_is_pointed_out(site):
    site.configure('[load]\nexclude_patients = ["008", "731"]\nexclude_note_types = ["psychotherapy note", "Social"]')
    output = site.load(
        {"patient_id": "00731", "text": ASTHMA},
        {"patient_id": "008", "text": GOUT},
        {"note_type": "Psychotherapy Note", "text": GOUT},
    ).stderr
    assert "entry 2 of exclude_patients" in output and "entry 2 of exclude_note_types" in output
    assert "731" not in output
