"""Writes frames for a terminal, as JSON and as XML."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

import msgspec

from care_etl.problems.frames import Frame, Link

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_ITEM_TAGS = {
    "treatments": "treatment", "causes": "cause", "associated_problems": "associated_problem", "proof": "finding",
    "evidence": "mention",
}  # fmt: skip
_LONGEST_QUOTE = 160


def as_json(frames: list[Frame]) -> str:
    return msgspec.json.format(msgspec.json.encode(frames).decode())


def as_xml(frames: list[Frame]) -> str:
    root = ElementTree.Element("problems")
    for frame in msgspec.to_builtins(frames):
        _add(root, "problem", frame)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")


def _add(parent: ElementTree.Element, tag: str, value: object) -> None:
    if value is None:
        return
    element = ElementTree.SubElement(parent, tag)
    if isinstance(value, dict):
        for name, part in value.items():
            _add(element, name, part)
    elif isinstance(value, list):
        for item in value:
            _add(element, _ITEM_TAGS[tag], item)
    else:
        element.text = str(value).lower() if isinstance(value, bool) else _UNPRINTABLE.sub(" ", str(value))


def as_text(frames: list[Frame]) -> str:
    lines, patient = [], None
    for frame in frames:
        if frame.patient_key != patient:
            lines += [f"Patient {(patient := frame.patient_key)}", ""]
        lines += [*_lines(frame), ""]
    return _UNPRINTABLE.sub(" ", "\n".join(lines)).rstrip()


def _lines(frame: Frame) -> Iterator[str]:
    certainty = f"{frame.certainty} ({frame.doubt.replace('_', '-')})" if frame.doubt else frame.certainty
    status = frame.clinical_status + ("" if frame.status_reason == "stated" else f" ({frame.status_reason})")
    noted = " to ".join(str(day) for day in dict.fromkeys((frame.first_noted, frame.last_noted)) if day)
    facts = [certainty, status, noted and f"noted {noted}", "" if frame.listed else "not listed"]
    yield f"{frame.name}  {frame.code or '(no code)'}  {', '.join(filter(None, facts))}"
    slots = {
        "treatments": frame.treatments, "causes": frame.causes, "associated": frame.associated_problems,
        "proof": frame.proof,
    }  # fmt: skip
    for title, links in slots.items():
        if links:
            yield f"  {title:<11}{'; '.join(map(_link, links))}"
    for evidence in frame.evidence:
        if evidence.decisive:
            quote = " ".join(evidence.sentence.split())
            yield f'  {"says":<11}"{quote[:_LONGEST_QUOTE]}{"..." if len(quote) > _LONGEST_QUOTE else ""}"'


def _link(link: Link) -> str:
    return " ".join(filter(None, (link.name, link.dosage, link.outcome and f"({link.outcome})")))
