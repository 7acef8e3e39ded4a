"""Bringing documents in, and the settings that decide how they are read."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypedDict, Unpack

import msgspec

from treeshelf.core.documents import Document
from treeshelf.core.errors import InvalidRequestError
from treeshelf.core.jobs import Job
from treeshelf.core.paths import clean_path
from treeshelf.core.settings import ImportOptions, OcrEngine, Settings
from treeshelf.core.sources import Listing, SourceItem
from treeshelf.formats import SUFFIXES
from treeshelf.ingest.describing import PAGE_IMAGE_FORMATS
from treeshelf.ingest.importer import queue_outdated
from treeshelf.library.base import Base
from treeshelf.sources import local
from treeshelf.store import documents, jobs, pages, settings


class Options(TypedDict, total=False):
    """How to import. `None`, or leaving one out, means the library's setting."""

    embed: bool | None
    ocr: bool
    force_ocr: bool
    ocr_engine: OcrEngine | None
    ocr_language: str | None
    password: str | None
    passage_tokens: int | None
    overlap: float | None


class Importing(Base):
    def add(self, source: str | Path, **options: Unpack[Options]) -> list[Document]:
        """Import a file, folder or URL, and return its documents when they are indexed.

        Failed files are returned too, with `error` set. A source that was added before keeps its
        id and its edits, and costs nothing if it is unchanged.
        """
        chosen = self._import_options(options)
        importer = self._wiring.importer
        job_id = importer.submit(self.user_id, self._listing([source]), chosen)
        importer.wait(self.user_id, job_id, embed=chosen.embed)
        with self._wiring.store.read() as tx:
            return [row.public() for row in jobs.document_rows(tx, job_id)]

    def submit(self, *sources: str | Path, **options: Unpack[Options]) -> Job:
        """Like `add`, but return at once. The import goes on while the library is open."""
        chosen = self._import_options(options)
        return self.job(self._wiring.importer.submit(self.user_id, self._listing(sources), chosen))

    def upload(self, files: Iterable[tuple[str, IO[bytes]]], **options: Unpack[Options]) -> Job:
        """Like `submit`, for pairs of library path and content. The same path is a new edition."""
        chosen, wiring = self._import_options(options), self._wiring
        items, staged = [], []
        with ExitStack() as copies:
            for library_path, stream in files:
                path = clean_path(library_path)
                copy = wiring.store.originals.stage(stream, wiring.config.limits.file_mb)
                staged.append(kept := copies.enter_context(copy))
                items.append(SourceItem("upload", path, path, None, kept.size, kept.content_hash))
            job_id = wiring.importer.submit(self.user_id, Listing(items), chosen, staged=staged)
        return self.job(job_id)

    def reimport(
        self,
        doc_id: str,
        *,
        ocr_pages: Sequence[int] = (),
        **options: Unpack[Options],
    ) -> Job:
        """Read a document's stored original again with other options. Edits are kept.

        `ocr_pages` forces OCR on those pages. `force_ocr=False` goes back to the text layer.
        """
        given: dict[str, Any] = {k: value for k, value in options.items() if value is not None}
        with self._wiring.store.write() as tx:
            document = self._own(tx, doc_id)
            forced = {*document.options.ocr_pages, *ocr_pages}
            if (
                ocr_pages or given.get("force_ocr")
            ) and document.doc_format not in PAGE_IMAGE_FORMATS:
                raise InvalidRequestError("Only PDFs and images have pages to OCR.")
            if wrong := [page for page in ocr_pages if not 1 <= page <= document.page_count]:
                raise InvalidRequestError(
                    f"There is no page {wrong[0]}. Give pages from 1 to {document.page_count}."
                )
            if given.get("force_ocr") is False and (
                document.options.force_ocr or document.options.ocr_pages
            ):
                forced = set(ocr_pages)
                pages.forget_ocr(tx, doc_id)
            chosen = replace(document.options, ocr_pages=tuple(sorted(forced)), **given)
            documents.change(tx, doc_id, options=chosen)
            job_id = queue_outdated(tx, self.user_id, [self._own(tx, doc_id)])
        self._wiring.importer.begin(job_id)
        return self.job(job_id)

    def job(self, job_id: str) -> Job:
        """A job's progress, file by file."""
        return self._wiring.importer.progress.job(self.user_id, job_id)

    def wait(
        self, job_id: str, *, vectors: bool = True, progress: Callable[[Job], None] | None = None
    ) -> Job:
        """Return when a job is done or, with `vectors=False`, when its text is searchable."""
        self.job(job_id)
        self._wiring.importer.wait(self.user_id, job_id, embed=vectors, report=progress)
        return self.job(job_id)

    def settings(self) -> Settings:
        """The settings that are stored in the library. They hold for all its users."""
        with self._wiring.store.read() as tx:
            return settings.load(tx)

    def configure(self, **changes: Any) -> Job:
        """Change `Settings` by name. The job cuts or embeds again what that outdates."""
        before = self.settings()
        after = _changed(before, changes)
        if after.embedding_model != before.embedding_model:  # fail now, not in the background
            self._wiring.models.embedder(after.embedding_model).embed_query("test")
        if after.reranker_model != before.reranker_model:
            self._wiring.models.reranker(after.reranker_model)
        with self._wiring.store.write() as tx:
            settings.save(tx, {name: getattr(after, name) for name in changes})
            rows = [row for row in documents.shelved(tx) if not row.error or row.content_hash]
            job_id = queue_outdated(tx, self.user_id, rows)
        self._wiring.importer.begin(job_id)
        return self.job(job_id)

    def start(self) -> None:
        """Run every queued import in the background until the library is closed."""
        self._wiring.importer.start()

    def _import_options(self, options: Options) -> ImportOptions:
        given: dict[str, Any] = {k: value for k, value in options.items() if value is not None}
        if unknown := set(options) - set(Options.__annotations__):
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        return ImportOptions(**{"embed": self.settings().embed} | given)

    def _listing(self, sources: Sequence[str | Path]) -> Listing:
        found = [local.list_path(each, SUFFIXES, self._wiring.store.location) for each in sources]
        return Listing(
            [item for listing in found for item in listing.items],
            sum(listing.unsupported for listing in found),
            [problem for listing in found for problem in listing.problems],
        )


def _changed(current: Settings, changes: dict[str, Any]) -> Settings:
    values = msgspec.to_builtins(current)
    if unknown := sorted(set(changes) - set(values)):
        raise InvalidRequestError(f"{unknown[0]!r} is no setting. They are: {', '.join(values)}.")
    try:
        return msgspec.convert(values | changes, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidRequestError(f"The settings were not changed. {error}") from None
