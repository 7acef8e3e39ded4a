"""The stage that refines a PDF's tables with the layout model, once all other work is done.

A task reads a few pages. The last task, whose page is 0, parses the document again with the
results. That is no text task, because an import would wait for one.
"""

from dataclasses import dataclass

from treeshelf.config import Limits
from treeshelf.document.blocks import TableGrid
from treeshelf.document.packing import pack_edition
from treeshelf.document.replay import carry_exclusions
from treeshelf.document.text import to_storable
from treeshelf.editing import publisher
from treeshelf.editing.facts import with_given_title
from treeshelf.errors import TreeshelfError
from treeshelf.ingest import metadata, recipes
from treeshelf.ingest.child import ParsedDocument, ParseWork, TableWork
from treeshelf.ingest.process_pool import ProcessPool
from treeshelf.ingest.text_stage import load_chunking, load_task_document, locate_shown
from treeshelf.storage import documents, revisions, settings, table_results, tasks, throughput
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Task
from treeshelf.storage.vectors import delete_unused


@dataclass(frozen=True)
class TableStage:
    store: Store
    pool: ProcessPool
    limits: Limits

    def run(self, task: Task) -> None:
        if task.page_num:
            self._find_grids(task)
        else:
            self._parse_again(task)

    def give_up(self, tx: Transaction, task: Task, error: TreeshelfError) -> None:
        """The tables stay as the first pass read them, with a warning."""
        document, message = load_task_document(tx, task), to_storable(str(error))
        tasks.finish(tx, task)
        if task.page_num:
            failed = dict.fromkeys(table_results.list_pending(tx, task), message)
            table_results.save(tx, document.id, document.content_hash or "", failed)
        else:
            pages = table_results.load_grids(tx, document.id, document.content_hash)
            _warn(tx, document, dict.fromkeys(pages, message))

    def _find_grids(self, task: Task) -> None:
        with self.store.read() as tx:
            document, pages = load_task_document(tx, task), table_results.list_pending(tx, task)
        work = TableWork(locate_shown(self.store, document, self.limits), pages)
        results = self.pool.run(work, dict[int, list[TableGrid] | str]) if pages else {}
        with self.store.write(durable=False) as tx:
            tasks.finish(tx, task)
            table_results.save(tx, document.id, document.content_hash or "", results)
            throughput.record(tx, task.stage, {document.id: len(pages)}, task.claimed_at)

    def _parse_again(self, task: Task) -> None:
        """Replace the tree of the shown edition. The history and the import's state stay."""
        with self.store.read() as tx:
            before = load_task_document(tx, task)
            previous, edits = (
                revisions.load_edition(tx, before.id),
                revisions.load_edits(tx, before.id),
            )
            grids = table_results.load_grids(tx, before.id, before.content_hash)
            ocr = recipes.load_reusable_ocr(tx, before.without_incoming(), settings.load(tx)).pages
            sizes = (previous.passage_tokens, previous.overlap_tokens) if previous else (0, 0)
            chunking = load_chunking(tx, before, sizes, edits)
        edition = None
        # While OCR is being done again, text would be lost. Its own parse applies the grids.
        if previous and grids and len(ocr) == before.metadata.get("ocr_page_count", 0):
            original, title = locate_shown(self.store, before, self.limits), before.options.title
            work = ParseWork(original, ocr, chunking, title, table_grids=grids)
            edition = carry_exclusions(self.pool.run(work, ParsedDocument).edition, previous, edits)
            edition = with_given_title(edition, before)
            if edition.nodes == previous.nodes:
                edition = None
        prepared = edition and (pack_edition(edition), publisher.prepare(edition, edits))
        with self.store.write(durable=False) as tx:
            document = load_task_document(tx, task)
            if document.revision != before.revision:
                tasks.release(tx, task)  # It was edited or replaced meanwhile, so start again.
                return
            tasks.finish(tx, task)
            throughput.record(tx, task.stage, {document.id: 0}, task.claimed_at)
            _warn(tx, document, table_results.load_errors(tx, document.id))
            if edition and prepared:
                packed, revision = prepared
                revisions.save_edition(tx, document.id, packed)
                columns = {"next_node": edition.next_node, "updated_at": document.updated_at}
                publisher.publish(tx, document, revision, urgent=False, **columns)
                delete_unused(tx, document.id)


def _warn(tx: Transaction, document: DocumentRow, errors: dict[int, str]) -> None:
    if added := metadata.describe_failures("The table model", errors):
        warnings = list(dict.fromkeys([*document.metadata.get("warnings", []), *added]))
        changed = document.metadata | {"warnings": warnings}
        documents.change(tx, document.id, metadata=changed, updated_at=document.updated_at)
