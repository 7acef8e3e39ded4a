"""The second stage of an import: one page of OCR per task, stored as soon as it is read."""

from dataclasses import dataclass

from treeshelf.config import Config
from treeshelf.document.blocks import OcrPage
from treeshelf.document.text import to_storable
from treeshelf.errors import TreeshelfError
from treeshelf.ingest import recipes
from treeshelf.ingest.child import OcrWork
from treeshelf.ingest.process_pool import ProcessPool
from treeshelf.ingest.text_stage import load_task_document, locate_original
from treeshelf.storage import model_results, settings, tasks
from treeshelf.storage.database import Transaction
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Rank, Stage, Task

_PAGES_PER_PUBLICATION = 50  # A long scan becomes searchable in parts.


@dataclass(frozen=True)
class OcrStage:
    store: Store
    pool: ProcessPool
    config: Config

    def run(self, task: Task) -> None:
        with self.store.read() as tx:
            document, current = load_task_document(tx, task), settings.load(tx)
            engine = recipes.choose_ocr_engine(tx, document, task.page_num, current)
        original = locate_original(self.store, document, self.config.limits)
        _, language = recipes.ocr_engine_and_language(document.options, current)
        is_forced = recipes.is_ocr_forced(document.options, task.page_num)
        work = OcrWork(original, task.page_num, engine, language, self.config, is_forced)
        page = self.pool.run(work, OcrPage)
        with self.store.write(durable=False) as tx:
            _save_result(tx, task, recipes.build_ocr_recipe(document, current), page)

    def give_up(self, tx: Transaction, task: Task, error: TreeshelfError) -> None:
        """The page becomes a warning, and the rest of the document goes on."""
        recipe = recipes.build_ocr_recipe(load_task_document(tx, task), settings.load(tx))
        _save_result(tx, task, recipe, to_storable(str(error)))


def _save_result(tx: Transaction, task: Task, recipe: str, result: OcrPage | str) -> None:
    tasks.finish(tx, task)
    model_results.save_ocr(tx, task.document_id, task.page_num, recipe, result)
    if tasks.count(tx, task.document_id, Stage.OCR) % _PAGES_PER_PUBLICATION == 0:
        tasks.queue_text(tx, [task.document_id], fetch=False, rank=min(task.rank, Rank.BULK))
