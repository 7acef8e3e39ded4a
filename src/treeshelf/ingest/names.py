"""Deciding what an upload or a URL becomes when its name is already in the library."""

import re
from collections import defaultdict
from typing import NamedTuple

from treeshelf.document.audio import AUDIO_SUFFIXES
from treeshelf.document.paths import split_suffix, unused_path
from treeshelf.errors import AlreadyExistsError
from treeshelf.sources.base import SourceItem
from treeshelf.storage import document_lists
from treeshelf.storage.database import Transaction
from treeshelf.types import IfExists

_COPY_NUMBER = re.compile(r"(?: \(\d+\))+$")


class _NamedDocument(NamedTuple):
    doc_id: str
    content_hash: str | None
    is_trashed: bool = False


class NameIndex:
    """The names of one user's documents. A document in the trash leaves its name free."""

    def __init__(self, tx: Transaction, owner: str, ignored_id: str | None = None) -> None:
        self._tx, self._owner, self._ignored_id = tx, owner, ignored_id
        self._loaded_stems: set[str] = set()
        self._used: dict[str, str | None] = {}  # document ids by path
        # "Notes.md", "Notes (2).md" and so on are grouped under "Notes.md".
        self._copies: dict[str, dict[str, _NamedDocument]] = defaultdict(dict)

    def _load_namesakes(self, path: str) -> None:
        """Read the documents whose paths differ from this one at most in number and extension."""
        if (stem := _COPY_NUMBER.sub("", split_suffix(path)[0])) in self._loaded_stems:
            return
        self._loaded_stems.add(stem)
        for each in document_lists.list_namesakes(self._tx, self._owner, stem):
            if each.id == self._ignored_id:
                continue
            is_trashed = each.trashed_at is not None
            if not (is_trashed or (each.source_type == "url" and not each.incoming_hash)):
                self._used[each.library_path] = each.id
            if not is_trashed or each.source_type in ("upload", "paste", "voice"):
                entry = _NamedDocument(each.id, each.incoming_hash, is_trashed)
                self._copies[_without_copy_number(each.library_path)][each.id] = entry

    def find_existing(self, item: SourceItem, if_exists: IfExists) -> str | None:
        """The id of the document that the item belongs to, or None if it makes a new one."""
        self._load_namesakes(item.library_path)
        doc_ids = (self._used.get(path) for path in _equivalent_paths(item))
        taken_by = next(filter(None, doc_ids), None)
        if taken_by and if_exists == "replace":
            return taken_by
        copies = self._copies[_without_copy_number(item.library_path)].values()
        same = [each for each in copies if item.content_hash == (each.content_hash or "")]
        if same:
            return min(same, key=lambda each: (each.is_trashed, each.doc_id != taken_by)).doc_id
        if taken_by and if_exists == "error":
            raise name_taken_error(item.library_path)
        return None

    def unused_library_path(self, item: SourceItem) -> str:
        self._load_namesakes(item.library_path)
        if item.type != "voice":
            return unused_path(item.library_path, self._used)
        suffix = split_suffix(item.library_path)[1]
        recordings = (split_suffix(path) for path in self._used)
        used = {stem + suffix for stem, other in recordings if other in AUDIO_SUFFIXES}
        return unused_path(item.library_path, used)

    def unused_uri(self, path: str, doc_id: str) -> str:
        """The URI of an upload is its path, with the id added if another document has that URI."""
        holders = set(document_lists.list_uploads_at(self._tx, self._owner, path))
        return f"{path}#{doc_id}" if holders - {self._ignored_id} else path

    def add(self, path: str, doc_id: str | None, content_hash: str | None) -> None:
        self._load_namesakes(path)
        self._used.setdefault(path, doc_id)
        if doc_id:
            self._copies[_without_copy_number(path)][doc_id] = _NamedDocument(doc_id, content_hash)


def name_taken_error(path: str) -> AlreadyExistsError:
    return AlreadyExistsError(
        f"Another {path!r} is there already. Keep both, replace it, or choose another name."
    )


def _equivalent_paths(item: SourceItem) -> list[str]:
    """Browsers record in different formats, so a recording's extension is no part of its name."""
    stem = split_suffix(item.library_path)[0]
    others = sorted(AUDIO_SUFFIXES) if item.type == "voice" else []
    return [item.library_path, *(stem + suffix for suffix in others)]


def _without_copy_number(path: str) -> str:
    """Turn "Notes (2).md" into "Notes.md"."""
    stem, suffix = split_suffix(path)
    return _COPY_NUMBER.sub("", stem) + suffix
