"""Connects to a named source's database. No message repeats its URL or what the server said."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError

from care_etl.credentials import airflow_connection, from_environment
from care_etl.errors import CareEtlError, describe_safely
from care_etl.sources.settings import NamedSource

_DIALECT_OF_AIRFLOW_TYPE = {"postgres": "postgresql"}


@contextmanager
def connect(source: NamedSource, label: str) -> Iterator[Connection]:
    """Nothing is ever committed, and PostgreSQL is told to refuse writes."""
    advice = "Check its URL and password, and that the server is up."
    try:
        url = _url(source, label)
        if url.get_backend_name() == "sqlite" and "uri" not in url.query and not Path(url.database or "").is_file():
            raise CareEtlError(f"{label} names an SQLite file that does not exist. Check the path in its URL.")
        engine = create_engine(url, poolclass=NullPool, hide_parameters=True)
        with engine.connect() as connection:
            advice = "Check its tables and columns, and that its query is one SELECT that runs as a subquery."
            yield connection.execution_options(postgresql_readonly=True)
    except CareEtlError:
        raise
    except (ImportError, NoSuchModuleError):
        raise CareEtlError(
            f"{label} needs a database driver that is not installed. For PostgreSQL: pip install 'psycopg[binary]'."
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
        url = make_url(source.url or from_environment(source.url_env or "", label))
    return url.set(password=from_environment(source.password_env, label)) if source.password_env else url


def _airflow_url(connection_id: str, label: str) -> URL:
    url = make_url(airflow_connection(connection_id, label).get_uri())
    return url.set(drivername=_DIALECT_OF_AIRFLOW_TYPE.get(url.drivername, url.drivername))
