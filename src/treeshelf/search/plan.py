"""The first step of a search: decide which passages it covers and which models it can use."""

from dataclasses import dataclass, field, replace

from treeshelf.document.ids import ROOT, split_node_id
from treeshelf.document.paths import path_parts
from treeshelf.document.text import shorten
from treeshelf.errors import ModelError, NotFoundError
from treeshelf.index.indexes import Indexes
from treeshelf.index.keywords import Conditions
from treeshelf.index.snapshot import LibrarySnapshot, SearchScope, UserDocuments
from treeshelf.index.vectors import VectorIndex
from treeshelf.providers.base import Embedder, Reranker
from treeshelf.providers.models import Models
from treeshelf.search.filters import select_documents
from treeshelf.search.mentions import find_mention
from treeshelf.search.query import Query, parse_query
from treeshelf.search.query_check import check_query
from treeshelf.search.request import SearchRequest
from treeshelf.storage import documents, trees
from treeshelf.storage.store import Store
from treeshelf.types import EMPTY_SCOPE, SearchMode

_ONLY_EXCLUSIONS = "The query only says what to leave out. Add a word to look for, or a filter."


@dataclass(slots=True)
class SearchPlan:
    """How one search is run. `notices` tell the user where that falls short of the request.

    `query` has its spelling corrected, and `query_notices` say how it was understood.
    """

    request: SearchRequest
    query: Query
    snapshot: LibrarySnapshot
    documents: UserDocuments
    scope: SearchScope
    mode: SearchMode
    embedding_model: str | None = None
    embedder: Embedder | None = None
    static_index: VectorIndex | None = None  # It is set while passages wait for full vectors.
    static_embedder: Embedder | None = None
    reranker: Reranker | None = None
    notices: list[str] = field(default_factory=list)
    conditions: Conditions = field(default_factory=Conditions)
    corrected_query: str | None = None
    query_notices: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.scope.doc_ids and (self.query.words or self.query.filters))

    @property
    def has_only_filters(self) -> bool:
        return not self.query.words

    @property
    def only_embedder_is_multilingual(self) -> bool:
        """Whether the vectors find across languages, where the reranker would see no match."""
        embedder = self.embedder or self.static_embedder
        is_multilingual = embedder is not None and not embedder.english_only
        return is_multilingual and self.reranker is not None and self.reranker.english_only

    def fall_back_to_keywords(self, cause: str) -> None:
        self.mode, self.embedding_model, self.embedder = "text", None, None
        self.static_index = self.static_embedder = None
        self.notices = [f"Searched by keyword only. {cause}"]

    def drop_reranker(self, error: ModelError) -> None:
        self.reranker = None
        self.notices.append(f"The results were not reranked. {error}")


def build_plan(
    store: Store, indexes: Indexes, models: Models, owner: str, request: SearchRequest
) -> SearchPlan:
    snapshot = indexes.snapshot()
    owned, settings = snapshot.documents_of(owner), snapshot.settings
    scope = _resolve_scope(store, owner, owned, request)
    plan = SearchPlan(request, parse_query(request.query), snapshot, owned, scope, request.mode)
    if not scope.doc_ids:
        plan.notices = _explain_empty_scope(request)
    else:
        _narrow_to_mention(plan)
        _apply_query(plan, store, indexes)
    if plan.is_empty:
        return plan
    if plan.has_only_filters:
        plan.mode = "text"
        return plan
    if request.mode != "text":
        _choose_embedders(plan, indexes, models)
    if request.rerank or (request.rerank is None and settings.rerank and plan.mode != "text"):
        try:
            plan.reranker = models.reranker(settings.reranker_model)
        except ModelError as error:
            plan.drop_reranker(error)
    return plan


def _narrow_to_mention(plan: SearchPlan) -> None:
    if not (mention := find_mention(plan.request.query, plan.documents, plan.scope.doc_ids)):
        return
    plan.request, plan.query = replace(plan.request, query=mention.rest), parse_query(mention.rest)
    if mention.doc_ids != plan.scope.doc_ids:
        plan.scope, count = SearchScope(mention.doc_ids), len(mention.doc_ids)
        title = shorten(plan.documents.by_id[min(mention.doc_ids)].title, 120)
        place = f"“{title}”" if count == 1 else f"the {count} documents"
        plan.query_notices.append(f"Searched only in {place}, which the query names.")


def _apply_query(plan: SearchPlan, store: Store, indexes: Indexes) -> None:
    """Narrow the scope by the query's filters, and check its words against what is left."""
    unfiltered = plan.scope
    if filters := plan.query.filters:
        in_scope = [plan.documents.by_id[doc_id] for doc_id in unfiltered.doc_ids]
        doc_ids, notices = select_documents(filters, in_scope)
        plan.query_notices += notices
        if doc_ids != unfiltered.doc_ids:
            plan.scope = SearchScope(doc_ids, unfiltered.row_ids)
    if plan.scope.doc_ids and (plan.query.words or plan.query.excluded):
        reader = indexes.keywords().reader(plan.snapshot.watermarks)
        checked = check_query(store, reader, plan.request, plan.query, plan.scope, unfiltered)
        plan.query, plan.conditions, plan.corrected_query, notices = checked
        plan.query_notices += notices
        if plan.is_empty:
            plan.query_notices.append(_ONLY_EXCLUSIONS)


def _resolve_scope(
    store: Store, owner: str, owned: UserDocuments, request: SearchRequest
) -> SearchScope:
    doc_ids, row_ids = owned.scope.doc_ids, None
    if request.doc_ids is not None:
        for doc_id in request.doc_ids:
            if doc_id not in doc_ids:
                with store.read() as tx:  # This raises, unless the document only has no passages.
                    documents.get(tx, owner, doc_id)
        doc_ids = doc_ids.intersection(request.doc_ids)
    if request.has_folder:
        prefix = "/".join(path_parts(request.folder or "")) + "/"
        doc_ids = frozenset(d for d in doc_ids if owned.by_id[d].library_path.startswith(prefix))
    if request.section_id is not None:
        doc_id, row_ids = _resolve_section(store, owner, request.section_id)
        doc_ids &= {doc_id}
    if row_ids is None and len(doc_ids) == len(owned.by_id):
        return owned.scope
    return SearchScope(doc_ids, row_ids)


def _resolve_section(
    store: Store, owner: str, section_id: str
) -> tuple[str, frozenset[int] | None]:
    """Return the section's document, and its passages unless it is the whole document."""
    doc_id, node = split_node_id(section_id)
    with store.read() as tx:
        documents.get(tx, owner, doc_id)
        if node == ROOT:
            return doc_id, None
        if (span := trees.find_span(tx, doc_id, node)) is None:
            raise NotFoundError(f"No section has the id {section_id!r}. Take one from the outline.")
        return doc_id, frozenset(trees.list_passage_ids(tx, doc_id, *span))


def _explain_empty_scope(request: SearchRequest) -> list[str]:
    if request.doc_ids is not None or request.section_id is not None:
        return [EMPTY_SCOPE]
    if request.has_folder:
        return [
            f"The folder {request.folder!r} has no document to search. It may have been moved "
            "or renamed. Choose another folder."
        ]
    return []  # An empty library needs no explanation.


def _choose_embedders(plan: SearchPlan, indexes: Indexes, models: Models) -> None:
    """Prefer the model of the oldest vectors, which serves until the new one has replaced it."""
    oldest, configured = plan.snapshot.oldest_model, plan.snapshot.settings.embedding_model
    total, embedded, waiting, embed_error, finished = plan.documents.coverage(plan.scope)
    errors, searched = [embed_error], oldest or configured
    # A document that came in during a change of model has no vectors of the model being searched.
    if waiting or finished.keys() - {searched}:
        errors.append(_open_static_index(plan, indexes, models, searched))
    if oldest and (embedded or waiting or oldest != configured):
        errors.insert(0, _load_first_embedder(plan, models, [oldest, configured]))
    causes = list(dict.fromkeys(filter(None, errors)))
    if not (plan.embedder or plan.static_embedder):
        plan.fall_back_to_keywords(next(iter(causes), "These documents have no vectors yet."))
        return
    if plan.embedding_model not in (None, configured):
        plan.notices.append(f"Searched with {oldest} until the vectors of {configured} are ready.")
    else:
        if waiting:
            effect = "match meaning less exactly" if plan.static_embedder else "may be missed"
            plan.notices.append(
                f"{waiting:,} of {total:,} passages wait for full vectors, and {effect} until then."
            )
        if missing := total - embedded - waiting:
            plan.notices.append(
                f"{missing:,} of {total:,} passages have no vectors: only keywords find them."
            )
    plan.notices += causes


def _load_first_embedder(plan: SearchPlan, models: Models, names: list[str]) -> str | None:
    """Returns the cause if none of them can be loaded."""
    for name in dict.fromkeys(names):
        try:
            plan.embedder, plan.embedding_model = models.embedder(name), name
            return None
        except ModelError as error:
            cause = str(error)
    return cause


def _open_static_index(
    plan: SearchPlan, indexes: Indexes, models: Models, full_model: str
) -> str | None:
    """Returns the cause if that fails."""
    try:
        if index := indexes.static_vectors(plan.snapshot.settings, full_model):
            models.wait_for_static_embedder(index.model)
            index.catch_up(plan.snapshot.watermarks)
            plan.static_index, plan.static_embedder = index, models.static_embedder(index.model)
    except ModelError as error:
        return str(error)
    return None
