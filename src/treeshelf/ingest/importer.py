"""Import jobs: submitting them, waiting for them and reporting their progress."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from treeshelf.config import Config, cores
from treeshelf.document.editions import ChunkingOptions
from treeshelf.errors import ModelError, StorageError, TreeshelfError
from treeshelf.index.indexes import Indexes
from treeshelf.ingest import intake, recipes
from treeshelf.ingest.batch_stage import BatchStage
from treeshelf.ingest.child import (
    HighlightWork,
    OriginalFile,
    ParsedDocument,
    ParseWork,
    PictureWork,
)
from treeshelf.ingest.intake import ImportRequest, Submission
from treeshelf.ingest.ocr_stage import OcrStage
from treeshelf.ingest.process_pool import ProcessPool, StoppedError
from treeshelf.ingest.progress import ProgressReporter
from treeshelf.ingest.runner import EVERYTHING, Runner, StageHandler
from treeshelf.ingest.table_stage import TableStage
from treeshelf.ingest.text_stage import TextStage, locate_shown
from treeshelf.ingest.vector_stage import VectorStage
from treeshelf.providers.models import Models, choose_static_model
from treeshelf.settings import MAX_PASSAGE_TOKENS
from treeshelf.sources.base import Fetcher, Listing
from treeshelf.storage import documents, jobs, settings, tasks
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import READING_STAGES, Rank, Stage, TaskFilter
from treeshelf.types import Annotation, Job, Mark

_REREAD_DELAY_SECONDS = 10
_REPORT_SECONDS = 0.25

log = logging.getLogger(__name__)


class Importer:
    """The entry point to importing. It owns the task runner and the child processes."""

    def __init__(
        self,
        store: Store,
        models: Models,
        indexes: Indexes,
        fetchers: Mapping[str, Fetcher],
        config: Config,
    ) -> None:
        self._store = store
        self._models = models
        self._indexes = indexes
        self._limits = config.limits
        self._pool = pool = ProcessPool(config.limits)
        self._text_stage = TextStage(store, pool, fetchers, config)
        vector_stage = VectorStage(store, models)
        stages: dict[Stage, StageHandler] = {
            Stage.TEXT: self._text_stage,
            Stage.OCR: OcrStage(store, pool, config),
            Stage.VECTORS: vector_stage,
            Stage.TABLES: TableStage(store, pool, config.limits),
        }
        batch_stages = {
            Stage.TEXT: BatchStage(store, pool, fetchers, config.limits).run,
            Stage.VECTORS: vector_stage.run_batch,
        }
        threads = config.workers or cores()
        self._runner = Runner(store, stages, batch_stages, pool, threads, indexes.catch_up)
        self.progress = ProgressReporter(store, lambda: self._runner.is_working)
        self._reread_timer: threading.Timer | None = None

    def submit(self, owner: str, listing: Listing, request: ImportRequest) -> Submission:
        """Queue a job and start on it in the background."""
        submission = intake.submit(self._store, owner, listing, request)
        self.start_job(submission.job_id, embed=request.options.embed)
        return submission

    def job(self, owner: str, job_id: str) -> Job:
        return self.progress.job(owner, job_id)

    def unlock(self, document: DocumentRow, password: str) -> None:
        self._text_stage.unlock(document, password)

    def preview(self, path: str, password: str | None) -> str:
        """The text of a file outside the library. It is empty for a scan or a damaged file."""
        original = OriginalFile(path, Path(path).name, password, None, self._limits)
        try:
            work = ParseWork(original, {}, ChunkingOptions(MAX_PASSAGE_TOKENS, 0))
            parsed = self._pool.run(work, ParsedDocument)
        except (TreeshelfError, StoppedError, UnicodeError):
            return ""
        return parsed.edition.text

    def write_annotations(
        self,
        document: DocumentRow,
        annotations: list[Annotation],
        untouched: dict[str, str],
        known: set[str],
    ) -> bytes:
        """Copy a PDF in a child process, since a long one would hold up the drawing of pages."""
        original = locate_shown(self._store, document, self._limits)
        return self._pool.run(HighlightWork(original, annotations, untouched, known), bytes)

    def read_picture(self, document: DocumentRow, mark: Mark) -> bytes:
        original = locate_shown(self._store, document, self._limits)
        if mark.location and mark.location.page and mark.location.box:
            from treeshelf.formats.pdf.renderer import region_png

            # It is drawn here as page images are, since a child process is slow to start.
            return region_png(original.request({}), mark.location.page, mark.location.box)
        return self._pool.run(PictureWork(original, mark), bytes)

    def start_job(self, job_id: str, *, embed: bool = True) -> None:
        self._runner.serve(_job_tasks(job_id, embed=embed))

    def wait(
        self,
        owner: str,
        job_id: str,
        *,
        embed: bool,
        report: Callable[[Job], None] | None = None,
        last_rank_if_paused: Rank = Rank.BULK,
    ) -> None:
        """Return when a job's text is searchable and, with `embed`, its full vectors are made.

        During a pause its files are still read, since the caller is waiting for them.
        """
        due = 0.0

        def tick() -> None:
            nonlocal due
            if report and (now := time.monotonic()) >= due:
                report(self.job(owner, job_id))
                # Reporting on a large job is slow, so it gets a tenth of the time at most.
                due = now + max(_REPORT_SECONDS, 10 * (time.monotonic() - now))

        self.start_job(job_id, embed=embed)
        reading = TaskFilter(job_id, stages=READING_STAGES, last_rank_if_paused=last_rank_if_paused)
        self._runner.wait(reading, tick)
        if embed:
            self._wait_for_vectors(TaskFilter(job_id), tick)
        self._indexes.catch_up()

    def has_static_vectors(self) -> bool:
        """Whether a passage can be found by meaning before it has a full vector."""
        with self._store.read() as tx:
            current = settings.load(tx)
        name = choose_static_model(current.static_model, current.embedding_model)
        try:
            return bool(name and self._models.static_embedder(name))
        except ModelError:
            return False

    def is_paused(self) -> bool:
        with self._store.read() as tx:
            return tasks.is_paused(tx)

    def set_paused(self, paused: bool) -> None:
        with self._store.write() as tx:
            tasks.set_paused(tx, paused)
        self._runner.wake()

    def embed_changes(self, doc_id: str) -> None:
        """Embed a document's changed passages: in the background if that is running, else now."""
        vector_tasks = TaskFilter(document_id=doc_id, stages=(Stage.VECTORS,))
        with self._store.read() as tx:
            if not tasks.count(tx, doc_id, Stage.VECTORS):
                return
        if self._runner.serves_everything:
            self._runner.wake()
        else:
            self._wait_for_vectors(vector_tasks)

    def finish_tables(self, document: DocumentRow) -> None:
        """Run a document's remaining table tasks, unless the library cannot be written."""
        table_tasks = TaskFilter(
            document_id=document.id, stages=(Stage.TABLES,), last_rank_if_paused=Rank.LAST
        )
        with self._store.read() as tx:
            if not tasks.has_pending(tx, table_tasks):
                return
        try:
            self._runner.wait(table_tasks)
            self._indexes.catch_up()
            if document.embedded_model:  # Otherwise this would wait for all of its vectors.
                self.embed_changes(document.id)
        except StorageError as error:
            log.warning("The tables could not be refined. %s", error)

    def wait_for_all_text(self) -> None:
        """Return when no document, whoever queued it, is waiting to be read."""
        self._runner.wait(TaskFilter(stages=READING_STAGES, last_rank_if_paused=Rank.BULK))

    def reread_outdated(self, owner: str | None = None, job_id: str | None = None) -> None:
        """Read again, in the background, the documents that an older parser may have misread.

        They join the job `job_id`, or else one new job for each owner.
        """
        if self._reread_timer:
            self._reread_timer.cancel()
        with self._store.read() as tx:  # Nearly always there are none, and no lock is needed.
            owners = {row.owner for row in recipes.list_with_older_parser(tx)}
        for each in owners if owner is None else owners & {owner}:
            with self._store.write() as tx:
                own = [row for row in recipes.list_with_older_parser(tx) if row.owner == each]
                tasks.queue_text(tx, [row.id for row in own], fetch=False, rank=Rank.REREAD)
                jobs.add_files(tx, started := job_id or jobs.create(tx, each, []), own)
            self.start_job(started)

    def reread_outdated_later(self) -> None:
        """Call `reread_outdated` if the library stays open. A short script sees nothing change."""

        def reread() -> None:
            try:
                self.reread_outdated()
            except StorageError as error:
                log.warning("The documents of an earlier version were not read again. %s", error)

        self._stop_reread_timer()
        self._reread_timer = threading.Timer(_REREAD_DELAY_SECONDS, reread)
        self._reread_timer.daemon = True
        self._reread_timer.start()

    def start(self) -> None:
        """Work on every queued task from now on, and retry the embeddings that failed."""
        try:
            with self._store.write() as tx:
                model = settings.load(tx).embedding_model
                tasks.queue_vectors(tx, documents.list_lacking_vectors(tx, model))
            self._store.originals.delete_abandoned()
            self._store.finish_erasing()
            self.reread_outdated()
        except StorageError as error:  # A server on a full disk must still start, and answer.
            log.warning("%s", error)
        self._runner.serve(EVERYTHING)

    def resume_folder(self, folder_id: str) -> None:
        """Work on the tasks of one source folder that an earlier process left."""
        self._runner.serve(TaskFilter(folder_id=folder_id))

    def close(self) -> None:
        self._stop_reread_timer()
        self._runner.close()

    def _wait_for_vectors(
        self, task_filter: TaskFilter, tick: Callable[[], None] = lambda: None
    ) -> None:
        """The vectors of an edit or a small import then go before the files of a large one."""
        first = range(Rank.NEW_VECTORS, Rank.OPENED_VECTORS + 1)
        with self._store.read() as tx:
            doc_ids = tasks.list_document_ids(tx, replace(task_filter, ranks=first))
        if doc_ids:
            with self._store.write(durable=False) as tx:
                tasks.move_forward(tx, doc_ids, Stage.VECTORS, Rank.AWAITED_VECTORS)
        self._runner.wait(task_filter, tick)

    def _stop_reread_timer(self) -> None:
        if self._reread_timer:
            self._reread_timer.cancel()
            self._reread_timer.join()


def queue_outdated(tx: Transaction, owner: str, rows: Sequence[DocumentRow]) -> str:
    """Create a job for the documents whose recipe or vectors are out of date. Returns its id."""
    current = settings.load(tx)
    readable = [row for row in rows if row.incoming_hash]
    reread = [row for row in readable if not recipes.is_current(row, row.options, current)]
    embed = [row for row in readable if recipes.lacks_vectors(row, row.options, current)]
    for row in reread:
        documents.change(tx, row.id, syncing=True)
    is_urgent = len(rows) == 1
    rank = Rank.URGENT if is_urgent else Rank.BULK
    tasks.queue_text(tx, [row.id for row in reread], fetch=False, rank=rank)
    tasks.queue_vectors(tx, [row.id for row in embed], urgent=is_urgent)
    return jobs.create(tx, owner, [*reread, *embed])


def _job_tasks(job_id: str, *, embed: bool) -> TaskFilter:
    return TaskFilter(job_id) if embed else TaskFilter(job_id, stages=READING_STAGES)
