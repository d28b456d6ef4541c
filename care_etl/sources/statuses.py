"""The words that sources use for a note's status."""

from collections.abc import Mapping

from care_etl.sources.records import RowFault
from care_etl.sources.rows import Status

_WORDS: dict[Status, str] = {
    "final": "final, finalized, finalised, current, active, signed, cosigned, authenticated, auth (verified), verified,"
    " complete, completed, amended, addendum, addended, appended, corrected, revised, modified, updated, superseded",
    "draft": "draft, preliminary, unsigned, unsigned transcription, incomplete, incomplete revision, in progress,"
    " pending, pended, partial, registered, shared, cosign needed, cosign needed addendum, dictated, transcribed",
    "deleted": "deleted, entered in error, in error, cancelled, canceled, retracted, void, voided",
}
_STATUS_OF = {word: status for status, words in _WORDS.items() for word in words.split(", ")}


def read_status(word: str | None, site_words: Mapping[str, Status]) -> Status:
    """An unknown word is refused, since it may mean that the note was withdrawn."""
    if word is None:
        return "final"
    known = _STATUS_OF | {_plain(theirs): ours for theirs, ours in site_words.items()}
    if _plain(word) not in known:
        advice = "its status is not a known one. Map it to final, draft or deleted under [sources.statuses]."
        raise RowFault("unknown_status", advice)
    return known[_plain(word)]


def _plain(word: str) -> str:
    return word.casefold().replace("-", " ").replace("_", " ")
