"""In-memory DuckDB sessions that load no extension and spill nowhere but the vault."""

from pathlib import Path

import duckdb

Connection = duckdb.DuckDBPyConnection


def connect(spill: Path | None = None) -> Connection:
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(spill or ""),
            **({"memory_limit": "1GB"} if spill else {}),
        }
    )


def literal(value: object) -> str:
    """For the places where SQL takes no parameter, such as a view's file list."""
    return "'" + str(value).replace("'", "''") + "'"
