"""The tools that list and read documents, and the two that add and edit them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field

from treeshelf.assistant.actions import Cursor, document_entry
from treeshelf.assistant.pagination import (
    MAX_NAME_CHARS,
    paginate_fetched,
    paginate_list,
    paginate_text,
    shorten_name,
)
from treeshelf.assistant.scoped_library import walk_sections
from treeshelf.assistant.tools.base import ToolContext
from treeshelf.bibliography.names import author_year
from treeshelf.document.ids import split_node_id
from treeshelf.document.text import shorten
from treeshelf.errors import InvalidRequestError, NotFoundError, SourceError
from treeshelf.services.listing import DocumentFilter
from treeshelf.types import Change, Document, DocumentEntry, IfExists, Passage

# A summary or keywords that a person wrote may be of any length.
_MAX_SUMMARY_CHARS = 300
_MAX_KEYWORDS = 8
_MAX_KEYWORD_CHARS = 60

_SourceId = Annotated[str, Field(description="A document's id or library path")]


class ChunkArguments(BaseModel):
    chunk_id: str = Field(description="A passage's id, or a section's")
    cursor: Cursor = None


@dataclass(frozen=True)
class NodeMetadata:
    path: list[str]
    page_label: str | None
    section_id: str | None
    edited: bool  # The text is the user's, not the source's.
    superseded: bool  # The id that was asked for is out of date, and this is its successor.


@dataclass(frozen=True)
class NodeText:
    id: str
    text: str
    doc_id: str
    doc_title: str
    page_num: int | None
    metadata: NodeMetadata
    next_cursor: str | None


def library_get_chunk(ctx: ToolContext, arguments: ChunkArguments) -> NodeText:
    """The text of one passage, or of a section with all that it holds, by an id from a search, a
    citation or an outline.
    """
    found = ctx.view.resolve(arguments.chunk_id)
    node = found.passage or found.section
    if node is None or found.state == "gone" or node.excluded:
        raise NotFoundError(
            f"{arguments.chunk_id} is not a passage or section that the document still offers. "
            f"Search again, or call get_source_content with {found.doc_id}."
        )
    title, superseded = ctx.view.document(found.doc_id).title, found.state == "changed"
    if isinstance(node, Passage):
        node_id, section_id = node.chunk_id, node.section_id
        path, label = node.path, node.page_label
        text, cursor = paginate_text([node], arguments.cursor, mark_pages=False)
    else:
        node_id, path, label, section_id = node.id, [title, node.title], None, node.id
        text, cursor = ctx.view.read(node.id, arguments.cursor)
    path = [shorten(name, 80) for name in [path[0], *path[1:][-5:]]]
    metadata = NodeMetadata(path, label, section_id, node.edited, superseded)
    return NodeText(
        node_id, text, found.doc_id, shorten_name(title), node.page_num, metadata, cursor
    )


class ListArguments(BaseModel):
    contains: str | None = Field(None, description="Only those with this in their title or path")
    query: str | None = Field(
        None, description='Filters: author:darwin year:1850..1860 tag:"to read"'
    )
    cursor: Cursor = None


@dataclass(frozen=True)
class ListedSource:
    id: str
    title: str
    author_year: str | None
    tags: list[str]
    library_path: str
    type: str
    doc_format: str
    page_count: int
    chunk_count: int
    status: str
    error: str | None


@dataclass(frozen=True)
class ListedSources:
    count: int  # It counts the sources of all pages.
    sources: list[ListedSource]
    next_cursor: str | None


def list_sources(ctx: ToolContext, arguments: ListArguments) -> ListedSources:
    """The user's documents, with the ids that other tools take."""
    chosen = DocumentFilter(arguments.query, arguments.contains)

    def fetch(limit: int, offset: int) -> Iterator[ListedSource]:
        return map(_listed_source, ctx.view.documents(chosen, limit, offset))

    count = ctx.view.count(chosen)
    return ListedSources(count, *paginate_fetched(count, fetch, arguments.cursor))


def _listed_source(document: Document) -> ListedSource:
    return ListedSource(
        document.id,
        shorten_name(document.title),
        author_year(document.authors, document.year) or None,
        [shorten(tag, _MAX_KEYWORD_CHARS) for tag in document.tags[:_MAX_KEYWORDS]],
        shorten(document.library_path, 2 * MAX_NAME_CHARS),
        document.source.type,
        document.doc_format,
        document.page_count,
        document.chunk_count,
        document.status,
        document.error and shorten(document.error, 300),
    )


class NoArguments(BaseModel):
    pass


class Statistics(BaseModel):
    source_count: int = Field(serialization_alias="sourceCount")
    node_count: int = Field(serialization_alias="nodeCount", description="Sections and passages")
    embedded_count: int = Field(serialization_alias="embeddedCount")
    importing_count: int = Field(serialization_alias="importingCount")
    last_updated: str | None = Field(serialization_alias="lastUpdated", description="ISO 8601")


def get_knowledge_base_stats(ctx: ToolContext, arguments: NoArguments) -> Statistics:
    """How much the library holds, whether it is still importing, and when it last changed."""
    stats = ctx.view.stats()
    updated = stats.last_updated and datetime.fromtimestamp(stats.last_updated, UTC)
    return Statistics(
        source_count=stats.documents,
        node_count=stats.sections + stats.passages,
        embedded_count=stats.embedded,
        importing_count=stats.importing,
        last_updated=updated.isoformat(timespec="seconds") if updated else None,
    )


class ContentArguments(BaseModel):
    source_id: _SourceId
    section_id: str | None = Field(None, description="Only this section, from get_outline")
    pages: str | int | None = Field(None, description='Only these pages: "7" or "7-12"')
    cursor: Cursor = None


@dataclass(frozen=True)
class SourceContent:
    source_id: str
    title: str
    content: str
    next_cursor: str | None


def get_source_content(ctx: ToolContext, arguments: ContentArguments) -> SourceContent:
    """Read a document in order, or one section, or some pages. Long text comes in parts: pass
    `next_cursor` back, with the same arguments, for the next.
    """
    view = ctx.view
    document = view.document(ctx.find_id(arguments.source_id))
    node_id = arguments.section_id or document.id
    if split_node_id(node_id)[0] != document.id:
        raise NotFoundError(f"{node_id} is not a section of {document.id}. See its outline.")
    wanted = arguments.pages
    pages = None if wanted is None else _parse_page_range(str(wanted), document.page_count)
    content = view.read(node_id, arguments.cursor, pages=pages)
    return SourceContent(document.id, shorten_name(document.title), *content)


def _parse_page_range(text: str, page_count: int) -> range:
    first, _, last = (part.strip() for part in text.replace("–", "-").partition("-"))
    numeric = (first + last).isdecimal() and first and len(first + last) < 18
    if not numeric or not 1 <= int(first) <= min(int(last or first), page_count):
        raise InvalidRequestError(
            f'`pages` must be like "7" or "7-12", within this document\'s 1 to {page_count}.'
        )
    return range(int(first), min(int(last or first), page_count) + 1)


class OutlineArguments(BaseModel):
    source_id: _SourceId
    depth: int = Field(3, ge=1, description="Levels of sections to give")
    cursor: Cursor = None


@dataclass(frozen=True)
class OutlineEntry:
    id: str
    title: str
    level: int
    page_num: int | None
    summary: str
    keywords: list[str]
    subsection_count: int


@dataclass(frozen=True)
class Outline:
    source_id: str
    title: str
    sections: list[OutlineEntry]
    next_cursor: str | None


def get_outline(ctx: ToolContext, arguments: OutlineArguments) -> Outline:
    """A document's sections in reading order, each with its level, page, summary and keywords."""
    document = ctx.view.document(ctx.find_id(arguments.source_id))
    entries = [
        OutlineEntry(
            section.id,
            shorten_name(section.title),
            section.level,
            section.page_num,
            shorten(section.summary, _MAX_SUMMARY_CHARS),
            [shorten(word, _MAX_KEYWORD_CHARS) for word in section.keywords[:_MAX_KEYWORDS]],
            len(section.children),
        )
        for section in walk_sections(ctx.view.outline(document.id), arguments.depth)
        if not section.excluded
    ]
    page, next_cursor = paginate_list(entries, arguments.cursor)
    return Outline(document.id, shorten_name(document.title), page, next_cursor)


class AddArguments(BaseModel):
    url: str | None = Field(None, description="An http(s) address to fetch")
    text: str | None = Field(None, description="Or the text itself, plain or Markdown")
    title: str | None = None
    library_path: str | None = Field(None, description="Its path in the library: Folder/Name.md")
    if_exists: IfExists = Field(
        "keep_both", description="If the name is in use. `replace` makes a new edition."
    )


def add_source(ctx: ToolContext, arguments: AddArguments) -> DocumentEntry:
    """Add a web page or a text to the library. Returns once it can be searched."""
    view, title, path = ctx.view, arguments.title, arguments.library_path
    document = view.add(arguments.url, arguments.text, title, path, arguments.if_exists)
    if document.error:
        raise SourceError(document.error)
    if title and document.title != title:
        view.edit(document.id, title=title)
    return document_entry(view.document(document.id), active=False)


class EditArguments(BaseModel):
    node_id: str = Field(description="A passage's or section's id, or a document's id or path")
    title: str | None = Field(None, description="Of a section or document")
    text: str | None = Field(None, description="The whole new text of a passage")
    summary: str | None = Field(None, description="Of a section")
    keywords: list[str] | None = Field(None, description="Of a section")
    excluded: bool | None = Field(None, description="True keeps it out of search")


def edit_node(ctx: ToolContext, arguments: EditArguments) -> Change:
    """Correct a passage, rename a section or document, or set a section's summary or keywords.
    The original file is untouched, and the user can undo the edit.
    """
    if arguments.excluded is False:
        raise InvalidRequestError("Only its owner can include excluded text again. Ask them to.")
    return ctx.view.edit(
        ctx.find_id(arguments.node_id), **arguments.model_dump(exclude={"node_id"})
    )
