"""The application factory, and the one place where the parts are wired together."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from sortline.api import openapi, problems
from sortline.api.front import Front
from sortline.api.pages import add_pages
from sortline.api.routes import datasets, jobs, metrics, models, points, protocol
from sortline.api.validation import describe
from sortline.errors import SortlineError
from sortline.workflows.service import Service

_DESCRIPTION = (
    "Cost-tuned classifier hierarchies and cascades for sorting lines. The examples work on the "
    "models of `sortline serve --demo`."
)


def create_app(service: Service) -> ASGIApp:
    app = create_routes()
    app.state.service = service
    return Front(app, service)


def create_routes() -> FastAPI:
    app = FastAPI(
        title="sortline",
        version=version("sortline"),
        description=_DESCRIPTION,
        lifespan=_lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
    )
    for routes in (points, datasets, models, jobs, protocol, metrics):
        app.include_router(routes.router)
    add_pages(app)
    for error in (SortlineError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(error, _problem)
    app.openapi = cache(partial(openapi.document, app))  # type: ignore[method-assign]
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with app.state.service.running():
        # A full collection over all that was imported would stall a prediction for tens of ms.
        gc.freeze()
        yield


async def _problem(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, SortlineError):
        return problems.answer_error(path, error)
    if isinstance(error, RequestValidationError):
        return problems.answer(path, 422, describe(error.errors(), error.body))
    if isinstance(error, HTTPException):
        detail = f"There is no route {request.method} {path}. See /docs for those that exist."
        return problems.answer(path, error.status_code, detail, error.headers)
    return problems.answer(path, 500, "The service failed unexpectedly. Its log has the details.")
