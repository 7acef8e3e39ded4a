"""The HTTP application."""

from importlib.metadata import version

from fastapi import FastAPI

from treeshelf.library import Library
from treeshelf.server.errors import Problem, handle_errors
from treeshelf.server.guard import Guard
from treeshelf.server.routes import (
    documents,
    edits,
    epub,
    imports,
    pages,
    shelves,
    status,
)
from treeshelf.server.web import serve_web_app

_ROUTERS = (
    documents,
    edits,
    epub,
    imports,
    pages,
    shelves,
    status,
)


def create_app(library: Library) -> FastAPI:
    app = FastAPI(
        title="Treeshelf",
        version=version("treeshelf"),
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.library = library
    app.add_middleware(Guard)
    handle_errors(app)
    for module in _ROUTERS:
        app.include_router(module.router, prefix="/api")
    serve_web_app(app)
    return app
