"""The child process that parses files, so that a crash or a hang costs only one file.

The parent sends it a `Work` on standard input, and it replies with the result of `perform` or an
error. Each message is a header and MessagePack.
"""

import gc
import os
import signal
import struct
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct

from treeshelf import retries
from treeshelf.config import Config, Limits
from treeshelf.document.annotations import ImportedAnnotation
from treeshelf.document.audio import Transcript
from treeshelf.document.blocks import (
    UNSEARCHED_KINDS,
    OcrPage,
    PageInfo,
    ParseWarning,
    Raster,
    TableGrid,
)
from treeshelf.document.editions import ChunkingOptions, build_edition, find_marked_nodes
from treeshelf.document.exports import ExportMark, ExportMember
from treeshelf.document.facts import check_facts
from treeshelf.document.nodes import ParsedEdition
from treeshelf.document.packing import PackedEdition, pack_edition
from treeshelf.document.paths import title_from_filename
from treeshelf.document.replay import replay
from treeshelf.document.rows import TreeRows, build_rows
from treeshelf.document.sketches import build_sketch
from treeshelf.document.text import collapse_spaces, count_words, shorten, to_storable
from treeshelf.errors import TreeshelfError, UnreadableError
from treeshelf.formats import read
from treeshelf.formats.facts.reader import read_facts
from treeshelf.formats.request import ReadRequest, StoredPicture
from treeshelf.formats.text_pictures import drop_illegible, picture_raster
from treeshelf.formats.transcript import read_transcript
from treeshelf.types import Annotation, Box, Furniture, Mark

_HEADER = struct.Struct("<BQ")  # the kind of message, and the length of its payload
_RESULT, _FAILURE, _WAIT = range(3)


class OriginalFile(Struct, frozen=True):
    path: str
    filename: str
    password: str | None
    charset: str | None
    limits: Limits
    encoding: str | None = None
    is_code: bool = False

    def request(self, ocr: dict[int, OcrPage]) -> ReadRequest:
        path = Path(self.path)
        return ReadRequest(
            path,
            self.filename,
            self.password,
            self.charset,
            ocr,
            self.limits,
            encoding=self.encoding,
            is_code=self.is_code,
        )


class ParsedDocument(Struct, frozen=True):
    """What the parent needs of a parse. The blocks themselves stay in the child."""

    edition: ParsedEdition
    doc_format: str
    details: dict[str, str]
    facts: dict[str, Any]
    sketch: bytes
    pages: tuple[PageInfo, ...]
    warnings: tuple[ParseWarning, ...]
    furniture: dict[int, list[Furniture]]
    pages_with_text: frozenset[int]
    marks: list[tuple[int, ExportMark]]  # each with the number of its node
    members: tuple[ExportMember, ...] | None
    text_pictures: tuple[int, ...]  # the negative numbers that they have in place of a page's
    annotations: list[ImportedAnnotation]


class ParseWork(Struct, frozen=True, tag=True):
    original: OriginalFile
    ocr: dict[int, OcrPage]
    chunking: ChunkingOptions
    title: str | None = None  # If the user gave one, it replaces the file's own.
    transcript: Transcript | None = None  # For audio, it is parsed in place of the file.
    table_grids: Mapping[int, list[TableGrid]] = {}

    def perform(self) -> ParsedDocument:
        request = replace(self.original.request(self.ocr), table_grids=self.table_grids)
        parse = read_transcript(self.transcript) if self.transcript else read(request)
        title = collapse_spaces(to_storable(parse.title or ""))
        title = title or title_from_filename(self.original.filename)
        edition = build_edition(parse, self.title or title, self.chunking)
        marks = find_marked_nodes(parse, edition)
        may_be_empty = marks or parse.doc_format in ("pdf", "image", "treelisty")
        if not (edition.nodes or request.text_pictures or may_be_empty):
            raise UnreadableError("The file is empty: it holds no text. Add one that does.")
        furniture: dict[int, list[Furniture]] = {}
        for block in parse.blocks:
            if block.kind in UNSEARCHED_KINDS and block.locations and block.locations[0].page:
                entry = Furniture(block.kind, to_storable(block.text))
                furniture.setdefault(block.locations[0].page, []).append(entry)
        return ParsedDocument(
            edition=edition,
            doc_format=parse.doc_format,
            details={name: to_storable(value) for name, value in parse.details.items()},
            facts=check_facts(read_facts(parse) | {"title": title}).values,
            sketch=build_sketch(node.text for node in edition.nodes),
            pages=parse.pages,
            warnings=parse.warnings,
            furniture=furniture,
            marks=marks,
            members=parse.members,
            annotations=_read_annotations(request) if parse.doc_format == "pdf" else [],
            text_pictures=tuple(request.text_pictures),
            pages_with_text=frozenset(
                at.page for b in parse.blocks for at in b.locations if at.page
            ),
        )


class PreparedDocument(Struct, frozen=True):
    """A parse with what is stored for it. The parent has one core for Python, and children all."""

    parsed: ParsedDocument
    rows: TreeRows
    packed: PackedEdition
    word_count: int
    seconds: float


class BatchWork(Struct, frozen=True, tag=True):
    """Parses files in turn, until it has used `seconds` of processor time. A failure gives None."""

    files: list[ParseWork]
    seconds: float

    def perform(self) -> list[PreparedDocument | None]:
        results: list[PreparedDocument | None] = []
        deadline = time.process_time() + self.seconds
        for work in self.files:
            try:
                results.append(_prepare(work))
            except Exception:
                results.append(None)
            if time.process_time() > deadline:
                break
        return results


def _prepare(work: ParseWork) -> PreparedDocument:
    started, parsed = time.perf_counter(), work.perform()
    edition, seconds = parsed.edition, time.perf_counter() - started
    rows, words = build_rows(replay(edition, ()).draft), count_words(n.text for n in edition.nodes)
    return PreparedDocument(parsed, rows, pack_edition(edition), words, seconds)


def _read_annotations(request: ReadRequest) -> list[ImportedAnnotation]:
    from treeshelf.formats.pdf.annotations import read_annotations

    return read_annotations(request)


class OcrWork(Struct, frozen=True, tag=True):
    original: OriginalFile
    page: int
    engine: str
    language: str | None
    config: Config
    is_forced: bool  # If not, only the pictures are read on a page whose own text is sound.

    def perform(self) -> OcrPage:
        from treeshelf.providers.hosted import vision_engine
        from treeshelf.providers.ocr import read_page

        engine = vision_engine(self.config) if self.engine == "vision_llm" else self.engine
        raster, region = self._draw()
        seconds = self.original.limits.hang_seconds
        page = read_page(raster, engine=engine, language=self.language, timeout=seconds)
        return drop_illegible(page) if self.page < 0 else replace(page, region=region)

    def _draw(self) -> tuple[Raster, Box | None]:
        if self.page < 0:
            return picture_raster(_find_text_pictures(self.original)[self.page]), None
        from treeshelf.formats.pdf.renderer import page_raster, text_pictures_raster

        request = self.original.request({})
        pictures = None if self.is_forced else text_pictures_raster(request, self.page)
        return pictures or (page_raster(request, self.page), None)


@lru_cache(maxsize=1)  # Otherwise the file would be parsed again for each of its pictures.
def _find_text_pictures(original: OriginalFile) -> dict[int, StoredPicture]:
    read(request := original.request({}))
    return request.text_pictures


class TableWork(Struct, frozen=True, tag=True):
    original: OriginalFile
    pages: list[int]

    def perform(self) -> dict[int, list[TableGrid] | str]:
        from treeshelf.formats.pdf.table_model import find_table_grids

        return find_table_grids(self.original.request({}), self.pages)


class TranscribeWork(Struct, frozen=True, tag=True):
    path: str
    suffix: str
    so_far: Transcript | None
    config: Config

    def perform(self) -> Transcript:
        from treeshelf.providers.speech import transcribe

        return transcribe(Path(self.path), self.suffix, self.so_far, self.config)


class UnlockWork(Struct, frozen=True, tag=True):
    """Tells whether a PDF needs a password. Raises `LockedError` if the given one is wrong."""

    original: OriginalFile

    def perform(self) -> bool:
        from treeshelf.formats.pdf.loader import needs_password

        return needs_password(self.original.request({}))


class PictureWork(Struct, frozen=True, tag=True):
    original: OriginalFile
    mark: Mark

    def perform(self) -> bytes:
        from treeshelf.formats.pictures import read_picture

        return read_picture(self.original.request({}), self.mark)


class HighlightWork(Struct, frozen=True, tag=True):
    original: OriginalFile
    annotations: list[Annotation]
    untouched: dict[str, str]
    known: set[str]

    def perform(self) -> bytes:
        from treeshelf.formats.pdf.annotations import write_annotations

        request = self.original.request({})
        return write_annotations(request, self.annotations, self.untouched, self.known)


Work = (
    BatchWork
    | HighlightWork
    | ParseWork
    | OcrWork
    | TableWork
    | TranscribeWork
    | UnlockWork
    | PictureWork
)


def send_message(pipe: IO[bytes], payload: bytes, *, failed: bool = False) -> None:
    _write(pipe, _FAILURE if failed else _RESULT, payload)


def receive_message(pipe: IO[bytes]) -> tuple[bool, bytes]:
    """Return whether the next message is a failure, and its payload.

    Reports of retry waits that come first are recorded. Raises `EOFError` if the pipe has closed.
    """
    while True:
        kind, length = _HEADER.unpack(_read_exactly(pipe, _HEADER.size))
        payload = _read_exactly(pipe, length)
        if kind != _WAIT:
            return kind == _FAILURE, payload
        retries.record_wait(msgspec.msgpack.decode(payload, type=retries.Wait))


def _write(pipe: IO[bytes], kind: int, payload: bytes) -> None:
    pipe.write(_HEADER.pack(kind, len(payload)))
    pipe.write(payload)
    pipe.flush()


def _read_exactly(pipe: IO[bytes], count: int) -> bytes:
    if len(data := pipe.read(count)) < count:
        raise EOFError
    return data


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C stops.
    if sys.platform != "win32":
        os.nice(10)  # Searches and the web app get the processor first.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a parser prints must not land among the replies.
    retries.reporter.set(lambda wait: _write(replies, _WAIT, msgspec.msgpack.encode(wait)))
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    gc.set_threshold(50_000)  # Parsing makes millions of small objects and few cycles.
    decoder = msgspec.msgpack.Decoder(Work)
    with suppress(EOFError, BrokenPipeError):
        while True:
            work = decoder.decode(receive_message(sys.stdin.buffer)[1])
            try:
                reply, failed = msgspec.msgpack.encode(work.perform()), False
            except Exception as error:
                reply, failed = msgspec.msgpack.encode(_describe_error(error)), True
            send_message(replies, reply, failed=failed)


def _describe_error(error: Exception) -> tuple[str, str]:
    """The error's code and message."""
    if isinstance(error, TreeshelfError):
        return error.code, to_storable(str(error))
    return UnreadableError.code, to_storable(
        f"The parser failed ({type(error).__name__}: {shorten(str(error), 200)}). The file may be "
        "damaged: save or export it again, and add the new copy."
    )


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    main()
