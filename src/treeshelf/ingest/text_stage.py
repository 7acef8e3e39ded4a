"""The first stage of an import: fetch, parse and publish. It runs again when OCR has results."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec

from treeshelf import formats
from treeshelf.config import Config, Limits
from treeshelf.document.audio import (
    AUDIO_HEAD_BYTES,
    AUDIO_SUFFIXES,
    Transcript,
    detect_audio_suffix,
)
from treeshelf.document.editions import ChunkingOptions
from treeshelf.document.exports import ExportMember
from treeshelf.document.nodes import ParsedEdition
from treeshelf.document.packing import pack_edition, unpack_beside
from treeshelf.document.paths import file_name, unused_path
from treeshelf.document.replay import carry_exclusions, find_edited_nodes, find_excluded_nodes
from treeshelf.document.steps import Edit
from treeshelf.document.text import to_storable
from treeshelf.editing import editions, facts, publisher
from treeshelf.editing.imported_edits import build_imported_edit
from treeshelf.errors import LockedError, SourceError, TreeshelfError, UnreadableError
from treeshelf.ingest import intake, metadata, recipes, review
from treeshelf.ingest.child import (
    OriginalFile,
    ParsedDocument,
    ParseWork,
    TranscribeWork,
    UnlockWork,
)
from treeshelf.ingest.process_pool import ProcessPool
from treeshelf.providers import speech
from treeshelf.settings import ImportOptions, Settings
from treeshelf.sources.base import Fetched, Fetcher, FetchRequest
from treeshelf.storage import (
    connections,
    documents,
    edition_history,
    model_results,
    revisions,
    settings,
    table_results,
    tasks,
    trees,
    vectors,
)
from treeshelf.storage.database import Transaction
from treeshelf.storage.document_lists import UsedPaths
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.edition_history import list_editions, to_edition_text
from treeshelf.storage.model_results import OcrResults
from treeshelf.storage.originals import NO_LIMIT_MB, StagedFile
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Stage, Task
from treeshelf.types import HELD, Readable


@dataclass(frozen=True, slots=True)
class _ParseInputs:
    document: DocumentRow
    settings: Settings
    edits: list[Edit]
    ocr: OcrResults
    chunking: ChunkingOptions
    needs_review: bool


@dataclass(frozen=True, slots=True)
class _NextEdition:
    """A parse, with all that publishing it needs of the previous edition."""

    parsed: ParsedDocument
    edition: ParsedEdition
    replaced: editions.ReplacedText
    seconds: float


@dataclass(frozen=True, slots=True)
class _StoppableStream:
    """A download that stops when the library closes, so that closing need not wait for it."""

    stream: Readable
    pool: ProcessPool

    def read(self, size: int, /) -> bytes:
        self.pool.check_open()
        return self.stream.read(size)


@dataclass(frozen=True)
class TextStage:
    store: Store
    pool: ProcessPool
    fetchers: Mapping[str, Fetcher]
    config: Config

    def run(self, task: Task) -> None:
        if task.fetch:
            self._fetch(task)
        if self._import(task):
            with suppress(UnreadableError):  # An edition that cannot be compacted stays whole.
                edition_history.compact(self.store, task.document_id)

    def give_up(self, tx: Transaction, task: Task, error: TreeshelfError) -> None:
        _fail(tx, task, str(error), error.code)
        self.store.passwords.erase_pending(task.document_id)

    def unlock(self, document: DocumentRow, password: str) -> None:
        """Save a password if the stored file needs it. Raises `LockedError` if it is wrong."""
        original = locate_original(self.store, document, self.config.limits)
        if self.pool.run(UnlockWork(msgspec.structs.replace(original, password=password)), bool):
            self.store.passwords.save(document.id, password)

    def _fetch(self, task: Task) -> None:
        """Download or copy the document's file, and make it the incoming content if it is new."""
        with self.store.read() as tx:
            document = load_task_document(tx, task)
        if (fetcher := self.fetchers.get(document.source_type)) is None:
            raise SourceError("This document has no source to fetch. Upload a new edition.")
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
            stream = _StoppableStream(fetched.stream, self.pool)
            with (
                self.store.originals.stage(stream, self.config.limits.file_mb) as copy,
                self.store.write(durable=False) as tx,
            ):
                latest = load_task_document(tx, task)
                if latest.source_uri != document.source_uri:  # It moved during the fetch.
                    tasks.queue_text(tx, [latest.id], fetch=True)
                    return
                # The same content again must not undo a restored or uploaded edition.
                is_new = copy.content_hash != latest.source_hash
                if is_new or copy.content_hash == latest.incoming_hash:
                    self.store.originals.keep(copy)
                    _set_fetched(tx, latest, fetched, copy)
                documents.change(tx, latest.id, source_stamp=fetched.stamp)
        if latest.incoming_hash != copy.content_hash:
            self.store.release_originals([latest.incoming_hash])

    def _import(self, task: Task) -> bool:
        """Read the incoming content. Returns whether it may have replaced an edition."""
        with self.store.read() as tx:
            inputs = _load_inputs(tx, task)
            replaceable = editions.list_replaceable_files(tx, before := inputs.document)
        if result := self._parse(task, inputs):
            self._publish(task, inputs, result)
        self.store.release_originals(replaceable)
        return bool(result) and before.content_hash not in (None, before.incoming_hash)

    def _parse(self, task: Task, inputs: _ParseInputs) -> _NextEdition | None:
        document = inputs.document
        password = self._try_pending_password(document)
        if recipes.is_current(document, document.options, inputs.settings):
            with self.store.write(durable=False) as tx:
                _finish_unchanged(tx, task, inputs)
            return None
        started = time.perf_counter()
        original = locate_original(self.store, document, self.config.limits, password)
        transcript = self._transcribe(task, original)
        title = document.options.title
        with self.store.read() as tx:
            grids = table_results.load_grids(tx, document.id, document.incoming_hash)
        work = ParseWork(original, inputs.ocr.pages, inputs.chunking, title, transcript, grids)
        parsed = self.pool.run(work, ParsedDocument)
        if parsed.members is not None:
            self._expand_export(task, document, parsed.members)
            return None
        seconds, packed = time.perf_counter() - started, inputs.chunking.previous
        previous = unpack_beside(packed, parsed.edition) if packed else None
        if not _pages_awaiting_ocr(parsed, inputs):
            if inputs.ocr.errors and not parsed.edition.nodes:
                raise UnreadableError(f"OCR failed. {next(iter(inputs.ocr.errors.values()))}")
            if inputs.needs_review and self._hold_if_suspicious(
                task, inputs.document, parsed, previous, original
            ):
                return None
        edition = carry_exclusions(parsed.edition, previous, inputs.edits)
        previous_text = to_edition_text(previous.nodes if previous else ())
        replaced = editions.pack_replaced(previous_text, to_edition_text(edition.nodes))
        return _NextEdition(parsed, edition, replaced, seconds)

    def _expand_export(
        self, task: Task, before: DocumentRow, members: Sequence[ExportMember]
    ) -> None:
        with ExitStack() as stack:
            stage = self.store.originals.stage
            copies = [stack.enter_context(stage(BytesIO(m.content), NO_LIMIT_MB)) for m in members]
            with self.store.write() as tx:
                document = load_task_document(tx, task)
                if document.incoming_hash != before.incoming_hash:
                    tasks.release(tx, task)
                    return
                for copy in intake.expand_library_export(tx, document, members, copies):
                    self.store.originals.keep(copy)
        self.store.release_originals([before.incoming_hash])

    def _transcribe(self, task: Task, original: OriginalFile) -> Transcript | None:
        """Transcribe an audio file, or return None for any other.

        It is done in parts, and each is stored, so an interrupted import goes on where it stopped.
        """
        path = Path(original.path)
        try:
            with path.open("rb") as file:
                suffix = detect_audio_suffix(file.read(AUDIO_HEAD_BYTES))
        except OSError:
            return None  # The parser will report what is wrong with the stored file.
        if suffix is None:
            if original.filename.lower().endswith(tuple(AUDIO_SUFFIXES)):
                raise UnreadableError(
                    "The file is empty or damaged: it does not begin as audio does. "
                    "Export it again as WAV, MP3, M4A, Ogg, FLAC or WebM."
                )
            return None
        content_hash = path.name
        with self.store.read() as tx:
            transcript = model_results.load_transcript(tx, task.document_id, content_hash)
        while transcript is None or transcript.resume_at is not None:
            speech.require_model(self.config)
            work = TranscribeWork(original.path, suffix, transcript, self.config)
            transcript = self.pool.run(work, Transcript)
            with self.store.write(durable=False) as tx:
                tasks.check_lease(tx, task)
                model_results.save_transcript(tx, task.document_id, content_hash, transcript)
        return transcript

    def _try_pending_password(self, document: DocumentRow) -> str | None:
        """Return the password given with the import, and save it if the file needs it."""
        if password := self.store.passwords.load_pending(document.id):
            with suppress(LockedError):  # The parser reports it, unless a saved one fits.
                self.unlock(document, password)
            self.store.passwords.erase_pending(document.id)
        return password

    def _hold_if_suspicious(
        self,
        task: Task,
        before: DocumentRow,
        parsed: ParsedDocument,
        previous: ParsedEdition | None,
        original: OriginalFile,
    ) -> bool:
        """Keep a suspicious download from replacing the saved edition. Returns whether it did."""
        path = Path(original.path)
        became_html = parsed.doc_format == "html" != before.doc_format
        reason = review.find_reason_to_hold(parsed.edition, previous, path, became_html=became_html)
        if reason is None or not (previous or parsed.doc_format == "html"):
            return False
        message = (
            f"The download {reason}, so it is held for review. "
            "Accept or erase it among the document's editions."
        )
        with self.store.write() as tx:
            document = load_task_document(tx, task)
            if document.incoming_hash != before.incoming_hash:
                tasks.release(tx, task)
                return True
            editions.hold(tx, document, to_edition_text(parsed.edition.nodes), message)
            _fail(tx, task, message, HELD)
        return True

    def _publish(self, task: Task, inputs: _ParseInputs, result: _NextEdition) -> None:
        """Replay the edits over the new edition and store it, and queue its pages for OCR."""
        parsed, seconds = result.parsed, result.seconds
        before, awaiting_ocr = inputs.document, _pages_awaiting_ocr(parsed, inputs)
        # A scan is shown while OCR goes on, unless it would replace a complete edition.
        is_shown = not awaiting_ocr or before.recipe is None
        edition = facts.with_given_title(result.edition, before)
        edits, next_node, imported = inputs.edits, edition.next_node, None
        if parsed.marks and before.content_hash != before.incoming_hash:
            imported, next_node = build_imported_edit(edition, edits, parsed.marks, before.owner)
        if imported:
            edits = [*(edit for edit in edits if not edit.undone), imported]
        revision = publisher.prepare(edition, edits, () if awaiting_ocr else parsed.annotations)
        packed = pack_edition(edition)
        text = to_edition_text(parsed.edition.nodes)
        with self.store.write(durable=False) as tx:
            document = load_task_document(tx, task)
            if _parse_state(document, settings.load(tx)) != _parse_state(before, inputs.settings):
                tasks.release(tx, task)  # It was edited or replaced meanwhile, so start again.
                return
            is_last_run = tasks.finish(tx, task)
            if awaiting_ocr:
                tasks.queue_ocr(tx, task, awaiting_ocr)
            if not is_shown:
                return
            editions.make_current(tx, document, text, result.replaced)
            revisions.save_edition(tx, document.id, packed)
            if imported:
                revisions.append_edit(tx, document.id, imported)
            trees.save_pages(tx, document.id, metadata.build_pages(parsed, inputs.ocr))
            recipe = recipes.build_recipe(parsed.doc_format, document.options, inputs.settings)
            recipe = "" if inputs.ocr.errors else recipe  # Failed pages are tried again next time.
            publisher.publish(
                tx,
                document,
                revision,
                urgent=task.is_urgent,
                content_hash=document.incoming_hash,
                incoming_suffix=None,
                recipe=None if awaiting_ocr else recipe,
                options=document.options
                if awaiting_ocr or not is_last_run
                else lasting_options(document),
                doc_format=parsed.doc_format,
                page_count=len(parsed.pages) or 1,
                status="processing" if awaiting_ocr else "ready",
                syncing=bool(awaiting_ocr) or not is_last_run,
                metadata=metadata.build_metadata(parsed, inputs.ocr, awaiting_ocr, seconds),
                next_node=next_node,
                imported_at=time.time(),
                **editions.clear_error(tx, document),
            )
            facts.replace_origin(tx, document.id, "file", parsed.facts)
            connections.save_sketch(tx, document.id, parsed.sketch)
            if "pdf" in (parsed.doc_format, document.doc_format) and not awaiting_ocr:
                pages = [page.number for page in parsed.pages if page.needs_table_model]
                table_results.queue_pages(tx, document.id, document.incoming_hash or "", pages)
            if document.content_hash and document.incoming_hash and not awaiting_ocr:
                tasks.cancel(tx, document.id, Stage.OCR)
                model_results.delete_ocr(tx, document.id, only_errors=True)
                model_results.delete_outdated_ocr(tx, document.id, document.incoming_hash)
                vectors.delete_unused(tx, document.id)


def load_task_document(tx: Transaction, task: Task) -> DocumentRow:
    """Load a task's document. Raises `LeaseLostError` if another worker has taken the task."""
    tasks.check_lease(tx, task)
    document = documents.find(tx, task.document_id)
    assert document is not None  # A document's tasks are deleted with it.
    return document


def locate_original(
    store: Store, document: DocumentRow, limits: Limits, password: str | None = None
) -> OriginalFile:
    if document.incoming_hash is None:
        raise SourceError("The file was never read. Add it again.")
    path = store.originals.path(document.incoming_hash)
    return describe_original(path, document, limits, store.passwords.load(document.id) or password)


def describe_original(
    path: Path, document: DocumentRow, limits: Limits, password: str | None = None
) -> OriginalFile:
    name, options = document.incoming_name, document.options
    return OriginalFile(
        str(path), name, password, document.charset, limits, options.encoding, options.is_code
    )


def locate_shown(store: Store, document: DocumentRow, limits: Limits) -> OriginalFile:
    return locate_original(store, document.without_incoming(), limits)


def _set_fetched(
    tx: Transaction, document: DocumentRow, fetched: Fetched, copy: StagedFile
) -> None:
    columns: dict[str, Any] = {"source_hash": copy.content_hash, "charset": fetched.charset}
    if document.content_hash is None:
        columns["status"] = "processing"
        if fetched.filename and fetched.filename != document.filename:
            path = document.library_path.removesuffix(document.filename) + fetched.filename
            path = unused_path(path, UsedPaths(tx, document.owner))
            columns |= {"filename": file_name(path), "library_path": path}
    elif document.content_hash != document.source_hash:
        # The shown edition was uploaded or restored, and may be of another kind than the source.
        own = (row for row in list_editions(tx, document.id) if row.state != "held")
        suffixes = (row.suffix for row in own if row.content_hash == document.source_hash)
        columns["incoming_suffix"] = next(suffixes, None)
    editions.set_incoming(tx, document, copy.content_hash, copy.size, **columns)


def _fail(tx: Transaction, task: Task, message: str, code: str) -> None:
    """Record an error on the document. If it has an edition, that is still shown."""
    document = load_task_document(tx, task)
    if tasks.finish(tx, task):
        tasks.cancel(tx, document.id, Stage.OCR)
        model_results.delete_ocr(tx, document.id, only_errors=True)
        documents.change(
            tx,
            document.id,
            status="ready" if document.chunk_count or document.section_count else "failed",
            error=to_storable(message),
            error_code=code,
            syncing=False,
            options=lasting_options(document),
        )


def lasting_options(document: DocumentRow) -> ImportOptions:
    """The document's options without those that hold for one import only."""
    return replace(document.options, hosted_ocr=False, include_removed=False)


def _load_inputs(tx: Transaction, task: Task) -> _ParseInputs:
    document, current = load_task_document(tx, task), settings.load(tx)
    sizes = recipes.passage_sizes(document.options, current)
    unreviewed = editions.needs_review(tx, document)
    if document.content_hash is None or recipes.is_current(document, document.options, current):
        chunking = ChunkingOptions(*sizes)
        return _ParseInputs(document, current, [], OcrResults({}, {}), chunking, unreviewed)
    edits = revisions.load_edits(tx, document.id)
    ocr = recipes.load_reusable_ocr(tx, document, current)
    chunking = load_chunking(tx, document, sizes, edits)
    return _ParseInputs(document, current, edits, ocr, chunking, unreviewed)


def load_chunking(
    tx: Transaction, document: DocumentRow, sizes: tuple[int, int], edits: list[Edit]
) -> ChunkingOptions:
    """The previous edition stays packed, so that it takes little memory during the parse."""
    opened = revisions.open_edition(tx, document.id)[0] if edits else None
    edited = find_edited_nodes(edits).union(find_excluded_nodes(opened, edits) if opened else ())
    previous = revisions.load_packed(tx, document.id)
    return ChunkingOptions(*sizes, document.next_node, previous, edited)


def _parse_state(document: DocumentRow, current: Settings) -> object:
    """What must not change between reading a parse's inputs and publishing its result."""
    recipe = recipes.build_recipe(document.doc_format, document.options, current)
    return (
        document.revision,
        document.given_title,
        recipe,
        recipes.build_ocr_recipe(document, current),
    )


def _pages_awaiting_ocr(parsed: ParsedDocument, inputs: _ParseInputs) -> list[int]:
    options, ocr = inputs.document.options, inputs.ocr
    wanted = [
        page.number
        for page in (parsed.pages if formats.has_page_images(parsed.doc_format) else ())
        if recipes.is_ocr_forced(options, page.number) or (options.ocr and page.needs_ocr)
    ]
    wanted += parsed.text_pictures if options.ocr or options.force_ocr else ()
    return [number for number in wanted if number not in ocr.pages and number not in ocr.errors]


def _finish_unchanged(tx: Transaction, task: Task, inputs: _ParseInputs) -> None:
    document = load_task_document(tx, task)
    if not recipes.is_current(document, document.options, inputs.settings):
        tasks.release(tx, task)
    elif tasks.finish(tx, task):
        tasks.cancel(tx, document.id, Stage.OCR)
        columns = {"status": "ready", "syncing": False, "options": lasting_options(document)}
        documents.change(tx, document.id, **columns, **editions.clear_error(tx, document))
        if recipes.lacks_vectors(document, document.options, inputs.settings):
            tasks.queue_vectors(tx, [document.id], urgent=task.is_urgent)
