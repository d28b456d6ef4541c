"""The JSON that the pages read and send."""

import asyncio
import logging
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, BackgroundTasks, Depends, Request, Response
from msgspec import Meta, Struct

from care_etl.coding.code_set import dotted
from care_etl.corrections.publishing import publish_corrections
from care_etl.errors import CareEtlError, describe_safely
from care_etl.home import Home
from care_etl.records import RELATIONS_BY_PAIR
from care_etl.review.access import can_use_vault
from care_etl.review.desk import Desk
from care_etl.review.edits import Edit
from care_etl.review.views import published_view
from care_etl.review.warehouse import NotFoundError, Warehouse
from care_etl.store.keys import Keys

_Words = Annotated[str, Meta(max_length=200)]


class NoVaultError(CareEtlError):
    pass


class _Search(Struct):
    """It is posted, since a patient's id must not stand in an address."""

    words: _Words = ""
    skip: Annotated[int, Meta(ge=0, le=10**9)] = 0


class _Decision(Struct):
    verdict: Literal["accepted", "rejected", "recoded", "undo"]
    code: _Words | None = None


class _Skip(Struct):
    problem_key: _Words | None


async def _body(request: Request) -> bytes:
    return await request.body()


_Body = Annotated[bytes, Depends(_body)]


def _decode(body: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise CareEtlError("The request is not one that the pages send. Reload the page.") from None


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


class Api:
    def __init__(self, home: Home, reviewer: str) -> None:
        self._home, self.warehouse, self._desk = home, Warehouse(home), Desk(home, reviewer)
        self._publishing = asyncio.Lock()

    def close(self) -> None:
        self.warehouse.session.close()
        self._desk.session.close()

    def router(self, prefix: str) -> APIRouter:
        router, note = APIRouter(prefix=prefix), "/patients/{patient_key}/notes/{note_key}"
        for method, path, endpoint in (
            ("GET", "/session", self.session),
            ("POST", "/patients", self.patients),
            ("GET", "/patients/{patient_key}", self.patient),
            ("POST", "/patients/{patient_key}/problems/{problem_key}", self.decide),
            ("GET", note, self.note),
            ("GET", f"{note}/raw", self.raw_note),
            ("POST", note, self.edit),
            ("POST", "/codes", self.codes),
            ("POST", "/publish", self.publish),
            ("GET", "/queue", self.queue),
            ("POST", "/queue/skip", self.skip),
            ("GET", "/models", self.models),
            ("POST", "/models/retrain", self.retrain),
            ("POST", "/models/rollback", self.roll_back),
        ):
            router.add_api_route(path, endpoint, methods=[method])
        return router

    @property
    def desk(self) -> Desk:
        if not can_use_vault(self._home):
            raise NoVaultError("Raw notes and corrections are in the vault, which this account may not use.")
        return self._desk

    def session(self) -> Response:
        relations = {f"{head} {tail}": kinds for (head, tail), kinds in RELATIONS_BY_PAIR.items()}
        return as_json({"reviewer": self._desk.reviewer, "vault": can_use_vault(self._home), "relations": relations})

    def patients(self, body: _Body) -> Response:
        search: _Search = _decode(body, _Search)
        words = search.words.strip()
        by_id = Keys.of(self._home).patient(words) if can_use_vault(self._home) else None
        return as_json(self.warehouse.patients(words, by_id, search.skip))

    def patient(self, patient_key: str) -> Response:
        patient = self.warehouse.patient(patient_key)
        keys = [problem["problem_key"] for problem in patient["problems"]]
        return as_json({**patient, "signatures": self.desk.signatures(keys) if can_use_vault(self._home) else {}})

    def decide(self, patient_key: str, problem_key: str, body: _Body, later: BackgroundTasks) -> Response:
        decision: _Decision = _decode(body, _Decision)
        problems = {problem["problem_key"]: problem for problem in self.warehouse.patient(patient_key)["problems"]}
        if problem_key not in problems:
            raise NotFoundError("The patient no longer has this problem.")
        listed = {other["code"] for key, other in problems.items() if other["listed"] and key != problem_key}
        if decision.verdict == "recoded" and dotted(decision.code or "") in listed:
            raise CareEtlError("The patient's list already has that code. Reject this problem, or recode its mentions.")
        if decision.verdict == "undo":
            self.desk.undo_verdict(patient_key, problem_key)
        else:
            self.desk.decide(problems[problem_key], decision.verdict, decision.code)
        later.add_task(self.publish_quietly)
        return as_json({})

    def note(self, patient_key: str, note_key: str) -> Response:
        if can_use_vault(self._home):
            return as_json(self.desk.view(patient_key, note_key, raw=False))
        with self.warehouse.session() as con:
            return as_json(published_view(con, patient_key, note_key))

    def raw_note(self, patient_key: str, note_key: str) -> Response:
        return as_json(self.desk.view(patient_key, note_key, raw=True))

    def edit(self, patient_key: str, note_key: str, body: _Body, later: BackgroundTasks) -> Response:
        self.desk.edit(patient_key, note_key, _decode(body, Edit))
        later.add_task(self.publish_quietly)
        return as_json({})

    def codes(self, body: _Body) -> Response:
        return as_json(self._desk.terminology.search(_decode(body, _Search).words))

    async def publish(self) -> Response:
        """Returns once every saved correction is in the warehouse."""
        async with self._publishing:
            await asyncio.to_thread(publish_corrections, self.desk.home)
        return as_json({})

    async def publish_quietly(self) -> None:
        """So that closing the page loses nothing. A failure is repeated, and shown, by the page's own `publish`."""
        try:
            await self.publish()
        except Exception as error:
            logging.getLogger(__name__).warning("Corrections are saved but not published: %s", describe_safely(error))

    def queue(self) -> Response:
        skipped, decided = (self.desk.skipped(), self.desk.just_decided()) if can_use_vault(self._home) else ([], [])
        return as_json({**self.warehouse.queue({*skipped, *decided}), "skipped": len(skipped)})

    def skip(self, body: _Body) -> Response:
        self.desk.skip(_decode(body, _Skip).problem_key)
        return as_json({})

    def models(self) -> Response:
        site = self.desk.home.site_models
        with self.warehouse.session() as con:
            [(notes,)] = con.sql("SELECT count(*) FROM notes WHERE review IN ('corrected', 'checked')").fetchall()
        cards = [{"number": number, "card": card} for number, card in reversed(site.cards().items())]
        return as_json({"corrected_notes": notes, "in_use": site.in_use(), "models": cards})

    def retrain(self) -> Response:
        from care_etl.retrain.runner import retrain  # scikit-learn takes a second to import

        return as_json(retrain(self.desk.home, self.desk.reviewer))

    def roll_back(self) -> Response:
        from care_etl.retrain.runner import roll_back

        return as_json({"removed": roll_back(self.desk.home)})
