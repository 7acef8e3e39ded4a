"""The commands for sources that are followed: `sync`, `sources`, `forget` and `drive`."""

import os
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from treeshelf.cli.arguments import find_document, open_library, select_documents
from treeshelf.cli.imports import Embed, Ocr
from treeshelf.cli.jobs import finish_import
from treeshelf.cli.output import (
    Json,
    format_time,
    pluralize,
    print_json,
    print_line,
    print_list,
    print_result,
    print_table,
    warn,
)
from treeshelf.errors import InvalidRequestError, NotFoundError, SourceError

if TYPE_CHECKING:
    from treeshelf.library import Library
    from treeshelf.types import Document, DriveEntry, SourceFolder

drive_app = typer.Typer(no_args_is_help=True, help="Sign in to Google Drive, and import from it.")

_POLL_SECONDS = 0.2


def sync(
    context: typer.Context,
    source: Annotated[
        str | None,
        typer.Argument(metavar="[SOURCE]", help="One source folder or document. Default: all."),
    ] = None,
    json: Json = False,
) -> None:
    """Refresh folders, files, URLs and Google Drive, keeping your edits."""
    with open_library(context) as library:
        source_id = _find_source_id(library, source) if source else None
        job = library.refresh(source_id) if source_id else library.sync()
        finish_import(library, job, json=json)
        if any(f.error for f in library.source_folders() if source_id in (None, f.id)):
            raise typer.Exit(1)


def list_sources(
    context: typer.Context,
    skipped: Annotated[
        bool, typer.Option("--skipped", help="List the folders' skipped files instead.")
    ] = False,
    json: Json = False,
) -> None:
    """List the folders that `sync` follows, the sources outside them, and failed files."""
    with open_library(context) as library:
        folders, documents = library.source_folders(), library.single_sources()
        with_problems = select_documents(library, problems=True)
        documents += [d for d in with_problems if d.error and d not in documents]
        files = [file for f in folders if skipped for file in library.skipped_files(f.id)]
    if json:
        print_json(files if skipped else {"folders": folders, "documents": documents})
    elif skipped:
        print_table(("FILE", "REASON"), ((file.path, file.reason) for file in files))
    else:
        rows = [*map(_folder_row, folders), *map(_document_row, documents)]
        print_table(("ID", "TYPE", "STATE", "IMPORTED", "ADDRESS"), rows)


def forget(
    context: typer.Context,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="An id, a path or a name.")],
) -> None:
    """Stop following a source folder. Its documents stay."""
    with open_library(context) as library:
        if (found := _find_folder(library.source_folders(), folder)) is None:
            raise NotFoundError(f"No source folder is {folder!r}. `treeshelf sources` lists them.")
        library.forget_folder(found.id)
    print_line(
        f"Forgot {found.library_path}, and kept {pluralize(found.document_count, 'document')}."
    )


def _find_source_id(library: "Library", name: str) -> str:
    if folder := _find_folder(library.source_folders(), name):
        return folder.id
    found = library.services.sources.find_by_address(library.user_id, [name, _real_path(name)])
    return found or find_document(library, name, library.failed_urls()).id


def _find_folder(folders: Sequence["SourceFolder"], name: str) -> "SourceFolder | None":
    found = [f for f in folders if name in (f.id, f.uri) or f.uri == _real_path(name)]
    found = found or [f for f in folders if f.library_path == name]
    if len(found) > 1:
        suggestions = "".join(f"\n  {folder.id}  {folder.uri}" for folder in found)
        raise InvalidRequestError(
            f"{len(found)} folders are called {name!r}. Give an id:{suggestions}"
        )
    return next(iter(found), None)


def _real_path(name: str) -> str:
    return os.path.realpath(os.path.expanduser(name))  # noqa: PTH111 - `Path` may raise.


def _folder_row(folder: "SourceFolder") -> tuple[str, ...]:
    address = _address(folder.type, folder.uri, folder.library_path)
    skipped = f", {folder.skipped_count:,} skipped" if folder.skipped_count else ""
    address += f" ({pluralize(folder.document_count, 'document')}{skipped})"
    description = f"{address}: {folder.error}" if folder.error else address
    return folder.id, folder.type, folder.state, format_time(folder.synced_at), description


def _document_row(document: "Document") -> tuple[str, ...]:
    source = document.source
    address = _address(source.type, source.uri, document.library_path)
    description = f"{address}: {document.error}" if document.error else address
    return document.id, source.type, source.state, format_time(source.imported_at), description


def _address(kind: str, uri: str, library_path: str) -> str:
    """A Drive source shows its library path, since its id tells a person nothing."""
    return library_path if kind == "google-drive" else uri


@drive_app.command("sign-in")
def drive_sign_in(
    context: typer.Context,
    service_account: Annotated[
        str | None, typer.Option(metavar="KEY", help="Use this JSON key, and no browser.")
    ] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="Whom the service account acts as.")
    ] = None,
    browser: Annotated[
        bool, typer.Option("--browser/--no-browser", help="Open the sign-in page.")
    ] = True,
) -> None:
    """Let Treeshelf read your Drive."""
    if subject and not service_account:
        raise InvalidRequestError("--subject is for a service account. Add --service-account KEY.")
    with open_library(context, create=True) as library:
        if service_account:
            library.drive_service_account(service_account, subject=subject)
        else:
            _wait_for_consent(library, browser=browser)
        outcome = library.drive_status()
    if outcome.detail:
        raise SourceError(outcome.detail)
    print_line(f"Signed in as {outcome.account}.")


@drive_app.command("sign-out")
def drive_sign_out(context: typer.Context) -> None:
    """Delete the stored sign-in. The documents stay."""
    with open_library(context) as library:
        library.drive_sign_out()
    print_line("Signed out.")


@drive_app.command("status")
def drive_status(context: typer.Context, json: Json = False) -> None:
    """Show who is signed in."""
    with open_library(context) as library:
        found = library.drive_status()
    account = f"Signed in as {found.account}." if found.account else "Signed out."
    print_result(found, found.detail or account, json=json)


@drive_app.command("list")
def drive_list(
    context: typer.Context,
    folder: Annotated[
        str | None, typer.Argument(metavar="[FOLDER]", help="An id or a link. Default: the drives.")
    ] = None,
    json: Json = False,
) -> None:
    """List a Drive folder, with the ids to add."""
    with open_library(context) as library:
        entries = library.drive_files(folder)
    print_list(entries, ("ID", "KIND", "NAME"), _drive_row, json=json)


@drive_app.command("add")
def drive_add(
    context: typer.Context,
    ids: Annotated[
        list[str], typer.Argument(metavar="ID...", help="Ids or links of files and folders.")
    ],
    embed: Embed = None,
    ocr: Ocr = True,
    json: Json = False,
) -> None:
    """Import from Drive. `sync` follows it from then on."""
    with open_library(context, create=True) as library:
        job = library.drive_import(*ids, embed=embed, ocr=ocr)
        finish_import(library, job, json=json, vectors=embed is not False)
        # A folder that cannot be listed gets an error, and gives its job a notice from the start.
        folders = library.source_folders() if job.notices else []
        if any(folder.error for folder in folders if folder.type == "google-drive"):
            raise typer.Exit(1)


def _wait_for_consent(library: "Library", *, browser: bool) -> None:
    url = library.drive_sign_in()
    warn(f"Open this address in a browser on this machine:\n{url}")
    if browser:
        import webbrowser

        webbrowser.open(url)
    while library.drive_status().state == "signing_in":
        time.sleep(_POLL_SECONDS)


def _drive_row(entry: "DriveEntry") -> tuple[str, ...]:
    kind = "folder" if entry.is_folder else "file" if entry.supported else "unsupported"
    return entry.id, kind, entry.name
