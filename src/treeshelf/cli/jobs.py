"""Shows an import job: its progress on stderr, and then its outcome."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from treeshelf.cli.arguments import select_documents
from treeshelf.cli.output import console, pluralize, print_json, print_line, warn
from treeshelf.errors import LockedError
from treeshelf.types import HELD, Job, SkippedFile, StageProgress

if TYPE_CHECKING:
    from treeshelf.library import Library


_STAGE_LABELS = {
    "text": ("Reading", "files"),
    "ocr": ("OCR", "pages"),
    "vectors": ("Vectors", "passages"),
    "tables": ("Tables", "pages"),
    "done": ("Done", "files"),
}
_STATE_NOTES = {
    "running": "",
    "waiting": ", waiting for other work",
    "paused": ", paused",
    "stopped": ", and no process is working on it: run `treeshelf worker` or `serve`",
}
_LOG_SECONDS = 5
_MAX_SKIPPED_SHOWN = 10  # This holds for each reason.
_REMEDIES = {
    LockedError.code: " Run `treeshelf reimport {} --password PASSWORD`.",
    HELD: " See `treeshelf editions list {}`.",
}


def finish_import(library: "Library", job: Job, *, json: bool, vectors: bool = True) -> None:
    """Wait for a job and print its outcome. Exits with 1 if a file failed."""
    job = wait_with_progress(library, job, vectors=vectors)
    # Listing many files is slow, so it is skipped when there is nothing to report.
    has_news = json or job.unchanged_count < job.total_files
    ids = frozenset(file.id for file in job.files)
    listed = [*select_documents(library, doc_ids=ids), *library.failed_urls()] if has_news else []
    by_id = {document.id: document for document in listed}
    _print_skipped(job.skipped)
    documents = [(file, by_id[file.id]) for file in job.files if file.id in by_id]
    for file, document in documents:
        if document.error:
            is_url = document.source.type == "url" and not document.chunk_count
            name = document.source.uri if is_url else document.library_path
            remedy = _REMEDIES.get(document.error_code or "", "").format(document.id)
            warn(f"Failed: {name}: {document.error}{remedy}")
        elif not file.unchanged:
            for warning in document.metadata.get("warnings", ()):
                warn(f"Warning: {document.library_path}: {warning}")
            if document.conflict_count:
                conflicts = pluralize(document.conflict_count, "conflict")
                warn(f"{document.library_path}: {conflicts}; see `treeshelf conflicts`.")
    if json:
        print_json([document for _, document in documents])
    else:
        print_line(_summarise(job))
    if job.failure_count:
        raise typer.Exit(1)


def wait_with_progress(library: "Library", job: Job, *, vectors: bool = True) -> Job:
    """Show a live bar in a terminal, and elsewhere a line now and then."""
    try:
        if job.stage != "done":
            job = _wait(library, job, vectors=False)
        if vectors and job.stage == "vectors" and not job.paused:
            is_static = library.services.importer.has_static_vectors()
            warn(
                "Everything is searchable by keyword and meaning. Full vectors now improve that."
                if is_static
                else "Everything is searchable by keyword. Search by meaning needs the vectors."
            )
            warn("Ctrl-C loses nothing: this command again, `worker` or `serve` continues.")
            job = _wait(library, job, vectors=True)
    except KeyboardInterrupt:
        warn("Stopped. What is done is kept; run the command again, or `worker`, to resume.")
        raise
    for notice in job.notices:
        warn(notice)
    return job


def describe_stage(progress: StageProgress) -> tuple[str, str]:
    """Return the stage's label, and how far it is."""
    return _STAGE_LABELS[progress.stage][0], _describe_count(progress) + _STATE_NOTES[
        progress.state
    ]


def _wait(library: "Library", job: Job, *, vectors: bool) -> Job:
    with _progress_bar() if console(stderr=True).is_terminal else _progress_lines() as show:
        return library.wait(job.job_id, vectors=vectors, progress=show)


def _describe_progress(job: Job) -> str:
    return f"{_STAGE_LABELS[job.stage][0]}: {_describe_count(job)}"


def _describe_count(progress: Job | StageProgress) -> str:
    line = f"{progress.done:,} of {progress.total:,} {_STAGE_LABELS[progress.stage][1]}"
    if progress.rate is None or progress.seconds_left is None:
        return line
    minutes, seconds = divmod(max(1, round(progress.seconds_left)), 60)
    hours, minutes = divmod(minutes, 60)
    left = f"{hours} h {minutes} min" if hours else f"{minutes} min {seconds} s"
    return f"{line}, {progress.rate:,.1f} a second, about {left.removeprefix('0 min ')} left"


@contextmanager
def _progress_bar() -> Iterator[Callable[[Job], None]]:
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (BarColumn(24), TextColumn("{task.description}"))
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda job: bar.update(
            task, description=_describe_progress(job), completed=job.done, total=job.total
        )


@contextmanager
def _progress_lines() -> Iterator[Callable[[Job], None]]:
    next_line_at = 0.0

    def show(job: Job) -> None:
        nonlocal next_line_at
        if time.monotonic() >= next_line_at:
            next_line_at = time.monotonic() + _LOG_SECONDS
            warn(_describe_progress(job))

    yield show


def _print_skipped(skipped: Sequence[SkippedFile]) -> None:
    by_reason: dict[str, list[str]] = {}
    for file in skipped:
        by_reason.setdefault(file.reason, []).append(file.path)
    for reason, paths in by_reason.items():
        warn(f"Skipped {len(paths):,}: {reason}")
        for path in paths[:_MAX_SKIPPED_SHOWN]:
            warn(f"  {path}")
        if (more := len(paths) - _MAX_SKIPPED_SHOWN) > 0:
            warn(f"  and {more:,} more; `treeshelf sources --skipped` lists them all.")


def _summarise(job: Job) -> str:
    imported = [file for file in job.files if not file.unchanged and not file.error]
    passages = pluralize(sum(file.chunk_count for file in imported), "passage")
    others = {
        "unchanged": job.unchanged_count,
        "failed": job.failure_count,
        "unsupported": job.unsupported_count,
        "left out": len(job.skipped) - job.unsupported_count,
    }
    rest = "".join(f", {count:,} {word}" for word, count in others.items() if count)
    return f"Imported {pluralize(len(imported), 'document')} ({passages}){rest}."
