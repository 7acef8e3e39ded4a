"""Estimates and runs the enrichment of a document by a hosted model."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

import msgspec

from treeshelf import formats
from treeshelf.assistant.enrichment.tasks import (
    HeadingsTask,
    ModelRequest,
    ModelTask,
    SummariesTask,
)
from treeshelf.assistant.librarian import Librarian
from treeshelf.assistant.prompts import text_budget
from treeshelf.document.ids import ROOT
from treeshelf.document.text import count_tokens
from treeshelf.editing.editor import Editor
from treeshelf.editing.operations import EditBuilder
from treeshelf.errors import InvalidRequestError
from treeshelf.ingest.metadata import describe_failures
from treeshelf.providers import hosted
from treeshelf.providers.base import LanguageModel, RefusedInputError
from treeshelf.providers.structured import generate_structured
from treeshelf.services.container import Services
from treeshelf.storage import documents, model_results, revisions, trees
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Rank
from treeshelf.types import Enrichment, EnrichmentTask, Estimate, Job, Passage

ProgressCallback = Callable[[int, int], None]

# These are typical figures. Providers count the pixels of a page differently.
_PAGE_TOKENS_IN, _PAGE_TOKENS_OUT = 2_000, 700

_TASKS: dict[EnrichmentTask, ModelTask] = {"tree": HeadingsTask(), "summaries": SummariesTask()}
_SCHEMA_TOKENS = 120
_MAX_REQUEST_TOKENS = 8_000
_MAX_FAILURES_IN_A_ROW = 5  # After that many, the model is at fault and not the text.


class Enricher:
    """Runs a task over a document. Replies are saved as they come, and applied as one edit."""

    def __init__(
        self, store: Store, model: LanguageModel, owner: str, doc_id: str, task: EnrichmentTask
    ) -> None:
        self._store, self._model, self._owner, self._doc_id = store, model, owner, doc_id
        self._task_name, self._task = task, _TASKS[task]
        with store.read() as tx:
            document = documents.get(tx, owner, doc_id)
            if (draft := revisions.load_draft(tx, doc_id)) is None:
                raise InvalidRequestError(
                    f"{document.filename!r} has no text yet. Import it first."
                )
            self._replies: dict[str, Any] = model_results.load_replies(tx, doc_id)
        self._budget = text_budget(model, self._task.max_reply_tokens, _MAX_REQUEST_TOKENS)
        requests = self._task.requests(draft, self._budget)
        self._requests = {self._digest(request): request for request in requests}

    def estimate(self) -> Estimate:
        pending = self._pending().values()
        overhead = count_tokens(self._task.instructions) + _SCHEMA_TOKENS
        return Estimate(
            self._doc_id,
            self._task_name,
            self._model.name,
            calls=len(pending),
            finished_calls=len(self._requests) - len(pending),
            input_tokens=sum(overhead + count_tokens(request.text) for request in pending),
            output_tokens=len(pending) * self._task.usual_reply_tokens,
        )

    def run(self, editor: Editor, progress: ProgressCallback | None) -> Enrichment:
        task, pending, problems, failures = self._task, self._pending(), [], 0
        for done, (digest, request) in enumerate(pending.items(), start=1):
            try:
                reply: object = generate_structured(
                    task.reply_type,
                    self._model,
                    task.instructions,
                    request.text,
                    task.max_reply_tokens,
                )
            except RefusedInputError as refusal:
                problems.append(f"{request.subject}: {refusal}")
                if (failures := failures + 1) == min(_MAX_FAILURES_IN_A_ROW, len(self._requests)):
                    raise
            else:
                failures = 0
                self._save(digest, reply)
            if progress:
                progress(done, len(pending))
        change = editor.edit(
            self._owner, self._doc_id, self._apply_replies, author=self._model.name
        )
        return Enrichment(
            self._doc_id, self._task_name, self._model.name, change.description, problems
        )

    def _save(self, digest: str, reply: object) -> None:
        self._replies[digest] = msgspec.to_builtins(reply)
        with self._store.write(durable=False) as tx:
            documents.get(tx, self._owner, self._doc_id)  # It raises if the document was removed.
            model_results.save_reply(tx, self._doc_id, digest, reply)

    def _apply_replies(self, builder: EditBuilder) -> tuple[int, str]:
        """Edit the document as it is now. A reply about text that has changed is left out."""
        answered: list[tuple[ModelRequest, object]] = [
            (request, msgspec.convert(self._replies[digest], self._task.reply_type))
            for request in self._task.requests(builder.draft, self._budget)
            if (digest := self._digest(request)) in self._replies
        ]
        return ROOT, self._task.apply(builder, answered)

    def _pending(self) -> dict[str, ModelRequest]:
        return {key: request for key, request in self._requests.items() if key not in self._replies}

    def _digest(self, request: ModelRequest) -> str:
        sent = "\0".join([self._model.name, self._task.instructions, request.text])
        return hashlib.blake2b(sent.encode(), digest_size=16).hexdigest()


@dataclass(frozen=True)
class EnrichmentService:
    services: Services
    librarian: Librarian

    def estimate(self, owner: str, doc_id: str, task: EnrichmentTask) -> Estimate:
        if task != "ocr":
            return self._enricher(owner, doc_id, task).estimate()
        name = hosted.vision_engine(self.services.config).name
        left, done = self._scanned_pages(owner, doc_id)
        return Estimate(
            doc_id, task, name, left, done, left * _PAGE_TOKENS_IN, left * _PAGE_TOKENS_OUT
        )

    def enrich(
        self, owner: str, doc_id: str, task: EnrichmentTask, progress: ProgressCallback | None
    ) -> Enrichment:
        if task == "ocr":
            return self._run_ocr(owner, doc_id, progress)
        enrichment = self._enricher(owner, doc_id, task).run(self.services.editor, progress)
        self.services.importer.embed_changes(doc_id)
        return enrichment

    def _enricher(self, owner: str, doc_id: str, task: EnrichmentTask) -> Enricher:
        if task not in (tasks := get_args(EnrichmentTask)):
            raise InvalidRequestError(f"{task!r} is no task. Give one of {', '.join(tasks)}.")
        if (model := self.librarian.model) is None:
            raise InvalidRequestError(
                "This needs a language model. Set TREESHELF_LANGUAGE_MODEL, or `language_model` "
                "in config.toml."
            )
        return Enricher(self.services.store, model, owner, doc_id, task)

    def _run_ocr(self, owner: str, doc_id: str, progress: ProgressCallback | None) -> Enrichment:
        def report(job: Job) -> None:
            if progress and job.stage == "ocr":
                progress(job.done, job.total)

        imports, engine = self.services.imports, hosted.vision_engine(self.services.config)
        left, done_before = self._scanned_pages(owner, doc_id)
        if left:
            engine.check()  # It must fail before the pages' local OCR results are deleted.
            job = imports.reimport(owner, doc_id, (), {"ocr": True, "ocr_engine": "vision_llm"})
            self.services.importer.wait(
                owner, job.job_id, embed=True, report=report, last_rank_if_paused=Rank.LAST
            )
        with self.services.store.read() as tx:
            errors = model_results.load_ocr_errors(tx, doc_id)
        failure = self.services.documents.get(owner, doc_id).error
        problems = [failure] if failure else describe_failures("OCR", errors)
        read = self._scanned_pages(owner, doc_id)[1] - done_before
        description = f"Read {read:,} page{'s' * (read != 1)}"
        return Enrichment(doc_id, "ocr", engine.name, description, problems)

    def _scanned_pages(self, owner: str, doc_id: str) -> tuple[int, int]:
        """How many are left for the vision model, and how many it has read."""
        if not formats.has_page_images(self.services.documents.get(owner, doc_id).doc_format):
            return 0, 0
        contents = self.services.contents
        passages = (node for node in contents.nodes(owner, doc_id) if isinstance(node, Passage))
        with_text = {location.page for passage in passages for location in passage.locations}
        with self.services.store.read() as tx:
            excluded = trees.list_excluded_pages(tx, doc_id)  # These are never sent.
        allowed = [page for page in contents.pages(owner, doc_id) if page.page_num not in excluded]
        scanned = [page for page in allowed if page.ocr_used or page.page_num not in with_text]
        done = sum(page.ocr_method == "vision_llm" for page in scanned)
        return len(scanned) - done, done
