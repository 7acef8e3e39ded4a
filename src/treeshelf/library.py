"""`Library`: the one way in, for Python callers, the command line, HTTP and MCP alike."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any, Self, Unpack

from treeshelf.assistant.evidence_table import EvidenceTable, EvidenceTableBuilder
from treeshelf.assistant.librarian import Librarian
from treeshelf.assistant.scope import Scope
from treeshelf.assistant.scoped_library import ScopedLibrary
from treeshelf.config import Config, load_config
from treeshelf.document.selections import Selection
from treeshelf.editing import operations, trash
from treeshelf.editing.conflicts import ConflictSide
from treeshelf.providers import speech
from treeshelf.search import SearchRequest
from treeshelf.services.access import Caller
from treeshelf.services.container import Services
from treeshelf.services.listing import DocumentFilter
from treeshelf.settings import Settings
from treeshelf.types import (
    LOCAL_URL,
    Annotation,
    AnnotationFormat,
    Change,
    Chapter,
    ChatEvent,
    CitationLink,
    CitationStyle,
    Conflict,
    Context,
    Conversation,
    Corrections,
    Defect,
    Document,
    DriveEntry,
    DriveStatus,
    Edition,
    Enrichment,
    EnrichmentTask,
    Estimate,
    ExportFormat,
    Facets,
    Facts,
    Figure,
    FormattedCitation,
    HistoryEntry,
    Hits,
    HostedModels,
    IfExists,
    ImportArguments,
    Job,
    LibrarianResult,
    Location,
    Match,
    Page,
    Passage,
    Progress,
    ReadingPlace,
    Resolved,
    Retrieval,
    SavedSearch,
    SearchMode,
    Section,
    SectionChange,
    SkippedFile,
    SourceFolder,
    Stats,
    Table,
    TableFormat,
    Token,
    ToolSchema,
    Usage,
    Word,
)


class Library:
    """A document library, as one user sees it. Threads and processes may share it.

    `location` is a folder or a `postgresql://` URL. If no library is there, one is made, or with
    `create=False` a `NotFoundError` is raised. A `config` takes the place of `config.toml` and the
    `TREESHELF_` variables.
    """

    def __init__(
        self,
        location: str | Path,
        user_id: str = "default",
        *,
        create: bool = True,
        config: Config | None = None,
    ) -> None:
        # These attributes serve Treeshelf's own interfaces, and may change in any release.
        self.caller = Caller(user_id)
        self.services = Services(location, config or load_config(), create=create)
        self.librarian = Librarian(self.services.config)

    @property
    def scoped(self) -> ScopedLibrary:
        return ScopedLibrary(self.services, self.caller)

    @property
    def user_id(self) -> str:
        return self.caller.user_id

    @property
    def location(self) -> str:
        return self.services.store.location

    def as_user(self, user_id: str) -> Self:
        """The same open library, acting as another user. Closing either closes both."""
        other = copy.copy(self)
        other.caller = Caller(user_id)
        return other

    def close(self) -> None:
        """Stop background work. What was left undone resumes with the next import or server."""
        self.services.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_details: object) -> None:
        self.close()

    # Importing

    def add(
        self,
        source: str | Path,
        *,
        include: Sequence[str] | None = None,
        include_removed: bool = False,
        **options: Unpack[ImportArguments],
    ) -> list[Document]:
        """Import a file, folder, catalogue or URL, and return its documents when they are indexed.

        Failed files are returned too, with `error` set. A source that was added before keeps its
        id and its edits, and costs nothing if it is unchanged. `sync` follows it from then on.
        A folder's files whose documents you removed stay out, unless you `include_removed`.
        Its source and configuration files are taken if they match `include`, such as `["*.py"]`.
        """
        sources, imports = self.services.sources, self.services.imports
        job_id = sources.add(
            self.user_id, [source], options, include=include, include_removed=include_removed
        )
        return imports.finish(self.user_id, job_id, embed=imports.request(options).options.embed)

    def submit(
        self,
        *sources: str | Path,
        include: Sequence[str] | None = None,
        include_removed: bool = False,
        **options: Unpack[ImportArguments],
    ) -> Job:
        """Like `add`, but return at once. The import goes on while the library is open."""
        return self.job(
            self.services.sources.add(
                self.user_id, sources, options, include=include, include_removed=include_removed
            )
        )

    def upload(
        self,
        files: Iterable[tuple[str, IO[bytes]]],
        *,
        if_exists: IfExists = "keep_both",
        **options: Unpack[ImportArguments],
    ) -> Job:
        """Like `submit`, for pairs of library path and content.

        Where a path is in use, `keep_both` numbers the new document, `replace` makes it a new
        edition, and `error` imports nothing. The same content again gives the same document.
        """
        request = self.services.imports.request(options, if_exists)
        return self.job(self.services.uploads.files(self.user_id, files, request).job_id)

    def add_url(
        self,
        url: str,
        *,
        library_path: str | None = None,
        if_exists: IfExists = "keep_both",
        wait: bool = True,
        **options: Unpack[ImportArguments],
    ) -> Document:
        """Import a URL that someone else chose, such as a web client or an agent.

        It may not lead to a private or loopback address, now or at any refresh, unless the
        configuration allows that. For an address of your own, use `add`. `if_exists` is as for
        `upload`, and the same address again is always the same document.
        """
        request = self.services.imports.request(options, if_exists)
        job_id = self.services.sources.add_url(self.user_id, url, library_path, request)
        return self.services.imports.document(self.user_id, job_id, wait=wait)

    def add_text(
        self,
        text: str,
        *,
        title: str | None = None,
        library_path: str | None = None,
        if_exists: IfExists = "keep_both",
        wait: bool = True,
        **options: Unpack[ImportArguments],
    ) -> Document:
        """Import plain text or Markdown. `if_exists` is as for `upload`."""
        request = self.services.imports.request(options, if_exists)
        queued = self.services.uploads.text(self.user_id, text, title, library_path, request)
        return self.services.imports.document(self.user_id, queued.job_id, wait=wait)

    def add_recording(
        self,
        audio: IO[bytes],
        *,
        title: str | None = None,
        library_path: str | None = None,
        if_exists: IfExists = "keep_both",
        wait: bool = True,
        **options: Unpack[ImportArguments],
    ) -> Document:
        """Import speech as a transcript. `if_exists` is as for `upload`."""
        request = self.services.imports.request(options, if_exists)
        queued = self.services.uploads.recording(self.user_id, audio, title, library_path, request)
        return self.services.imports.document(self.user_id, queued.job_id, wait=wait)

    def retry(self, doc_id: str, *, password: str | None = None) -> Job:
        """Import a failed document or URL again. A locked PDF needs its `password`."""
        return self.services.imports.retry(self.user_id, doc_id, password)

    def reimport(
        self,
        doc_id: str,
        *,
        ocr_pages: Sequence[int] = (),
        **options: Unpack[ImportArguments],
    ) -> Job:
        """Read a document's stored original again with other options. Edits are kept.

        `ocr_pages` forces OCR on those pages. `force_ocr=False` goes back to the text layer.
        """
        return self.services.imports.reimport(self.user_id, doc_id, ocr_pages, options)

    def jobs(self) -> list[Job]:
        """The jobs that have work left, oldest first."""
        return self.services.imports.unfinished_jobs(self.user_id)

    def job(self, job_id: str) -> Job:
        """A job's progress, file by file."""
        return self.services.importer.job(self.user_id, job_id)

    def wait(
        self, job_id: str, *, vectors: bool = True, progress: Callable[[Job], None] | None = None
    ) -> Job:
        """Return when a job is done or, with `vectors=False`, when its text is searchable.

        During a `pause` it returns once the files are read, and `notices` says what is left.
        """
        return self.services.imports.wait(self.user_id, job_id, vectors, progress)

    def progress(self) -> Progress:
        """How far each stage of the user's background work is, whichever process does it."""
        return self.services.importer.progress.overall(self.user_id)

    def pause(self) -> None:
        """Hold background work in every process and for every user, until `resume`.

        A few files at a time, and those that a call waits for, are still made searchable.
        """
        self.services.importer.set_paused(True)

    def resume(self) -> None:
        """End a `pause`. The processes that were working on the queue go on."""
        self.services.importer.set_paused(False)

    def settings(self) -> Settings:
        """The settings that are stored in the library. They hold for all its users."""
        return self.services.imports.settings()

    def configure(self, **changes: Any) -> Job:
        """Change `Settings` by name. The job cuts or embeds again what that outdates."""
        return self.services.imports.change_settings(self.user_id, changes)

    def transcriber(self) -> str | None:
        """The model that turns audio into text, or None if this machine has none."""
        return speech.model_name(self.services.config)

    def suffixes(self) -> list[str]:
        """Of the files that a folder import picks up: audio too, if there is a transcriber."""
        return self.services.sources.suffixes

    # Following sources

    def start(self, folders: Iterable[str | Path] = (), *, follow: bool = True) -> None:
        """Work in the background until the library is closed.

        That runs every queued import, imports and watches `folders`, and syncs every source as
        often as the setting `sync_minutes` says. With `follow=False` it only imports and watches
        `folders`, and does not add them to the `source_folders`.
        """
        sources = [folders] if isinstance(folders, str | Path) else folders
        self.services.sources.start(self.user_id, sources, follow=follow)

    def sync(self) -> Job:
        """Refresh every source: folders, single files, URLs and Drive. Edits are kept.

        Returns once the folders are listed; `wait` for the job. Failed files are tried again, and
        those deleted at the source go to the trash.
        """
        return self.job(self.services.sources.sync(self.user_id))

    def refresh(self, source_id: str) -> Job:
        """Like `sync`, for one document or one of `source_folders`."""
        return self.job(self.services.sources.refresh(self.user_id, source_id))

    def source_folders(self) -> list[SourceFolder]:
        """The folders that were added or imported from Drive, which `sync` follows."""
        return self.services.sources.folders(self.user_id)

    def skipped_files(self, folder_id: str) -> list[SkippedFile]:
        """What the last listing of a source folder left out, each with the reason."""
        return self.services.sources.skipped_files(self.user_id, folder_id)

    def single_sources(self) -> list[Document]:
        """The documents that came with none of the `source_folders`, and the `failed_urls`."""
        return self.services.sources.single_sources(self.user_id)

    def failed_urls(self) -> list[Document]:
        """The addresses from which nothing has arrived. `retry` or `remove` each by its id."""
        return self.services.sources.failed_urls(self.user_id)

    def forget_folder(self, folder_id: str) -> None:
        """Stop following a source folder. Its documents stay, as if each had been added alone."""
        self.services.sources.forget_folder(self.user_id, folder_id)

    def save_corrections(self, folder: str | Path) -> Corrections:
        """Write the edits of a project's documents to `.treeshelf-corrections` in its folder."""
        return self.services.corrections.save(self.user_id, folder)

    def apply_corrections(self, folder: str | Path) -> Corrections:
        """Import the documents that a folder's `.treeshelf-corrections` names, and apply it."""
        return self.services.corrections.apply(self.user_id, folder)

    def drive_status(self) -> DriveStatus:
        """Whether the user is signed in to Google Drive, as far as is known without asking it."""
        return self.services.drive.status(self.user_id)

    def drive_sign_in(self) -> str:
        """Start a sign-in, and return the address to open in a browser on this machine.

        Keep the library open until `drive_status` no longer says `signing_in`.
        """
        return self.services.drive.sign_in(self.user_id)

    def drive_service_account(self, key_file: str | Path, *, subject: str | None = None) -> None:
        """Sign in with a service account's key, as `subject` if its domain delegates to it."""
        self.services.drive.use_service_account(self.user_id, key_file, subject)

    def drive_sign_out(self) -> None:
        """Delete the stored sign-in. The documents stay."""
        self.services.drive.sign_out(self.user_id)

    def drive_files(self, folder_id: str | None = None) -> list[DriveEntry]:
        """What a Drive folder holds or, with none named, the drives."""
        return self.services.sources.drive_files(self.user_id, folder_id)

    def drive_import(self, *ids: str, **options: Unpack[ImportArguments]) -> Job:
        """Like `submit`, for the ids or links of Drive files and folders."""
        return self.job(self.services.sources.add_from_drive(self.user_id, ids, options))

    # Reading

    def documents(
        self,
        *,
        query: str | None = None,
        sort: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Document]:
        """The user's documents, failed ones too, by library path.

        `query` takes the filters of search, and words of a title, author, tag, venue or path.
        `sort` is `title`, `author`, `year`, `added`, `updated`, `type`, `pages` or `size`, and
        `-year` is the reverse.
        """
        return self.services.listing.page(
            self.user_id, DocumentFilter(query), sort or "path", limit, offset
        )

    def facets(self, query: str | None = None, *, folder: str = "") -> Facets:
        """Count the documents that match `query`. The folders are those directly in `folder`."""
        return self.services.listing.facets(self.user_id, query, folder)

    def saved_searches(self) -> list[SavedSearch]:
        return self.services.organization.saved_searches(self.user_id)

    def save_search(self, name: str, query: str) -> SavedSearch:
        """Keep a query for `documents` under a name. One of the same name is replaced."""
        return self.services.organization.save_search(self.user_id, name, query)

    def remove_search(self, name: str) -> None:
        self.services.organization.remove_search(self.user_id, name)

    def document(self, doc_id: str) -> Document:
        """One document's status, source and metadata."""
        return self.services.documents.get(self.user_id, doc_id)

    def stats(self) -> Stats:
        """Counts over the user's documents, with the shares embedded and edited."""
        return self.services.documents.stats(self.user_id)

    def related(self, doc_id: str, *, top_k: int = 5) -> list[Document]:
        """Documents on the same subject, the most similar first."""
        return self.services.connections.related(self.user_id, doc_id, top_k)

    def cites(self, doc_id: str) -> list[CitationLink]:
        """The library's documents that this one's references name, in their order."""
        return self.services.connections.cites(self.user_id, doc_id)

    def cited_by(self, doc_id: str) -> list[CitationLink]:
        """The library's documents whose references name this one, newest first."""
        return self.services.connections.cited_by(self.user_id, doc_id)

    def duplicates(self) -> list[list[Document]]:
        """Groups with the same file, DOI or arXiv id, or with nearly the same text."""
        return [group.documents for group in self.services.connections.duplicates(self.user_id)]

    def outline(self, doc_id: str) -> list[Section]:
        """The top-level sections, each with its children."""
        return self.services.contents.outline(self.user_id, doc_id)

    def passages(self, doc_id: str) -> list[Passage]:
        """In reading order. Their texts do not overlap."""
        return [node for node in self.contents(doc_id) if isinstance(node, Passage)]

    def contents(
        self, node_id: str, page: int | None = None, *, direct: bool = False
    ) -> list[Section | Passage]:
        """The headings and passages of a document or a section, in reading order.

        With `page`, those that start on it; with `direct`, only the passages that it holds itself.
        The sections come without their children.
        """
        return self.services.contents.nodes(self.user_id, node_id, page, direct=direct)

    def text(self, doc_id: str, page: int | None = None) -> str:
        """The current headings and passages of a document, a section or a page."""
        return self.services.contents.text(self.user_id, doc_id, page)

    def pages(self, doc_id: str) -> list[Page]:
        """Each page's label, size and OCR record. A format without pages has one."""
        return self.services.contents.pages(self.user_id, doc_id)

    def page(self, doc_id: str, page: int) -> Page:
        """One of `pages`."""
        return self.services.contents.page(self.user_id, doc_id, page)

    def resolve(self, node_id: str) -> Resolved:
        """Look up a passage or section, also by an id from before a join or a new edition."""
        return self.services.contents.resolve(self.user_id, node_id)

    def tables(self, doc_id: str, *, wait: bool = True) -> list[Table]:
        """A document's tables in reading order. One that runs over pages is one table.

        The layout model first refines those of a PDF, once, at about a second for each page with
        a table. With `wait=False` they are returned as they are.
        """
        return self.services.tables.tables(self.user_id, doc_id, wait=wait)

    def export_table(self, table_id: str, format: TableFormat = "csv") -> bytes:
        """A table as a CSV or XLSX file. No cell becomes a formula."""
        return self.services.tables.export(self.user_id, table_id, format)

    def figures(self, doc_id: str) -> list[Figure]:
        """A document's pictures in reading order, with their captions."""
        return self.services.tables.figures(self.user_id, doc_id)

    def figure_image(self, figure_id: str) -> bytes:
        """A figure's picture, as PNG, JPEG, GIF or WebP."""
        return self.services.tables.figure_image(self.user_id, figure_id)

    def original(self, doc_id: str) -> Path:
        """The library's copy of the imported file. Do not change it."""
        return self.services.originals.path(self.user_id, doc_id)

    def page_image(self, doc_id: str, page: int, dpi: int = 150) -> bytes:
        """A page of a PDF or an image, as PNG."""
        return self.services.originals.page_image(self.user_id, doc_id, page, dpi)

    def cover(self, doc_id: str) -> bytes | None:
        """A small JPEG of an EPUB's cover, or of the first page of a PDF or an image."""
        return self.services.originals.cover(self.user_id, doc_id)

    def words(self, doc_id: str, page: int) -> list[Word]:
        """The words on a page of a PDF or an image, with their boxes and OCR's confidence."""
        return self.services.originals.words(self.user_id, doc_id, page)

    def locate(
        self, node_id: str, spans: Sequence[tuple[int, int]] | None = None
    ) -> list[Location]:
        """A box for each printed line of a passage or heading, or of these spans of its text."""
        node = self.services.contents.node(self.user_id, node_id)
        return self.services.originals.locate(self.user_id, node, spans)

    def epub_chapters(self, doc_id: str) -> list[Chapter]:
        """An EPUB's files, in reading order."""
        return self.services.originals.epub_chapters(self.user_id, doc_id)

    def epub_chapter(self, doc_id: str, href: str, resource_url: Callable[[str], str]) -> str:
        """A chapter as a sanitised HTML page. `resource_url` says where its images are served."""
        return self.services.originals.epub_chapter(self.user_id, doc_id, href, resource_url)

    def epub_resource(
        self, doc_id: str, path: str, resource_url: Callable[[str], str] | None = None
    ) -> tuple[bytes, str]:
        """An image, font or style sheet of an EPUB, with its media type."""
        return self.services.originals.epub_resource(self.user_id, doc_id, path, resource_url)

    def reading_places(self) -> list[ReadingPlace]:
        """Where the user left each document that they have opened, the latest first."""
        return self.services.reading_places.all(self.caller)

    def reading_place(self, doc_id: str) -> ReadingPlace | None:
        """Where the user left a document. It follows its node through edits and editions."""
        return self.services.reading_places.get(self.caller, doc_id)

    def save_reading_place(
        self,
        doc_id: str,
        page_num: int = 1,
        *,
        fraction: float = 0.0,
        node_id: str | None = None,
        offset: int = 0,
        progress: float | None = None,
    ) -> ReadingPlace:
        """Set where the web app opens a document. `progress` is counted in pages if left out."""
        return self.services.reading_places.save(
            self.caller, doc_id, page_num, fraction, node_id, offset, progress
        )

    # Highlights and notes

    def annotate(
        self,
        chunk_id: str,
        quote: str,
        *,
        note: str | None = None,
        color: str | None = None,
        page: int | None = None,
        before: str = "",
        after: str = "",
    ) -> Annotation:
        """Highlight words that start in a passage or, given a document's id, on its `page`.

        They may run on into later passages. If they occur twice, the text `before` and `after`
        them chooses; without it, the first is taken.
        """
        selection = Selection(quote, before, after, page)
        return self.services.annotations.add(self.user_id, chunk_id, selection, note, color)

    def annotations(
        self, doc_id: str | None = None, *, query: str | None = None
    ) -> list[Annotation]:
        """Highlights and notes in reading order. With `query`, those that have all its words."""
        return self.services.annotations.search(self.user_id, doc_id, query)

    def update_annotation(
        self, id: str, *, note: str | None = None, color: str | None = None
    ) -> Annotation:
        """Change a highlight's note or colour. An empty note removes the note."""
        return self.services.annotations.update(self.user_id, id, note, color)

    def remove_annotation(self, id: str) -> None:
        """Remove a highlight with its note. One that was imported is not imported again."""
        self.services.annotations.remove(self.user_id, id)

    def export_annotations(
        self,
        doc_id: str | None = None,
        *,
        format: AnnotationFormat = "markdown",
        base_url: str = LOCAL_URL,
    ) -> bytes:
        """Highlights and notes as Markdown with links to the web app, or in a copy of a PDF."""
        return self.services.annotations.export(self.user_id, doc_id, format, base_url).content

    # Searching

    def search(
        self,
        query: str,
        *,
        mode: SearchMode = "hybrid",
        top_k: int = 5,
        doc_ids: Sequence[str] | None = None,
        min_score: float = 0.0,
        folder: str | None = None,
        section_id: str | None = None,
        rerank: bool | None = None,
        via: str | None = "python",
    ) -> Hits:
        """The passages that best answer `query`, best first.

        `doc_ids`, `folder` and `section_id` each narrow the search. `rerank=False` leaves out the
        reranker. `via` names who asked in `retrievals()`; with `None` no usage is recorded.
        """
        with_notes = self.caller.guest_id is None
        request = SearchRequest(
            query, mode, top_k, doc_ids, min_score, folder, section_id, rerank, with_notes
        )
        return self.services.searcher.search(self.user_id, request, via)

    def context(
        self,
        query: str,
        *,
        max_tokens: int = 4_000,
        include_ancestors: bool = True,
        mode: SearchMode = "hybrid",
        top_k: int | None = None,
        doc_ids: Sequence[str] | None = None,
        min_score: float = 0.0,
        folder: str | None = None,
        section_id: str | None = None,
        rerank: bool | None = None,
        via: str | None = "python",
    ) -> Context:
        """The hits of `search` as text for a prompt: as many as fit, or `top_k` at most.

        `include_ancestors` adds each excerpt's section path and its section's summary.
        """
        searcher = self.services.searcher
        top_k = searcher.top_k_for(max_tokens) if top_k is None else top_k
        request = SearchRequest(query, mode, top_k, doc_ids, min_score, folder, section_id, rerank)
        return searcher.context(self.user_id, request, max_tokens, include_ancestors, via)

    def find(self, text: str, *, limit: int = 200) -> list[Match]:
        """Sections whose title contains `text`, then passages with it as a phrase. Not recorded."""
        return self.services.contents.find(self.user_id, text, limit)

    def usage(self, doc_id: str) -> list[Usage]:
        """A tally for each of the document's passages that was ever retrieved, in reading order."""
        return self.services.searcher.usage(self.user_id, doc_id)

    def retrievals(self, *, limit: int = 50) -> list[Retrieval]:
        """The latest searches that found something, by people and agents alike, newest first."""
        return self.services.searcher.retrievals(self.user_id, limit)

    # Asking. Chat, tools and enrichment are slow to import, so they load at their first use.

    def ask(
        self, question: str, *, doc_ids: Sequence[str] | None = None, session_id: str = "default"
    ) -> LibrarianResult:
        """An answer with checked quotes, or none. It draws on `doc_ids`, if given, else on the
        session's active documents. A session that was never limited has all.
        """
        return self.librarian.ask(Scope.of(self.scoped, doc_ids, session_id), question)

    def evidence_table(
        self,
        questions: Sequence[str],
        *,
        doc_ids: Sequence[str] | None = None,
        session_id: str = "default",
        progress: Callable[[int, int], None] | None = None,
    ) -> EvidenceTable:
        """`ask` each question of each document alone. The documents are chosen as for `ask`.

        `progress` gets the cells done and the cells in all.
        """
        scope, limits = Scope.of(self.scoped, doc_ids, session_id), self.services.config.limits
        return EvidenceTableBuilder(self.librarian, scope, questions, limits).build(progress)

    def activate(
        self, *doc_ids: str, session_id: str = "default", only: bool = False
    ) -> list[Document]:
        """Add documents to those that a session's questions are limited to, or make them the
        `only` ones. Returns all that are active.
        """
        self.scoped.activate(session_id, doc_ids, only=only)
        return self.active(session_id=session_id)

    def deactivate(
        self, doc_id: str | None = None, *, session_id: str = "default"
    ) -> list[Document]:
        """One document, or all. Returns those that are still active."""
        self.scoped.deactivate(session_id, doc_id)
        return self.active(session_id=session_id)

    def active(self, *, session_id: str = "default") -> list[Document]:
        return self.scoped.active(session_id)

    def active_ids(self, *, session_id: str = "default") -> list[str] | None:
        """A session's scope, for `doc_ids`: None for all, empty if its documents were removed."""
        return self.scoped.active_ids(session_id)

    def chat(
        self,
        message: str,
        *,
        conversation_id: str | None = None,
        session_id: str = "default",
        doc_ids: Sequence[str] | None = None,
        selection: str | None = None,
    ) -> Iterator[ChatEvent]:
        """One turn of a conversation, new unless named: steps, pieces of text, then the answer.

        The documents are chosen as for `ask`. `selection` is text of theirs that the message is
        about. Bad arguments raise at once. The turn is saved just before its last event.
        """
        from treeshelf.assistant.chat import ChatMessage, start_turn

        sent = ChatMessage(message, conversation_id, session_id, doc_ids, selection)
        return start_turn(self.librarian, self.services, self.caller, sent)

    def conversations(self) -> list[Conversation]:
        """The latest first, without their turns."""
        return self.services.sessions.conversations(self.caller)

    def conversation(self, conversation_id: str) -> Conversation:
        return self.services.sessions.conversation(self.caller, conversation_id)

    def remove_conversation(self, conversation_id: str) -> None:
        self.services.sessions.remove_conversation(self.caller, conversation_id)

    def tools(self, *, allow_writes: bool = False) -> list[ToolSchema]:
        """The tools that MCP offers, for an agent of your own. Run them with `call_tool`."""
        from treeshelf.assistant import tools

        return [tool.schema for tool in tools.list_tools(allow_writes=allow_writes)]

    def call_tool(
        self, name: str, arguments: Mapping[str, Any] | str, *, allow_writes: bool = False
    ) -> dict[str, Any]:
        """`arguments` may be the JSON text that a model wrote. The result is plain JSON data."""
        from treeshelf.assistant import tools

        context = tools.ToolContext(self.librarian, self.scoped, "tool")
        result: dict[str, Any] = tools.find_tool(name, allow_writes=allow_writes).call(
            context, arguments
        )
        return result

    def hosted_models(self) -> HostedModels:
        config = self.services.config
        return HostedModels(config.language_model, config.vision_model or config.language_model)

    def estimate(self, doc_id: str, task: EnrichmentTask) -> Estimate:
        """The calls and tokens that `enrich` would spend. None of the document is sent."""
        from treeshelf.assistant.enrichment.service import EnrichmentService

        return EnrichmentService(self.services, self.librarian).estimate(self.user_id, doc_id, task)

    def enrich(
        self,
        doc_id: str,
        task: EnrichmentTask,
        *,
        progress: Callable[[int, int], None] | None = None,
    ) -> Enrichment:
        """Have a model propose headings (`tree`), describe sections (`summaries`) or read scanned
        pages (`ocr`). The first two make one edit, which `undo` takes back.

        If it is interrupted, calling it again pays only for what is left. `progress` gets the
        calls made and the calls to make.
        """
        from treeshelf.assistant.enrichment.service import EnrichmentService

        return EnrichmentService(self.services, self.librarian).enrich(
            self.user_id, doc_id, task, progress
        )

    # Editing. With `revision`, a call raises `StaleRevisionError` if the document has changed.

    def edit(
        self,
        node_id: str,
        *,
        title: str | None = None,
        text: str | None = None,
        summary: str | None = None,
        keywords: Sequence[str] | None = None,
        excluded: bool | None = None,
        revision: int | None = None,
    ) -> Change:
        """Change a passage, a section or, by its id, a document's title.

        Empty `text` deletes a passage or note. Empty `summary` or `keywords` bring back the
        extracted ones. What is `excluded` stays in the tree and is left out of search.
        """
        operation = partial(
            operations.set_fields,
            title=title,
            text=text,
            summary=summary,
            keywords=keywords,
            excluded=excluded,
        )
        return self.services.edits.apply(self.user_id, node_id, revision, operation)

    def edit_page(
        self, doc_id: str, page: int, text: str, *, revision: int | None = None
    ) -> Change:
        """Replace `text(doc_id, page)`, as after poor OCR. Blank lines separate paragraphs."""
        return self.services.edits.correct_page(self.user_id, doc_id, revision, page, text)

    def edit_cell(
        self, table_id: str, row: int, column: int, text: str, *, revision: int | None = None
    ) -> Change:
        """Change one cell of a table. Rows and columns count from 0."""
        return self.services.edits.set_cell(self.user_id, table_id, revision, row, column, text)

    def promote(self, section_id: str, *, revision: int | None = None) -> Change:
        """Raise a section by one level, where it stands. Its later siblings become its children."""
        return self.services.edits.apply(self.user_id, section_id, revision, operations.promote)

    def demote(self, section_id: str, *, revision: int | None = None) -> Change:
        """Make a section the last child of the sibling before it."""
        return self.services.edits.apply(self.user_id, section_id, revision, operations.demote)

    def move(
        self,
        node_id: str,
        *,
        parent_id: str | None = None,
        before_id: str | None = None,
        revision: int | None = None,
    ) -> Change:
        """Move a section or passage before another, or to the end of a section or the document."""
        return self.services.edits.move(self.user_id, node_id, revision, parent_id, before_id)

    def split_section(
        self,
        chunk_id: str,
        title: str | None = None,
        *,
        nested: bool = False,
        revision: int | None = None,
    ) -> Change:
        """Start a section, or a `nested` one, at a passage. With no title, its first line is it."""
        operation = partial(operations.start_section, title=title, nested=nested)
        return self.services.edits.apply(self.user_id, chunk_id, revision, operation)

    def merge_section(self, section_id: str, *, revision: int | None = None) -> Change:
        """Merge a section into the one before it. Its heading stays, as a line of text."""
        return self.services.edits.apply(
            self.user_id, section_id, revision, operations.merge_section
        )

    def split_passage(self, chunk_id: str, at: int | str, *, revision: int | None = None) -> Change:
        """Split at an offset, or before the given words. The first half keeps the id."""
        operation = partial(operations.split_passage, at=at)
        return self.services.edits.apply(self.user_id, chunk_id, revision, operation)

    def join_passages(self, chunk_id: str, *, revision: int | None = None) -> Change:
        """Join a passage with the next one in its section."""
        return self.services.edits.apply(self.user_id, chunk_id, revision, operations.join_passages)

    def add_note(self, node_id: str, text: str, *, revision: int | None = None) -> Change:
        """Add a note after a passage, or at the start of a section or document."""
        operation = partial(operations.add_note, text=text)
        return self.services.edits.apply(self.user_id, node_id, revision, operation)

    def history(self, doc_id: str) -> list[HistoryEntry]:
        """The document's edits, oldest first."""
        return self.services.editor.history(self.user_id, doc_id)

    def undo(self, doc_id: str, *, revision: int | None = None) -> Change:
        """Take back the document's last edit."""
        return self.services.edits.undo(self.user_id, doc_id, revision)

    def redo(self, doc_id: str, *, revision: int | None = None) -> Change:
        """Make the last undone edit again."""
        return self.services.edits.redo(self.user_id, doc_id, revision)

    def conflicts(self, doc_id: str) -> list[Conflict]:
        """The edits that no longer fit the source. Until settled, the source's text is shown."""
        return self.services.editor.conflicts(self.user_id, doc_id)

    def settle(
        self, conflict_id: str, keep: ConflictSide, *, revision: int | None = None
    ) -> Change:
        """Keep `"mine"` or take `"theirs"`. Text whose place is gone is kept as a note."""
        return self.services.edits.settle(self.user_id, conflict_id, revision, keep)

    # Editions, folders and the trash

    def editions(self, doc_id: str) -> list[Edition]:
        """Every version of a document's source that the library has had, newest first."""
        return self.services.documents.editions(self.user_id, doc_id)

    def diff_editions(self, doc_id: str, old_id: int, new_id: int) -> list[SectionChange]:
        """The sections that differ between two editions, word by word. Edits are left out."""
        return self.services.documents.diff_editions(self.user_id, doc_id, old_id, new_id)

    def restore_edition(self, doc_id: str, edition_id: int, *, wait: bool = True) -> Document:
        """Make an earlier or a held edition the newest, with the document's edits.

        No file is touched. The edition stays until the source changes again.
        """
        job_id = self.services.documents.restore_edition(self.user_id, doc_id, edition_id)
        return self.services.imports.document(self.user_id, job_id, wait=wait)

    def upload_edition(
        self, doc_id: str, filename: str, content: IO[bytes], **options: Unpack[ImportArguments]
    ) -> Job:
        """Like `upload`, for a new edition of any document. `filename` tells its format."""
        request = self.services.imports.request(options)
        queued = self.services.uploads.edition(self.user_id, doc_id, filename, content, request)
        return self.job(queued.job_id)

    def erase_editions(self, doc_id: str, edition_id: int | None = None) -> int:
        """Erase one edition for good, or all but the current one. Returns how many."""
        return self.services.documents.erase_editions(self.user_id, doc_id, edition_id)

    def update(self, doc_id: str, *, reset: Sequence[str] = (), **facts: Unpack[Facts]) -> Document:
        """Set `authors`, `year`, `doi`, `tags` or other facts. `None` empties one.

        Your values outlast new editions and syncs, until you name their fields in `reset`.
        """
        return self.services.facts.update(self.user_id, doc_id, facts, reset)

    def look_up(self, doc_id: str, identifier: str | None = None) -> Document:
        """Fill in facts from Crossref, arXiv or Open Library. The setting `lookup` must be on.

        `identifier` is a DOI, an arXiv id or an ISBN, and by default the document's own.
        """
        return self.services.lookups.look_up(self.user_id, doc_id, identifier)

    def forget_lookup(self, doc_id: str) -> Document:
        """Drop the facts that `look_up` gave."""
        return self.services.lookups.forget(self.user_id, doc_id)

    def tag(
        self, doc_ids: Sequence[str], *, add: Sequence[str] = (), remove: Sequence[str] = ()
    ) -> int:
        """Add and remove tags of many documents. Returns how many changed."""
        return self.services.organization.tag(self.user_id, doc_ids, add, remove)

    def move_documents(self, doc_ids: Sequence[str], folder: str) -> int:
        """Move documents into a folder, where a taken name gets a number. Returns how many."""
        destinations = dict.fromkeys(doc_ids, f"{folder}/")
        return len(self.services.organization.move(self.user_id, destinations))

    def create_folder(self, path: str) -> str:
        """Make a folder that stays while it is empty. Returns its path."""
        return self.services.organization.create_folder(self.user_id, path)

    def remove_folder(self, path: str) -> None:
        """Remove an empty folder."""
        self.services.organization.remove_folder(self.user_id, path)

    def merge_documents(self, doc_id: str, duplicate_ids: Sequence[str]) -> Document:
        """Give a document its duplicates' annotations, tags and missing facts, and trash them."""
        return self.services.connections.merge(self.user_id, doc_id, duplicate_ids)

    def move_document(self, doc_id: str, library_path: str) -> Document:
        """Move or rename a document. No file is touched.

        A folder's path, or one that ends with `/`, keeps its name. A name in use is refused.
        """
        return self.services.documents.move(self.user_id, doc_id, library_path)

    def move_folder(self, folder: str, new_folder: str, *, merge: bool = False) -> list[Document]:
        """Move or rename a folder, or `merge` it into one that exists. Returns its documents."""
        return self.services.documents.move_folder(self.user_id, folder, new_folder, merge=merge)

    def remove(self, doc_id: str | Sequence[str]) -> None:
        """Put one document or several in the trash, edits and all. No sync brings them back."""
        trash.remove(self.services.store, self.user_id, doc_id)

    def trash(self) -> list[Document]:
        """The documents in the trash."""
        return self.services.documents.trashed(self.user_id)

    def restore(self, doc_id: str) -> Document:
        """Take a document out of the trash."""
        return self.services.documents.restore(self.user_id, doc_id)

    def empty_trash(self, doc_ids: Sequence[str] | None = None) -> int:
        """Erase the trash, or these documents in it: text, edits, vectors and stored original."""
        return self.services.documents.erase(self.user_id, doc_ids)

    # Export, backup, checks and tokens

    def export(
        self,
        doc_id: str | Sequence[str] | None = None,
        format: ExportFormat = "markdown",
        *,
        vectors: bool = False,
    ) -> str:
        """One document, several or all: as Markdown or TreeListy JSON, with their edits, or as
        references in `bibtex` or `csl-json`. A citation key stays once it was exported.
        """
        return self.services.exports.text(self.caller, doc_id, format, vectors=vectors)

    def cite(
        self, node_id: str, style: CitationStyle = "apa", *, quote: str | None = None
    ) -> FormattedCitation:
        """A document's reference. A passage, or a `quote`, is cited with its printed page."""
        selection = Selection(quote) if quote else None
        return self.services.citations.cite(self.user_id, node_id, style, selection)

    def export_folder(self, folder: str | Path) -> int:
        """Write each document as a Markdown file in a new or empty folder. Returns their number."""
        return self.services.exports.write_folder(self.user_id, Path(folder).expanduser())

    def backup(self, archive: str | Path, *, overwrite: bool = False) -> int:
        """Save every user's documents, edits and originals to a new file. Returns their number."""
        return self.services.maintenance.backup(Path(archive).expanduser(), overwrite=overwrite)

    def restore_backup(self, archive: str | Path) -> int:
        """Fill this library, which must be new, from a backup. Returns the number of documents."""
        return self.services.maintenance.restore_backup(Path(archive).expanduser())

    def check(self, *, repair: bool = False) -> list[Defect]:
        """What is wrong with the library, for all its users. It may be in use meanwhile.

        `repair` mends what can be mended, finishes interrupted imports and rebuilds the indexes.
        """
        return self.services.maintenance.check(repair=repair)

    def create_token(self, *, read_only: bool = False) -> str:
        """A secret that acts as this user over HTTP."""
        return self.services.access.create_token(self.user_id, read_only=read_only)

    def tokens(self) -> list[Token]:
        """Every user's, revoked ones too."""
        return self.services.access.tokens()

    def revoke_token(self, token_id: str) -> None:
        """Refuse a token from now on, on every server."""
        self.services.access.revoke_token(token_id)
