"""Sends changes to a FHIR server, and marks as sent only what it accepted."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial

import requests

from care_etl.export import bundles
from care_etl.export.changes import Change
from care_etl.export.client import Client
from care_etl.export.ledger import Ledger
from care_etl.export.settings import Server, Target
from care_etl.export.summary import ExportSummary


class Refusals:
    def __init__(self) -> None:
        self.patient_keys: set[str] = set()
        self._reasons = Counter[str]()
        self._example = ""

    def add(self, change: Change, reason: str) -> None:
        self.patient_keys.add(change.entry.patient_key)
        self._reasons[reason] += 1
        self._example = self._example or bundles.address(change.parcel.condition)

    def __bool__(self) -> bool:
        return bool(self._reasons)

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} with {reason}" for reason, count in self._reasons.most_common(5))
        return f"{reasons}. The first is {self._example}"


class Delivery:
    def __init__(self, target: Target, server: Server, ledger: Ledger, summary: ExportSummary) -> None:
        self._target, self._ledger, self._summary = target, ledger, summary
        self._session = requests.Session()
        self._client = Client(server, self._session)
        self._refusals = Refusals()
        summary.destination = server.url

    def send(self, changes: Iterable[Change]) -> Refusals:
        with self._session:
            for batch in bundles.batched(changes, bundles.parcels_in_a_bundle(self._target)):
                self._save()  # before anything leaves, so that the log has every attempt
                references = dict[str, str]()
                for kind in ("Patient", "DocumentReference"):
                    batch = self._create_stubs(batch, kind, references)
                self._send_conditions(batch, references)
        return self._refusals

    def _create_stubs(self, batch: list[Change], kind: str, references: dict[str, str]) -> list[Change]:
        """Adds the server's ids to `references`, and returns the changes whose stubs are all there."""
        every = (stub for change in batch for stub in change.parcel.stubs)
        stubs = {bundles.address(stub): stub for stub in every if stub["resourceType"] == kind}
        refused = dict[str, int]()
        for some in bundles.batched(stubs.values(), bundles.stubs_in_a_bundle(self._target)):
            answers = self._client.transact(some, partial(bundles.stub_bundle, references=references), entries_each=1)
            for stub, [outcome] in zip(some, answers, strict=True):
                if not outcome.is_accepted:
                    refused[bundles.address(stub)] = outcome.status
                # A server need not say where a stub is, and then it is asked to search.
                located = re.search(rf"\b{kind}/[A-Za-z0-9.-]{{1,64}}(?=/_history/|$)", outcome.location)
                references[bundles.address(stub)] = located[0] if located else bundles.search(stub)
        ready = []
        for change in batch:
            if statuses := [refused[key] for key in map(bundles.address, change.parcel.stubs) if key in refused]:
                self._refuse(change, f"HTTP {statuses[0]} for the {kind}")
            else:
                ready.append(change)
        return ready

    def _send_conditions(self, batch: list[Change], references: dict[str, str]) -> None:
        for change in batch:
            self._ledger.doubt(change.entry)
        self._save()
        bundle = partial(bundles.condition_bundle, references=references, target=self._target)
        answers = self._client.transact([change.parcel for change in batch], bundle, entries_each=2)
        for change, (condition, provenance) in zip(batch, answers, strict=True):
            if not condition.is_accepted:
                self._refuse(change, f"HTTP {condition.status} for the Condition")
            elif not provenance.is_accepted:
                self._refuse(change, f"HTTP {provenance.status} for the Provenance")
            else:
                self._ledger.record(change.entry)
                self._summary.count(change.action)
        self._save()

    def _refuse(self, change: Change, reason: str) -> None:
        self._refusals.add(change, reason)
        self._summary.refused += 1

    def _save(self) -> None:
        self._ledger.log(self._summary)
        self._ledger.commit()
