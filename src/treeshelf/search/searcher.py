"""The entry point of search, and the recording of what was searched for."""

import atexit
import logging
import threading
import time
from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from treeshelf.config import Config
from treeshelf.document.ids import split_node_id
from treeshelf.document.text import to_storable
from treeshelf.errors import InvalidRequestError, ModelError, StorageError
from treeshelf.index.indexes import Indexes
from treeshelf.providers.models import Models
from treeshelf.search.context import build_context
from treeshelf.search.request import SearchRequest
from treeshelf.storage import documents, tasks, trees, usage
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Rank, Stage
from treeshelf.types import Context, Hits, Retrieval, Usage

if TYPE_CHECKING:
    from treeshelf.search.candidates import Candidate
    from treeshelf.search.evidence import Evidence
    from treeshelf.search.plan import SearchPlan
    from treeshelf.search.retrieval import RetrievedCandidates

_MAX_ATTEMPTS = 3
_SHORT_PASSAGE_TOKENS = 150
_BATCH_SECONDS = 2.0  # A write slows the searches beside it, so usage is written in batches.
_FLUSH_SECONDS = 2.0
_MAX_QUEUED_SEARCHES = 10_000

log = logging.getLogger(__name__)


class SearchOutcome(NamedTuple):
    hits: Hits
    plan: "SearchPlan"
    ranked: list["Candidate"]  # These are the hits' candidates.
    retrieved: "RetrievedCandidates | None"
    is_outdated: bool  # A passage was deleted meanwhile, and its replacement may be a hit.


class Searcher:
    """Searches one library for any of its users.

    `via` names the caller in the record of usage. With `None`, nothing is recorded.
    """

    def __init__(self, store: Store, indexes: Indexes, models: Models, config: Config) -> None:
        self._store, self._indexes, self._models = store, indexes, models
        self._limits = config.limits
        self.recorder = UsageRecorder(store)

    def search(self, owner: str, request: SearchRequest, via: str | None = None) -> Hits:
        hits = self.run(owner, request).hits
        self.recorder.add(owner, request.query, hits, via)
        return hits

    def context(
        self,
        owner: str,
        request: SearchRequest,
        max_tokens: int,
        include_ancestors: bool,
        via: str | None = None,
    ) -> Context:
        if max_tokens < 1:
            raise InvalidRequestError(f"max_tokens is {max_tokens}. Give 1 or more.")
        outcome = self.run(owner, request)
        hits, rows = outcome.hits, [candidate.row for candidate in outcome.ranked]
        summaries = None
        if include_ancestors:
            section_ids = {hit.section_id for hit in hits if hit.section_id}
            with self._store.read() as tx:
                summaries = {s: trees.load_summary(tx, *split_node_id(s)) for s in section_ids}
        context = build_context(hits, rows, summaries, max_tokens)
        self.recorder.add(owner, request.query, Hits(context.hits, hits.mode), via)
        return context

    def evidence(self, owner: str, request: SearchRequest, via: str | None = None) -> "Evidence":
        """Search, and find the sentences of the hits that best answer the query."""
        from treeshelf.search.evidence import Evidence, find_evidence

        hits, plan, ranked, retrieved, _ = self.run(owner, request)
        self.recorder.add(owner, request.query, hits, via)
        if not (hits and retrieved):
            return Evidence(hits)
        with self._store.searches.searching():
            return find_evidence(plan, retrieved.retriever.keyword_scorer, ranked, hits)

    def usage(self, owner: str, doc_id: str) -> list[Usage]:
        self.recorder.flush()
        with self._store.read() as tx:
            return usage.load_passage_usage(tx, documents.get(tx, owner, doc_id).id)

    def retrievals(self, owner: str, limit: int) -> list[Retrieval]:
        if not 1 <= limit <= usage.MAX_RETRIEVALS:
            raise InvalidRequestError(f"limit is {limit}. Give 1 to {usage.MAX_RETRIEVALS:,}.")
        self.recorder.flush()
        with self._store.read() as tx:
            return usage.list_retrievals(tx, owner, limit)

    def top_k_for(self, max_tokens: int) -> int:
        """Return enough hits to fill a context of this size with short passages."""
        return min(max(5, max_tokens // _SHORT_PASSAGE_TOKENS), self._limits.top_k)

    def close(self) -> None:
        self.recorder.flush()

    def run(self, owner: str, request: SearchRequest) -> SearchOutcome:
        """Search without recording it. Try again if the index is damaged or an edit came in."""
        from treeshelf.index.keywords import DamagedIndexError

        request.validate(self._limits)
        request = replace(request, query=to_storable(request.query).strip())
        with self._store.searches.searching():
            for _ in range(_MAX_ATTEMPTS - 1):
                try:
                    if not (outcome := self._search_once(owner, request)).is_outdated:
                        return outcome
                except DamagedIndexError:
                    self._indexes.keywords().rebuild()
            return self._search_once(owner, request)

    def _search_once(self, owner: str, request: SearchRequest) -> SearchOutcome:
        # These load NumPy, which a command that does not search should not wait for.
        from treeshelf.search.candidates import CandidateLoader
        from treeshelf.search.hits import build_hits
        from treeshelf.search.listing import list_openings
        from treeshelf.search.notes import add_noted
        from treeshelf.search.plan import build_plan
        from treeshelf.search.ranking import rank
        from treeshelf.search.retrieval import retrieve

        plan = build_plan(self._store, self._indexes, self._models, owner, request)
        if plan.is_empty:
            return SearchOutcome(build_hits(plan, []), plan, [], None, is_outdated=False)
        if plan.has_only_filters:
            loader = CandidateLoader(self._store, self._indexes, plan)
            ranked = list_openings(self._store, plan, loader)
            return SearchOutcome(build_hits(plan, ranked), plan, ranked, None, loader.saw_deletion)
        try:
            loader = CandidateLoader(self._store, self._indexes, plan)
            ranked = rank(plan, retrieved := retrieve(plan, loader))
        except ModelError as error:
            plan.fall_back_to_keywords(str(error))
            loader = CandidateLoader(self._store, self._indexes, plan)
            ranked = rank(plan, retrieved := retrieve(plan, loader))
        if request.with_notes:
            ranked = add_noted(self._store, self._indexes, plan, ranked)
        ranked = loader.drop_deleted(ranked)
        hits = build_hits(plan, ranked)
        return SearchOutcome(hits, plan, ranked[: len(hits)], retrieved, loader.saw_deletion)


class UsageRecorder:
    """Records searches, and moves what was found or opened up the queue for full vectors.

    It has a thread of its own, so that no search or read waits for the write lock.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._queue: deque[usage.SearchRecord] = deque(maxlen=_MAX_QUEUED_SEARCHES)
        self._opened: set[str] = set()
        self._flush_requested = threading.Event()
        self._thread: threading.Thread | None = None

    def add(self, owner: str, query: str, hits: Hits, via: str | None) -> None:
        if not (hits and via):
            return
        scores = [(hit.chunk_id, hit.score) for hit in hits]
        query, via = to_storable(query), to_storable(via)
        with self._lock:
            self._queue.append(
                usage.SearchRecord(owner, query, hits.mode, via, time.time(), scores)
            )
            self._start()

    def add_opened(self, document: DocumentRow) -> None:
        if document.options.embed and document.embedded_count < document.chunk_count:
            with self._lock:
                self._opened.add(document.id)
                self._start()

    def flush(self) -> None:
        """Wait until the queued searches are written, unless the database stays busy."""
        with self._lock:
            thread = self._thread
            self._flush_requested.set()
        if thread:
            thread.join(_FLUSH_SECONDS)

    def _start(self) -> None:
        if self._thread is None:
            self._flush_requested.clear()
            self._thread = threading.Thread(target=self._drain, name="usage", daemon=True)
            self._thread.start()
            atexit.register(self.flush)

    def _drain(self) -> None:
        while True:
            self._flush_requested.wait(_BATCH_SECONDS)
            with self._lock:
                searches, opened = list(self._queue), list(self._opened)
                self._queue.clear()
                self._opened.clear()
                if not (searches or opened):
                    self._thread = None
                    atexit.unregister(self.flush)
                    return
            try:
                with self._store.write(durable=False) as tx:
                    if searches:
                        usage.record(tx, searches)
                    found = {split_node_id(chunk)[0] for s in searches for chunk, _ in s.scores}
                    tasks.move_forward(tx, list(found), Stage.VECTORS, Rank.RETRIEVED_VECTORS)
                    tasks.move_forward(tx, opened, Stage.VECTORS, Rank.OPENED_VECTORS)
            except StorageError as error:
                log.warning("Usage was not recorded. %s", error)
