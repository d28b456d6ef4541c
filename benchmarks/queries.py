"""Times the example queries: python -m benchmarks.queries HOME

`python -m benchmarks.synthetic` builds a HOME of 100,000 notes. Each query gets a new session, and its time includes
opening that and fetching every row. The best of three runs is shown.
"""

import contextlib
import tempfile
import time
from pathlib import Path

import click

from care_etl.home import Home
from care_etl.resources import shipped
from care_etl.store.catalog import open_catalog

_BILLING = (
    "COPY (SELECT patient_key, code AS icd10 FROM problems USING SAMPLE 50% (bernoulli, 1)) TO 'billing-keyed.parquet'"
)


def measure(home: Home, query: str) -> tuple[float, float, int]:
    wall, cpu = time.perf_counter(), time.process_time()
    with open_catalog(home) as con:
        rows = len(con.sql(query).to_arrow_table())
    return time.perf_counter() - wall, time.process_time() - cpu, rows


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", default="", metavar="PREFIX", help="Such as 10.")
def main(folder: Path, only: str) -> None:
    home = Home.at(folder)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        with open_catalog(home) as con:
            con.execute(_BILLING)
            [sizes] = con.sql("SELECT notes, patients, (SELECT count(*) FROM mentions) FROM data_health").fetchall()
        click.echo("{:,} notes, {:,} patients, {:,} mentions".format(*sizes))
        click.echo(f"{'query':26} {'seconds':>8} {'CPU s':>8} {'rows':>9}")
        for path in sorted(shipped("sql").glob(f"examples/{only}*.sql")):
            wall, cpu, rows = min(measure(home, path.read_text("utf-8")) for _ in range(3))
            click.echo(f"{path.stem:26} {wall:8.2f} {cpu:8.2f} {rows:9,}")


if __name__ == "__main__":
    main()
