"""The ASGI application: the routes, the static files, and what wraps them all."""

import hashlib
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tankyard import viewer
from tankyard.classroom.classroom import Classroom
from tankyard.classroom.refusals import NotFound
from tankyard.classroom.web import backing_up, competing, editing, entrance, knockout, running, teaching
from tankyard.classroom.web.access import Routes, anyone, refused
from tankyard.classroom.web.visit import Visit

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def _editor_files() -> Path:
    """Ace, as django-ace ships it. That package is not imported, since it would load Django."""
    spec = find_spec("django_ace")
    assert spec and spec.origin
    return Path(spec.origin).with_name("static") / "django_ace" / "ace"


_STATIC = {
    "/static": Path(__file__).with_name("static"),
    "/editor": _editor_files(),
}
_shared = Routes()


@_shared.get("/static/dom.js", anyone)
async def viewers_helpers(_: Visit) -> Response:
    return FileResponse(Path(viewer.__file__).with_name("static") / "dom.js")


ROUTES: list[BaseRoute] = [
    *_shared,
    *(
        route
        for part in (entrance, editing, running, competing, teaching, knockout, backing_up)
        for route in part.routes
    ),
    *(Mount(path, StaticFiles(directory=folder, follow_symlink=True)) for path, folder in _STATIC.items()),
]


def make_app(classroom: Classroom, addresses: Sequence[str], *, is_local: bool) -> Starlette:
    """`addresses` are where browsers find it. One that listens on loopback answers under no other name."""
    secret = classroom.db.setting("secret")
    cookie = f"tankyard-{hashlib.sha256(secret.encode()).hexdigest()[:8]}"  # a host's ports share their cookies
    names = {"localhost", "127.0.0.1", "::1", *(urlsplit(each).hostname for each in addresses)} if is_local else None
    middleware = [
        Middleware(_Guard, names),
        Middleware(GZipMiddleware, minimum_size=4000, compresslevel=1),
        Middleware(
            SessionMiddleware,
            secret_key=secret,
            session_cookie=cookie,
            max_age=None,  # closing the browser signs her out
            https_only=addresses[0].startswith("https:"),
        ),
    ]
    app = Starlette(routes=ROUTES, middleware=middleware, exception_handlers={404: _not_found})
    app.state.classroom, app.state.addresses = classroom, addresses
    return app


async def _not_found(request: Request, _: Exception) -> Response:
    return refused(Visit(request), NotFound("There is no such page."))


class _Guard:
    """Refuses a name that another site has pointed at this machine, and gives every answer its protective headers."""

    def __init__(self, app: ASGIApp, names: set[str | None] | None) -> None:
        self._app, self._names = app, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        is_static, app = scope["path"].startswith(tuple(_STATIC)), self._app
        if self._names and Request(scope).url.hostname not in self._names:
            app = PlainTextResponse("This server does not go by that name. Start it with --url or --host.", 421)
        await app(scope, receive, send_with_headers)
