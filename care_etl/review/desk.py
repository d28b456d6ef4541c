"""One reviewer's work on a home's vault: reading notes, saving steps and keeping a place in the queue."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import msgspec
from filelock import FileLock

from care_etl.chart import Chart, MintedKey, Note
from care_etl.coding.terminology import Terminology
from care_etl.corrections.labelled import NOTE_COLUMNS, labelled, vault_note
from care_etl.corrections.log import CorrectionLog, attach_corrections
from care_etl.corrections.records import Correction, Decide, Evidence, Undo, Verdict, text_hash
from care_etl.corrections.verdicts import deciding
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.models import Models, load_models
from care_etl.review.access import record_raw_open
from care_etl.review.edits import Edit, StaleError, billable, step_for
from care_etl.review.sessions import KeptSession
from care_etl.review.views import NO_SUCH_NOTE, NoteView, vault_view
from care_etl.review.warehouse import NotFoundError
from care_etl.store.catalog import current_manifest
from care_etl.store.files import atomically
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import CHARTS, RAW_NOTES
from care_etl.version import model_version


class Desk:
    def __init__(self, home: Home, reviewer: str) -> None:
        self.home, self.reviewer = home, reviewer
        self.session = KeptSession(home, lambda: open_snapshot(home, current_manifest(home), RAW_NOTES, CHARTS))
        self._log = CorrectionLog(home)
        self._skips = home.vault / "queue-skips.json"

    @cached_property
    def terminology(self) -> Terminology:
        return Terminology(self.home.model_files)

    def models(self) -> Models:
        files = self.home.model_files
        return load_models(files, model_version(files, self.home.settings.deidentify))

    def _chart(self, patient_key: str, note_keys: list[str]) -> Chart:
        """With only the notes that are named."""
        with self.session() as con:
            minted = con.execute("SELECT problem_keys FROM charts WHERE patient_key = ?", [patient_key]).fetchall()
            query = f"SELECT {NOTE_COLUMNS} FROM raw_notes WHERE patient_key = ? AND note_key IN ? AND analysis NOTNULL"
            notes = con.execute(query, [patient_key, note_keys]).fetchall() if note_keys else []
        chart = Chart(patient_key, None, [vault_note(*row) for row in notes])
        chart.problem_keys = [key for (keys,) in minted for key in msgspec.json.decode(keys, type=list[MintedKey])]
        attach_corrections(self.home, [chart])
        return chart

    def _note(self, patient_key: str, note_key: str) -> tuple[Chart, Note]:
        if not (chart := self._chart(patient_key, [note_key])).notes:
            raise NotFoundError(NO_SUCH_NOTE)
        return chart, chart.notes[0]

    def view(self, patient_key: str, note_key: str, *, raw: bool) -> NoteView:
        chart, note = self._note(patient_key, note_key)
        if raw:
            record_raw_open(self.home, self.reviewer, patient_key, note_key)
        return vault_view(chart, note, raw=raw)

    def edit(self, patient_key: str, note_key: str, edit: Edit) -> None:
        step = step_for(edit, *self._note(patient_key, note_key), self.models(), self.terminology)
        self._log.add(note_key, patient_key, self.reviewer, step)

    def decide(self, problem: dict[str, Any], verdict: Verdict, code: str | None) -> None:
        """`problem` is one of `Warehouse.patient`'s."""
        name = None
        if verdict == "recoded":
            name = self.terminology.name(code := billable(code or "", self.terminology))
        elif verdict == "accepted" and problem["review"] == "recoded":
            verdict, code, name = "recoded", problem["code"], problem["name"]
        else:
            code = problem["code"]
        step = Decide(verdict, code, name, self._evidence(problem))
        self._log.add(problem["problem_key"], problem["patient_key"], self.reviewer, step)

    def _evidence(self, problem: dict[str, Any]) -> dict[str, Evidence]:
        numbers = defaultdict(list)
        for evidence in problem["evidence"]:
            numbers[evidence["note_key"]].append(int(evidence["mention_key"].rpartition("-")[2]))
        # A mention's number is its place in the published note, which a step that is still on its way would shift.
        if any(made.subject in numbers for made in self._unpublished()):
            raise StaleError("A change to this problem's notes is still being published. Try again in a moment.")
        chart = self._chart(problem["patient_key"], list(numbers))
        concepts = {note.key: labelled(chart, note).concepts for note in chart.notes}
        return {
            note.key: Evidence(text_hash(note.row.text), [concepts[note.key][number] for number in numbers[note.key]])
            for note in chart.notes
        }

    def undo_verdict(self, patient_key: str, problem_key: str) -> None:
        if not (made := deciding(self._chart(patient_key, []), problem_key)):
            raise CareEtlError("This problem has no verdict to take back.")
        self._log.add(made.subject, patient_key, self.reviewer, Undo())

    def signatures(self, problem_keys: list[str]) -> dict[str, dict[str, object]]:
        """Who gave each verdict, and when."""
        standing = self._log.standing(problem_keys)
        return {key: {"reviewer": made[-1].reviewer, "at": made[-1].made_at} for key, made in standing.items()}

    def _unpublished(self) -> list[Correction]:
        return self._log.unpublished(current_manifest(self.home).watermarks)

    def just_decided(self) -> list[str]:
        """Problems whose verdict is saved but not yet in the warehouse."""
        latest = {made.subject: made.step for made in self._unpublished()}
        return [subject for subject, step in latest.items() if isinstance(step, Decide)]

    def _all_skips(self) -> dict[str, list[str]]:
        return msgspec.json.decode(self._skips.read_bytes(), type=dict[str, list[str]]) if self._skips.exists() else {}

    def skipped(self) -> list[str]:
        """The queue starts after what was decided or skipped, which is where the reviewer stopped."""
        return self._all_skips().get(self.reviewer, [])

    def skip(self, problem_key: str | None) -> None:
        """None brings back all that this reviewer skipped."""
        with FileLock(self._skips.with_suffix(".lock"), mode=0o600), atomically(self._skips, 0o600) as draft:
            mine = sorted({*self.skipped(), problem_key}) if problem_key else []
            draft.write_bytes(msgspec.json.encode(self._all_skips() | {self.reviewer: mine}))
