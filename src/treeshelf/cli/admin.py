"""The commands that look after a library: its status, pausing, settings, tokens and checks."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from treeshelf.cli.arguments import open_library, select_documents
from treeshelf.cli.jobs import describe_stage, wait_with_progress
from treeshelf.cli.output import (
    Json,
    pluralize,
    print_json,
    print_line,
    print_list,
    print_table,
    warn,
)
from treeshelf.errors import InvalidRequestError, NotFoundError, TreeshelfError
from treeshelf.types import Token

if TYPE_CHECKING:
    from treeshelf.library import Library
    from treeshelf.services.diagnostics import CheckResult

token_app = typer.Typer(no_args_is_help=True, help="Make, list and revoke access tokens.")

_STATUS_STYLES = {"ok": "green", "off": "dim", "failed": "bold red"}


def status(context: typer.Context, json: Json = False) -> None:
    """Show what the library holds, how far its background work is, and what failed."""
    with open_library(context) as library:
        stats, location, progress = library.stats(), library.location, library.progress()
        failed = [each for each in select_documents(library, problems=True) if each.error]
        model = library.settings().embedding_model
    if json:
        print_json({"location": location, **asdict(stats), **asdict(progress)})
        return
    sizes = (pluralize(stats.pages, "page"), f"{stats.size_bytes / 1e6:,.1f} MB")
    lines = {
        "Library": location,
        "Documents": f"{stats.documents:,} ({', '.join(sizes)})",
        "Tree": f"{pluralize(stats.sections, 'section')}, {pluralize(stats.passages, 'passage')}",
        "Embedded": f"{stats.embedded_share:.0%} with {model}",
        "Edited": f"{stats.edited_share:.1%}, {pluralize(stats.conflicts, 'open conflict')}",
    }
    if progress.paused:
        lines["Paused"] = "Background work waits for `treeshelf resume`."
    lines.update(map(describe_stage, progress.stages))
    if stats.trashed:
        lines["Trash"] = pluralize(stats.trashed, "document")
    for name, value in lines.items():
        print_line((f"{name:<11}", "bold"), value)
    for document in failed:
        print_line((f"{'Failed':<11}", "bold red"), f"{document.library_path}: {document.error}")


def pause(context: typer.Context) -> None:
    """Hold background work in every process, until `resume`."""
    with open_library(context) as library:
        library.pause()
    print_line("Background work is paused. Files that you add are still made searchable.")


def resume(context: typer.Context) -> None:
    """Let background work go on after `pause`."""
    with open_library(context) as library:
        library.resume()
        has_work = bool(library.progress().stages)
    advice = " A running `serve` or `worker` goes on with it; otherwise start one."
    print_line(f"Background work is no longer paused.{advice if has_work else ''}")


def settings(
    context: typer.Context,
    changes: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
    json: Json = False,
) -> None:
    """Show or change the library's settings. Documents are cut or embedded again as needed."""
    if malformed := [change for change in changes or () if "=" not in change]:
        raise InvalidRequestError(f"{malformed[0]!r} has no value. Write NAME=VALUE.")
    with open_library(context, create=bool(changes)) as library:
        if changes:
            pairs = (change.split("=", 1) for change in changes)
            job = library.configure(**{name: value or None for name, value in pairs})
            wait_with_progress(library, job)
        current = library.settings()
    if json:
        print_json(current)
    else:
        print_table(
            ("NAME", "VALUE"), ((k, _format_setting(v)) for k, v in asdict(current).items())
        )


def _format_setting(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return ",".join(value)
    return "" if value is None else str(value)


@token_app.command("create")
def create_token(
    context: typer.Context,
    user: Annotated[str, typer.Argument(help="`default` owns what was added with no --user.")],
    read_only: Annotated[
        bool, typer.Option("--read-only", help="For sharing: read, search and ask only.")
    ] = False,
) -> None:
    """Print a new token, for a program or another person."""
    with open_library(context, create=True) as library:
        print(library.as_user(user).create_token(read_only=read_only))
    warn("Keep it now: it is stored hashed, and cannot be shown again.")


@token_app.command("list")
def list_tokens(context: typer.Context, json: Json = False) -> None:
    """List the tokens. A token's id is the part of it between the underscores."""
    with open_library(context) as library:
        tokens = library.tokens()
    print_list(tokens, ("ID", "MADE", "ACCESS", "USER"), _token_row, json=json)


def _token_row(token: Token) -> tuple[str, ...]:
    made = time.strftime("%Y-%m-%d", time.localtime(token.created_at))
    access = "revoked" if token.revoked_at else "read" if token.read_only else "write"
    return token.id, made, access, token.user_id


@token_app.command("revoke")
def revoke_token(
    context: typer.Context, token_id: Annotated[str, typer.Argument(metavar="ID")]
) -> None:
    """Revoke a token, at once and on every server."""
    with open_library(context) as library:
        library.revoke_token(token_id)
    print_line(f"Revoked {token_id}.")


def doctor(
    context: typer.Context,
    repair: Annotated[
        bool, typer.Option("--repair", help="Repair the library and rebuild its indexes.")
    ] = False,
    json: Json = False,
) -> None:
    """Check the configuration, the library, the models, OCR and providers.

    It downloads the local models that are missing, and makes one small call to each hosted model.
    """
    results = []
    for result in _run_checks(context, repair=repair):
        results.append(result)
        if not json:
            status = (f"{result.status:<8}", _STATUS_STYLES[result.status])
            print_line(status, (f"{result.check:<21}", "bold"), result.detail)
    if json:
        print_json(results)
    if any(result.status == "failed" for result in results):
        raise typer.Exit(1)


def _run_checks(context: typer.Context, *, repair: bool) -> Iterator["CheckResult"]:
    from treeshelf.config import config_file, load_config
    from treeshelf.services.diagnostics import CheckResult, check_models
    from treeshelf.settings import Settings

    try:
        config, file = load_config(), config_file()
    except TreeshelfError as error:
        yield CheckResult("Configuration", "failed", str(error))
        return
    yield CheckResult("Configuration", "ok", f"{file}{'' if file.exists() else ' (not there)'}")
    try:
        with open_library(context) as library:
            yield from _check_library(library, repair=repair)
            settings = library.settings()
    except NotFoundError as error:  # Before the first import, the default library is not there.
        yield CheckResult("Library", "failed" if context.obj.library else "off", str(error))
        settings = Settings()
    except TreeshelfError as error:
        yield CheckResult("Library", "failed", str(error))
        return
    yield from check_models(settings, config)


def _check_library(library: "Library", *, repair: bool) -> Iterator["CheckResult"]:
    from treeshelf.services.diagnostics import CheckResult

    outcome = " It was repaired." if repair else " `treeshelf doctor --repair` repairs it."
    for defect in (defects := library.check(repair=repair)):
        detail = defect.message + (outcome if defect.repairable else "")
        yield CheckResult("Integrity", "ok" if repair and defect.repairable else "failed", detail)
    if not defects:
        yield CheckResult("Integrity", "ok", "The database, trees and originals agree")
    size = pluralize(library.stats().documents, "document")
    yield CheckResult("Library", "ok", f"{library.location}, {size}")
