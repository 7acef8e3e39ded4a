"""Importing from URLs, pasted text and Google Drive, following sources, and import jobs.

No request names a path on the server. That is why a Drive service account, whose key is a file, is
set up at the command line.
"""

from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import APIRouter, Depends

from treeshelf.providers.speech import NO_TRANSCRIBER
from treeshelf.server.auth import UserLibrary
from treeshelf.server.routes import RequestBody
from treeshelf.types import (
    Corrections,
    Document,
    DriveEntry,
    DriveStatus,
    IfExists,
    ImportArguments,
    Job,
    OcrEngine,
    Progress,
    SkippedFile,
    SourceFolder,
)

router = APIRouter(tags=["imports"])


async def _import_query(
    embed: bool | None = None,
    ocr: bool = True,
    force_ocr: bool = False,
    ocr_engine: OcrEngine | None = None,
    ocr_language: str | None = None,
    encoding: str | None = None,
    passage_tokens: int | None = None,
    overlap: float | None = None,
) -> ImportArguments:
    return ImportArguments(
        embed=embed,
        ocr=ocr,
        force_ocr=force_ocr,
        ocr_engine=ocr_engine,
        ocr_language=ocr_language,
        encoding=encoding,
        passage_tokens=passage_tokens,
        overlap=overlap,
    )


ImportQuery = Annotated[ImportArguments, Depends(_import_query)]


class UrlRequest(RequestBody):
    url: str
    library_path: str | None = None
    password: str | None = None  # It opens a locked PDF.


class PasteRequest(RequestBody):
    text: str
    title: str | None = None
    library_path: str | None = None


class Reimport(RequestBody):
    embed: bool | None = None
    ocr: bool | None = None
    force_ocr: bool | None = None
    ocr_pages: tuple[int, ...] = ()
    ocr_engine: OcrEngine | None = None
    ocr_language: str | None = None
    encoding: str | None = None
    password: str | None = None
    passage_tokens: int | None = None
    overlap: float | None = None


class RetryRequest(RequestBody):
    password: str | None = None


class DriveImportRequest(RequestBody):
    ids: list[str]


@dataclass(frozen=True, slots=True)
class SourceOverview:
    folders: list[SourceFolder]
    failed_urls: list[Document]
    transcriber: str | None
    transcriber_remedy: str | None  # It says how to get a transcriber, if there is none.


@dataclass(frozen=True, slots=True)
class DriveSignInUrl:
    url: str


@router.get("/sources")
def get_sources(library: UserLibrary) -> SourceOverview:
    """Each document's own source and state are on the document."""
    transcriber = library.transcriber()
    remedy = None if transcriber else NO_TRANSCRIBER
    return SourceOverview(library.source_folders(), library.failed_urls(), transcriber, remedy)


@router.post("/sources/url")
def add_url(
    library: UserLibrary,
    options: ImportQuery,
    body: UrlRequest,
    if_exists: IfExists = "keep_both",
    wait: bool = True,
) -> Document:
    """If the download fails, `error` is set, and the address is among the `failed_urls`."""
    return library.add_url(**body.model_dump(), if_exists=if_exists, wait=wait, **options)


@router.post("/sources/paste")
def add_text(
    library: UserLibrary,
    options: ImportQuery,
    body: PasteRequest,
    if_exists: IfExists = "keep_both",
    wait: bool = True,
) -> Document:
    return library.add_text(**body.model_dump(), if_exists=if_exists, wait=wait, **options)


@router.post("/sources/sync")
def sync_sources(library: UserLibrary) -> Job:
    return library.sync()


@router.post("/sources/{source_id}/refresh")
def refresh_source(library: UserLibrary, source_id: str) -> Job:
    """The id is a document's or a source folder's."""
    return library.refresh(source_id)


@router.get("/sources/{folder_id}/skipped")
def list_skipped(library: UserLibrary, folder_id: str) -> list[SkippedFile]:
    return library.skipped_files(folder_id)


@router.post("/sources/{folder_id}/corrections/save")
def save_corrections(library: UserLibrary, folder_id: str) -> Corrections:
    """Write the edits of a local folder's documents to `.treeshelf-corrections` in it."""
    return library.save_corrections(
        library.services.sources.local_folder(library.user_id, folder_id)
    )


@router.post("/sources/{folder_id}/corrections/apply")
def apply_corrections(library: UserLibrary, folder_id: str) -> Corrections:
    """Apply the `.treeshelf-corrections` of a local folder."""
    return library.apply_corrections(
        library.services.sources.local_folder(library.user_id, folder_id)
    )


@router.delete("/sources/{folder_id}", status_code=204)
def forget_folder(library: UserLibrary, folder_id: str) -> None:
    """Its documents stay."""
    library.forget_folder(folder_id)


@router.post("/documents/{doc_id}/reimport")
def reimport(library: UserLibrary, doc_id: str, body: Reimport) -> Job:
    """Read the stored original again with other options, keeping the edits."""
    return library.reimport(doc_id, **body.model_dump())


@router.post("/documents/{doc_id}/retry")
def retry(library: UserLibrary, doc_id: str, body: RetryRequest | None = None) -> Job:
    """Import a failed document or URL again, or unlock a PDF. A wrong password is a 422."""
    return library.retry(doc_id, password=body.password if body else None)


@router.get("/progress")
def get_progress(library: UserLibrary) -> Progress:
    """How far each stage of background work is, and whether it is paused."""
    return library.progress()


@router.get("/jobs")
def list_jobs(library: UserLibrary) -> list[Job]:
    """Those with work left, oldest first and without their `files`."""
    return [replace(job, files=[]) for job in library.jobs()]


@router.get("/jobs/{job_id}")
def get_job(library: UserLibrary, job_id: str) -> Job:
    return library.job(job_id)


@router.get("/drive")
def get_drive(library: UserLibrary) -> DriveStatus:
    return library.drive_status()


@router.post("/drive/sign-in")
def sign_in_to_drive(library: UserLibrary) -> DriveSignInUrl:
    """Open `url` in a browser on the server's machine."""
    return DriveSignInUrl(library.drive_sign_in())


@router.delete("/drive/sign-in", status_code=204)
def sign_out_of_drive(library: UserLibrary) -> None:
    """The documents stay."""
    library.drive_sign_out()


@router.get("/drive/files")
def list_drive_files(library: UserLibrary, folder_id: str | None = None) -> list[DriveEntry]:
    """With no folder named, the drives."""
    return library.drive_files(folder_id)


@router.post("/drive/import")
def import_from_drive(library: UserLibrary, options: ImportQuery, body: DriveImportRequest) -> Job:
    """Ids or links of files and folders. It answers once the folders are listed."""
    return library.drive_import(*body.ids, **options)
