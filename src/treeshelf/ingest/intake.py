"""Turning a source's files into documents and queued tasks, in one transaction.

A file is new, or belongs to a known document. A known document is queued again only if its file,
its options or its parser has changed.
"""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import msgspec

from treeshelf.document.audio import AUDIO_FORMAT, AUDIO_SUFFIXES
from treeshelf.document.exports import ExportMember
from treeshelf.document.ids import new_id
from treeshelf.document.paths import clean_path, file_name, split_suffix, title_from_filename
from treeshelf.editing import editions, facts, imported_annotations, trash
from treeshelf.errors import AlreadyExistsError, LockedError, UnreadableError
from treeshelf.ingest import recipes
from treeshelf.ingest.names import NameIndex
from treeshelf.settings import ImportOptions, Settings
from treeshelf.sources.base import Description, Listing, SourceItem
from treeshelf.storage import (
    documents,
    edition_history,
    jobs,
    settings,
    source_folders,
    tasks,
    tombstones,
)
from treeshelf.storage.database import Transaction
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.originals import StagedFile
from treeshelf.storage.passwords import PasswordStore
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Rank, Stage
from treeshelf.types import IfExists

_MAX_URGENT_FILES = 10
_MAX_QUICK_BYTES = 200_000
_FORMAT_OF_SUFFIX = {"md": "markdown", "txt": "text", "htm": "html"} | {
    suffix.removeprefix("."): AUDIO_FORMAT for suffix in AUDIO_SUFFIXES
}


class Trigger(Enum):
    """What started an import."""

    USER = auto()  # The user named the source, so their options apply and it leaves the trash.
    SYNC = auto()  # What the user removed stays in the trash.
    BACKGROUND = auto()  # Like SYNC, but a failed file is also left alone until it changes.


@dataclass(frozen=True, slots=True)
class ImportRequest:
    options: ImportOptions = field(default_factory=ImportOptions)
    trigger: Trigger = Trigger.USER
    password: str | None = None
    if_exists: IfExists = "keep_both"
    include_removed: bool = False
    staged: Sequence[StagedFile] = ()  # the content of the uploaded items
    target_id: str | None = None  # the document of which the one item is a new edition
    skip_existing: bool = False  # With `if_exists="error"`, skip such an item and raise nothing.
    is_bulk: bool = False  # It is one part of a larger upload, however few its files.


@dataclass(frozen=True, slots=True)
class Submission:
    job_id: str
    doc_ids: list[str | None]  # for each uploaded item, in order; None if it was skipped


def submit(store: Store, owner: str, listing: Listing, request: ImportRequest) -> Submission:
    """Create a job for a listing. An item with a `content_hash` is an upload, already staged."""
    unique: dict[tuple[str, str], SourceItem] = {}
    for item in listing.items:  # If source folders are nested, the outer one's path is used.
        if item.content_hash is None:
            other = unique.setdefault((item.type, item.uri), item)
            if item.library_path.count("/") > other.library_path.count("/"):
                unique[item.type, item.uri] = item
    items = list(unique.values())
    try:
        with store.write() as tx:
            intake = _Intake(tx, owner, request, settings.load(tx))
            known = _load_known(tx, owner, items)
            rows = [intake.add_item(item, known.get((item.type, item.uri))) for item in items]
            uploads = [intake.add_upload(item) for item in listing.items if item.content_hash]
            for copy in request.staged:
                store.originals.keep(copy)
            intake.queue(store.passwords)
            for row in rows:
                if row and (description := listing.descriptions.get(row.source_uri)):
                    _describe(tx, row, description)
            in_job, skipped = [row for row in (*rows, *uploads) if row], listing.skipped
            if request.trigger is Trigger.BACKGROUND:
                # Jobs are stored and these are frequent, so they list only files with work to do.
                queued = {*intake.to_fetch, *intake.to_parse, *intake.to_embed}
                in_job, skipped = [row for row in in_job if row.id in queued], []
            job_id = jobs.create(tx, owner, in_job, skipped, listing.problems)
    finally:
        store.release_originals(copy.content_hash for copy in request.staged)
    store.release_originals(intake.superseded)
    return Submission(job_id, [row.id if row else None for row in uploads])


class _Intake:
    """Decides what each item of one job needs, and collects the tasks to queue."""

    def __init__(
        self, tx: Transaction, owner: str, request: ImportRequest, current: Settings
    ) -> None:
        self.to_fetch: list[str] = []
        self.to_parse: list[str] = []
        self.to_embed: list[str] = []
        self.superseded: list[str | None] = []  # hashes of originals that may now be unused
        self._tx = tx
        self._owner = owner
        self._request = request
        self._settings = current
        self._by_user = request.trigger is Trigger.USER
        # Files that arrive together share one time, so that none seems a later copy of another.
        self._now = time.time()
        self._new: list[DocumentRow] = []
        self._to_unlock: list[str] = []
        self._sizes: dict[str, int] = {}  # of the documents to read, whoever queued them
        folders = source_folders.list_local(tx, owner)
        self._unfollowed = {folder.id for folder in folders if not folder.followed}

    @cached_property
    def _names(self) -> NameIndex:
        return NameIndex(self._tx, self._owner)

    @cached_property
    def _removed_uris(self) -> set[str]:
        return {tombstone.source_uri for tombstone in tombstones.list_owned(self._tx, self._owner)}

    @cached_property
    def _export_stamps(self) -> dict[str, str]:
        return tombstones.load_export_stamps(self._tx, self._owner)

    def add_item(self, item: SourceItem, known: DocumentRow | None) -> DocumentRow | None:
        """Add an item that is still to be fetched. Returns its document, or None if skipped."""
        if known is None and item.type == "url":
            known, item = self._resolve_new_url(item)
        if known is not None:
            if known.syncing and self._by_user:
                self._sizes[known.id] = known.size
            return self._update_known(item, known)
        if item.uri in self._removed_uris:
            if not self._by_user:
                return None
            tombstones.remove(self._tx, self._owner, item.type, item.uri)
        if not self._by_user and item.stamp and self._export_stamps.get(item.uri) == item.stamp:
            return None
        options = item.options or self._request.options
        options = replace(
            options, include_removed=self._request.include_removed, is_code=item.is_code
        )
        self._new.append(row := _new_document(self._owner, item, options, self._now))
        self._queue(row, fetch=True)
        return row

    def add_upload(self, item: SourceItem) -> DocumentRow | None:
        """Add an uploaded item. Its name and its content decide which document it is."""
        request = self._request
        try:
            doc_id = request.target_id or self._names.find_existing(item, request.if_exists)
        except AlreadyExistsError:
            if request.skip_existing:
                return None
            raise
        if doc_id and (known := documents.find(self._tx, doc_id)):
            self._update_known(item, known)
            if not request.target_id:
                self._names.add(known.library_path, known.id, item.content_hash)
            return known
        row = _new_upload(self._names, self._owner, item, request.options, self._now)
        documents.add(self._tx, [row])
        self._queue(row, fetch=False)
        return row

    def queue(self, passwords: PasswordStore) -> None:
        documents.add(self._tx, self._new)
        is_few = len({*self._sizes, *self.to_embed}) <= _MAX_URGENT_FILES
        is_urgent = is_few and not self._request.is_bulk
        tasks.queue_text(self._tx, self.to_fetch, fetch=True)
        tasks.queue_text(self._tx, list(dict.fromkeys(self.to_parse)), fetch=False)
        tasks.queue_vectors(self._tx, list(dict.fromkeys(self.to_embed)), urgent=is_urgent)
        for doc_id, size in self._sizes.items() if is_urgent else ():
            rank = Rank.QUICK if size <= _MAX_QUICK_BYTES else Rank.URGENT
            tasks.move_forward(self._tx, [doc_id], Stage.TEXT, rank)
        for doc_id in self._to_unlock:
            passwords.save_pending(doc_id, self._request.password or "")

    def _queue(self, document: DocumentRow, *, fetch: bool) -> None:
        (self.to_fetch if fetch else self.to_parse).append(document.id)
        self._sizes[document.id] = document.size
        if self._may_be_locked(document):
            self._to_unlock.append(document.id)

    def _may_be_locked(self, document: DocumentRow) -> bool:
        """Whether a password was given that the document may need. A URL can bring any format."""
        is_pdf = document.doc_format == "pdf" or document.error_code == LockedError.code
        is_single_file = document.origin_id is None
        return bool(self._request.password) and (is_pdf or is_single_file)

    def _resolve_new_url(self, item: SourceItem) -> tuple[DocumentRow | None, SourceItem]:
        """Make a new URL the source of the document that it replaces, or give it a free path."""
        if doc_id := self._names.find_existing(item, self._request.if_exists):
            earlier = documents.get(self._tx, self._owner, doc_id)
            source = {"source_type": "url", "source_uri": item.uri, "origin_id": None}
            documents.change(self._tx, doc_id, source_stamp=None, source_hash=None, **source)
            if earlier.source_type in ("local", "google-drive", "plugin"):
                trash.save_tombstone(self._tx, earlier)
            return documents.find(self._tx, doc_id), item
        item = replace(item, library_path=self._names.unused_library_path(item))
        self._names.add(item.library_path, None, None)
        return None, item

    def _update_known(self, item: SourceItem, known: DocumentRow) -> DocumentRow | None:
        """Update a known document from its item, and queue what is out of date."""
        if known.trashed_at:
            if known.trashed_by == "user" and not self._by_user:
                return None
            trash.restore(self._tx, known)
        if item.content_hash:
            is_unchanged = item.content_hash == known.incoming_hash
        else:
            is_unchanged = item.stamp is not None and item.stamp == known.source_stamp
        options = known.options
        if self._by_user:
            options = self._request.options.merged_with(known.options, same_content=is_unchanged)
        options = replace(options, is_code=options.is_code or item.is_code)
        columns = {"options": options, **self._location_columns(item, known)}
        if (options.title, options.is_code) != (known.options.title, known.options.is_code):
            columns["recipe"] = ""
        if item.content_hash and not is_unchanged:
            suffix = split_suffix(item.library_path)[1]
            editions.set_incoming(
                self._tx, known, item.content_hash, item.size, incoming_suffix=suffix
            )
            self.superseded.append(known.incoming_hash)
        if known.error:
            is_settled = self._request.trigger is Trigger.BACKGROUND
        else:  # An import that is under way will see the new options by itself.
            is_settled = known.syncing or recipes.is_current(known, options, self._settings)
        if self._by_user and self._request.options.hosted_ocr:
            columns |= recipes.delete_local_ocr(self._tx, known, options, self._settings)
            is_settled = False
        if not (is_unchanged and is_settled) or "recipe" in columns or self._may_be_locked(known):
            columns["syncing"] = True
            self._queue(known, fetch=not item.content_hash)
        elif recipes.lacks_vectors(known, options, self._settings):
            self.to_embed.append(known.id)
        changed = {name: value for name, value in columns.items() if getattr(known, name) != value}
        if changed or not is_unchanged:
            documents.change(self._tx, known.id, **columns)
        return known

    def _location_columns(self, item: SourceItem, known: DocumentRow) -> dict[str, Any]:
        """The columns for a known document's source folder and library path."""
        if item.content_hash:
            return {}
        # A folder that is not followed is never synced, so it must not claim a file that would be.
        origin = known.origin_id or item.origin_id
        if item.origin_id in self._unfollowed and not known.trashed_at:
            origin = known.origin_id
        elif known.origin_id in self._unfollowed and (self._by_user or item.origin_id):
            origin = item.origin_id
        if item.previous_path == known.library_path:
            # The user has not moved the document, so it follows its file.
            return renamed_columns(known, item) | {"origin_id": item.origin_id}
        if self._by_user and item.library_path.endswith("/" + known.library_path):
            # It was added by itself before, and now the user has added its folder.
            return {"origin_id": origin, "library_path": item.library_path}
        return {"origin_id": origin}


def _describe(tx: Transaction, document: DocumentRow, description: Description) -> None:
    facts.replace_origin(tx, document.id, "catalogue", description.facts)
    if description.annotations is not None:
        imported_annotations.follow(tx, document.id, "zotero", description.annotations)


def renamed_columns(row: DocumentRow, item: SourceItem) -> dict[str, Any]:
    """The columns to change when a document follows its file to a new path."""
    name = file_name(item.library_path)
    columns = {"library_path": item.library_path, "filename": name}
    if row.recipe and row.title == title_from_filename(row.filename) != title_from_filename(name):
        columns["recipe"] = ""  # Its title comes from its name, so it must be read again.
    return columns


def expand_library_export(
    tx: Transaction,
    export: DocumentRow,
    members: Sequence[ExportMember],
    copies: Sequence[StagedFile],
) -> list[StagedFile]:
    """Replace the document of a library's export with the documents in it.

    Those that the library has already are left alone. Returns the staged files of the new ones.
    """
    if export.content_hash or edition_history.list_editions(tx, export.id):
        raise UnreadableError(
            "The file is the export of a whole library, so it cannot be an edition of this "
            "document. Add it under another name."
        )
    owner, now = export.owner, time.time()
    options = replace(export.options, title=None, hosted_ocr=False, include_removed=False)
    names = NameIndex(tx, owner, export.id)
    known = tombstones.load_imported_ids(tx, owner)
    rows: list[DocumentRow] = []
    needed: list[StagedFile] = []
    seen: Counter[str] = Counter()
    for member, copy in zip(members, copies, strict=True):
        seen[member.id] += 1  # TreeListy can duplicate a node.
        key = member.id if seen[member.id] == 1 else f"{member.id}#{seen[member.id]}"
        row = documents.find(tx, known.get(key, key))
        if row and row.owner == owner:
            if row.trashed_at and export.options.include_removed:
                trash.restore(tx, row)
            if not row.trashed_at or export.options.include_removed:
                rows.append(row)
        elif key not in known or export.options.include_removed:
            path = clean_path(member.path)
            item = SourceItem("upload", path, path, None, copy.size, copy.content_hash)
            row = _new_upload(names, owner, item, options, now)
            documents.add(tx, [row := msgspec.structs.replace(row, doc_format="treelisty")])
            tasks.queue_text(tx, [row.id], fetch=False)
            tombstones.save_imported_id(tx, owner, key, row.id)
            rows.append(row)
            needed.append(copy)
    for job_id in jobs.add_to_jobs_of(tx, export.id, list({row.id: row for row in rows}.values())):
        if removed := len(members) - len(rows):
            notice = f"{export.filename}: left out {removed:,} of its documents, which you removed."
            jobs.add_notice(tx, job_id, notice)
    if export.source_stamp:
        tombstones.save_export_stamp(tx, owner, export.source_uri, export.source_stamp)
    documents.erase(tx, export.id)
    return needed


def _new_document(owner: str, item: SourceItem, options: ImportOptions, now: float) -> DocumentRow:
    name = file_name(item.library_path)
    suffix = PurePosixPath(name).suffix.removeprefix(".").lower()
    return DocumentRow(
        id=new_id(),
        owner=owner,
        source_type=item.type,
        source_uri=item.uri,
        origin_id=item.origin_id,
        filename=name,
        library_path=item.library_path,
        options=options,
        source_hash=item.content_hash,
        incoming_hash=item.content_hash,
        size=item.size,
        title=title_from_filename(name),
        doc_format=_FORMAT_OF_SUFFIX.get(suffix, suffix),  # a guess, until the file is parsed
        created_at=now,
        updated_at=now,
    )


def _new_upload(
    names: NameIndex, owner: str, item: SourceItem, options: ImportOptions, now: float
) -> DocumentRow:
    """Like `_new_document`, under a free path and URI, which it reserves in `names`."""
    path = names.unused_library_path(item)
    row = _new_document(owner, replace(item, library_path=path), options, now)
    row = msgspec.structs.replace(row, source_uri=names.unused_uri(path, row.id))
    names.add(path, row.id, item.content_hash)
    return row


def _load_known(
    tx: Transaction, owner: str, items: Sequence[SourceItem]
) -> dict[tuple[str, str], DocumentRow]:
    return {
        (kind, uri): row
        for kind in {item.type for item in items}
        for uri, row in documents.find_by_uris(
            tx, owner, kind, [item.uri for item in items if item.type == kind]
        ).items()
    }
