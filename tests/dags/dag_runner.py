"""Does what `airflow dags test` does for each line of its input, so that Airflow and the models start only once.

It answers on the file descriptor in its argument.
"""

import json
import os
import sys
import tempfile
from unittest.mock import patch

from airflow.models import dagrun
from airflow.models.asset import AssetEvent
from airflow.utils.cli import get_bagged_dag


def run(dag_id, parameters, environment, run_type, event_ids):
    create = dagrun.get_or_create_dagrun

    def create_as_the_scheduler_would(*, session, **options):
        created = create(session=session, **options)
        created.run_type = run_type
        created.consumed_asset_events.extend(session.get(AssetEvent, number) for number in event_ids)
        session.commit()
        return created

    with (
        patch.dict(os.environ, environment),
        patch.object(tempfile, "tempdir", None),
        patch.object(dagrun, "get_or_create_dagrun", create_as_the_scheduler_would),
    ):
        return get_bagged_dag(None, dag_id).test(run_conf=parameters).run_id


if __name__ == "__main__":
    with os.fdopen(int(sys.argv[1]), "w") as answers:
        for line in sys.stdin:
            print(run(**json.loads(line)), file=answers, flush=True)
