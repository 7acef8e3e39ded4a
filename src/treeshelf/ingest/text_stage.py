"""The first stage of an import: fetch, parse and publish. It runs again when OCR has results."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from treeshelf.core.config import Config
from treeshelf.core.errors import SourceError, UnreadableError
from treeshelf.core.limits import Limits
from treeshelf.core.settings import Settings
from treeshelf.core.sources import Fetched, Fetcher, FetchRequest, Readable
from treeshelf.core.steps import Edit
from treeshelf.editing import publisher
from treeshelf.ingest import describing, recipes
from treeshelf.ingest.children import Children
from treeshelf.ingest.transcription import Transcription
from treeshelf.ingest.work import Original, Parsed, ParseWork
from treeshelf.store import documents, pages, publishing, revisions, settings, tasks
from treeshelf.store.database import Transaction
from treeshelf.store.documents import DocumentRow
from treeshelf.store.pages import OcrResults
from treeshelf.store.store import Store
from treeshelf.store.tasks import Stage, Task
from treeshelf.structure.editions import Cutting
from treeshelf.structure.replay import edited_nodes


@dataclass(frozen=True, slots=True)
class _Inputs:
    document: DocumentRow
    settings: Settings
    edits: list[Edit]
    ocr: OcrResults
    cutting: Cutting


@dataclass(frozen=True, slots=True)
class _Stoppable:
    """Closing the library does not wait for the end of a download."""

    stream: Readable
    children: Children

    def read(self, size: int, /) -> bytes:
        self.children.check_open()
        return self.stream.read(size)


class TextStage:
    def __init__(
        self, store: Store, children: Children, fetchers: Mapping[str, Fetcher], config: Config
    ) -> None:
        self._store = store
        self._children = children
        self._fetchers = fetchers
        self._limits = config.limits
        self._transcription = Transcription(store, children, config)

    def run(self, task: Task) -> None:
        if task.fetch:
            self._fetch(task)
        with self._store.read() as tx:
            inputs = _read_inputs(tx, task)
        document = inputs.document
        if recipes.is_current(document, document.options, inputs.settings):
            with self._store.write(durable=False) as tx:
                _finish_unchanged(tx, task, inputs)
            return
        started = time.perf_counter()
        original = original_of(self._store, document, self._limits)
        heard = self._transcription.of(task, original)
        work = ParseWork(original, inputs.ocr.pages, inputs.cutting, document.options.title, heard)
        parsed = self._children.run(work, Parsed)
        if not parsed.edition.nodes and inputs.ocr.errors and not _waiting(parsed, inputs):
            raise UnreadableError(f"OCR failed. {next(iter(inputs.ocr.errors.values()))}")
        self._publish(task, inputs, parsed, time.perf_counter() - started)

    def give_up(self, tx: Transaction, task: Task, message: str) -> None:
        """An edition that is on show stays, with the error beside it."""
        document = held_document(tx, task)
        if tasks.finish(tx, task):
            tasks.cancel(tx, document.id, Stage.OCR)
            pages.forget_ocr(tx, document.id, only_errors=True)
            readable = document.chunk_count or document.section_count
            status = "ready" if readable else "failed"
            documents.change(tx, document.id, status=status, error=message, syncing=False)

    def _fetch(self, task: Task) -> None:
        with self._store.read() as tx:
            document = held_document(tx, task)
        if (fetcher := self._fetchers.get(document.source_type)) is None:
            raise SourceError("This document has no source to fetch. Send it again to refresh it.")
        request = FetchRequest(
            document.owner,
            document.source_uri,
            document.source_stamp,
            document.filename,
            document.options.trusted,
        )
        with fetcher(request) as fetched:
            if fetched is None:
                return
            stream = _Stoppable(fetched.stream, self._children)
            with (
                self._store.originals.stage(stream, self._limits.file_mb) as copy,
                self._store.write(durable=False) as tx,
            ):
                named = _first_name(held_document(tx, task), fetched)
                self._store.originals.keep(copy)
                documents.change(
                    tx,
                    document.id,
                    incoming_hash=copy.content_hash,
                    source_stamp=fetched.stamp,
                    charset=fetched.charset,
                    size=copy.size,
                    status=document.status if document.content_hash else "processing",
                    **named,
                )
        if document.incoming_hash != copy.content_hash:
            self._store.release_originals([document.incoming_hash])

    def _publish(self, task: Task, inputs: _Inputs, parsed: Parsed, seconds: float) -> None:
        before, waiting = inputs.document, _waiting(parsed, inputs)
        # Half a scan is better than nothing, but it must not replace a whole edition.
        shown = not waiting or before.recipe is None
        revision = publisher.prepare(parsed.edition, inputs.edits)
        packed = revisions.pack_edition(parsed.edition)
        with self._store.write(durable=False) as tx:
            document = held_document(tx, task)
            if _basis(document, settings.load(tx)) != _basis(before, inputs.settings):
                tasks.hand_back(tx, task)  # edited or replaced meanwhile: start over
                return
            finished = tasks.finish(tx, task)
            if waiting:
                tasks.queue_ocr(tx, document.id, waiting)
            if not shown:
                return
            revisions.save_edition(tx, document.id, packed)
            pages.replace(tx, document.id, describing.page_rows(parsed, inputs.ocr))
            recipe = "" if inputs.ocr.errors else recipes.recipe(document.options, inputs.settings)
            publisher.publish(
                tx,
                document,
                revision,
                urgent=False,
                content_hash=document.incoming_hash,
                recipe=None if waiting else recipe,
                doc_format=parsed.doc_format,
                page_count=len(parsed.pages) or 1,
                status="processing" if waiting else "ready",
                syncing=bool(waiting) or not finished,
                error=None,
                metadata=describing.metadata(parsed, inputs.ocr, waiting, seconds),
                next_node=parsed.edition.next_node,
                imported_at=time.time(),
            )
            if document.content_hash and not waiting:
                tasks.cancel(tx, document.id, Stage.OCR)
                pages.forget_ocr(tx, document.id, only_errors=True)
                publishing.drop_unused_vectors(tx, document.id)
        if before.content_hash != before.incoming_hash:
            self._store.release_originals([before.content_hash])


def _first_name(document: DocumentRow, fetched: Fetched) -> dict[str, str]:
    if document.content_hash or not fetched.filename:
        return {}
    folder = document.library_path.removesuffix(document.filename)
    return {"filename": fetched.filename, "library_path": folder + fetched.filename}


def held_document(tx: Transaction, task: Task) -> DocumentRow:
    tasks.hold(tx, task)
    document = documents.find(tx, task.document_id)
    assert document is not None  # its tasks are deleted with it
    return document


def original_of(store: Store, document: DocumentRow, limits: Limits) -> Original:
    if document.incoming_hash is None:
        raise SourceError("The file was never read. Add it again.")
    path = str(store.originals.path(document.incoming_hash))
    return Original(path, document.filename, document.options.password, document.charset, limits)


def _read_inputs(tx: Transaction, task: Task) -> _Inputs:
    document, current = held_document(tx, task), settings.load(tx)
    sizes = recipes.passage_sizes(document.options, current)
    if document.content_hash is None or recipes.is_current(document, document.options, current):
        return _Inputs(document, current, [], OcrResults({}, {}), Cutting(*sizes))
    edits = revisions.load_edits(tx, document.id)
    previous = revisions.load_edition(tx, document.id)
    ocr = pages.load_ocr(tx, document.id, recipes.ocr_recipe(document, current))
    cutting = Cutting(*sizes, document.next_node, previous, edited_nodes(edits))
    return _Inputs(document, current, edits, ocr, cutting)


def _basis(document: DocumentRow, current: Settings) -> object:
    recipe = recipes.recipe(document.options, current)
    return document.revision, recipe, recipes.ocr_recipe(document, current)


def _waiting(parsed: Parsed, inputs: _Inputs) -> list[int]:
    """The pages that OCR has yet to read."""
    options, ocr = inputs.document.options, inputs.ocr
    if parsed.doc_format not in describing.PAGE_IMAGE_FORMATS:
        return []
    return [
        page.number
        for page in parsed.pages
        if options.force_ocr or page.number in options.ocr_pages or (options.ocr and page.needs_ocr)
        if page.number not in ocr.pages and page.number not in ocr.errors
    ]


def _finish_unchanged(tx: Transaction, task: Task, inputs: _Inputs) -> None:
    document = held_document(tx, task)
    if not recipes.is_current(document, document.options, inputs.settings):
        tasks.hand_back(tx, task)
    elif tasks.finish(tx, task):
        tasks.cancel(tx, document.id, Stage.OCR)
        documents.change(tx, document.id, status="ready", error=None, syncing=False)
        if recipes.lacks_vectors(document, document.options, inputs.settings):
            tasks.queue_vectors(tx, [document.id])
