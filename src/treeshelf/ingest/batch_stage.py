"""The text stage for many small, new files at once: one call to a parser, and one transaction.

It stores just what `TextStage` would. A file that needs anything more, or that fails in any way, is
handed back to the queue and then runs alone there, so that it gets its own limits and message.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from treeshelf import formats
from treeshelf.config import Limits
from treeshelf.document.editions import ChunkingOptions
from treeshelf.editing import first_editions
from treeshelf.editing.first_editions import FirstEdition
from treeshelf.errors import LimitError, SourceError, UnreadableError
from treeshelf.ingest import metadata, recipes
from treeshelf.ingest.child import BatchWork, ParsedDocument, ParseWork, PreparedDocument
from treeshelf.ingest.process_pool import ProcessPool
from treeshelf.ingest.runner import BatchResult
from treeshelf.ingest.text_stage import describe_original, lasting_options
from treeshelf.settings import Settings
from treeshelf.sources.base import Fetcher, FetchRequest
from treeshelf.storage import documents, settings, tasks
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.model_results import OcrResults
from treeshelf.storage.originals import RemoteOriginalStore, StagedFile, StagingArea
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Rank, Stage, Task

_MAX_FILE_MB = 1  # A file may have grown since it was listed.
_PARSE_SECONDS = 0.5  # of processor time, after which the parser begins no further file
_STUCK_SECONDS = 3  # A file that takes so long must not hold up the others.
_NO_OCR = OcrResults({}, {})


@dataclass(frozen=True, slots=True)
class _File:
    task: Task
    before: DocumentRow
    fetched: dict[str, Any]  # the columns that fetching it changes
    copy: StagedFile | None  # An upload is among the originals already.

    @property
    def document(self) -> DocumentRow:
        return msgspec.structs.replace(self.before, **self.fetched)


@dataclass(frozen=True)
class BatchStage:
    store: Store
    pool: ProcessPool
    fetchers: Mapping[str, Fetcher]
    limits: Limits

    def run(self, batch: Sequence[Task]) -> BatchResult:
        if isinstance(self.store.originals, RemoteOriginalStore):
            return BatchResult()  # Each file takes requests, which would hold the write lock.
        with self.store.read() as tx:
            current = settings.load(tx)
            rows = {r.id: r for r in documents.list_by_ids(tx, [t.document_id for t in batch])}
        with self.store.originals.staging_area() as area:
            fetched = (self._fetch(t, rows.get(t.document_id), area) for t in batch)
            files = list(filter(None, fetched))
            with area.syncing():
                parses = self._parse(files, current)
            ready = [
                (file, _build_edition(file, parse, current))
                for file, parse in zip(files, parses, strict=False)
                if parse and _is_complete(parse.parsed)
            ]
            finished = self._publish(ready, current)
        return BatchResult(finished, [file.task for file in files[len(parses) :]])

    def _fetch(self, task: Task, document: DocumentRow | None, area: StagingArea) -> _File | None:
        if document is None or self.store.passwords.load_pending(document.id):
            return None
        if not task.fetch:
            return _File(task, document, {}, None) if document.incoming_hash else None
        if document.source_type != "local" or document.incoming_hash:
            return None
        request = FetchRequest(
            document.owner, document.source_uri, None, document.filename, document.options.trusted
        )
        with suppress(SourceError, LimitError), self.fetchers["local"](request) as fetched:
            assert fetched
            copy = area.add(fetched.stream, min(_MAX_FILE_MB, self.limits.file_mb))
            hashes = dict.fromkeys(("source_hash", "incoming_hash"), copy.content_hash)
            return _File(
                task, document, hashes | {"size": copy.size, "source_stamp": fetched.stamp}, copy
            )
        return None

    def _parse(self, files: Sequence[_File], current: Settings) -> list[PreparedDocument | None]:
        """A file that failed gives None. The list ends early if the time was used up."""
        work = BatchWork([self._build_work(file, current) for file in files], _PARSE_SECONDS)
        try:
            return self.pool.run(work, list[PreparedDocument | None], _STUCK_SECONDS)
        except (LimitError, UnreadableError):
            return [None] * len(files)

    def _build_work(self, file: _File, current: Settings) -> ParseWork:
        document, originals = file.document, self.store.originals
        path = file.copy.path if file.copy else originals.path(document.incoming_hash or "")
        chunking = ChunkingOptions(*recipes.passage_sizes(document.options, current))
        original = describe_original(path, document, self.limits)
        return ParseWork(original, {}, chunking, document.options.title)

    def _publish(self, ready: Sequence[tuple[_File, FirstEdition]], current: Settings) -> set[Task]:
        with self.store.write(durable=False) as tx:
            if settings.load(tx) != current:
                return set()
            blank = first_editions.list_blank(tx, [file.before.id for file, _ in ready])
            unchanged = [file.task for file, _ in ready if blank.get(file.before.id) == file.before]
            finished = tasks.finish_all(tx, unchanged)
            ready = [(file, edition) for file, edition in ready if file.task in finished]
            for file, _ in ready:
                if file.copy:
                    self.store.originals.keep(file.copy)
            first_editions.publish(tx, [edition for _, edition in ready])
            urgent = [task.document_id for task in finished if task.is_urgent]
            tasks.move_forward(tx, urgent, Stage.VECTORS, Rank.NEW_VECTORS)
        return finished


def _is_complete(parsed: ParsedDocument) -> bool:
    """Whether the parse calls for nothing but its own edition: no OCR, edits or other documents."""
    extras = parsed.marks or parsed.text_pictures or parsed.members is not None
    return not (extras or formats.has_page_images(parsed.doc_format))


def _build_edition(file: _File, prepared: PreparedDocument, current: Settings) -> FirstEdition:
    document, parsed = file.document, prepared.parsed
    return FirstEdition(
        document,
        prepared.rows,
        prepared.packed,
        prepared.word_count,
        metadata.build_pages(parsed, _NO_OCR),
        parsed.facts,
        parsed.sketch,
        columns={
            "recipe": recipes.build_recipe(parsed.doc_format, document.options, current),
            "options": lasting_options(document),
            "doc_format": parsed.doc_format,
            "metadata": metadata.build_metadata(parsed, _NO_OCR, (), prepared.seconds),
            "next_node": parsed.edition.next_node,
        },
    )
