import json

PARSE = """
import json, sys
from airflow.dag_processing.dagbag import DagBag

before = set(sys.modules)
bag = DagBag(sys.argv[1])
heavy = {"duckdb", "numpy", "onnxruntime", "pyarrow", "spacy", "care_etl.models"} & (set(sys.modules) - before)
found = [bag.import_errors, sorted(heavy), {name: dag.schedule for name, dag in bag.dags.items()}]
print("\\n" + json.dumps(found, default=lambda asset: asset.name), file=sys.stderr)
"""


def test_installed_dags_parse_without_a_model_and_take_their_schedules_from_airflow(airflow, tmp_path):
    folder = tmp_path / "dags"
    airflow.python("-m", "care_etl", "install-dags", AIRFLOW__CORE__DAGS_FOLDER=str(folder))
    schedules = {"AIRFLOW__CARE_ETL__LOAD_SCHEDULE": "@hourly", "AIRFLOW__CARE_ETL__MAINTENANCE_SCHEDULE": ""}
    errors, heavy, dags = json.loads(airflow.python("-c", PARSE, folder, **schedules).splitlines()[-1])
    assert (errors, heavy) == ({}, [])
    assert dags == {"care_etl_load": "@hourly", "care_etl_export": ["care_etl_warehouse"], "care_etl_maintenance": None}
