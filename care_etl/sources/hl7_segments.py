"""Splits a file into HL7 v2 messages and reads values from their segments."""

import re
from collections.abc import Iterator
from typing import Any

import hl7

from care_etl.sources.files import InputFile

_FRAMING = "\x0b\x1c\n"
_BATCH_SEGMENTS = ("FHS", "BHS", "BTS", "FTS")
_SEGMENT_NAME = re.compile(r"[A-Z][A-Z0-9]{2}")
_INDENTED_SEGMENT = re.compile(r"\s++[A-Z][A-Z0-9]{2}\|")
_BEFORE_HEADER = re.compile(r"(?=MSH\|\^~\\&)")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")  # in messages copied from an engine's log
_FORMATTING = {"br": "\n", "sp": "\n", "ce": "\n", "in": " ", "ti": " ", "sk": " "}


def _lines(file: InputFile) -> Iterator[str]:
    """Files joined with no line end have a header in mid-line. Missed, its text would go to the patient before."""
    for line in file.lines():
        yield from _BEFORE_HEADER.split(_COLOUR_CODE.sub("", line))


def messages(file: InputFile) -> Iterator[str]:
    """A message is cut one segment past `max_row_chars`."""
    segments: list[str] = []
    size = 0
    for line in _lines(file):
        segment = line.strip(_FRAMING)
        if _INDENTED_SEGMENT.match(segment):
            segment = segment.lstrip()
        if segment.startswith("MSH") and segments:
            yield "".join(segments)
            segments, size = [], 0
        if segment.strip() and not segment.startswith(_BATCH_SEGMENTS) and size <= file.settings.max_row_chars:
            # A sender that left a line break in its text starts a line that is no segment.
            starts = not segments or (_SEGMENT_NAME.match(segment) and segment[3:4] in ("", segments[0][3:4]))
            segments.append(("\r" if starts else "\n") + segment if segments else segment)
            size += len(segments[-1])
    if segments:
        yield "".join(segments)


class Segment:
    """The library's own accessors log a field that they cannot unescape, and drop text after a lone backslash."""

    def __init__(self, parsed: Any = None) -> None:
        self._parsed: Any = parsed or []
        self.name = str(parsed[0]) if parsed else ""

    def get(self, field: int, component: int = 1) -> str:
        """A component of the first repetition."""
        return next(iter(self.joined(field, component)), "")

    def joined(self, field: int, *components: int, by: str = " ") -> list[str]:
        """Some components of each repetition."""
        joined = []
        for repetition in self._repetitions(field):
            parts = [repetition] if isinstance(repetition, str) else repetition
            chosen = (parts[number - 1] for number in components if number <= len(parts))
            leaves = (part if isinstance(part, str) else part[0] for part in chosen)
            joined.append(by.join(self._unescaped(leaf) for leaf in leaves if leaf not in ("", '""')))
        return joined

    def text(self, field: int) -> str:
        """Each repetition is a line. Senders often leave ^ and & in text unescaped, so they stay."""
        return "\n".join(self._unescaped(str(repetition)) for repetition in self._repetitions(field))

    def _repetitions(self, field: int) -> list[Any]:
        return list(self._parsed[field]) if field < len(self._parsed) else []

    def _unescaped(self, text: str) -> str:
        escape = re.escape(self._parsed.esc)
        literals = dict(zip("FRSTEHN", (*self._parsed.separators[1:], self._parsed.esc, "", ""), strict=True))

        def meaning(match: re.Match[str]) -> str:
            letter, digits, command = match.groups()
            if digits:
                return bytes.fromhex(digits).decode(errors="surrogateescape")
            return literals[letter] if letter else _FORMATTING.get(command, "")

        sequences = r"([FRSTEHN])|X((?:[0-9A-Fa-f]{2})++)|\.(br|sp|ce|in|ti|sk|fi|nf)[ +-]{0,2}\d{0,3}"
        return re.sub(f"{escape}(?:{sequences}){escape}", meaning, text)


def parse_segments(message: str) -> list[Segment]:
    """Raises ValueError for anything that is not a message."""
    try:
        return [Segment(segment) for segment in hl7.parse(message)]
    except (hl7.ParseException, IndexError, AssertionError):
        raise ValueError from None
