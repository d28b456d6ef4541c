"""What the pages read from the warehouse. None of it needs the vault."""

from collections.abc import Set
from typing import Any

import msgspec

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.problems.frames import patient_frames
from care_etl.review.sessions import KeptSession
from care_etl.store.catalog import open_catalog
from care_etl.store.duck import Connection

Rows = list[dict[str, Any]]
PAGE = 50

_PATIENTS = f"""
SELECT patient_key, count(*) AS notes, max(note_date) AS last_note
FROM notes
WHERE {{condition}}
GROUP BY patient_key
ORDER BY last_note DESC NULLS LAST, patient_key
LIMIT {PAGE + 1} OFFSET $skip
"""
_MATCHES = """
starts_with(patient_key, $words) OR patient_key = $by_id OR patient_key IN (
    SELECT patient_key FROM problems
    WHERE listed AND (contains(lower(name), $words) OR starts_with(lower(code), $words))
)
"""
_NAMES = "SELECT patient_key, list(name ORDER BY kind, name) FROM active_problems WHERE patient_key IN ? GROUP BY 1"
_WAITING = "FROM problems WHERE (reopened OR (listed AND review IS NULL))"
# An uncoded problem counts as a coin's toss on its code.
_QUEUE = f"""
SELECT
    coalesce(reopened, false) AS reopened, coalesce(confidence, 1) * coalesce(code_confidence, 0.5) AS certainty,
    problem_key, patient_key, name, code
{_WAITING}
ORDER BY 1 DESC, 2, 3
LIMIT ?
"""
_REOPENED_NOTES = (
    f"SELECT note_key, patient_key, note_date, note_type FROM notes WHERE review = 'reopened' LIMIT {PAGE}"
)


class NotFoundError(CareEtlError):
    pass


def rows(con: Connection, query: str, parameters: object = None) -> Rows:
    result = con.execute(query, parameters)
    columns = [column[0] for column in result.description]
    return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]


class Warehouse:
    def __init__(self, home: Home) -> None:
        open_catalog(home).close()  # a wrong --home fails at the start
        self.session = KeptSession(home, lambda: open_catalog(home))

    def patients(self, words: str, by_id: str | None, skip: int) -> dict[str, object]:
        """Those with the latest notes first. `words` finds a key, a problem or a code."""
        search = {"words": words.lower(), "by_id": by_id} if words else {}
        with self.session() as con:
            found = rows(con, _PATIENTS.format(condition=_MATCHES if words else "true"), {"skip": skip, **search})
            problems = dict(con.execute(_NAMES, [[row["patient_key"] for row in found]]).fetchall()) if found else {}
        listed = [row | {"problems": problems.get(row["patient_key"], [])} for row in found[:PAGE]]
        return {"patients": listed, "has_more": len(found) > PAGE}

    def patient(self, key: str) -> dict[str, Rows]:
        """Each problem is its frame, with the verdict on it and the place of each mention in its sentence."""

        def select(columns: str, table: str, rest: str = "") -> Rows:
            return rows(con, f"SELECT {columns} FROM {table} WHERE patient_key = ? {rest}", [key])

        with self.session() as con:
            if not (notes := select("note_key, note_date, note_type, review", "notes", "ORDER BY 2 DESC, 1")):
                raise NotFoundError("No patient with notes has this key. A merge or a purge may have removed it.")
            problems: Rows = msgspec.to_builtins(patient_frames(con, key))
            verdicts = {row["problem_key"]: row for row in select("problem_key, review, reopened", "problems")}
            places = select(
                'mention_key, start_char - sentence_start AS start, end_char - sentence_start AS "end"',
                "mentions",
                "AND assertion IS NOT NULL",
            )
        place_of = {row["mention_key"]: row for row in places}
        for problem in problems:
            problem |= verdicts[problem["problem_key"]]
            for evidence in problem["evidence"]:
                evidence |= place_of.get(evidence["mention_key"], {})
        return {"notes": notes, "problems": problems}

    def queue(self, hidden: Set[str]) -> dict[str, object]:
        """What was reopened comes first, then the least certain."""
        with self.session() as con:
            first, notes = rows(con, _QUEUE, [PAGE + len(hidden)]), rows(con, _REOPENED_NOTES)
            [(count,)] = con.sql(f"SELECT count(*) {_WAITING}").fetchall()
        shown = [row for row in first if row["problem_key"] not in hidden]
        return {"problems": shown[:PAGE], "waiting": count - len(first) + len(shown), "notes": notes}
