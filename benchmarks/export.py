"""Times an export: python -m benchmarks.export HOME

HOME is one that `benchmarks.synthetic` built. Its default target is exported in full, and then after one new note.
"""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime

import click

from care_etl.home import Home
from care_etl.load.runner import load_rows
from care_etl.sources.rows import NoteRow


def timed_export(label: str, home: Home, *flags: str) -> None:
    command = [sys.executable, "-m", "care_etl", "export", "default", "--home", str(home.root), *flags]
    with subprocess.Popen(command) as process:
        _, _, usage = os.wait4(process.pid, 0)
    click.echo(f"{label}: {usage.ru_utime + usage.ru_stime:.2f} CPU s, {usage.ru_maxrss // 1024} MB")


def load_note(home: Home, new_id: str) -> None:
    load_rows(home, lambda work: [NoteRow(note_id=new_id, patient_id=new_id, text="Has hypertension.")])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False))
def main(folder: str) -> None:
    home = Home.at(folder)
    timed_export("Everything", home, "--full")
    timed_export("Nothing new", home)
    new = f"benchmark-{datetime.now().isoformat()}"
    # In a process of its own, or the next child would inherit the models' memory in its peak.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(load_note, home, new).result()
    timed_export("One new note", home)


if __name__ == "__main__":
    main()
