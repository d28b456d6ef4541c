"""Opens an input file as bytes or lines, within the size limits."""

import gzip
import io
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from care_etl.errors import CareEtlError
from care_etl.sources.settings import SourceSettings

_HARMLESS_BYTES = 4_000_000
_BOM = "\ufeff"


@dataclass(frozen=True)
class InputFile:
    path: Path
    label: str
    """What messages call it: what the user typed, or its position in a folder."""
    relative: str
    """Its path below the folder that was asked for."""
    in_folder: bool
    settings: SourceSettings
    spill: Path

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def damaged(self) -> CareEtlError:
        return CareEtlError(f"{self.label} is cut short or damaged. Copy it again.")

    def check_expansion(self, packed: int, unpacked: int) -> None:
        if unpacked > max(_HARMLESS_BYTES, packed * self.settings.max_expansion):
            raise CareEtlError(
                f"{self.label} unpacks to more than {self.settings.max_expansion} times its size, which notes do not."
                " If it is real, raise sources.max_expansion."
            )

    def check_gzip(self) -> None:
        """Unpacking costs little beside parsing, so a bomb or a cut file is found before any row is read."""
        with self.path.open("rb") as packed:
            if _is_gzip(packed):
                unpacked = gzip.GzipFile(fileobj=packed)
                while unpacked.read(1 << 20):
                    self.check_expansion(packed.tell(), unpacked.tell())

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader | gzip.GzipFile]:
        with self.path.open("rb") as stream:
            yield gzip.GzipFile(fileobj=stream) if _is_gzip(stream) else stream

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        with self.open() as stream:
            if not isinstance(stream, gzip.GzipFile):
                yield stream
                return
            with tempfile.TemporaryFile(dir=self.spill) as copy:
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
                yield copy

    @contextmanager
    def open_text(self) -> Iterator[io.TextIOWrapper]:
        """Line ends become LF. Bytes that do not decode are kept as surrogates, so only their own row is rejected."""
        with self.open() as stream:
            marked = json.detect_encoding(stream.peek(4)[:4])
            encoding = marked if marked != "utf-8" else self.settings.encoding or marked
            try:
                with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
                    yield text
            except UnicodeError:
                raise CareEtlError(
                    f"{self.label} is not valid {encoding}. Name its encoding with --encoding."
                ) from None

    def start(self, chars: int = 4096) -> str:
        with self.open_text() as text:
            return text.read(chars)

    def whole_text(self) -> str:
        """One character longer than `max_row_chars` if it had to be cut."""
        return self.start(self.settings.max_row_chars + 1)

    def lines(self) -> Iterator[str]:
        """A line longer than `max_row_chars` is cut one character past that."""
        longest = self.settings.max_row_chars
        with self.open_text() as text:
            while line := text.readline(longest + 1):
                yield line if len(line) > longest else line.removeprefix(_BOM)  # joined files have a mark each
                while len(line) > longest and not line.endswith("\n"):
                    line = text.readline(longest + 1)


def _is_gzip(stream: io.BufferedReader) -> bool:
    return stream.peek().startswith(b"\x1f\x8b")
