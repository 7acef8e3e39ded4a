"""The library's figures and settings."""

import re
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, Request

from treeshelf.core.documents import Stats
from treeshelf.core.errors import InvalidRequestError
from treeshelf.core.jobs import Job
from treeshelf.core.settings import OcrEngine, Settings
from treeshelf.formats import SUFFIXES
from treeshelf.server.bodies import Body
from treeshelf.server.caller import CallersLibrary

router = APIRouter(tags=["status"])

_MODEL_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*|[a-z]{2,}:\w[\w./:-]*", re.ASCII)


@dataclass(frozen=True, slots=True)
class Status:
    version: str
    user_id: str
    stats: Stats
    suffixes: list[str]  # of the files that a folder import picks up


class SettingsChange(Body):
    passage_tokens: int | None = None
    overlap: float | None = None
    embed: bool | None = None
    embedding_model: str | None = None
    rerank: bool | None = None
    reranker_model: str | None = None
    ocr_engine: OcrEngine | None = None
    ocr_language: str | None = None


@router.get("/status")
def get_status(request: Request, library: CallersLibrary) -> Status:
    return Status(request.app.version, library.user_id, library.stats(), sorted(SUFFIXES))


@router.get("/settings")
def get_settings(library: CallersLibrary) -> Settings:
    return library.settings()


@router.patch("/settings")
def change_settings(library: CallersLibrary, body: SettingsChange) -> Job:
    """Only the fields that are sent change. The job cuts or embeds again what they outdate."""
    current = library.settings()
    for name in {body.embedding_model, body.reranker_model} - {
        current.embedding_model,
        current.reranker_model,
    }:
        if name is not None and (not _MODEL_NAME.fullmatch(name) or Path(name).exists()):
            raise InvalidRequestError(
                "Name a model as `publisher/model` or `provider:model`. "
                "A model in a folder is set with `treeshelf settings`."
            )
    return library.configure(**body.model_dump(exclude_unset=True))
