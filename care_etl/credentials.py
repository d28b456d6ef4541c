"""Secrets come from the environment or an Airflow connection, never from the settings. `label` says who needs one."""

import os
from typing import TYPE_CHECKING

from care_etl.errors import CareEtlError

if TYPE_CHECKING:
    from airflow.sdk import Connection


def from_environment(variable: str, label: str) -> str:
    if variable not in os.environ:
        raise CareEtlError(f"{label} needs the environment variable {variable}, which is not set.")
    return os.environ[variable]


def airflow_connection(connection_id: str, label: str) -> "Connection":
    from airflow.sdk import Connection
    from airflow.sdk.exceptions import AirflowNotFoundException

    try:
        found: Connection = Connection.get(connection_id)
    except AirflowNotFoundException:
        raise CareEtlError(
            f"{label} needs the Airflow connection {connection_id}, which was not found."
            f" Outside a task, give it as AIRFLOW_CONN_{connection_id.upper()}."
        ) from None
    return found
