"""Every load compacts as much as its own size warrants. This does all that is left."""

from care_etl.home import Home
from care_etl.load.commit import LoadSummary
from care_etl.load.runner import load_rows
from care_etl.store.snapshot import published_manifest


def compact(home: Home) -> LoadSummary:
    """A load that changes no row. Like any load, it also removes expired files and abandoned work folders."""
    published_manifest(home)
    return load_rows(home, kind="compact")
