"""The server's status and health, the library's settings, and signing a browser in and out."""

from dataclasses import dataclass

from fastapi import APIRouter, HTTPException, Request, Response

from treeshelf import retries
from treeshelf.server import auth
from treeshelf.server.auth import UserLibrary
from treeshelf.server.routes import RequestBody
from treeshelf.settings import Settings
from treeshelf.types import Job, OcrEngine, Stats

router = APIRouter(tags=["system"])
health_router = APIRouter(tags=["system"])


class SettingsChange(RequestBody):
    passage_tokens: int | None = None
    overlap: float | None = None
    embed: bool | None = None
    embedding_model: str | None = None
    static_model: str | None = None
    rerank: bool | None = None
    reranker_model: str | None = None
    ocr_engine: OcrEngine | None = None
    ocr_language: str | None = None
    ignore: list[str] | None = None
    sync_minutes: float | None = None


class SignInRequest(RequestBody):
    token: str


@dataclass(frozen=True, slots=True)
class Status:
    version: str
    user_id: str
    stats: Stats
    suffixes: list[str]  # A folder import picks up the files that have these.
    signed_in: bool
    read_only: bool
    may_configure: bool
    paused: bool
    waits: list[str]  # Each sentence names a service that the server is waiting to retry.


@dataclass(frozen=True, slots=True)
class Health:
    status: str


@router.get("/status")
def get_status(request: Request, library: UserLibrary) -> Status:
    token = auth.token_of(request)
    return Status(
        version=request.app.version,
        user_id=library.user_id,
        stats=library.stats(),
        suffixes=library.suffixes(),
        signed_in=token is not None,
        read_only=token is not None and token.read_only,
        may_configure=_may_configure(request),
        paused=library.services.importer.is_paused(),
        waits=retries.current_waits(),
    )


@health_router.get("/healthz")
async def get_health() -> Health:
    """It needs no token, and gives 503 if the database cannot be read."""
    return Health("ok")  # `AuthMiddleware` has just read the database.


@router.get("/settings")
def get_settings(library: UserLibrary) -> Settings:
    return library.settings()


@router.patch("/settings")
def change_settings(request: Request, library: UserLibrary, body: SettingsChange) -> Job:
    """Only the fields that are sent change. The job cuts or embeds again what they outdate."""
    _require_owner(request, "Settings hold for every user, so only {} may change them.")
    names = body.embedding_model, body.static_model, body.reranker_model
    library.services.imports.refuse_model_folders(*names)
    return library.configure(**body.model_dump(exclude_unset=True))


@router.post("/pause", status_code=204)
def pause(request: Request, library: UserLibrary) -> None:
    """Hold background work in every process. A few files at a time are still made searchable."""
    _require_owner(request, "A pause holds for every user, so only {} may begin one.")
    library.pause()


@router.post("/resume", status_code=204)
def resume(request: Request, library: UserLibrary) -> None:
    _require_owner(request, "A pause holds for every user, so only {} may end it.")
    library.resume()


@router.post("/session", status_code=204)
def sign_in(request: Request, body: SignInRequest) -> Response:
    response = Response(status_code=204)
    is_valid = auth.set_token_cookie(request, response, body.token.strip())
    return response if is_valid else auth.unauthorized_response()


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response) -> None:
    auth.clear_token_cookies(request, response)


def _require_owner(request: Request, refusal: str) -> None:
    if not _may_configure(request):
        raise HTTPException(403, refusal.format(repr(request.app.state.library.user_id)))


def _may_configure(request: Request) -> bool:
    token, owner = auth.token_of(request), request.app.state.library.user_id
    return token is None or (token.user_id == owner and not token.read_only)
