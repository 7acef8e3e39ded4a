"""Highlights and notes. They change no text, and agents are never given them."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import PurePosixPath
from typing import get_args

from msgspec import structs

from treeshelf import formats
from treeshelf.config import Limits
from treeshelf.document.anchors import Anchor, create_anchor
from treeshelf.document.annotations import (
    COLORS,
    DEFAULT_COLOR,
    nearest_color,
    render_markdown,
    to_rgb,
)
from treeshelf.document.ids import ROOT, new_id, node_id, split_node_id
from treeshelf.document.selections import (
    Selection,
    TextNode,
    fold,
)
from treeshelf.document.text import has_same_words, to_storable
from treeshelf.document.words import locate_spans
from treeshelf.editing.annotations import PDF_ORIGIN
from treeshelf.errors import (
    InvalidRequestError,
    LimitError,
    NotFoundError,
    StorageError,
    UnreadableError,
)
from treeshelf.ingest.importer import Importer
from treeshelf.services.exports import ExportFile
from treeshelf.services.originals import OriginalService
from treeshelf.services.quotes import find_quote
from treeshelf.storage import annotations, documents, trees
from treeshelf.storage.annotations import AnnotationRow, ListedAnnotation
from treeshelf.storage.database import Transaction
from treeshelf.storage.store import Store
from treeshelf.types import Annotation, AnnotationFormat, Color, Location, TextRange, Word

_HEX_COLOR = re.compile("#[0-9a-f]{6}")
_CONTEXT_CHARS = 200


@dataclass(frozen=True)
class AnnotationService:
    store: Store
    importer: Importer
    originals: OriginalService
    limits: Limits

    def add(
        self, owner: str, place_id: str, selection: Selection, note: str | None, color: str | None
    ) -> Annotation:
        """`place_id` is that of the node in which the selection starts, or of its document."""
        doc_id, node = split_node_id(place_id)
        selection = structs.replace(
            selection,
            quote=self._check_text("quote", selection.quote),
            before=selection.before[-_CONTEXT_CHARS:],
            after=selection.after[:_CONTEXT_CHARS],
            node=None if node == ROOT else node,
        )
        now = time.time()
        with self.store.write() as tx:
            document = documents.get(tx, owner, doc_id)
            row = AnnotationRow(
                id=new_id(),
                document_id=doc_id,
                anchor=create_anchor(*find_quote(tx, document, selection)),
                note=self._check_text("note", note or "") or None,
                color=parse_color(color or DEFAULT_COLOR),
                created_at=now,
                updated_at=now,
            )
            annotations.save(tx, [row])
        return self._load(owner, lambda tx: [annotations.get(tx, owner, row.id)])[0]

    def update(
        self, owner: str, annotation_id: str, note: str | None, color: str | None
    ) -> Annotation:
        with self.store.write() as tx:
            before = annotations.get(tx, owner, annotation_id).row
            row = structs.replace(
                before,
                note=before.note if note is None else self._check_text("note", note) or None,
                color=parse_color(color or before.color),
                updated_at=time.time(),
            )
            annotations.save(tx, [row])
        return self._load(owner, lambda tx: [annotations.get(tx, owner, row.id)])[0]

    def remove(self, owner: str, annotation_id: str) -> None:
        with self.store.write() as tx:
            row = annotations.get(tx, owner, annotation_id).row
            if row.imported:  # Its row keeps the next import from adding it again.
                annotations.save(tx, [structs.replace(row, removed=True, note=None)])
            else:
                annotations.erase(tx, [row.id])

    def search(self, owner: str, doc_id: str | None, query: str | None) -> list[Annotation]:
        words = list(filter(None, map(fold, (query or "").split())))

        def has_words(row: AnnotationRow) -> bool:
            text = " ".join(map(fold, f"{row.anchor.quote} {row.note or ''}".split()))
            return all(word in text for word in words) and bool(words or not (query or "").strip())

        def select(tx: Transaction) -> Iterable[ListedAnnotation]:
            if doc_id is not None:
                documents.get(tx, owner, doc_id)
            listed = annotations.list_owned(tx, owner, doc_id)
            return (each for each in listed if not query or has_words(each.row))

        return self._load(owner, select)

    def export(
        self, owner: str, doc_id: str | None, format: AnnotationFormat, base_url: str
    ) -> ExportFile:
        if format not in get_args(AnnotationFormat):
            raise InvalidRequestError(f"format is {format!r}. Give 'markdown' or 'pdf'.")
        found = self.search(owner, doc_id, None)
        with self.store.read() as tx:
            document = None if doc_id is None else documents.get(tx, owner, doc_id)
            rows = annotations.list_in_document(tx, document.id) if document else []
        stem = PurePosixPath(document.filename).stem if document else "library"
        if format == "markdown":
            content = render_markdown(found, base_url).encode()
            return ExportFile(f"{stem} (highlights).md", "text/markdown", content)
        if document is None or document.doc_format != "pdf":
            raise InvalidRequestError(
                "Only a PDF can be copied with its highlights. Name one, or export to Markdown."
            )
        untouched = {row.imported.key: row.id for row in rows if row.imported and _is_as_read(row)}
        known = {row.imported.key for row in rows if row.imported and row.origin == PDF_ORIGIN}
        content = self.importer.write_annotations(document, found, untouched, known)
        return ExportFile(f"{stem} (highlighted).pdf", "application/pdf", content)

    def _check_text(self, name: str, text: str) -> str:
        if len(text) > self.limits.edit_chars:
            raise LimitError(
                f"A {name} may have {self.limits.edit_chars:,} characters. Shorten it."
            )
        return to_storable(text).strip()

    def _load(
        self, owner: str, select: Callable[[Transaction], Iterable[ListedAnnotation]]
    ) -> list[Annotation]:
        """Finding the boxes of words needs the original, so they are stored at their first use."""
        with self.store.read() as tx:
            listed = list(select(tx))
            unplaced = [
                (row, trees.load_text_nodes(tx, row.document_id, numbers=numbers), doc_format)
                for row, _, doc_format, *_ in listed
                if row.locations is None and (numbers := [each[0] for each in row.anchor.ranges])
            ]

        @cache
        def words_on(doc_id: str, doc_format: str, page: int) -> list[Word]:
            with suppress(NotFoundError, UnreadableError):  # The blocks' boxes still serve.
                if formats.has_page_images(doc_format):
                    return self.originals.words(owner, doc_id, page)
            return []

        placed = {
            row.id: structs.replace(
                row, locations=_locate(row.anchor, nodes, partial(words_on, row.document_id, kind))
            )
            for row, nodes, kind in unplaced
        }
        if placed:
            with suppress(StorageError), self.store.write(durable=False) as tx:  # A full disk.
                annotations.save_locations(tx, list(placed.values()))
        return [_to_public(each._replace(row=placed.get(each.row.id, each.row))) for each in listed]


def parse_color(text: str) -> Color:
    """Take a colour's name, or the nearest to a code such as `#ffd400`."""
    name = text.lower().replace("grey", "gray")
    if _HEX_COLOR.fullmatch(name):
        return nearest_color(to_rgb(name))
    if color := next((each for each in COLORS if each == name), None):
        return color
    raise InvalidRequestError(f"color is {text!r}. Give one of {', '.join(COLORS)}.")


def _is_as_read(row: AnnotationRow) -> bool:
    """Whether it came from the PDF, and the user has neither changed nor removed it."""
    read = row.imported if row.origin == PDF_ORIGIN and not row.removed else None
    return read is not None and (row.note, row.color) == (read.note, read.color)


def _locate(
    anchor: Anchor, nodes: Sequence[TextNode], words_on: Callable[[int], list[Word]]
) -> list[Location]:
    by_number, offset = {node.number: node for node in nodes}, 0
    found: list[Location] = []
    for number, start, end in anchor.ranges:
        node = by_number[number]
        offset = max(offset, anchor.quote.find(node.text[start:end].split()[0], offset))
        lines = locate_spans(node.text, node.locations, [(start, end)], words_on)
        found += (replace(at, start=offset + at.start - start) for at in lines)
        offset += end - start
    return found


def _to_public(listed: ListedAnnotation) -> Annotation:
    row, anchor = listed.row, listed.row.anchor
    label = anchor.blocks[0].label if anchor.blocks else None
    is_reworded = not has_same_words(anchor.quote, anchor.first_quote)
    return Annotation(
        id=row.id,
        doc_id=row.document_id,
        doc_title=listed.doc_title,
        chunk_id=node_id(row.document_id, anchor.node),
        path=listed.path,
        quote=anchor.quote,
        first_quote=anchor.first_quote if is_reworded else None,
        before=anchor.before,
        after=anchor.after,
        note=row.note,
        color=row.color,
        page_num=anchor.page if anchor.ranges or listed.doc_format != "epub" else None,
        page_label=label or listed.page_label,
        ranges=[TextRange(node_id(row.document_id, n), *span) for n, *span in anchor.ranges],
        locations=row.locations or [],
        orphaned=bool(anchor.quote) and not anchor.ranges,
        origin=row.origin,
        created_at=row.created_at,
        updated_at=row.updated_at,
    )
