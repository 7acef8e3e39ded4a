"""Keeping many documents in order: folders, saved searches and changes in bulk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from treeshelf.config import Limits
from treeshelf.document.facts import check_facts
from treeshelf.document.paths import clean_path, resolve_file_path, unused_path
from treeshelf.document.text import collapse_spaces, to_storable
from treeshelf.editing import facts, library_paths, trash
from treeshelf.errors import AlreadyExistsError, InvalidRequestError, NotFoundError
from treeshelf.ingest.importer import Importer
from treeshelf.storage import documents, folders, saved_searches
from treeshelf.storage.document_lists import UsedPaths
from treeshelf.storage.store import Store
from treeshelf.types import SavedSearch

_MAX_NAME_CHARS = 200
_MAX_FOLDER_BYTES = 2_000  # PostgreSQL cannot index a much longer key.


@dataclass(frozen=True)
class OrganizationService:
    """A change in bulk is one transaction, so it is made to all of the documents or to none."""

    store: Store
    importer: Importer
    limits: Limits

    def made_folders(self, owner: str) -> list[str]:
        with self.store.read() as tx:
            return folders.list_owned(tx, owner)

    def create_folder(self, owner: str, path: str) -> str:
        if len((path := clean_path(path)).encode()) > _MAX_FOLDER_BYTES:
            raise InvalidRequestError("The folder's path is too long. Shorten it.")
        with self.store.write() as tx:
            if path in UsedPaths(tx, owner):
                raise AlreadyExistsError(f"{path!r} is a document. Choose another name.")
            folders.add(tx, owner, [path])
        return path

    def remove_folder(self, owner: str, path: str) -> None:
        path = clean_path(path)
        with self.store.write() as tx:
            if UsedPaths(tx, owner).has_folder(path):
                raise InvalidRequestError(f"{path!r} holds documents. Move or remove them first.")
            if not folders.remove_tree(tx, owner, path):
                raise NotFoundError(f"There is no folder {path!r}. Check its path.")

    def saved_searches(self, owner: str) -> list[SavedSearch]:
        with self.store.read() as tx:
            return saved_searches.list_owned(tx, owner)

    def save_search(self, owner: str, name: str, query: str) -> SavedSearch:
        search = SavedSearch(_clean(name), _clean(query))
        limit = self.limits.query_chars
        if not (0 < len(search.name) <= _MAX_NAME_CHARS and 0 < len(search.query) <= limit):
            raise InvalidRequestError(
                f"Give a name of 1 to {_MAX_NAME_CHARS} characters, and a query of 1 to {limit:,}."
            )
        with self.store.write() as tx:
            saved_searches.save(tx, owner, search)
        return search

    def remove_search(self, owner: str, name: str) -> None:
        with self.store.write() as tx:
            if _clean(name) not in {each.name for each in saved_searches.list_owned(tx, owner)}:
                raise NotFoundError(
                    f"No saved search is named {name!r}. List them to see the names."
                )
            saved_searches.remove(tx, owner, _clean(name))

    def tag(
        self, owner: str, doc_ids: Sequence[str], add: Sequence[str], remove: Sequence[str]
    ) -> int:
        added, removed = _check_tags(add), {tag.casefold() for tag in _check_tags(remove)}
        changed = 0
        with self.store.write() as tx:
            for row in documents.get_many(tx, owner, doc_ids):
                before = row.facts.get("tags", [])
                tags = _check_tags(
                    [tag for tag in (*before, *added) if tag.casefold() not in removed]
                )
                if tags != before:
                    facts.set_by_user(tx, row.id, {"tags": tags})
                    changed += 1
        return changed

    def move(self, owner: str, destinations: Mapping[str, str]) -> dict[str, str]:
        """Move documents to paths, or into folders that end with a slash.

        A name that is taken gets a number. Returns the former paths of those that moved.
        """
        former = {}
        with self.store.write() as tx:
            used = UsedPaths(tx, owner)
            for row in documents.get_many(tx, owner, list(destinations)):
                path = resolve_file_path(destinations[row.id], row.filename)
                if path != row.library_path:
                    library_paths.set_path(tx, row, unused_path(path, used))
                    former[row.id] = row.library_path
        return former

    def restore(self, owner: str, doc_ids: Sequence[str]) -> None:
        with self.store.write() as tx:
            for row in documents.get_many(tx, owner, doc_ids, trashed=True):
                trash.restore(tx, row)
        for doc_id in doc_ids:
            self.importer.embed_changes(doc_id)


def _clean(text: str) -> str:
    return collapse_spaces(to_storable(text))


def _check_tags(tags: Sequence[str]) -> list[str]:
    checked, problems = check_facts({"tags": tags})
    if problems:
        raise InvalidRequestError(problems[0])
    return list(checked["tags"])
