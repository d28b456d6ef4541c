from datetime import date

PASSAGE = "She has had a nagging {cough|sym =R05.9} since the weekend."


def copied(patient):
    return [row["copied_forward"] for row in patient.rows("problem_evidence")]


def test_a_copy_is_flagged_and_counts_once(patient):
    patient.write(PASSAGE, "2026-01-01").write("Seen again.\n" + PASSAGE.replace(" a ", "\n a "), "2026-01-20")
    assert copied(patient) == [False, True]
    problem = patient.problem
    assert (problem["note_count"], problem["last_noted"], problem["listed"]) == (1, date(2026, 1, 1), False)


def test_a_copy_revives_nothing(patient):
    patient.write(PASSAGE, "2026-01-01").write("The {cough|sym past =R05.9} has resolved.", "2026-01-10")
    assert patient.write(PASSAGE, "2026-01-20").state == ("present", "resolved")


def test_a_copy_does_not_keep_a_problem_from_lapsing(patient):
    assert patient.write(PASSAGE, "2025-01-01").write(PASSAGE, "2026-01-01").state == ("present", "inactive")


def test_a_copied_denial_ends_nothing(patient):
    denial = "She denies any {cough|sym absent} at this time."
    patient.write(denial, "2026-01-01").write(PASSAGE, "2026-01-10").write(denial, "2026-01-20")
    assert patient.state == ("present", "active")


def test_a_copied_remission_does_not_undo_a_relapse(patient):
    well = "Treated for {lymphoma|dis =C85.90} by the oncologists. There is no evidence of disease."
    patient.write(well, "2024-01-01").write("Relapsed {lymphoma|dis =C85.90}.", "2025-01-01").write(well)
    assert patient.state == ("present", "active")


def test_a_short_sentence_is_a_copy_only_with_its_neighbours(patient):
    patient.write("Has a {cough|sym =R05.9}.", "2026-01-01").write("Has a {cough|sym =R05.9}.", "2026-01-02")
    listing = "1. {Gout|dis =M10.9}.\n2. {Asthma|dis =J45.909}.\n3. {Acne|dis =L70.9}."
    patient.write(listing, "2026-01-03").write(listing, "2026-01-04")
    assert copied(patient) == [False, False] + [False, True] * 3
