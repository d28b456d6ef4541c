"""Reads brat's standoff format: NAME.ann beside NAME.txt."""

from pathlib import Path

from care_etl.coding.code_set import dotted
from care_etl.errors import CareEtlError
from care_etl.evaluation.foreign import ForeignNote, exact_text
from care_etl.records import LabelledNote


def read_brat(path: Path) -> LabelledNote:
    if not (text := path.with_suffix(".txt")).is_file():
        raise CareEtlError(f"{path} has no .txt file of the same name beside it. Put the note's text there.")
    built = ForeignNote(path.stem, exact_text(text))
    lines = enumerate(path.read_text("utf-8-sig").split("\n"), 1)
    # Any line may name a span that comes later in the file.
    for number, line in sorted(lines, key=lambda numbered: not numbered[1].startswith("T")):
        where = f"{path}, line {number}"
        try:
            _add(built, line, where)
        except (ValueError, IndexError):
            raise CareEtlError(f"{where} is not in brat's standoff format. Export the note again.") from None
    return built.note


def _add(built: ForeignNote, line: str, where: str) -> None:
    if not line.startswith(("T", "A", "M", "R", "N")):
        return
    key, annotation, *quoted = line.split("\t", 2)
    kind, *fields = annotation.replace(";", " ").split()
    if key[0] == "T":
        offsets = list(map(int, fields))
        pieces = (built.note.text[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True))
        if " ".join(pieces).split() != quoted[0].split():
            raise CareEtlError(f"{where} quotes other words than the text has there. Were its line endings changed?")
        built.add_span(key, kind, min(offsets), max(offsets), where)
    elif key[0] == "R":
        head, tail = (field.partition(":")[2] for field in sorted(fields))
        built.add_relation(kind, head, tail)
    elif key[0] == "N":
        system, _, code = fields[1].partition(":")
        if system.upper().replace("-", "") == "ICD10CM" and (concept := built.concept(fields[0])):
            concept.code = dotted(code)
    else:
        built.add_attribute(fields[0], fields[1] if len(fields) > 1 else kind)
