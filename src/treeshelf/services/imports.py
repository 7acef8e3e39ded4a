"""Import jobs: starting them with the right options, and following their progress."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import msgspec

from treeshelf import formats
from treeshelf.errors import InvalidRequestError, LockedError, ModelError
from treeshelf.ingest import recipes
from treeshelf.ingest.importer import Importer, queue_outdated
from treeshelf.ingest.intake import ImportRequest
from treeshelf.ingest.syncer import Syncer, build_import_options
from treeshelf.providers.models import Models, choose_static_model
from treeshelf.settings import Settings
from treeshelf.storage import documents, jobs, model_results, settings
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.types import Document, IfExists, ImportArguments, Job

_MODEL_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*|[a-z]{2,}:\w[\w./:-]*", re.ASCII)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImportService:
    store: Store
    importer: Importer
    syncer: Syncer
    models: Models

    def request(self, options: ImportArguments, if_exists: IfExists = "keep_both") -> ImportRequest:
        """A caller's options, completed from the library's settings."""
        if if_exists not in get_args(IfExists):
            raise InvalidRequestError(
                f"if_exists is {if_exists!r}. Give 'keep_both', 'replace' or 'error'."
            )
        chosen = build_import_options(storable_options(options), self.settings())
        chosen = replace(chosen, hosted_ocr=chosen.ocr_engine == recipes.HOSTED_OCR_ENGINE)
        return ImportRequest(chosen, password=options.get("password"), if_exists=if_exists)

    def unfinished_jobs(self, owner: str) -> list[Job]:
        with self.store.read() as tx:
            job_ids = jobs.list_unfinished(tx, owner)
        return [self.importer.job(owner, job_id) for job_id in job_ids]

    def wait(
        self, owner: str, job_id: str, embed: bool, report: Callable[[Job], None] | None
    ) -> Job:
        self.importer.job(owner, job_id)  # It raises for another user's job.
        self.importer.wait(owner, job_id, embed=embed, report=report)
        job = self.importer.job(owner, job_id)
        held = self.importer.progress.describe_pause(owner, job_id)
        return replace(job, notices=[*job.notices, held]) if held else job

    def finish(self, owner: str, job_id: str, *, embed: bool) -> list[Document]:
        self.importer.wait(owner, job_id, embed=embed)
        if held := self.importer.progress.describe_pause(owner, job_id):
            log.warning("%s", held)
        return self.documents(job_id)

    def documents(self, job_id: str) -> list[Document]:
        with self.store.read() as tx:
            return [row.to_public() for row in jobs.list_documents(tx, job_id)]

    def document(self, owner: str, job_id: str, *, wait: bool) -> Document:
        """The document of a job for one file. For a library's export, it is the first of them."""
        if wait:
            self.importer.wait(owner, job_id, embed=False)
            self.importer.embed_changes(self.document(owner, job_id, wait=False).id)
        if not (imported := self.documents(job_id)):
            raise InvalidRequestError(
                "The file left no document: it is an export whose documents you removed, or an "
                "empty one. Look in the trash."
            )
        return imported[0]

    def retry(self, owner: str, doc_id: str, password: str | None) -> Job:
        with self.store.read() as tx:
            document = documents.get(tx, owner, doc_id)
        is_locked = bool(password) or document.error_code == LockedError.code
        if document.is_uploaded or (is_locked and document.incoming_hash):
            return self.reimport(owner, doc_id, (), {"password": password})
        return self.importer.job(owner, self.syncer.refresh_document(document, password))

    def reimport(
        self, owner: str, doc_id: str, ocr_pages: Sequence[int], options: ImportArguments
    ) -> Job:
        given = storable_options(options)
        with self.store.read() as tx:
            document = documents.get(tx, owner, doc_id)
        if password := options.get("password"):
            self.importer.unlock(document, password)
        with self.store.write() as tx:
            document = documents.get(tx, owner, doc_id)
            if ocr_pages or given.get("force_ocr"):
                _check_ocr_pages(document, ocr_pages)
            earlier = document.options
            forced = {*earlier.ocr_pages, *ocr_pages}
            if given.get("force_ocr") is False and (earlier.force_ocr or earlier.ocr_pages):
                forced = set(ocr_pages)
                model_results.delete_ocr(tx, doc_id)
            chosen = replace(earlier, ocr_pages=tuple(sorted(forced)), **given)
            current = settings.load(tx)
            columns = recipes.delete_incomplete_ocr(tx, document, current)
            if given.get("ocr_engine") == recipes.HOSTED_OCR_ENGINE:
                columns |= recipes.delete_local_ocr(tx, document, chosen, current)
                is_due = bool(columns) or not recipes.is_current(document, chosen, current)
                chosen = replace(chosen, hosted_ocr=is_due)
            documents.change(tx, doc_id, options=chosen, **columns)
            job_id = queue_outdated(tx, owner, [documents.get(tx, owner, doc_id)])
        self.importer.start_job(job_id)
        return self.importer.job(owner, job_id)

    def settings(self) -> Settings:
        with self.store.read() as tx:
            return settings.load(tx)

    def refuse_model_folders(self, *names: str | None) -> None:
        """Raise if a new model's name could be a path, which a remote caller may not choose."""
        current = self.settings()
        known = current.embedding_model, current.static_model, current.reranker_model
        for name in set(names) - {*known, "auto", "none"}:
            if name is not None and (not _MODEL_NAME.fullmatch(name) or Path(name).exists()):
                raise InvalidRequestError(
                    "Name a model as `publisher/model` or `provider:model`. "
                    "A model in a folder is set with `treeshelf settings`."
                )

    def change_settings(self, owner: str, changes: dict[str, Any]) -> Job:
        """The job imports again what the new settings outdate."""
        before = self.settings()
        after = _changed(before, changes)
        # A model that cannot be loaded must fail now, and not later in the background.
        if after.embedding_model != before.embedding_model:
            self.models.embedder(after.embedding_model).embed_query("test")
        old, new = (choose_static_model(s.static_model, s.embedding_model) for s in (before, after))
        if new and new != old:
            try:
                self.models.static_embedder(new)
            except ModelError:
                if after.static_model != "auto":  # A model that gives no table can still embed.
                    raise
        if after.reranker_model != before.reranker_model:
            self.models.reranker(after.reranker_model)
        with self.store.write() as tx:
            settings.save(tx, {name: getattr(after, name) for name in changes})
            rows = [
                row for row in documents.list_untrashed(tx) if not row.error or row.content_hash
            ]
            job_id = queue_outdated(tx, owner, rows)
        self.importer.start_job(job_id)
        return self.importer.job(owner, job_id)


def storable_options(options: ImportArguments) -> dict[str, Any]:
    """The options that were given, without the password, which is never stored with them."""
    if unknown := set(options) - set(ImportArguments.__annotations__):
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    given = {name: value for name, value in options.items() if value is not None}
    given.pop("password", None)
    return given


def _check_ocr_pages(document: DocumentRow, ocr_pages: Sequence[int]) -> None:
    if not formats.has_page_images(document.doc_format):
        raise InvalidRequestError("Only PDFs and images have pages to OCR.")
    if wrong := [page for page in ocr_pages if not 1 <= page <= document.page_count]:
        raise InvalidRequestError(
            f"There is no page {wrong[0]}. Give pages from 1 to {document.page_count}."
        )


def _changed(current: Settings, changes: dict[str, Any]) -> Settings:
    values = msgspec.to_builtins(current)
    if unknown := sorted(set(changes) - set(values)):
        raise InvalidRequestError(f"{unknown[0]!r} is no setting. They are: {', '.join(values)}.")
    if isinstance(patterns := changes.get("ignore", ()), str | None):  # The CLI gives text.
        changes = changes | {
            "ignore": [p.strip() for p in (patterns or "").split(",") if p.strip()]
        }
    try:
        return msgspec.convert(values | changes, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidRequestError(f"The settings were not changed. {error}") from None
