from datetime import timedelta

LEFT, RIGHT = "{Left knee pain|sym =M25.562}.", "{Right knee pain|sym =M25.561}."


def test_a_key_outlasts_new_evidence_in_any_order(patient):
    [key] = patient.write("{Knee pain|sym =M25.569}.", "2026-01-05").column("problem_key")
    assert patient.write(LEFT, "2026-01-09").column("problem_key") == [key]
    assert patient.write(LEFT, "2026-01-01").column("problem_key") == [key]
    left, right = patient.write(RIGHT, "2026-01-20").column("problem_key")
    assert left == key != right


def test_a_key_outlasts_recoding(patient):
    [key] = patient.write("Has {MS|dis =I05.0}.", key="note").column("problem_key")
    assert patient.write("Has {MS|dis =G35.D}.", key="note").column("problem_key") == [key]
    first, second = patient.write("Has {mitral stenosis|dis =I05.0}.", "2026-02-01").column("problem_key")
    assert first == key != second


def test_a_key_is_not_given_to_another_problem_of_an_amended_note(patient):
    [key] = patient.write("Has {gout|dis =M10.9}.", key="note").column("problem_key")
    assert patient.write("Has {acne|dis =L70.9}.", key="note").column("problem_key") != [key]
    assert patient.write("{Gout|dis =M10.9} after all.", key="note").column("problem_key") == [key]


def test_a_key_follows_its_own_use_of_a_word(patient):
    patient.write("A {stone|dis =N21.0} in the bladder. Another {stone|dis =N20.1} is in the ureter.")
    keys = patient.column("problem_key")
    assert patient.write("{Left ureteral stone|dis =N20.1}.", "2026-01-09").column("problem_key") == keys


def test_a_retired_key_does_not_take_over_a_problem_in_use(patient):
    patient.write(LEFT, key="mistake").rows("problems")
    patient.write("Wrong patient.", key="mistake").rows("problems")
    [key] = patient.write("{Knee pain|sym =M25.569}.").column("problem_key")
    assert patient.write(LEFT, "2026-01-20").column("problem_key") == [key]


def test_one_load_and_several_mint_the_same_keys(new_patient):
    stepwise, at_once = new_patient(), new_patient()
    for day, note in enumerate(["{Anemia|dis =D64.9}.", "{Iron deficiency anemia|dis =D50.9}.", LEFT], 1):
        stepwise.write(note, f"2026-01-0{day}").rows("problems")
        at_once.write(note, f"2026-01-0{day}")
    assert stepwise.rows("problems") == at_once.rows("problems")


def test_a_merge_keeps_the_older_key(new_patient):
    merged, survivor = new_patient("merged"), new_patient("survivor")
    [older] = merged.write("{Diabetes|dis =E11.9}.", "2026-01-09").column("problem_key")
    survivor.write("{Type 1 diabetes|dis =E10.9}.").rows("problems")
    merged.chart.problem_keys[0].minted_at -= timedelta(days=1)
    survivor.notes += merged.notes
    survivor.chart.problem_keys[:0] = merged.chart.problem_keys
    assert survivor.column("problem_key") == survivor.column("problem_key") == [older]
    assert len(survivor.chart.problem_keys) == 2
