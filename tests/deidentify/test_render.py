import re
from datetime import date

import pytest


@pytest.mark.parametrize(
    ("written", "shifted"),
    [
        ("06/19/2024", "04/10/2024"),
        ("6/13/24", "4/4/24"),
        ("13.02.2024", "05.12.2023"),
        ("2024-01-05", "2023-10-27"),
        ("20240105", "20231027"),
        ("2024-01-05T14", "2023-10-27T14"),
        ("2024-01-05T14:22:00.000-05:00", "2023-10-27T14:22:00.000-05:00"),
        ("10 to 14 March 2024", "[DATE]"),
        ("March 20 through 24", "[DATE]"),
        ("12/23/23 1915", "10/14/23 1915"),
        ("March 13, 2024", "January 3, 2024"),
        ("MARCH\n12TH 2024", "JANUARY\n2ND 2024"),
        ("the 1st of May, 2023", "the 20th of February, 2023"),
        ("Tuesday, Aug. 6, 2024", "Tuesday, May. 28, 2024"),
        ("09JAN24", "31OCT23"),
        ("14-May-2024", "05-Mar-2024"),
        ("Aug 19 '23", "Jun 10 '23"),
        ("feb 12", "dec 4"),
        ("5/9/2024 - 5/19/2024", "2/29/2024 - 3/10/2024"),
        ("6/28-7/5", "4/19-4/26"),
        ("Jan 2021", "Nov 2020"),
        ("03/2019", "01/2019"),
        ("3/98", "1/98"),
        ("DOB7/17/1955", "DOB5/8/1955"),
        ("Christmas", "[DATE]"),
        ("02/30/2024", "[DATE]"),
        ("the 16th", "[DATE]"),
        ("03/04/2021", "[DATE]"),
        ("Voss3/14/21", "[DATE]"),
        ("3/14/21Voss", "[DATE]"),
        ("March 14, 1931", "[DATE]"),
        ("3/14/31", "[DATE]"),
        ("1931", "[DATE]"),
    ],
)
def test_a_shifted_date_keeps_its_spelling(render, written, shifted):
    assert render(f"{{{written}|date}}") == [shifted]


def test_a_month_alone_is_shifted_only_where_it_must_be_one(render):
    assert render("Fell in {March|date}. {May|date} drive.") == ["Fell in January. [DATE] drive."]


def test_other_dates_settle_the_order_of_day_and_month(render):
    assert render("{12/29/2022|date} to {01/04/2023|date}") == ["10/20/2022 to 10/26/2022"]
    assert render("{29/12/2022|date} to {04/01/2023|date}") == ["20/10/2022 to 26/10/2022"]
    assert render("{29/12/2022|date}", "{04/01/2023|date}")[1] == "26/10/2022"
    assert render("{29/12/2022|date} {12/29/2022|date} {04/01/2023|date}")[0].endswith("[DATE]")


def test_the_columns_or_a_setting_settle_the_order(render):
    assert render("{03/04/2021|date}", note_date=date(2021, 4, 3)) == ["23/01/2021"]
    assert render("{03/04/1961|date}", birth_date=date(1961, 3, 4)) == ["12/24/1960"]
    assert render("{03/04/2021|date}", date_order="mdy") == ["12/24/2020"]


def test_a_centenarians_birth_date_is_not_read_as_a_babys(render):
    assert render("{3/14/23|date}", birth_date=date(1923, 3, 14)) == ["[DATE]"]
    assert render("{101|age} yo, DOB {3/14/23|date}") == ["90+ yo, DOB [DATE]"]


def test_ages_over_89_are_grouped(render):
    assert render("{ninety-four|age} years, {93yoF|age}, {100th|age}") == ["90+ years, 90+yoF, 90+"]


def test_year_mode_keeps_only_true_years(render):
    dates = "{01/04/2023|date}, {Jan 2, 1961|date}, {3/14|date}, {3/14/1931|date}"
    assert render(dates, dates="year") == ["2023, 1961, [DATE], [DATE]"]


def test_surrogates_are_consistent_for_a_patient_and_differ_between_patients(render):
    notes = ("{Mary Quennell|patient}", "{QUENNELL, MARY|patient}")
    first, second = render(*notes, surrogates=True)
    given, family = first.split()
    assert second == f"{family}, {given}".upper()
    assert not {given, family} & {"Mary", "Quennell"}
    assert render(*notes, surrogates=True, patient="p2")[0] != first


@pytest.mark.parametrize(
    ("real", "form"),
    [
        ("{(303) 867-5309|phone}", r"\(\d{3}\) 555-01\d\d"),
        ("{AB-40917|id}", r"[A-Z]{2}-\d{5}"),
        ("{ivo@mail.net|contact}", r"[a-z]+@example\.org"),
        ("{88 Larkspur Lane|location}", r"\d+ \w+ \w+"),
        ("{Mercy General|hospital}", r"\w+ \w+"),
        ("{J. O'Neil|doctor}", r"[A-Z]\. [A-Z]\w+"),
    ],
)
def test_a_surrogate_has_the_form_of_what_it_replaces(render, real, form):
    [surrogate] = render(real, surrogates=True)
    assert re.fullmatch(form, surrogate)
    assert surrogate not in real
