from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from care_etl.sources.dates import read_time


def dated(*days, column="note_date"):
    return f"note_id,patient_id,text,{column}\n" + "".join(f'n{n},p1,Well.,"{day}"\n' for n, day in enumerate(days))


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-03-25", "2024/3/25", "2024.03.25", "20240325", "202403251030", "2024-03-25T23:30:00-08:00"),
        *("25/03/2024", "3/25/2024", "25.03.2024", "3/25/24 11:05 PM", "25-MAR-24", "March 25th, 2024"),
        *("Monday, 25 March 2024", "Mar 25 2024 10:30AM", "2024-03-25 10:30:00.1234567", "2024-03-25 23:30 EDT"),
    ],
)
def test_spellings(inbox, spelling):
    assert inbox.one(dated(spelling)).note_date == date(2024, 3, 25)


@pytest.mark.parametrize(
    "spelling", ["2024", "March 2024", "25 March", "45376", "2024-13-01", "2024/25/03", "31/02/2024", "10:30", "soon"]
)
def test_what_is_not_a_whole_date_is_rejected_not_completed(inbox, spelling):
    assert inbox.one(dated(spelling)).reason == "bad_date"


@pytest.mark.parametrize("days", [["01/02/2024"], ["1.2.24 10:30"], ["01/02/2024", "13/02/2024", "02/13/2024"]])
def test_day_and_month_are_never_guessed(inbox, days):
    message = inbox.error(inbox.put("notes.csv", dated(*days)))
    assert "--date-order" in message and "note_date" in message and days[0] not in message


@pytest.mark.parametrize(("later", "first"), [("25/03/2024", date(2024, 2, 1)), ("03/25/2024", date(2024, 1, 2))])
def test_a_later_date_in_the_column_settles_the_order(inbox, later, first):
    assert inbox.read(dated("01/02/2024", later))[0].note_date == first


def test_a_date_against_the_set_order_is_rejected_not_swapped(inbox):
    first, second = inbox.read(dated("01/02/2024", "03/25/2024"), date_order="dmy")
    assert (first.note_date, second.reason) == (date(2024, 2, 1), "bad_date")


def test_a_two_digit_year_is_not_in_the_future(inbox):
    assert inbox.one(dated("11/23/61", column="birth_date")).birth_date == date(1961, 11, 23)


@pytest.mark.parametrize("spelling", ["2024-03-25T23:30:00-04:00", "3/25/2024 11:30 PM EDT", "2024-03-26 03:30"])
def test_update_times_are_in_utc(inbox, spelling):
    assert inbox.one(dated(spelling, column="updated_at")).updated_at == datetime(2024, 3, 26, 3, 30)


@settings(derandomize=True, max_examples=200)
@given(st.dates(date(1980, 1, 1), date(2025, 12, 31)), st.sampled_from("/.-"), st.sampled_from(["%Y", "%y"]))
def test_any_day_comes_back_in_either_order(day, mark, year):
    assert read_time(day.strftime(f"%d{mark}%m{mark}{year}"), "dmy").date() == day
    assert read_time(day.strftime(f"%m{mark}%d{mark}{year} 07:05"), "mdy").date() == day
    assert read_time(day.strftime(f"%Y{mark}%m{mark}%d"), "dmy").date() == day
