"""The page's HTTP server, on loopback. Its routes are private to the page."""

from __future__ import annotations

import inspect
import json
import socket
from collections.abc import Callable, Mapping

from rulekeep.adapters._json import Json
from rulekeep.adapters._page import review
from rulekeep.adapters._page.access import Access
from rulekeep.engine.causes import cause_of
from rulekeep.engine.extras import extra
from rulekeep.errors import NotFoundError, RulekeepError, UsageError

with extra("ui"):
    import uvicorn
    from starlette.applications import Starlette
    from starlette.concurrency import run_in_threadpool
    from starlette.middleware import Middleware
    from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
    from starlette.requests import Request
    from starlette.responses import Response
    from starlette.routing import Mount, Route
    from starlette.staticfiles import StaticFiles

_OPERATIONS: Mapping[str, Callable[..., Json]] = {
    "sessions": review.sessions,
    "session": review.session,
    "act": review.act,
    "try-sentence": review.try_sentence,
    "try-call": review.try_call,
}
_LARGEST_REQUEST = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(
            f"port {port} cannot be used ({error.strerror}); choose another with --port"
        ) from None


def serve(listener: socket.socket, access: Access) -> None:
    """Until the process is interrupted."""
    uvicorn.Server(uvicorn.Config(_application(access), log_level="warning", ws="none")).run([listener])


def _application(access: Access) -> Starlette:
    async def gate(request: Request, proceed: RequestResponseEndpoint) -> Response:
        if access.is_ours(request.headers.get("host", ""), request.headers.get("origin")):
            response = await proceed(request)
        else:
            response = _answer({"error": "this request comes from another site"}, 403)
        response.headers.update(_HEADERS)
        return response

    async def enter(request: Request) -> Response:
        if token := access.trade((await _fields(request)).get("code", "")):
            return _answer({"token": token})
        return _answer({"error": "this link has been used; open the latest one in your terminal"}, 401)

    async def operate(request: Request) -> Response:
        if not access.admits(request.headers.get("authorization", "")):
            return _answer({"error": "open the link that `rulekeep ui` shows in your terminal"}, 401)
        if not (operation := _OPERATIONS.get(request.path_params["name"])):
            raise NotFoundError("there is no such route; reload the page")
        try:
            fields = inspect.signature(operation).bind(**await _fields(request)).arguments
        except TypeError as error:
            raise UsageError(f"the request does not fit ({error}); reload the page") from None
        return _answer(await run_in_threadpool(operation, **fields))

    return Starlette(
        routes=[
            Route("/api/enter", enter, methods=["POST"]),
            Route("/api/{name}", operate, methods=["POST"]),
            Mount("/", StaticFiles(packages=[(__package__, "static")], html=True)),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=gate)],
        exception_handlers={RulekeepError: _failure},
    )


async def _fields(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LARGEST_REQUEST:
            raise UsageError("that is more than a megabyte; try a shorter text")
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not (isinstance(fields, dict) and all(isinstance(value, str) for value in fields.values())):
        raise UsageError("the request is not a JSON object of texts; reload the page")
    return fields


def _failure(_: Request, error: Exception) -> Response:
    status = 404 if isinstance(error, NotFoundError) else 400 if isinstance(error, UsageError) else 503
    return _answer({"error": cause_of(error)}, status)


def _answer(content: Json, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")
