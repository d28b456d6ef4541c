from pathlib import Path

from care_etl.publish.tables import WAREHOUSE_TABLES

EXAMPLES = Path(__file__).parents[2] / "examples" / "notes.csv"


def test_the_dag_gives_the_same_tables_as_the_cli(airflow, make_site, monkeypatch):
    monkeypatch.setenv("CARE_ETL_KEY", "one key for both of the homes")
    by_cli, by_dag = make_site(), make_site()
    by_cli.cli("run", EXAMPLES)
    airflow.load(by_dag.root, EXAMPLES)
    for table in WAREHOUSE_TABLES:
        if table.by_patient:
            query = f"FROM {table.name} ORDER BY ALL"
            assert by_dag.query(query) == by_cli.query(query), table.name
    assert by_dag.column("SELECT count(*) FROM notes") == [7]
    assert list(by_dag.home.exports.glob("default/*/Condition.ndjson"))
