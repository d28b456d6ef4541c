"""Reads labelled notes in any format that we know, and writes them as JSON Lines."""

import gzip
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from care_etl.errors import CareEtlError
from care_etl.evaluation.brat import read_brat
from care_etl.evaluation.i2b2 import read_2010, read_xml
from care_etl.evaluation.inline import parse_notes
from care_etl.records import LabelledNote

_CORPUS_READERS: dict[str, Callable[[Path], Iterable[LabelledNote]]] = {
    ".ann": lambda path: [read_brat(path)],
    ".con": lambda path: [read_2010(path)],
    ".xml": read_xml,
}


def read_labelled(path: Path) -> Iterator[LabelledNote]:
    """One file, read by its suffix, or every brat and i2b2 file under a folder."""
    files = sorted(file for file in path.rglob("*") if file.suffix in _CORPUS_READERS) if path.is_dir() else [path]
    if not files:
        raise CareEtlError(f"{path} holds no .ann (brat), .con or .xml (i2b2) file. Name JSON Lines files themselves.")
    for file in files:
        try:
            yield from _CORPUS_READERS.get(file.suffix, _read_lines)(file)
        except (UnicodeDecodeError, gzip.BadGzipFile, EOFError):
            raise CareEtlError(f"{file} or its text is not whole UTF-8 text. Save it as UTF-8.") from None


def _read_lines(path: Path) -> Iterator[LabelledNote]:
    """JSON Lines, plain or gzipped; or a `.txt` batch of notes labelled inline."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        if path.suffix == ".txt":
            yield from parse_notes(lines.read())
            return
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield _decode(line, f"{path}, line {number}")


def _decode(line: str, where: str) -> LabelledNote:
    try:
        note = msgspec.json.decode(line, type=LabelledNote)
    except msgspec.DecodeError as error:
        # This message alone repeats a value from the line.
        cause = "a label is unknown" if "enum" in str(error) else error
        raise CareEtlError(f'{where}: {cause}. Each line must be an object with "id" and "text".') from None
    if not all(0 <= span.start < span.end <= len(note.text) for span in (*note.phi, *note.concepts)):
        raise CareEtlError(f"{where}: a span lies outside the text. Offsets count characters from 0, end excluded.")
    if not all(0 <= end < len(note.concepts) for link in note.relations for end in (link.head, link.tail)):
        raise CareEtlError(f"{where}: a relation's head or tail is not a position in the concepts.")
    return note


def to_json_line(note: LabelledNote) -> bytes:
    """`past` and `code` are written wherever they apply. `relations` has only those that the text states."""
    record = msgspec.to_builtins(note)
    if derived := [link for link in record["relations"] if link.get("rule_derived")]:
        record["relations"] = [link for link in record["relations"] if not link.get("rule_derived")]
        record["derived_relations"] = derived
    for concept, written in zip(note.concepts, record["concepts"], strict=True):
        if concept.assertion:
            written["past"] = concept.past
        if concept.is_patients_problem:
            written["code"] = concept.code
    return msgspec.json.encode(record) + b"\n"
