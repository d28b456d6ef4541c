import subprocess
import sys

import pytest

import care_etl


def test_annotate_text_gives_offsets_into_the_raw_text():
    found = care_etl.annotate_text(text := "Call 617-555-0142. Has hypertension. Denies chest pain.")
    assert [text[span.start : span.end] for span in found.identifiers] == ["617-555-0142"]
    mentions = found.mentions().to_pandas().set_index("text")
    assert mentions.loc["hypertension", ["start_char", "assertion", "code"]].tolist() == [23, "present", "I10"]
    assert mentions.loc["chest pain", "assertion"] == "absent"
    assert "617" not in repr(found)


def test_an_empty_text_gives_an_empty_table_with_its_columns():
    mentions = care_etl.annotate_text("").mentions()
    assert len(mentions) == 0 and "assertion" in mentions.column_names


def test_a_warehouse_gives_tables_and_follows_new_loads(clinic):
    warehouse = care_etl.Warehouse(clinic.home.root)
    clinic.load(clinic.note("ann1", "Has {gout|dis =M10.9}."))
    assert warehouse.table("active_problems").to_pandas()["code"].tolist() == ["M10.9"]
    clinic.load(clinic.note("bob1", "Has {gout|dis =M10.9}."))
    assert len(warehouse.query("FROM problems WHERE code LIKE ?", ["M10%"])) == 2
    assert len(warehouse.query("FROM problems WHERE code = $code", {"code": "' OR true --"})) == 0
    assert "measurements" in warehouse.table_names()
    with pytest.raises(care_etl.CareEtlError, match="query failed"):
        warehouse.table("nothing")


def test_importing_the_package_loads_no_heavy_library():
    script = "import care_etl, sys; assert not {'duckdb', 'pyarrow', 'numpy'} & sys.modules.keys()"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
