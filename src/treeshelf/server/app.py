"""The HTTP application."""

from importlib.metadata import version

from fastapi import FastAPI

from treeshelf.library import Library
from treeshelf.mcp import HttpEndpoint
from treeshelf.server.caller import library_for
from treeshelf.server.errors import Problem, handle_errors
from treeshelf.server.guard import Guard
from treeshelf.server.routes import (
    chat,
    documents,
    edits,
    epub,
    imports,
    librarian,
    pages,
    search,
    shelves,
    status,
)
from treeshelf.server.web import serve_web_app

_ROUTERS = (
    chat,
    librarian,
    documents,
    edits,
    epub,
    imports,
    pages,
    search,
    shelves,
    status,
)


def create_app(library: Library, *, allow_writes: bool = False) -> FastAPI:
    """`allow_writes` offers agents at `/mcp` the tools that add and edit."""
    mcp = HttpEndpoint(
        lambda request: library_for(request, request.query_params.get("user_id")),
        allow_writes=allow_writes,
    )
    app = FastAPI(
        title="Treeshelf",
        version=version("treeshelf"),
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
        generate_unique_id_function=lambda route: route.name,
        lifespan=lambda _app: mcp.lifespan(),
    )
    app.state.library = library
    app.add_middleware(Guard)
    handle_errors(app)
    for module in _ROUTERS:
        app.include_router(module.router, prefix="/api")
    app.add_route("/mcp", mcp, include_in_schema=False)
    serve_web_app(app)
    return app
