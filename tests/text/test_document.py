import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from care_etl.text.tokens import TOKEN


def sentences(models, text):
    document = models.document(text)
    return [text[slice(*document.offsets(sentence.first, sentence.stop))] for sentence in document.sentences]


@pytest.mark.parametrize(
    "marked",
    [
        "Today¦\n-no fever¦\n-3-week cough¦\n-Knee pain on stairs",
        "No fracture seen¦\n  \nJoint effusion at the elbow",
        "Lungs clear.¦\nAbdomen soft.\n",
        "No bleeding since [DATE].¦ Colonoscopy showed diverticulosis.",
        "Allergies:¦ none known¦\nProblems:¦ epilepsy",
        "IMPRESSION:¦\n1.Small hiatal hernia.¦\n2.No hydronephrosis.",
        "Night sweats: No¦\nWeight loss: Yes",
        "Seen by Dr. Okafor for gout.¦ Takes 0.6 mg p.o. b.i.d. with food.¦ Doing well.",
        "no cough.¦ some wheeze, ? asthma",
        "She returns today for review and on direct questioning she denies\nfever, chills or any loss of weight.",
        "Lungs clear¦\r\nAbdomen soft",
    ],
)
def test_sentences(models, marked):
    assert sentences(models, marked.replace("¦", "")) == [sentence.strip() for sentence in marked.split("¦")]


@pytest.mark.parametrize(
    ("text", "word", "section"),
    [
        ("Dictated, not read.\nPHYSICAL EXAM:\nHeart: regular\nSkin: petechiae", "petechiae", "exam"),
        ("Walk-in with otitis media.\nPLAN:\nAmoxicillin.", "otitis", "none"),
        ("FAMILY HISTORY\nColon cancer\n\nASSESSMENT\nHemorrhoids", "cancer", "family_history"),
        ("FAMILY HISTORY\nColon cancer\n\nASSESSMENT\nHemorrhoids", "hemorrhoids", "assessment"),
        ("Family History:\nAssessment:\nAtrial fibrillation, rate controlled.", "atrial", "assessment"),
        ("Unit: SURGERY\nAllergies:\nLatex\nReason for Visit:\ngroin lump", "latex", "allergies"),
        ("Unit: SURGERY\nAllergies:\nLatex\nReason for Visit:\ngroin lump", "lump", "chief_complaint"),
        ("FH: nil\n\nHas had migraine for years.", "migraine", "other"),
        ("FAMILY HISTORY:\nGout.\n\nTRAVEL:\nMalaria in 2019.", "malaria", "other"),
    ],
)
def test_sections(models, text, word, section):
    document = models.document(text)
    assert document.sentence_of(document.words.index(word)).section == section


def test_a_date_glued_to_a_word_is_its_own_tokens(models):
    assert models.document("seen3/4/21byNurse").words == ["seen", "3", "/", "4", "/", "21", "bynurse"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("aB1.:?-,é😀 \t\r\n\x00\x0b\xa0"), max_size=60))
def test_sentences_cover_every_token_once(models, text):
    document = models.document(text)
    assert document.words == [word.lower() for word in TOKEN.findall(text)]
    covered = [token for sentence in document.sentences for token in range(sentence.first, sentence.stop)]
    assert covered == list(range(len(document.tokens)))


@pytest.mark.parametrize("text", ["", " \n", "x", "PLAN: Rest.\n\n1. Café au lait  spots, b.i.d.\r\nHPI: 🙂 none"])
def test_a_restored_document_has_the_same_tokens_and_sentences(models, text):
    original, restored = models.document(text), models.document("")
    restored.restore(original.packed())
    assert (restored.words, restored.sentences) == (original.words, original.sentences)
    for column in ("starts", "ends", "gaps"):
        assert getattr(restored.tokens, column).tolist() == getattr(original.tokens, column).tolist()
