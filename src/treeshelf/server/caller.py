"""Whom a request acts as."""

from typing import Annotated

from fastapi import Depends, Query, Request

from treeshelf.library import Library


def library_for(request: Request, user_id: str | None = None) -> Library:
    """The one place that decides the user, for routes and for MCP."""
    library: Library = request.app.state.library
    return library if user_id is None else library.as_user(user_id)


async def _library(
    request: Request,
    user_id: Annotated[str | None, Query(description="The server's own user if unset.")] = None,
) -> Library:
    return library_for(request, user_id)


CallersLibrary = Annotated[Library, Depends(_library)]
