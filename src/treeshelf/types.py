"""The values that callers get back. They also give the OpenAPI schema and `--json`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, Protocol, TypedDict

# Documents and their trees

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page as it is displayed."""

MarkKind = Literal[
    "emphasis",
    "strong",
    "code",
    "link",
    "superscript",
    "subscript",
    "struck",
    "note_reference",
    "formula",
    "figure",
    "invisible",
]
CellKind = Literal["data", "header", "merged_left", "merged_up"]
PassageRole = Literal["body", "references", "index", "contents", "boilerplate"]
DocumentStatus = Literal["pending", "processing", "ready", "failed"]
SourceType = Literal["local", "upload", "url", "paste", "voice", "google-drive", "plugin"]
SourceState = Literal["synced", "syncing", "failed"]
FactOrigin = Literal["file", "lookup", "catalogue", "user"]
"""Who gave a fact about a document. The value of a later one in this list is shown."""


class BlockKind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    LIST_ITEM = "list_item"
    TABLE_HEADER = "table_header"
    TABLE_ROW = "table_row"
    CODE = "code"
    CAPTION = "caption"
    FOOTNOTE = "footnote"
    QUOTE = "quote"
    FORMULA = "formula"  # one that is set on a line of its own
    FIGURE = "figure"  # the description of a picture
    INVISIBLE = "invisible"  # text that no reader of the original can see
    FURNITURE = "furniture"  # running headers, footers and page numbers
    CONTENTS = "contents"  # a printed table of contents
    INDEX_ENTRY = "index_entry"  # a line of an index that a word processor made


@dataclass(frozen=True, slots=True)
class Location:
    """Where a stretch of text stands in the original. It runs up to the next location's start."""

    start: int = 0  # offset into the text that the location belongs to
    page: int | None = None  # from 1; the chapter, in an EPUB
    box: Box | None = None
    href: str | None = None  # a file of an EPUB, relative to its package document
    anchor: str | None = None  # id of the element, in that file as the viewer serves it
    lines: tuple[int, int] | None = None  # first and last, from 1
    seconds: tuple[float, float] | None = None
    label: str | None = None  # the printed page, where a format marks one or a passage turns to it


@dataclass(frozen=True, slots=True)
class Source:
    """Where a document came from. If its state is `failed`, the document's `error` says why."""

    type: SourceType
    uri: str
    state: SourceState
    imported_at: float | None


class Facts(TypedDict, total=False):
    """The fields of a `Document` that describe the work, and that can be set."""

    title: str
    authors: list[str]
    editors: list[str]
    year: int | None
    doi: str | None
    arxiv_id: str | None
    isbn: str | None
    venue: str | None
    abstract: str | None
    tags: list[str]
    item_type: str | None
    volume: str | None
    issue: str | None
    pages: str | None
    publisher: str | None
    url: str | None
    citation_key: str | None


@dataclass(frozen=True, slots=True)
class Document:
    """One imported file. After a failed refresh it stays `ready`, with `error` set."""

    id: str
    user_id: str
    filename: str
    title: str
    library_path: str
    doc_format: str
    page_count: int
    status: DocumentStatus
    error: str | None
    error_code: str | None  # the `code` of the error's class, or `held` for a download to review
    file_size_bytes: int
    chunk_count: int
    created_at: float
    updated_at: float
    metadata: dict[str, Any]
    source: Source
    revision: int  # rises with every edit, undo, redo and new edition
    embedded_count: int
    conflict_count: int
    trashed_at: float | None
    authors: list[str]  # as printed, in order
    editors: list[str]
    year: int | None
    doi: str | None  # bare, such as 10.1000/182
    arxiv_id: str | None  # without its version
    isbn: str | None  # without hyphens
    venue: str | None  # the journal, conference or book that it appeared in
    abstract: str | None
    tags: list[str]
    item_type: str | None  # a type of CSL, such as `article-journal` or `book`
    volume: str | None
    issue: str | None
    pages: str | None  # its range within the venue
    publisher: str | None
    url: str | None
    citation_key: str | None
    origins: dict[str, FactOrigin]  # who gave the title and each field from `authors` on


@dataclass(frozen=True, slots=True)
class CitationLink:
    """A reference in one document that names another. `document` is the one not asked about."""

    document: Document
    chunk_id: str  # of the passage that has the reference
    page_num: int | None
    reference: str


DuplicateReason = Literal["file", "doi", "arxiv", "text"]


@dataclass(frozen=True, slots=True)
class DuplicateGroup:
    documents: list[Document]  # oldest first
    reasons: list[DuplicateReason]  # what they have in common


@dataclass(frozen=True, slots=True)
class Section:
    id: str
    title: str
    level: int  # depth in the tree, from 1
    page_num: int | None
    summary: str
    keywords: list[str]
    children: list["Section"]
    location: Location | None
    edited: bool
    excluded: bool
    source_title: str | None  # the source's wording, if the section was renamed
    summary_by_user: bool  # A person wrote it, and it was neither extracted nor a model's.


@dataclass(frozen=True, slots=True)
class Part:
    """A block within a passage. It runs from `start` in the passage's text to the next part."""

    kind: BlockKind
    start: int
    depth: int = 0  # of a list item; 0 is the outermost list
    label: str | None = None  # a footnote's label, code's language, or why text is invisible
    table: int = 0  # Rows and captions with the same number belong to one table.
    cells: tuple[CellKind, ...] = ()  # by column; empty if all are of the row's own kind
    hidden: bool = False  # a spreadsheet's hidden row


@dataclass(frozen=True, slots=True)
class Mark:
    """A range of a passage's text with a meaning of its own. A figure's range is empty."""

    kind: MarkKind
    start: int
    end: int
    target: str | None = None  # an address, a footnote's label, LaTeX, or a picture's key
    location: Location | None = None  # of a figure or formula that is drawn on a page


@dataclass(frozen=True, slots=True)
class Passage:
    chunk_id: str
    doc_id: str
    doc_title: str
    path: list[str]
    page_num: int | None
    page_label: str | None
    text: str
    token_count: int
    locations: list[Location]
    edited: bool  # the wording is not the source's: a correction or a note
    section_id: str | None
    parts: list[Part]
    is_note: bool
    excluded: bool
    source_text: str | None  # the source's wording, if the passage was corrected
    marks: list[Mark]
    markdown: str  # In a long table, it repeats the caption and the header rows.
    header_rows: list[str]  # of the long table within which it starts, as rows of text
    role: PassageRole
    invisible: bool  # No reader of the original sees it, so it is excluded until you include it.


@dataclass(frozen=True, slots=True)
class Cell:
    """Rows and columns count from 0."""

    row: int
    column: int
    row_span: int
    column_span: int
    text: str
    header: bool
    hidden: bool  # It is in a spreadsheet's hidden row.


@dataclass(frozen=True, slots=True)
class Table:
    id: str
    page_num: int | None
    caption: str | None
    locations: list[Location]
    cells: list[Cell]


@dataclass(frozen=True, slots=True)
class Figure:
    id: str
    page_num: int | None
    caption: str | None
    description: str | None  # its alternative text
    locations: list[Location]
    has_image: bool  # False for a picture that the file only links to


@dataclass(frozen=True, slots=True)
class Resolved:
    """What became of a passage or section id. For a `changed` one, its successor is given."""

    state: Literal["current", "changed", "gone"]
    doc_id: str
    passage: Passage | None = None
    section: Section | None = None


@dataclass(frozen=True, slots=True)
class Ancestor:
    id: str
    title: str


@dataclass(frozen=True, slots=True)
class Match:
    """A node that a filter on the tree found."""

    id: str
    doc_id: str
    kind: Literal["section", "passage"]
    text: str  # the title, or the words around the match
    page_num: int | None
    ancestors: list[Ancestor]  # sections, top first


@dataclass(frozen=True, slots=True)
class Furniture:
    """Text on a page that is kept out of the tree and of search."""

    kind: BlockKind
    text: str


@dataclass(frozen=True, slots=True)
class Page:
    page_num: int
    label: str | None = None
    width: float | None = None  # points
    height: float | None = None
    href: str | None = None
    ocr_used: bool = False
    ocr_method: str | None = None
    confidence: float | None = None
    ocr_seconds: float | None = None
    unread_lines: int = 0  # lines of print that OCR left out, in whole or in part
    furniture: list[Furniture] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Word:
    """A word as it is printed. A hosted model's OCR gives each word the whole page as its box."""

    text: str
    box: Box
    line: int  # of the page, in reading order, from 1
    angle: int  # 0, 90, 180 or 270 degrees clockwise from upright
    confidence: float | None  # from 0 to 1, where OCR read it


@dataclass(frozen=True, slots=True)
class Chapter:
    """A file in an EPUB's reading order. It is page `index + 1`."""

    index: int
    href: str
    title: str
    linear: bool  # False for notes and other matter outside the main text


@dataclass(frozen=True, slots=True)
class ReadingPlace:
    """Where a user left a document."""

    doc_id: str
    page_num: int
    fraction: float  # how far down that page, from 0 to 1
    node_id: str | None  # the passage or section at the top of the view
    offset: int  # into that node's text
    progress: float  # through the whole document, from 0 to 1
    updated_at: float


@dataclass(frozen=True, slots=True)
class Defect:
    """Something wrong with a library. After a repair, those that are `repairable` are mended."""

    message: str
    repairable: bool


@dataclass(frozen=True, slots=True)
class Stats:
    documents: int
    failed: int
    importing: int
    trashed: int
    pages: int
    sections: int
    passages: int
    embedded: int
    embedded_share: float
    edited_share: float  # of sections and passages
    conflicts: int
    size_bytes: int  # of the originals
    last_updated: float | None
    table_pages_left: int  # PDF pages whose tables the layout model has yet to refine


@dataclass(frozen=True, slots=True)
class Facet:
    value: str
    count: int  # of documents


@dataclass(frozen=True, slots=True)
class Facets:
    """Years are listed newest first and folders by name. Of the others, the most common are."""

    authors: list[Facet]
    years: list[Facet]
    tags: list[Facet]
    types: list[Facet]
    folders: list[Facet]


@dataclass(frozen=True, slots=True)
class SavedSearch:
    name: str
    query: str  # for `documents`


@dataclass(frozen=True, slots=True)
class FormattedCitation:
    reference: str  # the entry in a bibliography
    reference_html: str  # Its only tag is `i`.
    in_text: str  # such as "(Darwin, 1859, p. 12)"
    quote: str | None  # the quoted words, followed by `in_text`


# Editions, edits and conflicts

EditionState = Literal["current", "replaced", "held"]

HELD = "held"
"""The `error_code` of a document whose last download is held for review."""


@dataclass(frozen=True, slots=True)
class Edition:
    """One version of a document's source. A `held` one was downloaded, and waits for review."""

    id: int
    created_at: float
    state: EditionState
    size_bytes: int
    word_count: int | None  # None if it was never read
    reason: str | None  # why it is held


@dataclass(frozen=True, slots=True)
class DiffSpan:
    kind: Literal["equal", "added", "removed"]
    text: str


@dataclass(frozen=True, slots=True)
class SectionChange:
    """How a section's heading and own text differ between two editions."""

    path: list[str]  # its headings, top first; empty for the text before the first heading
    kind: Literal["added", "removed", "changed"]
    spans: list[DiffSpan]


ConflictKind = Literal["text", "title", "note", "summary", "keywords", "exclusion", "structure"]


@dataclass(frozen=True, slots=True)
class Change:
    """The outcome of an edit, an undo or a redo."""

    doc_id: str
    revision: int
    node_id: str  # the passage, section or note that was made or changed
    description: str


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    number: int
    author: str  # a user, or the name of the model that made the edit
    description: str
    created_at: float
    undone: bool


@dataclass(frozen=True, slots=True)
class Conflict:
    """An edit whose target changed or went in a new edition."""

    id: str
    doc_id: str
    kind: ConflictKind
    mine: str
    theirs: str | None  # None where the target is gone
    base: str | None  # the wording that the edit was made on
    merged: str | None  # what keeping mine gives: mine, with the source's other changes
    node_id: str  # the target as it is now or, if gone, what preceded it
    can_keep: bool  # False where nothing is left that the edit could apply to


# Highlights and notes

Color = Literal["yellow", "green", "blue", "pink", "purple", "orange", "red", "gray"]
AnnotationFormat = Literal["markdown", "pdf"]

LOCAL_URL = "http://127.0.0.1:8000"
"""Where `treeshelf serve` listens by default."""


@dataclass(frozen=True, slots=True)
class TextRange:
    node_id: str  # a passage or a heading
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Annotation:
    """Highlighted words, with a note or without. An orphan has no `ranges` or `locations`."""

    id: str
    doc_id: str
    doc_title: str
    chunk_id: str  # the passage or heading in which it starts, or near which an orphan stood
    path: list[str]
    quote: str
    first_quote: str | None  # what was highlighted, if the wording has changed a little since
    before: str  # the text on either side
    after: str
    note: str | None
    color: Color
    page_num: int | None
    page_label: str | None
    ranges: list[TextRange]
    locations: list[Location]  # On a page, each is a line of its words. Starts are in `quote`.
    orphaned: bool  # Its words are no longer in the text.
    origin: str | None  # "pdf" or a catalogue's name, if it was imported
    created_at: float
    updated_at: float


# Search

SearchMode = Literal["text", "semantic", "hybrid"]

EMPTY_SCOPE = (
    "The scope is empty, so nothing was searched. The chosen documents may have been removed. "
    "Choose others, or clear the choice to search all documents."
)


@dataclass(frozen=True, slots=True)
class Hit(Passage):
    """Scores run from 0 to 1. One is `None` where that kind of evidence was not used."""

    score: float
    matched_terms: list[str]  # as the passage or its headings spell them
    keyword_score: float | None
    vector_score: float | None
    rerank_score: float | None
    reasons: list[str]  # what else raised it, in words
    duplicates: list[str]  # ids of passages that say the same and were folded into this one
    authors: list[str]  # of its document
    year: int | None


class Hits(list[Hit]):
    """Best first. `mode` is the one really used, and `notice` says what the search lacked.

    If misspelt words were corrected, `corrected_query` is the query that was searched for.
    """

    def __init__(
        self,
        hits: Iterable[Hit] = (),
        mode: SearchMode = "text",
        notice: str | None = None,
        corrected_query: str | None = None,
    ) -> None:
        super().__init__(hits)
        self.mode = mode
        self.notice = notice
        self.corrected_query = corrected_query

    def by_document(self) -> dict[str, list[Hit]]:
        """The hits of each document by its id. The document with the best hit comes first."""
        groups: dict[str, list[Hit]] = {}
        for hit in self:
            groups.setdefault(hit.doc_id, []).append(hit)
        return groups


@dataclass(frozen=True, slots=True)
class Context:
    """Text for a prompt: numbered excerpts, best first, each under its source."""

    text: str
    token_count: int
    hits: list[Hit]  # those that are in `text`
    omitted_count: int  # hits that did not fit
    truncated: bool  # the best hit alone was over the budget, so only its start is given
    mode: SearchMode
    notice: str | None
    corrected_query: str | None  # what was searched for, if misspelt words were corrected


@dataclass(frozen=True, slots=True)
class Usage:
    chunk_id: str
    retrieval_count: int
    last_retrieved_at: float
    mean_score: float


@dataclass(frozen=True, slots=True)
class Retrieved:
    chunk_id: str
    doc_id: str
    path: list[str]
    page_num: int | None
    score: float


@dataclass(frozen=True, slots=True)
class Retrieval:
    """One search that found something. `results` leaves out passages that are gone since."""

    query: str
    mode: SearchMode
    via: str  # who asked: "python", "cli", "http", "mcp" and so on
    retrieved_at: float
    results: list[Retrieved]


# The Librarian, chat and enrichment

MAX_CITATIONS = 10
MAX_EXCERPT_CHARS = 200
_STEP_CHARS = 120

EvidenceStrength = Literal["strong", "mixed", "weak", "none"]
LibrarianAction = Literal[
    "list", "activate", "deactivate", "status", "search", "get_content", "answer"
]
StepKind = Literal[
    "rewrite", "consult", "search", "judge", "outline", "read", "write", "check", "notice"
]

UNCITED = "**This reply cites nothing, so it may not come from your library.**\n\n"
"""It opens each reply of a language model that has no citation."""


@dataclass(frozen=True, slots=True)
class Citation:
    """A quote from a stored passage. `[1]` in an answer is its first citation."""

    doc_id: str
    doc_title: str
    path: list[str]
    page_num: int | None
    chunk_id: str
    score: float
    excerpt: str
    locations: list[Location]  # of the excerpt; each `start` is an offset into it
    page_label: str | None = None  # the printed number of the page on which the excerpt starts
    authors: list[str] = field(default_factory=list)  # of its document
    year: int | None = None


@dataclass(frozen=True, slots=True)
class CitedClaim:
    text: str
    citations: list[int]  # as the answer numbers them, from 1
    unsupported_numbers: list[str]  # figures that its sources lack


@dataclass(frozen=True, slots=True)
class DocumentEntry:
    """A document in a list that agents read."""

    id: str
    title: str
    library_path: str
    doc_format: str
    page_count: int
    chunk_count: int
    status: str
    active: bool


@dataclass(frozen=True, slots=True)
class LibrarianResult:
    """One that abstains has no citations. With `error` set, `answer` is the model-free one."""

    answer: str = ""  # in Markdown
    citations: list[Citation] = field(default_factory=list)
    excerpts: list[str] = field(default_factory=list)
    actions_taken: list[str] = field(default_factory=list)
    evidence_strength: EvidenceStrength = "none"
    follow_up_queries: list[str] = field(default_factory=list)
    needs_clarification: bool = False
    clarifying_question: str | None = None
    error: str | None = None
    model: str | None = None  # the language model that wrote the answer; None if it is quoted
    documents: list[DocumentEntry] = field(default_factory=list)
    content: str | None = None
    next_cursor: str | None = None
    whole_question: str | None = None  # what a follow-up, or a question on a selection, became
    claims: list[CitedClaim] = field(
        default_factory=list
    )  # of the Librarian, if a model wrote them


@dataclass(frozen=True, slots=True)
class HostedModels:
    """Those that the configuration names. Without a language model, answers are quoted."""

    language_model: str | None
    vision_model: str | None


@dataclass(frozen=True, slots=True)
class Turn:
    question: str
    result: LibrarianResult
    created_at: float


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    title: str
    created_at: float
    updated_at: float
    turns: list[Turn]  # empty in a list of conversations


@dataclass(frozen=True, slots=True)
class StepEvent:
    """Something that the Librarian or the main agent is doing."""

    kind: StepKind
    text: str
    subject: str | None = None  # the query or title that `text` names
    type: Literal["step"] = "step"

    @classmethod
    def naming(cls, kind: StepKind, verb: str, subject: str) -> "StepEvent":
        """A step that names a query or a title. Erasing a document goes by its `subject`."""
        subject = " ".join(subject.split())
        shown = subject if len(subject) <= _STEP_CHARS else f"{subject[: _STEP_CHARS - 1]}…"
        return cls(kind, f"{verb} “{shown}”", subject)


@dataclass(frozen=True, slots=True)
class TextEvent:
    """The next piece of the answer."""

    text: str
    type: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class AnswerEvent:
    """The last event of a turn, sent once it is saved. Its answer replaces the pieces."""

    conversation_id: str
    result: LibrarianResult
    type: Literal["answer"] = "answer"


ChatEvent = StepEvent | TextEvent | AnswerEvent


@dataclass(frozen=True, slots=True)
class ToolSchema:
    name: str
    description: str
    input_schema: dict[str, Any]


EnrichmentTask = Literal["tree", "summaries", "ocr"]


@dataclass(frozen=True, slots=True)
class Estimate:
    """Of what is left to do. Hidden reasoning, which providers also bill, comes on top."""

    doc_id: str
    task: EnrichmentTask
    model: str
    calls: int
    finished_calls: int  # whose replies are saved, and cost nothing again
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True, slots=True)
class Enrichment:
    doc_id: str
    task: EnrichmentTask
    model: str
    description: str
    problems: list[str]  # parts that the model failed on; another run tries those alone


# Sources and imports

OcrEngine = Literal["auto", "rapidocr", "tesseract", "vision_llm"]
IfExists = Literal["keep_both", "replace", "error"]
FolderType = Literal["local", "google-drive", "plugin", "catalogue"]
SkipCode = Literal[
    "unsupported",
    "hidden",
    "ignored",
    "link",
    "removed",
    "unreadable",
    "missing",
    "generated",
    "vendored",
    "secret",
    "empty",
]
JobStage = Literal["text", "ocr", "vectors", "done"]
StageName = Literal["text", "ocr", "vectors", "tables"]
StageState = Literal["running", "waiting", "paused", "stopped"]
TableFormat = Literal["csv", "xlsx"]
ExportFormat = Literal["markdown", "treelisty", "bibtex", "csl-json"]
CitationStyle = Literal["apa", "mla", "chicago", "ieee"]
DriveState = Literal["unconfigured", "signed_out", "signing_in", "signed_in", "expired"]


class ImportArguments(TypedDict, total=False):
    """How to import. `None`, or leaving one out, means the library's setting."""

    embed: bool | None
    ocr: bool
    force_ocr: bool
    ocr_engine: OcrEngine | None
    ocr_language: str | None
    encoding: str | None
    password: str | None
    passage_tokens: int | None
    overlap: float | None


@dataclass(frozen=True, slots=True)
class SkippedFile:
    """A file or folder in a source folder that was not imported."""

    path: str  # the library path that it would have
    code: SkipCode
    reason: str


@dataclass(frozen=True, slots=True)
class SourceFolder:
    """A folder, on this machine or in Drive, that a sync follows."""

    id: str
    type: FolderType
    uri: str
    library_path: str
    state: SourceState
    error: str | None  # of the folder itself; a file's failure is on its document
    synced_at: float | None
    document_count: int
    skipped_count: int
    watched: bool  # by this process


@dataclass(frozen=True, slots=True)
class Corrections:
    """The state of a project's corrections file."""

    file: str
    count: int  # of its lines that apply
    problems: list[str]  # the lines that do not, and edits that the file cannot hold


@dataclass(frozen=True, slots=True)
class DriveStatus:
    state: DriveState
    account: str | None = None
    detail: str | None = None  # what went wrong, or what to do


@dataclass(frozen=True, slots=True)
class DriveEntry:
    """A file or folder to pick. A shortcut has the id of its target."""

    id: str
    name: str
    is_folder: bool
    supported: bool
    size: int | None = None
    modified: str | None = None  # RFC 3339


@dataclass(frozen=True, slots=True)
class JobFile:
    id: str
    filename: str
    library_path: str
    status: DocumentStatus
    stage: JobStage
    error: str | None
    error_code: str | None
    unchanged: bool
    chunk_count: int
    embedded_count: int


@dataclass(frozen=True, slots=True)
class Job:
    job_id: str
    stage: JobStage  # the earliest that has work left
    done: int  # of `total` files, pages or passages: what that stage counts
    total: int
    rate: float | None  # of the same, per second
    seconds_left: float | None  # in that stage
    total_files: int
    success_count: int
    failure_count: int
    unchanged_count: int
    unsupported_count: int  # of `skipped`
    skipped: list[SkippedFile]
    notices: list[str]  # what did not stop the import: a missing model, an unreadable folder
    files: list[JobFile]
    paused: bool  # Background work is paused, so what is left may not move.


@dataclass(frozen=True, slots=True)
class StageProgress:
    stage: StageName
    state: StageState  # `waiting` is behind other work, and `stopped` has no process to do it
    done: int  # since the stage last had nothing to do
    total: int  # of files, scanned pages, passages or pages with tables, as far as is known yet
    rate: float | None  # of the same, per second
    seconds_left: float | None  # Both are None unless it is running and has been measured.


@dataclass(frozen=True, slots=True)
class Progress:
    paused: bool
    stages: list[StageProgress]  # those that have work left


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


# Access


@dataclass(frozen=True, slots=True)
class Token:
    """The secret itself is shown once, when the token is made, and is never stored."""

    id: str
    user_id: str
    read_only: bool
    created_at: float
    revoked_at: float | None
