import pytest


@pytest.fixture(scope="module")
def loaded(make_site):
    site = make_site()
    site.load({"text": "Has gout."})
    return site


def test_a_formula_is_text_in_csv_and_a_number_stays_a_number(loaded):
    assert loaded.cli("query", "SELECT '=1+1' AS a, -2 AS b", "--format", "csv").stdout == "a,b\n'=1+1,-2\n"


def test_markup_and_escape_codes_are_text_in_a_table(loaded):
    printed = loaded.cli("query", "SELECT '[bold]x' || chr(27) || '[2J' AS a").stdout
    assert "[bold]x [2J" in printed


def test_json_keeps_columns_that_share_a_name(loaded):
    assert loaded.query("SELECT 1 AS a, 2 AS a") == [{"a": 1, "a_1": 2}]


def test_a_query_cannot_change_the_warehouse(loaded):
    assert "read-only" in loaded.cli("query", "DROP VIEW notes", succeeds=False).output


def test_a_home_with_no_warehouse_says_what_to_do(site):
    assert "care-etl run" in site.cli("query", "SELECT 1", succeeds=False).output


def test_an_empty_query_is_refused(site):
    site.load({"text": "Has gout."})
    assert "query is empty" in site.cli("query", "-- nothing", succeeds=False).output
