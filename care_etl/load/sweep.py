"""Removes the work folders that killed loads leave behind, since they hold raw text."""

import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from care_etl.home import Home
from care_etl.load.plan import Work


def sweep(home: Home, *, everything: bool = False) -> None:
    """The caller holds the home's lock, so only a DAG's load or a reader's spill folder can still be in use."""
    idle_since = time.time() - 3600 * home.settings.load.abandoned_after_hours
    for folder in [path for path in home.work.iterdir() if path.is_dir()]:
        with suppress(FileNotFoundError):  # its owner has just removed it
            may_be_alive = folder.name.startswith("spill-") or Work(home, folder.name).detached.exists()
            if everything or not may_be_alive or _last_change(folder) < idle_since:
                # Renamed first, so that a task that is still running can add nothing to it.
                shutil.rmtree(folder.rename(home.work / f"swept-{secrets.token_hex(4)}"))


def _last_change(folder: Path) -> float:
    return max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
