"""Following local files that were moved, renamed or swapped.

A document's edits belong to its text, not to a path. So before a sync imports anything, each
document is given the file that now holds its text. The tombstone of a removed file follows in the
same way, so that renaming the file does not bring it back.
"""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from treeshelf.document.comparison import Shingles, shingles, similarity
from treeshelf.document.paths import file_name
from treeshelf.editing import trash
from treeshelf.errors import UnreadableError
from treeshelf.ingest import intake
from treeshelf.ingest.importer import Importer
from treeshelf.ingest.matching import (
    RECENT_SECONDS,
    Compare,
    FileMatcher,
    KnownFile,
    have_similar_names,
    load_known_files,
)
from treeshelf.sources import local
from treeshelf.sources.base import SourceItem
from treeshelf.storage import (
    deltas,
    documents,
    edition_history,
    revisions,
    source_folders,
    tombstones,
)
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentIdentity, DocumentRow
from treeshelf.storage.store import Store
from treeshelf.storage.tombstones import Tombstone


@dataclass(frozen=True)
class MoveTracker:
    store: Store
    importer: Importer

    def follow(self, owner: str, files: Sequence[SourceItem], roots: Mapping[str, str]) -> None:
        """Give each new or changed file to the document whose text it holds.

        `roots` has the paths of the source folders that could be listed completely, by id.
        """
        listed = {file.uri: file for file in files if file.type == "local"}
        known = self._load_known(owner) if listed else {}
        changed = [
            f for uri, f in listed.items() if uri not in known or known[uri].stamp != f.stamp
        ]
        if not (known and changed):
            return
        unmatched = [known[file.uri] for file in changed if file.uri in known]
        unlisted = [each for uri, each in known.items() if uri not in listed]
        for each in _possibly_related(unlisted, changed):
            is_linked = local.real_uri(each.uri) != each.uri
            if is_linked or local.is_missing(each.uri):
                unmatched.append(each)
            elif each.document and (file := stat_file(each.document)) and file.stamp != each.stamp:
                unmatched.append(each)
                changed.append(file)

        def may_have_become(each: KnownFile, file: SourceItem) -> bool:
            """A missing folder may be on an unplugged disk, so then the names must be equal."""
            path = Path(local.path_of(each.uri))
            if file.uri not in listed or (each.uri not in listed and path.exists()):
                return False
            is_listed = any(local.is_within(str(path), root) for root in roots.values())
            return is_listed or path.parent.is_dir() or path.name == file_name(file.library_path)

        matcher = FileMatcher(unmatched, changed, self._build_compare())
        matcher.pair_linked()
        matcher.pair_catalogued()
        matcher.pair_identical(lambda _known, _file: True)
        matcher.pair_in_moved_folders()
        matcher.pair_similar(may_have_become)
        removed = _updated_tombstones(owner, known, matcher, roots)
        self._apply(owner, known, matcher, removed)

    def adopt_copies(self, owner: str, lost: Sequence[DocumentRow]) -> list[SourceItem]:
        """Give each document that lost its file the file of an unedited copy, and drop the copy.

        A sync tool or an editor often writes the new file first, so it is imported as a second
        document before the old file goes. Returns the files that were given to another document.
        """
        known = self._load_known(owner) if lost else {}
        unmatched = [known[row.source_uri] for row in lost if row.source_uri in known]
        uris = {each.uri for each in unmatched}
        linked = {uri: real for uri in uris if (real := local.real_uri(uri)) != uri}
        sizes, now = {each.size for each in unmatched}, time.time()

        def is_copy(each: KnownFile, file: SourceItem, *, identical: bool = False) -> bool:
            """Whether the file's document was imported from a copy of the lost one's file."""
            original, copy = each.document, known[file.uri].document
            assert original
            assert copy
            is_newer = copy.created_at > original.created_at
            if each.uri in linked:
                return linked[each.uri] == file.uri and is_newer
            if is_newer and now - copy.created_at < RECENT_SECONDS:
                return True
            return each.is_edited and (
                identical or (is_newer and have_similar_names(each.uri, file.uri))
            )

        edited = [each.uri for each in unmatched if each.is_edited]
        copies = [
            file
            for uri, each in known.items()
            if (row := each.document) and not (uri in uris or row.is_edited or row.trashed_at)
            if each.size in sizes
            or now - row.created_at < RECENT_SECONDS
            or any(have_similar_names(uri, other) for other in edited)
            if (file := stat_file(row))
        ]
        matcher = FileMatcher(unmatched, copies, self._build_compare())
        matcher.pair_identical(lambda each, file: is_copy(each, file, identical=True))
        matcher.pair_similar(is_copy)
        self._apply(owner, known, matcher, [], drop_copies=True)
        return list(matcher.pairs.values())

    def _load_known(self, owner: str) -> Mapping[str, KnownFile]:
        with self.store.read() as tx:
            return load_known_files(tx, owner)

    def _build_compare(self) -> Compare:
        @cache
        def document_shingles(doc_id: str) -> Shingles:
            with suppress(UnreadableError), self.store.read() as tx:
                if edition := revisions.load_edition(tx, doc_id):
                    return shingles(edition.text)
            return frozenset()

        @cache
        def file_shingles(uri: str, password: str | None) -> Shingles:
            return shingles(self.importer.preview(local.path_of(uri), password))

        def compare(known: KnownFile, file: SourceItem) -> float:
            if known.document is None:
                return 0
            if words := file_shingles(file.uri, self.store.passwords.load(known.document.id)):
                return similarity(document_shingles(known.document.id), words)
            return self._byte_similarity(known.document, file)

        return compare

    def _byte_similarity(self, document: DocumentIdentity, file: SourceItem) -> float:
        """The share of a file's bytes that the stored original has too, for scans and audio."""
        if document.incoming_hash and max(document.size, file.size) <= deltas.MAX_DELTA_BYTES:
            with suppress(OSError), self.store.originals.open(document.incoming_hash) as original:
                content = Path(local.path_of(file.uri)).read_bytes()
                whole = len(deltas.encode([content]))
                return 1 - len(deltas.encode([content], [original.read()])) / whole
        return 0

    def _apply(
        self,
        owner: str,
        known: Mapping[str, KnownFile],
        matcher: FileMatcher,
        removed: Sequence[Tombstone],
        *,
        drop_copies: bool = False,
    ) -> None:
        """Store the moves. A document whose file went to another, and got none, is displaced."""
        moves = {each: file for each, file in matcher.pairs.items() if each.uri != file.uri}
        if not (moves or removed):
            return
        hashes = {file.uri: matcher.content_hash(file.uri) for file in moves.values()}
        displaced = {known[uri] for uri in hashes if uri in known}.difference(moves)
        uris, released = [*hashes, *(each.uri for each in moves)], []
        with self.store.write() as tx:
            rows = documents.find_by_uris(tx, owner, "local", uris)
            expected = {u: seen.id for u in uris if u in known and (seen := known[u].document)}
            if {uri: row.id for uri, row in rows.items()} != expected:
                return  # Another process has followed these files already.
            for each in (*moves, *displaced):  # URIs are unique, so all are freed first.
                _free_uri(tx, owner, each)
            for each in displaced:
                if (row := rows.get(each.uri)) and drop_copies and _is_plain_copy(tx, row):
                    documents.erase(tx, row.id)
                    self.store.passwords.erase(row.id)
                    released.append(row.incoming_hash)
                else:
                    _displace(tx, each, row)
            for each, file in moves.items():
                if each.tombstone:
                    tombstones.save(tx, _tombstone(owner, file, hashes[file.uri]))
                if row := rows.get(each.uri):
                    _move(tx, row, file, unchanged=hashes[file.uri] == row.source_hash)
            for tombstone in removed:
                tombstones.save(tx, tombstone)
            _remove_moved_folders(tx, owner, {row.origin_id for row in rows.values()})
        self.store.release_originals(released)


def stat_file(document: DocumentRow | DocumentIdentity) -> SourceItem | None:
    """A local document's file as it is now, or None if it cannot be reached."""
    path = local.path_of(document.source_uri)
    try:
        file = local.build_item(path, document.library_path, Path(path).stat())
    except OSError:
        return None
    return replace(file, origin_id=document.origin_id)


def _possibly_related(
    unlisted: Sequence[KnownFile], files: Sequence[SourceItem]
) -> list[KnownFile]:
    """The known files that may have become one of `files`. Checking all on disk would be slow."""
    sizes, origins = {file.size for file in files}, {file.origin_id for file in files}
    names = {Path(file.uri).name for file in files}
    return [
        each
        for each in unlisted
        if each.size in sizes
        or each.is_edited
        or each.uri.rpartition(os.sep)[2] in names
        or (each.document and each.document.origin_id in origins | {None})
    ]


def _updated_tombstones(
    owner: str, known: Mapping[str, KnownFile], matcher: FileMatcher, roots: Mapping[str, str]
) -> list[Tombstone]:
    """New tombstones for removed files that changed, and for their copies in the same folder."""
    removed = [each for each in known.values() if each.tombstone]
    shown = {each.content_hash for each in known.values() if not each.tombstone}
    sizes = {each.size for each in removed}
    files = [file for each, file in matcher.pairs.items() if each.tombstone]
    for file in matcher.unpaired_files.values():
        if own := known.get(file.uri):
            files += [file] if own.tombstone and own not in matcher.pairs else []
        elif file.size in sizes and (root := roots.get(file.origin_id or "")):
            content = {matcher.content_hash(file.uri)} - shown
            alike = (each.uri for each in removed if each.content_hash in content)
            files += [file] if any(local.is_within(local.path_of(u), root) for u in alike) else []
    return [_tombstone(owner, file, matcher.content_hash(file.uri)) for file in files]


def _tombstone(owner: str, file: SourceItem, content_hash: str | None) -> Tombstone:
    return Tombstone(owner, "local", file.uri, file.stamp, content_hash, file.size)


def _free_uri(tx: Transaction, owner: str, known: KnownFile) -> None:
    tombstones.remove(tx, owner, "local", known.uri)
    if known.document:
        documents.change(tx, known.document.id, source_uri=_former_uri(known))


def _displace(tx: Transaction, known: KnownFile, row: DocumentRow | None) -> None:
    """Trash a document whose file now holds another's text, and whose own text is in no file."""
    if known.tombstone:
        tombstones.save(tx, msgspec.structs.replace(known.tombstone, source_uri=_former_uri(known)))
    elif row and not row.trashed_at:
        trash.move_to_trash(tx, row, "source")


def _former_uri(known: KnownFile) -> str:
    """A unique URI that no file has."""
    return f"{known.uri} (replaced, {known.document.id if known.document else known.content_hash})"


def _is_plain_copy(tx: Transaction, row: DocumentRow) -> bool:
    """Whether the document holds nothing but its file's content, so erasing it loses nothing."""
    if revisions.load_edits(tx, row.id) or len(edition_history.list_editions(tx, row.id)) > 1:
        return False
    return row.content_hash in (None, local.content_hash(row.source_uri))


def _move(tx: Transaction, row: DocumentRow, file: SourceItem, *, unchanged: bool) -> None:
    columns: dict[str, Any] = {
        "source_uri": file.uri,
        "source_stamp": file.stamp if unchanged else None,
        "origin_id": file.origin_id,
    }
    # The library path follows the file, unless the user has moved the document.
    if row.source_uri.replace("\\", "/").endswith("/" + row.library_path):
        columns |= intake.renamed_columns(row, file)
    documents.change(tx, row.id, **columns)


def _remove_moved_folders(tx: Transaction, owner: str, folder_ids: set[str | None]) -> None:
    """Remove each missing source folder whose documents have all turned up elsewhere."""
    counts = source_folders.count_documents(tx, owner)
    for folder in source_folders.list_local(tx, owner):
        is_emptied = folder.id in folder_ids and folder.id not in counts
        if is_emptied and not os.path.lexists(local.path_of(folder.uri)):
            source_folders.remove(tx, folder.id)
