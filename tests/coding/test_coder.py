import pytest


@pytest.mark.parametrize(
    "marked",
    [
        "Has {hypertension|dis =I10}.",
        "{HTN|dis =I10} and {high blood pressure|dis =I10}.",
        "Possible {pneumonia|dis uncertain =J18.9}.",
        "Had {pneumonia|dis past =J18.9} in 1998.",
        "{IRON DEFICIENCY ANAEMIA|dis =D50.9}",
        "{Stenosis of the aortic valve|dis =I35.0}",
        "{pnuemonia|dis =J18.9} and {hypothyroidsm|dis =E03.9}",
        "{chronic kidney disease stage 4|dis =N18.4}",
        "{CKD 3b|dis =N18.32}",
        "{Ménière's disease|dis =H81.09}",
        "{shortness of\nbreath|sym =R06.02}",
        "Imaging confirms {superior mesenteric artery syndrome|dis =K55.1}.",
        "{Loiasis|dis =B74.3}",
    ],
)
def test_a_name_is_coded_however_it_is_written(coding, marked):
    coding.check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "No {fever|sym absent}.",
        "Mother had {asthma|dis other}.",
        "Call if {fever|sym hypothetical}.",
        "Started on {zorvatinib|med} for the {sarcoma|dis =C49.9}.",
        "Has {zorvatinitis|dis}.",
        "Has {Zorbley syndrome|dis} and {acute flembosis|dis}.",
        "{Brandt-Okafor lesion|dis}",
        "{[PATIENT]|dis} {???|sym} {left|sym} {the|sym}",
        "",
    ],
)
def test_what_is_unknown_or_not_the_patients_stays_uncoded(coding, marked):
    coding.check(marked)
    assert all((concept.code is None) == (concept.code_confidence is None) for concept in coding.concepts(marked))


@pytest.mark.parametrize(
    "marked",
    [
        "{Left knee pain|sym =M25.562}",
        "Has {pain|sym =M25.561} in the right knee.",
        "{Knee pain|sym =M25.569}",
        "{L distal radius fx|dis =S52.502A}",
        "{Left knee osteoarthritis|dis =M17.12}",
        "{Bilateral knee osteoarthritis|dis =M17.0}",
        "{Knee osteoarthritis|dis =M17.9}",
        "{Right ptosis|sym =H02.401}. The {ptosis|sym =H02.401} is new.",
        "Left knee injected. {Knee pain|sym =M25.562} is better.",
        "{Left knee pain|sym =M25.562}. Also has {shoulder pain|sym =M25.519}.",
        "{Shoulder pain|sym =M25.519} and a left knee replacement.",
        "{Left hip pain|sym =M25.552} and {right hip pain|sym =M25.551}. The {hip pain|sym =M25.559} is worse.",
        "{Knee pain|sym =M25.569} right now, on 2 L oxygen.",
        "{Left bundle branch block|dis =I44.7}",
    ],
)
def test_a_code_has_a_side_only_where_the_note_gives_it(coding, marked):
    coding.check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "{Chest pain|sym =R07.9} began today. The {pain|sym =R07.9} is dull.",
        "{Type 1 diabetes|dis =E10.9}. Her {diabetes|dis =E10.9} led to {diabetic neuropathy|dis =E10.40}.",
        "Mother has {type 1 diabetes|dis other}. He has {diabetes|dis =E11.9}.",
        "{Type 1 diabetes|dis uncertain =E10.9} versus {type 2 diabetes|dis uncertain =E11.9}.",
        "{Cerebral infarction|dis =I63.512} (I63.512)",
        "I63.512 {Cerebral infarction|dis =I63.512}  E78.2 {Cough|sym =R05.9}",
        "{Anemia|dis =D64.9}, low B12.",
    ],
)
def test_a_mention_is_read_in_its_note(coding, marked):
    coding.check(marked)


def test_a_lesion_takes_its_place_from_the_sentence(coding):
    assert coding.codes("A {lesion|dis} in the left lung.")[0] in ("R91.1", "R91.8", "J98.4")
    assert coding.codes("A {mass|dis} in the right lobe of the liver.")[0] in ("R16.0", "K76.89", "K76.9")


@pytest.mark.parametrize(
    "marked",
    [
        "{MS|dis =G35.D} on ocrelizumab.",
        "{MS|dis =I05.0} with a mitral valve gradient of 12.",
        "hx {ms|dis =G35.D}, on interferon",
        "History of {ASD|dis}.",
        "{ASD|dis =F84.0}, gets speech therapy at school.",
        "{Atrial septal defect|dis =Q21.10} noted. The {ASD|dis =Q21.10} is small.",
        "Severe {plantar wart|dis =B07.0} ({PW|dis =B07.0}). The {PW|dis =B07.0} was frozen.",
        "{Heart failure with preserved ejection fraction|dis =I50.30} ({HFpEF|dis =I50.30}). {HFpEF|dis =I50.30} plan.",
        "Ordered a chest film for the {cough|sym =R05.9}. {Kidney disease|dis =N28.9} ({CKD|dis =N18.9}) is unchanged.",
    ],
)
def test_an_abbreviation_is_read_in_context_or_left_uncoded(coding, marked):
    coding.check(marked)


def test_a_plain_name_is_surer_than_a_vague_one(coding):
    plain, vague = coding.concepts("{Hypertension|dis}. A {lesion|dis} in the left lung.")
    assert 0 < vague.code_confidence < 0.95 < plain.code_confidence <= 1


def test_a_result_does_not_depend_on_earlier_notes(coding, coding_with):
    note = "Known {diabetic foot ulcer infection|dis}. The {pain|sym} is worse. {Knee pain|sym}."
    coding.concepts("{Type 1 diabetes|dis}. {Left knee pain|sym}. The {pain|sym} is worse.")
    assert coding.concepts(note) == coding_with().concepts(note)


def test_a_note_with_very_many_mentions_is_coded_throughout(coding):
    assert coding.codes("Has {asthma|dis} and {gout|dis}.\n" * 400) == ["J45.909", "M10.9"] * 400


@pytest.mark.parametrize(
    "marked",
    [
        "{Herniated nucleus pulposus|dis =M50.20}, C6-C7.",
        "Has a {herniated disc|dis =M50.20} in the neck, and {degenerative disc disease|dis =M51.369} at L4-L5.",
        "MRI of the cervical spine. There is {degenerative disc disease|dis =M50.30}.",
        "Cervical smear is due. Neck supple. Has {degenerative disc disease|dis =M51.369}.",
        "Had a C5-C6 fusion. Now has a {lumbar disc herniation|dis =M51.26}.",
    ],
)
def test_a_problem_of_the_spine_is_coded_in_its_region(coding, marked):
    coding.check(marked)
