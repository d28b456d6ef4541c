import pytest

from care_etl.errors import CareEtlError
from care_etl.resources import ModelFiles

ACTIVE, RESOLVED, INACTIVE = ("present", "active"), ("present", "resolved"), ("present", "inactive")
REMISSION, SUSPECTED, REFUTED = ("present", "remission"), ("uncertain", "active"), ("refuted", "inactive")
PNEUMONIA, MAYBE_PNEUMONIA = "Has {pneumonia|dis =J18.9}.", "Possible {pneumonia|dis uncertain =J18.9}."
CANCER = "Has {breast cancer|dis =C50.919}."

# Each note is a week after the one before it.
STORIES = {
    "ruled out": ([MAYBE_PNEUMONIA, "{Pneumonia|dis absent} was ruled out."], REFUTED),
    "ruled out by its initials": (["?{pulmonary embolism|dis uncertain =I26.99}", "No {PE|dis absent}."], REFUTED),
    "ruled out by a wider word": (["?{wrist fracture|dis uncertain =S62.109A}", "No {fracture|dis absent}."], REFUTED),
    "a diagnosis taken back": ([PNEUMONIA, "{Pneumonia|dis absent} was ruled out."], REFUTED),
    "confirmed": ([MAYBE_PNEUMONIA, PNEUMONIA], ACTIVE),
    "a later hedge": ([PNEUMONIA, MAYBE_PNEUMONIA], ACTIVE),
    "cleared": ([PNEUMONIA, "The film shows no {pneumonia|dis absent}."], RESOLVED),
    "resolved": ([PNEUMONIA, "The {pneumonia|dis past =J18.9} has resolved."], RESOLVED),
    "resolved, though not marked past": (["Assessment: {AKI|dis =N17.9} - resolved."], RESOLVED),
    "back again": ([PNEUMONIA, "{Pneumonia|dis past =J18.9} resolved.", "Now {pneumonia|dis =J18.9} again."], ACTIVE),
    "an old episode does not end a new one": ([PNEUMONIA, "Had {pneumonia|dis past =J18.9} in 1998."], ACTIVE),
    "a symptom denied": (["Has {cough|sym =R05.9}.", "No {cough|sym absent}."], RESOLVED),
    "no worsening is no denial": (["Has {cough|sym =R05.9}.", "No worsening {cough|sym absent}."], ACTIVE),
    "the other side denied": (["{Left knee pain|sym =M25.562}.", "No {right knee pain|sym absent}."], ACTIVE),
    "another pain denied": (["{Left knee pain|sym =M25.562}.", "No {pain|sym absent} on swallowing."], ACTIVE),
    "its symptom denied": (["Has {CAD|dis =I25.10}.", "No {chest pain|sym absent} today."], ACTIVE),
    "a chronic disease denied": (["Has {asthma|dis =J45.909}.", "ROS: no {asthma|dis absent}."], ACTIVE),
    "a flare ruled out": (["Has {COPD|dis =J44.9}.", "{COPD exacerbation|dis absent} was ruled out."], ACTIVE),
    "a flare over": (["Has {COPD|dis =J44.9}.", "{COPD exacerbation|dis past =J44.1}, resolved."], ACTIVE),
    "a seizure over": (["Has {epilepsy|dis =G40.909}.", "The {seizure|sym past =R56.9} resolved."], ACTIVE),
    "remission hoped for": (["{Lymphoma|dis =C85.90}: transplant once in remission."], ACTIVE),
    "one organ is clear": (["{Ovarian cancer|dis =C56.9}. No evidence of disease in the liver."], ACTIVE),
    "what a surgeon sees": (
        ["Indication: {Ovarian cancer|dis =C56.9}.\nProcedure: {Laparotomy|med}. There was no evidence of disease."],
        ACTIVE,
    ),
    "another tumour ruled out": ([CANCER, "Skin biopsy: {malignancy|dis absent} was ruled out."], ACTIVE),
    "a kind ruled out": (["Has {anemia|dis =D64.9}.", "{Hemolytic anemia|dis absent} was ruled out."], ACTIVE),
    "history revives nothing": (["{Asthma|dis past =J45.909} resolved.", "PMH: {asthma|dis =J45.909}."], RESOLVED),
    "nor what was refuted": (
        [MAYBE_PNEUMONIA, "No {pneumonia|dis absent}.", "PMH: {pneumonia|dis =J18.9}."],
        REFUTED,
    ),
    "chronic history": (["PMH: {hypertension|dis =I10}."], ACTIVE),
    "lifelong": (["{Diabetes|dis past =E11.9} was diagnosed in 1998."], ACTIVE),
    "days of history": (["A 3 day history of {bronchitis|dis =J20.9}."], ACTIVE),
    "no evidence of disease": ([CANCER, "{Breast cancer|dis =C50.919}, treated. No evidence of disease."], REMISSION),
    "no recurrence, unnamed": ([CANCER, "There is no evidence of {recurrence|dis absent}."], REMISSION),
    "remission outlasts its name": (
        ["{Breast cancer|dis =C50.919}, NED.", "Assessment: {Breast cancer|dis =C50.919}. Continue letrozole."],
        REMISSION,
    ),
    "relapse": (["{Breast cancer|dis =C50.919}, NED.", "Her {breast cancer|dis =C50.919} has recurred."], ACTIVE),
    "not in remission": (["{AML|dis =C92.00}, not in remission."], ACTIVE),
    "no progression": (["{Lung cancer|dis =C34.90}. No evidence of disease progression."], ACTIVE),
    "remission of another kind": (["{Ulcerative colitis|dis =K51.90} in remission."], REMISSION),
    "discharge outranks admission": (
        ["Discharge diagnosis: {pneumonia|dis =J18.9}.\nAdmission diagnosis: r/o {pneumonia|dis uncertain =J18.9}."],
        ACTIVE,
    ),
    "assessment outranks admission": (
        ["Assessment: possible {pneumonia|dis uncertain =J18.9}.\nAdmission diagnosis: {pneumonia|dis =J18.9}."],
        SUSPECTED,
    ),
    "findings answer the indication": (
        ["Indication: r/o {DVT|dis uncertain =I82.409}.\nFindings: No {DVT|dis absent}."],
        REFUTED,
    ),
    "a review of systems does not undo the story": (
        ["HPI: Has {cough|sym =R05.9}.\nROS: no {cough|sym absent}."],
        ACTIVE,
    ),
    "a known disease as a suspected cause": (
        ["PMH: {asthma|dis =J45.909}.\nAssessment: likely {asthma|dis uncertain =J45.909}."],
        ACTIVE,
    ),
}


@pytest.mark.parametrize(("notes", "state"), STORIES.values(), ids=STORIES)
def test_status_follows_clinical_dates_and_not_the_order_of_arrival(patient, notes, state):
    for week, note in reversed(list(enumerate(notes))):
        patient.write(note, f"2026-01-{1 + 7 * week:02}")
    assert patient.state == state


@pytest.mark.parametrize(
    "note",
    [
        "Old {CVA|dis =I63.9}.",
        "PMH: {stroke|dis =I63.9}.",
        "History of {MI|dis =I21.9}.",
        "Had {pneumonia|dis past =J18.9} in 1998.",
        "{Eczema|dis =L30.9} as a child.",
        "History of {colon cancer|dis =C18.9}, s/p colectomy.",
    ],
)
def test_history_is_not_an_active_problem(patient, note):
    assert patient.write(note).problem["history_only"]
    assert patient.problem["clinical_status"] in ("resolved", "inactive")


def test_a_new_episode_that_is_ruled_out_leaves_the_old_one(patient):
    patient.write("PMH: {DVT|dis =I82.409}.", "2026-01-01").write(
        "Possible {DVT|dis uncertain =I82.409}.", "2026-01-02"
    )
    assert patient.state == SUSPECTED
    assert patient.write("{DVT|dis absent} was ruled out.", "2026-01-03").state == RESOLVED
    assert patient.problem["history_only"]


def test_a_rule_out_months_later_does_not_refute_a_diagnosis(patient):
    patient.write("Has {pulmonary embolism|dis =I26.99}.", "2026-01-01")
    assert patient.write("{Pulmonary embolism|dis absent} was ruled out.", "2026-05-01").state == RESOLVED


def test_a_sentence_without_end_is_quoted_in_part(patient):
    patient.write("word " * 2000 + "{gout|dis =M10.9}" + " word" * 2000)
    assert len(patient.rows("problem_evidence")[0]["sentence"]) == 2004


@pytest.mark.parametrize(("lead", "history_only"), [("History of", True), ("Being treated for", False)])
def test_a_cancer_in_remission_may_be_only_history(patient, lead, history_only):
    assert patient.write(lead + " {colon cancer|dis =C18.9}, with no evidence of disease.").state == REMISSION
    assert patient.problem["history_only"] == history_only


def test_a_cue_belongs_to_the_problem_after_it(patient):
    patient.write("{Asthma|dis =J45.909}, resolved {pneumonia|dis past =J18.9}.")
    assert patient.column("clinical_status") == ["active", "resolved"]


def test_only_the_patients_own_problems_start_a_row(patient):
    patient.write("Mother has {asthma|dis other}. No {rash|sym absent}. Call if {fever|sym hypothetical}.")
    assert patient.rows("problems") == []


def test_an_acute_problem_lapses_only_when_later_notes_leave_it_out(patient):
    assert patient.write("{Ankle sprain|dis =S93.409A}.", "2020-01-01").state == ACTIVE
    assert patient.write("Seen for a form.", "2020-02-01").state == ACTIVE
    assert patient.write("PMH: {ankle sprain|dis =S93.409A}.", "2020-09-01").state == INACTIVE
    assert (patient.problem["status_reason"], patient.problem["status_noted"]) == ("lapsed", None)


@pytest.mark.parametrize("note", ["Has {hypertension|dis =I10}.", "Has {chronic low back pain|sym =M54.50}."])
def test_a_chronic_problem_never_lapses(patient, note):
    assert patient.write(note, "2010-01-01").write("Seen for a form.").state == ACTIVE


def test_a_site_sets_its_own_periods(new_patient, tmp_path):
    periods = tmp_path / "problem_courses.tsv"
    periods.write_text("course\tcodes\n3\tJ12-J18\n")
    patient = new_patient(files=ModelFiles((tmp_path,))).write(PNEUMONIA, "2026-01-01").write("Well.", "2026-01-05")
    assert patient.state == INACTIVE
    periods.write_text("course\tcodes\nsoon\tJ18\n")
    with pytest.raises(CareEtlError, match=r"problem_courses\.tsv has the course 'soon'"):
        patient.rows("problems")


@pytest.mark.parametrize(
    ("dated", "undated", "state"),
    [
        (PNEUMONIA, "{Pneumonia|dis past =J18.9} resolved.", ACTIVE),
        (PNEUMONIA, "{Pneumonia|dis absent} was ruled out.", ACTIVE),
        (MAYBE_PNEUMONIA, PNEUMONIA, SUSPECTED),
        ("{Pneumonia|dis absent} was ruled out.", MAYBE_PNEUMONIA, REFUTED),
    ],
)
def test_an_undated_note_never_overrules_a_dated_one(patient, dated, undated, state):
    assert patient.write(dated).write(undated, None).state == state


def test_a_suspicion_missing_at_discharge_is_no_longer_listed(patient):
    patient.write("Admission diagnosis: ?{sepsis|dis uncertain =A41.9}\nDischarge diagnosis: {gout|dis =M10.9}")
    assert patient.column("listed") == [False, True]


@pytest.mark.parametrize(("encounter", "listed"), [("stay", False), ("another stay", True)])
def test_a_discharge_summary_answers_its_own_stay(patient, encounter, listed):
    patient.write("Assessment: possible {sepsis|dis uncertain =A41.9}.", "2026-01-01", encounter="stay")
    patient.write("Discharge diagnosis: {gout|dis =M10.9}.", "2026-01-04", encounter=encounter)
    assert patient.column("listed") == [listed, True]


def test_a_symptom_is_listed_in_an_assessment_or_on_a_second_date(patient):
    patient.write("Has {cough|sym =R05.9} and {nausea|sym =R11.0}.\nAssessment: {headache|sym =R51.9}.")
    assert patient.write("Still {nausea|sym =R11.0}.").column("listed") == [False, False, True]
    assert patient.write("More {cough|sym =R05.9}.", "2026-01-20").column("listed") == [True, False, True]


@pytest.mark.parametrize(
    ("heading", "chance", "listed"),
    [("HPI", 0.7, True), ("HPI", 0.4, False), ("Assessment", 0.4, True), ("Procedure", 0.7, False)],
)
def test_a_weak_finding_is_a_row_but_is_not_listed(patient, heading, chance, listed):
    [concept] = patient.write(heading + ": {gout|dis =M10.9}.").notes[0].concepts
    concept.confidence, concept.code_confidence = 2 * chance / (1 + chance), (1 + chance) / 2
    assert (patient.problem["confidence"], patient.problem["listed"]) == (pytest.approx(chance), listed)


def test_a_problem_once_called_chronic_stays_so(patient):
    patient.write("{Chronic back pain|sym =M54.9}.", "2020-01-01").write("{Back pain|sym =M54.9}.", "2021-01-01")
    assert patient.write("Seen for a form.").state == ACTIVE


@pytest.mark.parametrize(("words", "doubt"), [("Probable", "hedge"), ("Rule out", "rule_out")])
def test_a_hedge_is_told_from_a_rule_out(patient, words, doubt):
    assert patient.write(words + " {gout|dis uncertain =M10.9}.").problem["doubt"] == doubt


def test_the_denial_that_refutes_a_problem_is_its_evidence(patient):
    patient.write(MAYBE_PNEUMONIA).write("No {pneumonia|dis absent}.", "2026-01-09")
    evidence = [(row["role"], row["decisive"]) for row in patient.rows("problem_evidence")]
    assert evidence == [("suspects", False), ("refutes", True)]
    assert not patient.problem["listed"]
