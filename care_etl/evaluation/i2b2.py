"""Reads the i2b2 formats: identifiers of 2006 and 2014 (XML), and concepts, assertions and relations of 2010."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from care_etl.errors import CareEtlError
from care_etl.evaluation.foreign import ForeignNote, exact_text
from care_etl.records import LabelledNote

_CONCEPT = r'c=".*" (\d+:\d+ \d+:\d+)'
_CONCEPT_LINE = re.compile(rf'{_CONCEPT}\|\|t="(\w+)"(?:\|\|a="(\w+)")?')
_RELATION_LINE = re.compile(rf'{_CONCEPT}\|\|r="(\w+)"\|\|{_CONCEPT}')
_FOLDERS = {".txt": "txt", ".ast": "ast", ".rel": "rel"}


def read_xml(path: Path) -> Iterator[LabelledNote]:
    try:
        root = etree.fromstring(path.read_bytes(), etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise CareEtlError(f"{path}, line {error.lineno} is not well-formed XML. Correct that line.") from None
    if root.find("TEXT") is not None and root.find("TAGS") is not None:
        yield _of_2014(root, path)
    elif texts := root.findall("RECORD/TEXT"):
        yield from (_of_2006(text, path) for text in texts)
    else:
        raise CareEtlError(f"{path} is neither i2b2 2006 (RECORD, TEXT, PHI) nor 2014 (TEXT, TAGS). Leave it out.")


def _of_2006(element: Any, path: Path) -> LabelledNote:
    built = ForeignNote(element.getparent().get("ID", path.stem), "".join(element.itertext()))
    start = len(element.text or "")
    for tag in element:
        end = start + len("".join(tag.itertext()))
        built.add_span("", tag.get("TYPE", ""), start, end, f"{path}, line {tag.sourceline}")
        start = end + len(tag.tail or "")
    return built.note


def _of_2014(root: Any, path: Path) -> LabelledNote:
    built = ForeignNote(path.stem, root.findtext("TEXT"))
    for tag in root.find("TAGS"):
        where, start, end = f"{path}, line {tag.sourceline}", tag.get("start", ""), tag.get("end", "")
        if not (start.isdecimal() and end.isdecimal()):
            raise CareEtlError(f"{where}: a tag has no start and end. Use the de-identification track's files.")
        built.add_span("", tag.get("TYPE", tag.tag), int(start), int(end), where)
    return built.note


def read_2010(path: Path) -> LabelledNote:
    """`path` is a .con file."""
    if not (text := _companion(path, ".txt")):
        raise CareEtlError(f"{path} has no .txt file of the same name, beside it or in ../txt. Put the text there.")
    built = ForeignNote(path.stem, exact_text(text))
    words = _word_offsets(built.note.text)
    for source in (path, _companion(path, ".ast")):
        for where, (key, kind, assertion) in _lines(source, _CONCEPT_LINE):
            first, last = key.split()
            if first not in words or last not in words:
                raise CareEtlError(f"{where} names a word that the text lacks. Were its lines wrapped again?")
            built.add_span(key, kind, words[first][0], words[last][1], where)
            if assertion:
                built.add_attribute(key, assertion)
    for _, (head, kind, tail) in _lines(_companion(path, ".rel"), _RELATION_LINE):
        built.add_relation(kind, head, tail)
    return built.note


def _companion(path: Path, suffix: str) -> Path | None:
    beside = path.with_suffix(suffix)
    return next(filter(Path.is_file, (beside, path.absolute().parent.parent / _FOLDERS[suffix] / beside.name)), None)


def _word_offsets(text: str) -> dict[str, tuple[int, int]]:
    """By "line:word", lines counting from 1 and words from 0."""
    return {
        f"{number}:{position}": (line.start() + word.start(), line.start() + word.end())
        for number, line in enumerate(re.finditer(r"^.*$", text, re.MULTILINE), 1)
        for position, word in enumerate(re.finditer(r"\S+", line[0]))
    }


def _lines(path: Path | None, pattern: re.Pattern[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines() if path else (), 1):
        if match := pattern.fullmatch(line.strip()):
            yield f"{path}, line {number}", match.groups("")
        elif line.strip():
            raise CareEtlError(f"{path}, line {number} is not in the i2b2 2010 format. Correct that line.")
