import pytest

from care_etl.errors import CareEtlError

TERMS = "code\tname\tterms\n"


def test_a_sites_terms_win_and_leave_other_codes_alone(coding, coding_with):
    site = coding_with(
        {"terms/ours.tsv": TERMS + "M25569\tKnee pain\tgonagra x | wonky knee\nI15.9\t\tHTN\n\t\tcough\n"}
    )
    site.check("{Left wonky knees|sym =M25.562}. {HTN|dis =I15.9}. {Cough|sym}.")
    assert site.concepts("Has {hypothyroidism|dis}.") == coding.concepts("Has {hypothyroidism|dis}.")


def test_a_sites_term_keeps_the_side_that_it_names(coding_with):
    coding_with({"terms/ours.tsv": TERMS + "M25.562\t\tLKP\n"}).check("{LKP|sym =M25.562}")


def test_an_override_replaces_or_removes_a_code(coding_with):
    site = coding_with({"code_overrides.tsv": "code\treplacement\nR05.9\tR05.8\nR53.83\t\n"})
    site.check("{Cough|sym =R05.8}, {fatigue|sym} and {asthma|dis =J45.909}.")


def test_a_site_chooses_an_abbreviations_usual_meaning(coding_with):
    site = coding_with({"abbreviations.tsv": "abbreviation\tcode\tcontext\nMS\tI05.0\t*\n"})
    site.check("Has {MS|dis =I05.0}.")
    site.check("Has {MS|dis =G35.D}, on natalizumab.")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms/ours.tsv", TERMS + "I10.99\tTypo\ttypo\n"),
        ("code_overrides.tsv", "code\treplacement\nI10\tI10.99\n"),
        ("abbreviations.tsv", "abbreviation\tcode\tcontext\nXY\tI10.99\t*\n"),
    ],
)
def test_a_code_that_does_not_exist_is_refused(coding_with, name, text):
    with pytest.raises(CareEtlError, match=rf"{name} has the code 'I10.99'"):
        coding_with({name: text})
