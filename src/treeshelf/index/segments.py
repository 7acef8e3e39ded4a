"""The files of the keyword index: Tantivy segments of bounded size, each rewritten on its own.

A deleted passage's words stay in its segment until that is merged. Tantivy's writer would merge
segments without limit, and its Python binding has no call to merge a chosen one. So a writer only
ever sees copies of a few segments in a scratch folder, and the list of all is written here.
"""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any

import msgspec
import tantivy
from tantivy import Query

from treeshelf.storage.files import make_folder

HEAP_BYTES = 48_000_000

# Erasing rewrites a segment and searching visits each, so they grow a little with the library.
_MIN_CAPACITY = 4_000
_MAX_CAPACITY = 16_000
_SEGMENTS_BEFORE_GROWTH = 16
_MERGED_AT = 8  # Tantivy merges this many segments, if none has more than 16,800 documents.
_FEW_PASSAGES = 500  # Indexing this many anew takes less time than bringing a merge about.
_MANIFEST = "meta.json"
_COMPONENTS = ("idx", "pos", "term", "store", "fast", "fieldnorm")


class _Deletes(msgspec.Struct, frozen=True):
    num_deleted_docs: int
    opstamp: int


class _Segment(msgspec.Struct, frozen=True):
    segment_id: str
    max_doc: int
    deletes: _Deletes | None
    # These are the documents whose deleted passages it holds. Tantivy ignores the field.
    deleted_from: frozenset[str] = frozenset()

    @property
    def size(self) -> int:
        return self.max_doc - (self.deletes.num_deleted_docs if self.deletes else 0)

    def list_files(self) -> list[str]:
        suffixes = [*_COMPONENTS, *([f"{self.deletes.opstamp}.del"] if self.deletes else [])]
        return [f"{self.segment_id.replace('-', '')}.{suffix}" for suffix in suffixes]


class Manifest(msgspec.Struct):
    """Tantivy's `meta.json`. Its payload is ours, and commits together with the segments."""

    index_settings: Any
    schema: Any
    segments: list[_Segment]
    opstamp: int
    payload: str = ""


def read_manifest(folder: Path) -> Manifest:
    return msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=Manifest)


def open_searcher(folder: Path) -> tantivy.Searcher:
    return _open_index(folder).searcher()


class SegmentWriter:
    """One change to the index, which readers see at `commit`. The caller keeps other writers out.

    Passages have the fast field `id` and the stored field `document`. `load` gives them by id.
    """

    def __init__(
        self,
        folder: Path,
        schema: tantivy.Schema,
        manifest: Manifest | None,
        load: Callable[[Sequence[int]], Iterable[tantivy.Document]],
    ) -> None:
        self._folder, self._schema, self._load = folder, schema, load
        if manifest is None:
            make_folder(folder)
            with self._scratch_folder() as scratch:
                tantivy.Index(schema, str(scratch))
                manifest = read_manifest(scratch)
        self._manifest = manifest

    def delete(self, row_ids: Sequence[int]) -> None:
        """Call this first, since it looks the passages up in the committed index."""
        if not row_ids:
            return
        searcher, found = open_searcher(self._folder), defaultdict(list)
        for _, address in searcher.search(self._match_ids(row_ids), len(row_ids), False).hits:
            found[self._manifest.segments[address.segment_ord]].append(address)
        for segment, addresses in found.items():
            if len(addresses) == segment.size:
                self._manifest.segments.remove(segment)
                continue
            doc_ids = {searcher.doc(address)["document"][0] for address in addresses}
            own_ids: list[Any] = searcher.fast_field_values("id", addresses)
            with self._edit([segment], segment.deleted_from | doc_ids) as (_, writer):
                writer.delete_documents_by_query(self._match_ids(own_ids))
                writer.commit()

    def add(self, passages: Iterator[tantivy.Document]) -> None:
        for first in passages:
            with self._edit([]) as (_, writer):
                for passage in chain([first], islice(passages, self._capacity() - 1)):
                    writer.add_document(passage)
                writer.commit()
        while len(small := self._list_small()) >= _MERGED_AT:
            totals = accumulate(segment.size for segment in small)
            self._merge(small[: sum(total <= self._capacity() for total in totals)])

    def list_deleted_from(self) -> set[str]:
        """Return the ids of the documents of which deleted passages are still on disk."""
        return {doc_id for segment in self._manifest.segments for doc_id in segment.deleted_from}

    def purge(self, doc_ids: Set[str]) -> None:
        """Rewrite the segments that hold deleted passages of these documents."""
        for segment in [each for each in self._manifest.segments if each.deleted_from & doc_ids]:
            self._merge([segment])

    def commit(self, payload: str) -> None:
        self._manifest.payload = payload
        with (draft := self._folder / f"{_MANIFEST}.new").open("wb") as stream:
            stream.write(msgspec.json.encode(self._manifest))
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(self._folder / _MANIFEST)
        used = {_MANIFEST, ".tantivy-meta.lock", *_list_files(self._manifest.segments)}
        for path in [path for path in self._folder.iterdir() if path.name not in used]:
            with suppress(OSError):  # Windows deletes no mapped file. The next commit tries again.
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _capacity(self) -> int:
        total = sum(segment.size for segment in self._manifest.segments)
        return min(max(total // _SEGMENTS_BEFORE_GROWTH, _MIN_CAPACITY), _MAX_CAPACITY)

    def _list_small(self) -> list[_Segment]:
        half = self._capacity() // 2
        small = (segment for segment in self._manifest.segments if segment.size < half)
        return sorted(small, key=lambda segment: segment.size)

    def _merge(self, segments: Sequence[_Segment]) -> None:
        """Replace segments, the largest last, with one that holds no deleted passage.

        If they are too few for Tantivy to merge, some passages move to segments of their own.
        """
        lacking, total = max(0, _MERGED_AT - len(segments)), sum(each.size for each in segments)
        others = set(self._manifest.segments).difference(segments)
        with self._edit(segments[::-1]) as (searcher, writer):
            hits = searcher.search(Query.all_query(), _FEW_PASSAGES, False).hits
            row_ids: list[Any] = searcher.fast_field_values("id", [hit[1] for hit in hits])
            is_few = lacking and total <= _FEW_PASSAGES
            for moved in [row_ids] if is_few else [[each] for each in row_ids[:lacking]] or [[]]:
                writer.delete_documents_by_query(self._match_ids(moved))
                for passage in self._load(moved):
                    writer.add_document(passage)
                writer.commit()
        # Tantivy only logs a merge that fails, as on a full disk.
        if [each.max_doc for each in self._manifest.segments if each not in others] != [total]:
            raise OSError("its segments could not be merged")

    @contextmanager
    def _edit(
        self, old: Sequence[_Segment], deleted_from: frozenset[str] = frozenset()
    ) -> Iterator[tuple[tantivy.Searcher, tantivy.IndexWriter]]:
        """Yield an index of only these segments. What it commits then takes their place."""
        manifest, old_files = self._manifest, _list_files(old)
        with self._scratch_folder() as scratch:
            for name in old_files:
                shutil.copyfile(self._folder / name, scratch / name)
            partial = msgspec.structs.replace(manifest, segments=old)
            (scratch / _MANIFEST).write_bytes(msgspec.json.encode(partial))
            index = _open_index(scratch)
            writer = index.writer(HEAP_BYTES, 1)
            try:
                yield index.searcher(), writer
            finally:
                writer.wait_merging_threads()
            result = read_manifest(scratch)
            for name in _list_files(result.segments) - old_files:
                (scratch / name).replace(self._folder / name)
        new = [msgspec.structs.replace(each, deleted_from=deleted_from) for each in result.segments]
        # Passages of equal score are found in the order of their segments, so that is kept.
        place = min(map(manifest.segments.index, old), default=len(manifest.segments))
        manifest.segments[place:] = new + [s for s in manifest.segments[place:] if s not in old]
        manifest.opstamp = result.opstamp

    @contextmanager
    def _scratch_folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as name:
            yield Path(name)

    def _match_ids(self, row_ids: Sequence[int]) -> Query:
        return Query.term_set_query(self._schema, "id", row_ids)


def _open_index(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    return index


def _list_files(segments: Iterable[_Segment]) -> set[str]:
    return {name for segment in segments for name in segment.list_files()}
