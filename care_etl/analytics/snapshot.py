"""Copies the warehouse into one DuckDB file that needs nothing beside it."""

from pathlib import Path

from care_etl.analytics.comments import described_tables
from care_etl.home import Home
from care_etl.store.catalog import open_catalog, view_files
from care_etl.store.duck import literal
from care_etl.store.files import atomically


def write_snapshot(home: Home, out: Path) -> int:
    """Returns the load that it shows. One session is read throughout, so a load that commits meanwhile is left out."""
    views = {path.stem: path.read_text("utf-8") for path in view_files()}
    with atomically(out) as draft, open_catalog(home) as con:
        described, [(load_id,)] = described_tables(con), con.sql("SELECT current_load()").fetchall()
        con.execute(f"ATTACH {literal(draft)} AS snapshot (STORAGE_VERSION 'v1.0.0')")
        for name in sorted(described.keys() - views.keys()):
            con.execute(f"CREATE TABLE snapshot.{name} AS FROM {name}")
            con.execute(f"COMMENT ON TABLE snapshot.{name} IS {literal(described[name].comment)}")
        con.execute(f"USE snapshot; BEGIN; CREATE MACRO current_load() AS {int(load_id)}")
        for definition in views.values():
            con.execute(definition)
        for name, table in described.items():
            con.execute(";".join(f'COMMENT ON COLUMN {name}."{c.name}" IS {literal(c.comment)}' for c in table.columns))
        con.execute("COMMIT; CHECKPOINT snapshot; USE memory; DETACH snapshot")
        out.with_name(f"{out.name}.wal").unlink(missing_ok=True)  # a client's, from the file that this replaces
    return int(load_id)
