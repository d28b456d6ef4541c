"""Writes that survive a crash whole or not at all, and that are never world-readable."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFTS = ".*.draft*"
"""Matches what a killed write leaves behind."""


def make_folder(folder: Path) -> None:
    """`Path.mkdir` would give the parents the default mode."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o750, exist_ok=True)


@contextmanager
def atomically(path: Path, mode: int = 0o640, *, parents: bool = True) -> Iterator[Path]:
    """Yields a path to write, and renames it to `path` once it is on disk."""
    if parents:
        make_folder(path.parent)
    draft = path.with_name(f".{secrets.token_hex(6)}.draft")
    try:
        yield draft
        move_into_place(draft, path, mode)
    finally:
        draft.unlink(missing_ok=True)


def move_into_place(draft: Path, path: Path, mode: int = 0o640) -> None:
    draft.chmod(mode)
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
