"""Times whole commands: python -m benchmarks.commands homes HOME... | scale NOTES.csv.gz"""

import secrets
import shlex
import tempfile
from contextlib import chdir
from pathlib import Path

import click

from benchmarks.speed import Cost, count_words, time_python, time_run, write_notes
from benchmarks.synthetic import read_notes
from care_etl import Warehouse
from care_etl.cli.options import EXISTING_FILE
from care_etl.sources.rows import NoteRow

_NOTE = "Mr. Okafor has hypertension and takes lisinopril 10 mg daily. He denies chest pain."
_COMMANDS = {
    "`--help`": "--help",
    "`query`": 'query "SELECT name, count(*) FROM active_problems GROUP BY ALL ORDER BY 2 DESC LIMIT 20" {home}',
    "`status`": "status {home}",
    "`run`, one new note": "run one.csv {home}",
    "`run`, nothing new": "run one.csv {home}",
    "`export`, nothing new": "export {home}",
    "`problems`, one patient": "problems --patient-id {patient} {home}",
    "`deidentify`, one note": "deidentify one.csv --out clean.jsonl {home}",
    "`pseudonymize`, one row": "pseudonymize one.csv --out keyed.csv {home}",
    "`reprocess`, nothing old": "reprocess {home}",
    "`rollback` of that note": "rollback {load} {home}",
    "`snapshot`": "snapshot all.duckdb {home}",
    "`purge`, one patient": "purge --yes --allow-unknown {patient} {home}",
}
_PYTHON = {
    "Python: `annotate_text`": f"import care_etl; care_etl.annotate_text({_NOTE!r})",
    "Python: `active_problems` as pandas": (
        "import care_etl, sys; care_etl.Warehouse(sys.argv[1]).table('active_problems').to_pandas()"
    ),
}


@click.group(help=__doc__)
def main() -> None:
    pass


def _costs(home: Path) -> dict[str, Cost]:
    patient, [load] = secrets.token_hex(), Warehouse(home).query("SELECT max(load_id) FROM loads").column(0).to_pylist()
    values = {"home": shlex.join(["--home", str(home)]), "patient": patient, "load": load}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_notes(Path("one.csv"), [NoteRow(note_id=patient, patient_id=patient, text=_NOTE)])
        arguments = {name: ["-m", "care_etl", *shlex.split(line.format(**values))] for name, line in _COMMANDS.items()}
        arguments |= {name: ["-c", code, str(home)] for name, code in _PYTHON.items()}
        return {name: time_python(*given) for name, given in arguments.items()}


@main.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, resolve_path=True, path_type=Path))
def homes(folders: tuple[Path, ...]) -> None:
    """Seconds on the clock, for homes whose exports are up to date. Each gains a few loads."""
    columns = [_costs(home) for home in folders]
    print("| command |", " | ".join(home.name for home in folders), "|\n" + "|---" * (len(folders) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{costs[name].wall_seconds:.2f}" for costs in columns), "|")


@main.command()
@click.argument("source", type=EXISTING_FILE)
def scale(source: Path) -> None:
    """A load of a tenth of the notes, then of all. Give it the output of benchmarks.varied."""
    notes = read_notes(source)
    print("| notes | words | wall s | CPU s | largest process, MB |\n" + "|---" * 5 + "|")
    for part in (notes[: len(notes) // 10], notes):
        with tempfile.TemporaryDirectory() as folder:
            cpu, wall, peak = time_run(write_notes(Path(folder, "notes.csv"), part), Path(folder, "home"), "")
        print(f"| {len(part):,} | {count_words(part):,} | {wall:.1f} | {cpu:.1f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
