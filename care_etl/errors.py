"""Errors that are safe to show: their messages never hold note text or an identifier."""

import traceback
from pathlib import Path


class CareEtlError(Exception):
    """Says what failed, where, and what to do."""


def describe_safely(error: BaseException) -> str:
    """Name an error without its message, which a library may have filled with a note's text."""
    if isinstance(error, CareEtlError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{type(error).__name__}: {error.strerror}"
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    return f"{type(error).__name__} at " + " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in reversed(frames))
