import duckdb

from care_etl.analytics.comments import described_tables
from care_etl.store.catalog import open_catalog


def contents(con):
    tables = described_tables(con)
    names = tables.keys() - {"data_health", "icd_codes", "icd_terms"}  # one reads the clock, and two are long
    return tables, {name: con.sql(f"FROM {name} ORDER BY ALL").fetchall() for name in names}


def test_a_snapshot_has_every_row_and_comment_and_needs_no_home(clinic, tmp_path):
    clinic.load(clinic.note("ann1", "Has {gout|dis =M10.9}. Mother had {asthma|dis other}. {BP|test} {120/80|res}."))
    with open_catalog(clinic.home) as con:
        expected = contents(con)
    clinic.site.cli("snapshot", out := tmp_path / "it's a copy.duckdb")
    clinic.home.root.rename(tmp_path / "gone")
    with duckdb.connect(out, read_only=True) as con:
        assert contents(con) == expected
        assert con.sql("SELECT code, ccsr, current_load() FROM problem_groups").fetchall() == [("M10.9", "MUS033", 1)]
    assert out.stat().st_mode & 0o007 == 0


def test_a_file_is_replaced_only_on_request_and_the_catalog_never(clinic, tmp_path):
    clinic.load()
    (out := tmp_path / "copy.duckdb").write_text("mine")
    assert "--overwrite" in clinic.site.cli("snapshot", out, succeeds=False).output
    assert out.read_text() == "mine"
    assert "Wrote load 1" in clinic.site.cli("snapshot", out, "--overwrite").output
    assert "another folder" in clinic.site.cli("snapshot", clinic.home.catalog, "--overwrite", succeeds=False).output


def test_no_warehouse_leaves_no_file(site, tmp_path):
    assert "no warehouse" in site.cli("snapshot", tmp_path / "copy.duckdb", succeeds=False).output
    assert list(tmp_path.iterdir()) == []
