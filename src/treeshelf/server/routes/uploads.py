"""The routes that take files. They have a router of their own, for its larger body limit."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from treeshelf.errors import InvalidRequestError
from treeshelf.server.auth import UserLibrary
from treeshelf.server.routes.imports import ImportQuery
from treeshelf.services.uploads import BatchFile, BatchResult, upload_path
from treeshelf.types import Document, IfExists

router = APIRouter(tags=["uploads"])

Password = Annotated[str | None, Form(description="In the form, since URLs are logged.")]


@router.post("/documents/upload")
def upload(
    library: UserLibrary,
    options: ImportQuery,
    file: UploadFile,
    password: Password = None,
    library_path: str | None = None,
    if_exists: IfExists = "keep_both",
    wait: bool = True,
) -> Document:
    """`library_path` is the document's path, or its folder."""
    options["password"] = password
    path = upload_path(file.filename or "", library_path)
    job = library.upload([(path, file.file)], if_exists=if_exists, **options)
    return library.services.imports.document(library.user_id, job.job_id, wait=wait)


@router.post("/documents/upload-batch")
def upload_batch(
    library: UserLibrary,
    options: ImportQuery,
    files: list[UploadFile],
    relative_paths: Annotated[list[str] | None, Form()] = None,
    password: Password = None,
    if_exists: IfExists = "keep_both",
    wait: bool = True,
    bulk: bool = False,
) -> BatchResult:
    """The form has `files` and optional `relative_paths`. Send a few dozen files at a time.

    Set `bulk` on each part of a large upload, so that smaller imports go before it.
    """
    paths = relative_paths or [""] * len(files)
    if len(paths) != len(files):
        raise InvalidRequestError(
            f"The form has {len(files)} `files` and {len(paths)} `relative_paths`. "
            "Send one path for each file, or none at all."
        )
    batch = [BatchFile(f.filename or "", p, f.file) for f, p in zip(files, paths, strict=True)]
    request = library.services.imports.request(options | {"password": password}, if_exists)
    request = replace(request, is_bulk=bulk)
    return library.services.uploads.batch(library.user_id, batch, request, wait=wait)


@router.post("/documents/{doc_id}/editions")
def upload_edition(
    library: UserLibrary,
    options: ImportQuery,
    doc_id: str,
    file: UploadFile,
    password: Password = None,
    wait: bool = True,
) -> Document:
    """Upload a new edition of a document from any source."""
    options["password"] = password
    filename = file.filename or library.document(doc_id).filename
    job = library.upload_edition(doc_id, filename, file.file, **options)
    if wait:
        library.wait(job.job_id, vectors=False)
    return library.document(doc_id)


@router.post("/sources/voice")
def add_recording(
    library: UserLibrary,
    options: ImportQuery,
    file: UploadFile,
    title: Annotated[str | None, Form()] = None,
    library_path: Annotated[str | None, Form()] = None,
    if_exists: IfExists = "keep_both",
    wait: bool = True,
) -> Document:
    return library.add_recording(
        file.file, title=title, library_path=library_path, if_exists=if_exists, wait=wait, **options
    )
