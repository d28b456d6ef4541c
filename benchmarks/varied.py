"""Writes a large table of notes in which no text repeats: python -m benchmarks.varied OUT.csv.gz [--notes 20000]

It takes all the unlabelled reports and visit notes, and fills up with VAERS narratives, in a seeded order.
"""

import csv
import gzip
from datetime import date, timedelta
from pathlib import Path
from random import Random

import click

from training import data

_NOTES_FOR_A_PATIENT = 4


@click.command(help=__doc__)
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--notes", default=20_000, show_default=True)
def main(out: Path, notes: int) -> None:
    distinct = {text: None for name in ("mtsamples", "aci_bench", "vaers") for text in data.unlabelled_texts(name)}
    random, texts = Random(data.SEED), list(distinct)[:notes]
    random.shuffle(texts)
    with gzip.open(out, "wt", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["note_id", "patient_id", "note_date", "note_type", "text"])
        for number, text in enumerate(texts):
            day = date(2020, 1, 1) + timedelta(random.randrange(1500))
            rows.writerow([number, f"P{number // _NOTES_FOR_A_PATIENT:06}", day, "Note", text])
    print(f"{len(texts):,} notes of {sum(len(text.split()) for text in texts):,} words")


if __name__ == "__main__":
    main()
