"""The console at `/` and the API reference at `/docs`. Neither loads anything from elsewhere."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_CONSOLE = Path(__file__).parents[1] / "console"
_HEADERS = {
    # Swagger UI's style sheet holds its icons as data: URLs.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
        "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # Browsers ask before they reuse a file, so an upgrade never mixes old modules with new.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def add_pages(app: FastAPI) -> None:
    """Serve the pages and their files, outside the OpenAPI document."""
    # Windows may register another type for scripts, and browsers then refuse to run them.
    mimetypes.add_type("text/javascript", ".js")
    _add_page(app, "/", "index.html")
    _add_page(app, "/docs", "docs.html")
    app.mount("/static/swagger", _Files(packages=[("fastapi_offline", "static")]))
    app.mount("/static", _Files(directory=_CONSOLE / "static"))


def _add_page(app: FastAPI, path: str, file: str) -> None:
    content = (_CONSOLE / file).read_bytes()

    async def page(_request: Request) -> Response:
        return HTMLResponse(content, headers=_HEADERS)

    app.add_route(path, page, include_in_schema=False)
