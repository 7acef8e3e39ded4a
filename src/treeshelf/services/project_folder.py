"""A software project's folder, which is listed for each request so that no answer is stale."""

import hashlib
import math
import os
import re
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from treeshelf.document.exclusions import list_times
from treeshelf.document.source_code import SOURCE_FORMAT
from treeshelf.document.text import to_storable
from treeshelf.errors import InvalidRequestError
from treeshelf.formats.decoding import decode_with_warning
from treeshelf.ingest.importer import Importer
from treeshelf.ingest.intake import Trigger
from treeshelf.ingest.syncer import FolderScan, Syncer
from treeshelf.sources import local
from treeshelf.storage import documents, revisions, source_folders, tasks
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.storage.tasks import Rank, Stage
from treeshelf.types import SkippedFile

_WAIT_SECONDS = 10
_POLL_SECONDS = 0.05
_FEW_FILES = 50  # A request waits for so many, and of more only for those that it needs.
_MATCHING_FILES = 15
_MAX_SCANNED_CHARS = 1_000_000
_MAX_SCANNED_WORDS = 12
_OTHER_EDITION = "The library shows an edition that is not the file's. Restore the newest."


@dataclass(frozen=True, slots=True)
class ProjectFiles:
    """What the folder held when it was listed. Paths are relative to it."""

    scan: FolderScan
    ready: dict[str, DocumentRow]  # The library has these as they are on disk.
    pending: dict[str, DocumentRow]
    skipped: list[SkippedFile]


class ProjectFolder:
    """Any number of processes may have one for the same folder. They share the library's queue."""

    def __init__(
        self, store: Store, syncer: Syncer, importer: Importer, owner: str, folder: str | Path
    ) -> None:
        self.owner, self.root = owner, local.resolve_path(folder)
        if not self.root.is_dir():
            raise InvalidRequestError(
                f"{str(folder)!r} is not a folder. Name the project's folder."
            )
        self._store, self._syncer, self._importer = store, syncer, importer
        self._lock = threading.Lock()
        self._submitted: dict[str, str | None] | None = None  # each file's stamp, by URI
        self._slow: set[tuple[str, str | None]] = set()
        syncer.follow_linked_folders(owner)
        uri, name = local.uri_of(str(self.root)), local.library_name(self.root)
        with store.write() as tx:
            self._folder = source_folders.register(tx, owner, "local", uri, name, {}, follow=False)

    def refresh(self, only: Collection[str] | None = None) -> ProjectFiles:
        """List the folder, and start importing what has changed, or `only` these paths."""
        with self._lock:
            scan = self._syncer.scan(self._folder, as_project=True)
            stamps = {i.uri: i.stamp for i in scan.listing.items if i.uri not in scan.removed}
            if only is not None:
                stamps = {uri: stamp for uri, stamp in stamps.items() if self._path(uri) in only}
            if stamps != self._submitted:
                changed = dict(stamps.items() - (self._submitted or {}).items())
                self._syncer.apply(
                    self.owner, [scan], Trigger.BACKGROUND, accepts=lambda item: item.uri in changed
                )
                self._submitted = stamps
        self._importer.resume_folder(self._folder.id)  # The process that queued them may be gone.
        return self._sort_files(scan)

    def paths_of(self, doc_ids: Collection[str]) -> list[str]:
        """The paths of those documents that came from this folder."""
        with self._store.read() as tx:
            rows = filter(None, (documents.find(tx, doc_id) for doc_id in doc_ids))
            uris = [row.source_uri for row in rows if row.source_type == "local"]
        return [self._path(u) for u in uris if local.is_within(local.path_of(u), str(self.root))]

    def wait(
        self, files: ProjectFiles, paths: Iterable[str], seconds: float = _WAIT_SECONDS
    ) -> ProjectFiles:
        """Import these files before all others, and wait a while for them."""
        rows = (files.pending[path] for path in paths if path in files.pending)
        waiting = [row for row in rows if (row.id, row.source_stamp) not in self._slow]
        if not waiting:
            return files
        with self._store.write(durable=False) as tx:
            tasks.move_forward(tx, [row.id for row in waiting], Stage.TEXT, Rank.QUICK)
        deadline = time.monotonic() + seconds
        while waiting and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            rows_now = self._load([row.source_uri for row in waiting])
            waiting = [row for row in rows_now if row.syncing and not row.trashed_at]
        # A scan may take minutes, and must not hold up every request meanwhile.
        self._slow.update((row.id, row.source_stamp) for row in waiting if row.source_stamp)
        return self._sort_files(files.scan)

    def choose_pending(self, files: ProjectFiles, query: str, among: Collection[str]) -> list[str]:
        """The pending files to wait for: all of a few, or those with the query's rarest words."""
        pending = {path: row for path, row in files.pending.items() if path in among}
        if len(pending) <= _FEW_FILES:
            return list(pending)
        words = sorted(set(re.findall(r"\w{3,}", query.lower())), key=len)[-_MAX_SCANNED_WORDS:]
        holders: dict[str, list[str]] = {word: [] for word in words}
        for path, content in self.read_starts(pending if words else {}):
            content = content.lower()
            for word in (word for word in holders if word in content):
                holders[word].append(path)
        scores: dict[str, float] = {}
        for paths in holders.values():
            for path in paths:
                scores[path] = scores.get(path, 0) + math.log(1 + len(pending) / len(paths))
        return sorted(scores, key=lambda path: -scores[path])[:_MATCHING_FILES]

    def read_starts(self, rows: Mapping[str, DocumentRow]) -> Iterator[tuple[str, str]]:
        """Yield the start of each file, to choose among them. None of it may be shown."""
        for path, row in rows.items():
            file = Path(local.path_of(row.source_uri))
            with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as stream:
                yield path, stream.read(_MAX_SCANNED_CHARS)

    def read_lines(self, row: DocumentRow) -> list[str] | None:
        """The lines of a text file, or None if it is no longer what the library has read."""
        try:
            content = Path(local.path_of(row.source_uri)).read_bytes()
        except OSError:
            return None
        if hashlib.sha256(content).hexdigest() != row.content_hash:
            return None
        text = decode_with_warning(content, row.charset, row.options.encoding).text
        return text.removesuffix("\n").split("\n")

    def altered_lines(self, row: DocumentRow) -> set[int] | None:
        """The lines with excluded, corrected or deleted text. None if the text is the file's."""
        with self._store.read() as tx:
            is_edited = row.edited_count or revisions.load_edits(tx, row.id)
            draft = revisions.load_draft(tx, row.id) if is_edited else None
        if draft is None:
            return None
        has_headings = row.doc_format != SOURCE_FORMAT  # Those of source are no lines of their own.
        altered = [
            node
            for node, excluded_at in zip(draft.nodes, list_times(draft), strict=True)
            if excluded_at or node.withheld or node.source_text is not None
            if has_headings or not node.level
        ]
        if not (altered or any(node.added and not node.level for node in draft.nodes)):
            return None
        spans = (at.lines for node in altered for at in node.locations if at.lines)
        return {line for first, last in spans for line in range(first, last + 1)}

    def _sort_files(self, scan: FolderScan) -> ProjectFiles:
        prefix, items = f"{self._folder.library_path}/", scan.listing.items
        skipped = [replace(f, path=f.path.removeprefix(prefix)) for f in scan.listing.skipped]
        files = ProjectFiles(scan, {}, {}, skipped)
        rows = {row.source_uri: row for row in self._load([item.uri for item in items])}
        for item in items:
            path, row = self._path(item.uri), rows.get(item.uri)
            if item.uri in scan.removed:
                skipped.append(SkippedFile(path, "removed", "Its owner has removed it."))
            elif row is None or row.trashed_at:
                continue
            elif row.source_stamp == item.stamp and row.content_hash == row.source_hash:
                files.ready[path] = row
            elif row.syncing or not (row.error or row.source_stamp == item.stamp):
                files.pending[path] = row
            else:
                skipped.append(SkippedFile(path, "unreadable", row.error or _OTHER_EDITION))
        return files

    def _load(self, uris: list[str]) -> list[DocumentRow]:
        with self._store.read() as tx:
            return list(documents.find_by_uris(tx, self.owner, "local", uris).values())

    def _path(self, uri: str) -> str:
        relative = local.path_of(uri).removeprefix(str(self.root)).lstrip(os.sep)
        return to_storable(relative.replace(os.sep, "/"))
