"""Connects to a named source's database. No message repeats its URL or what the server said."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError

from care_etl.errors import CareEtlError, describe_safely
from care_etl.sources.settings import NamedSource

_DIALECT_OF_AIRFLOW_TYPE = {"postgres": "postgresql"}


@contextmanager
def connect(source: NamedSource, label: str) -> Iterator[Connection]:
    """Nothing is ever committed, and PostgreSQL is told to refuse writes."""
    advice = "Check its URL and password, and that the server is up."
    try:
        engine = create_engine(_url(source, label), poolclass=NullPool, hide_parameters=True)
        with engine.connect() as connection:
            advice = "Check that its query is one SELECT that runs as a subquery."
            yield connection.execution_options(postgresql_readonly=True)
    except CareEtlError:
        raise
    except (ImportError, NoSuchModuleError):
        raise CareEtlError(
            f"{label} needs a database driver that is not installed. For PostgreSQL: pip install 'care-etl[postgres]'."
        ) from None
    except ArgumentError:
        raise CareEtlError(f"{label} has no valid URL. Write one like postgresql://user@host/database.") from None
    except Exception as error:
        cause = type(error.orig).__name__ if isinstance(error, DBAPIError) else describe_safely(error)
        raise CareEtlError(f"{label} cannot be read ({cause}). {advice}") from None


def _url(source: NamedSource, label: str) -> URL:
    if source.connection:
        url = _airflow_url(source.connection, label)
    else:
        url = make_url(source.url or _from_environment(source.url_env or "", label))
    return url.set(password=_from_environment(source.password_env, label)) if source.password_env else url


def _from_environment(variable: str, label: str) -> str:
    if variable not in os.environ:
        raise CareEtlError(f"{label} needs the environment variable {variable}, which is not set.")
    return os.environ[variable]


def _airflow_url(connection_id: str, label: str) -> URL:
    from airflow.sdk import Connection as AirflowConnection
    from airflow.sdk.exceptions import AirflowNotFoundException

    try:
        url = make_url(AirflowConnection.get(connection_id).get_uri())
    except AirflowNotFoundException:
        raise CareEtlError(
            f"{label} needs the Airflow connection {connection_id}, which was not found."
            f" Outside a task, give it as AIRFLOW_CONN_{connection_id.upper()}."
        ) from None
    return url.set(drivername=_DIALECT_OF_AIRFLOW_TYPE.get(url.drivername, url.drivername))
