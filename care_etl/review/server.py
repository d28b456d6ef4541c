"""Serves the pages and their API behind the gate."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from care_etl.errors import CareEtlError, describe_safely
from care_etl.home import Home
from care_etl.review.access import SAFE_HEADERS, Gate, can_use_vault
from care_etl.review.api import Api, NoVaultError, as_json
from care_etl.review.edits import StaleError
from care_etl.review.warehouse import NotFoundError

_STATUSES: dict[type, int] = {CareEtlError: 400, NoVaultError: 403, NotFoundError: 404, StaleError: 409}


def create_app(home: Home, reviewer: str, gate: Gate) -> FastAPI:
    api = Api(home, reviewer)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        catching_up = asyncio.create_task(api.publish_quietly()) if can_use_vault(home) else None
        yield
        if catching_up:
            await catching_up
        api.close()

    # FastAPI's own pages use a CDN, and its telemetry would carry paths, and so the token, to any collector around.
    silent = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    app = FastAPI(openapi_url=None, lifespan=lifespan, telemetry=silent)  # type: ignore[arg-type]

    @app.middleware("http")
    async def guard(request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        if refusal := gate.refusal(request):
            response = as_json({"error": refusal[1]}, refusal[0])
        else:
            try:
                response = await handle(request)
            except Exception as error:  # a traceback could quote a note
                response = as_json({"error": describe_safely(error)}, _STATUSES.get(type(error), 500))
        response.headers.update(SAFE_HEADERS)
        return response

    app.include_router(api.router(f"/{gate.token}/api"))
    app.mount(f"/{gate.token}", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        raise CareEtlError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from None


def serve(app: FastAPI, listener: socket.socket) -> None:
    # An access log would hold the token.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, proxy_headers=False, ws="none"
    )
    uvicorn.Server(config).run([listener])
