"""Finds the files that an input stands for."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from care_etl.errors import CareEtlError
from care_etl.sources.files import InputFile
from care_etl.sources.settings import SourceSettings

# Hidden files, the markers of Spark and Office, and what describes an export.
_NOT_DATA = re.compile(
    r"[.]|~\$|_(success|(common_)?metadata)$|(readme|licen[cs]e)\b|manifest\.json|thumbs\.db|desktop\.ini", re.I
)
_OUR_OUTPUT = ("vault", "warehouse", "exports", "care-etl.toml")


def find_files(pattern: str, label: str, settings: SourceSettings, spill: Path) -> Iterator[InputFile]:
    """Checks at once that the input exists. A folder may be empty: a quiet night is no fault."""
    path = Path(pattern).expanduser()
    if path.is_file():
        return iter([InputFile(path, label, path.name, False, settings, spill)])
    if path.is_dir():
        root, matches = path, [path]
    elif path.exists():
        raise CareEtlError(f"{label} is a pipe or a device. Save it as a file first.")
    else:
        root = Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
        matches = sorted(Path(match) for match in glob.iglob(str(path), recursive=True))  # noqa: PTH207
        if not matches:
            names = f" Named sources: {', '.join(settings.named)}." if settings.named else ""
            raise CareEtlError(f"{label} does not exist: no file, folder or source matches it. Check the path.{names}")
    homes = [folder.parent for folder in (spill.absolute(), *spill.absolute().parents) if folder.name == "vault"]
    ours = {(home / name).resolve() for home in homes[:1] for name in _OUR_OUTPUT}
    paths = (found for match in matches for found in _walk(match, ours, label))
    return (
        InputFile(found, f"file {number} of {label}", found.relative_to(root).as_posix(), True, settings, spill)
        for number, found in enumerate(paths, 1)
    )


def _walk(path: Path, skipped: set[Path], label: str) -> Iterator[Path]:
    if path.resolve() in skipped:
        return
    if not path.is_dir():
        yield path
        return
    try:
        names = sorted(os.listdir(path))  # noqa: PTH208  names take less memory than paths
    except OSError as error:
        raise CareEtlError(f"A folder in {label} cannot be listed: {error.strerror}.") from None
    for name in names:
        if not _NOT_DATA.match(name):
            yield from _walk(path / name, skipped | {path.resolve()}, label)
