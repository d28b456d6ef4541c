"""Prints rows as a table, CSV or JSON, so that a note's text stays text."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import islice

import msgspec

FORMATS = ("table", "csv", "json")
_TABLE_ROWS = 200
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")

Rows = Iterable[Sequence[object]]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def spreadsheet_safe(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def print_rows(columns: Sequence[str], rows: Rows, style: str = "table") -> None:
    {"table": _print_table, "csv": _print_csv, "json": _print_json}[style](columns, rows)


def _print_csv(columns: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(spreadsheet_safe, columns))
    writer.writerows(map(spreadsheet_safe, row) for row in rows)


def _print_json(columns: Sequence[str], rows: Rows) -> None:
    encode, opening = msgspec.json.Encoder(decimal_format="number").encode, "["
    # `SELECT *` over a join repeats names, and an object would keep only the last of each.
    names = [f"{name}_{n}" if (n := columns[:i].count(name)) else name for i, name in enumerate(columns)]
    for row in rows:
        sys.stdout.write(f"{opening}\n{encode(dict(zip(names, row, strict=True))).decode()}")
        opening = ","
    sys.stdout.write("[]\n" if opening == "[" else "\n]\n")


def _print_table(columns: Sequence[str], rows: Rows) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(name), overflow="fold") for name in columns), box=SIMPLE_HEAD, show_edge=False)
    shown = list(islice(rows, _TABLE_ROWS + 1))
    for row in shown[:_TABLE_ROWS]:
        table.add_row(*(Text("" if value is None else _CONTROL.sub(" ", str(value))) for value in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)
    if len(shown) > _TABLE_ROWS:
        print(f"These are the first {_TABLE_ROWS} rows. --format csv prints them all.", file=sys.stderr)
