"""Settings, which are stored in a library, and the options of one import."""

from dataclasses import dataclass, replace

from treeshelf.errors import InvalidRequestError
from treeshelf.types import OcrEngine

MIN_PASSAGE_TOKENS = 32
MAX_PASSAGE_TOKENS = 8_000
_MINUTES_A_YEAR = 525_600


def _check_encoding(name: str) -> None:
    from chardet.registry import lookup_encoding  # It is slow to import.

    if not (isinstance(name, str) and name.isprintable() and lookup_encoding(name)):
        raise InvalidRequestError(
            f"encoding is {name!r}, which is not known. "
            "Give one such as cp1250, koi8-r or shift_jis, or auto."
        )


def _check_chunking(tokens: int | None, overlap: float | None) -> None:
    if tokens is not None and not MIN_PASSAGE_TOKENS <= tokens <= MAX_PASSAGE_TOKENS:
        raise InvalidRequestError(
            f"passage_tokens is {tokens}. "
            f"Give {MIN_PASSAGE_TOKENS} to {MAX_PASSAGE_TOKENS:,}, such as 500, 1000 or 2000."
        )
    if overlap is not None and not 0 <= overlap <= 0.5:
        raise InvalidRequestError(
            f"overlap is {overlap}. Give a share of the passage size from 0 to 0.5, such as 0.1."
        )


@dataclass(frozen=True, slots=True)
class Settings:
    """A library's settings. They are stored under these names."""

    passage_tokens: int = 320
    overlap: float = 0.0  # the share of a passage's size that is indexed from the passage before
    embed: bool = True
    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    static_model: str = "auto"  # It gives the vectors that serve until the full ones are made.
    rerank: bool = True
    reranker_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    ocr_engine: OcrEngine = "auto"
    ocr_language: str | None = None
    ignore: tuple[str, ...] = ()  # what folders leave out, as in `.gitignore`
    sync_minutes: float = 0  # the time between a running server's syncs; 0 turns them off
    lookup: bool = False  # whether an identifier may be sent to Crossref, arXiv or Open Library

    def __post_init__(self) -> None:
        _check_chunking(self.passage_tokens, self.overlap)
        if not 0 <= self.sync_minutes <= _MINUTES_A_YEAR:
            raise InvalidRequestError(
                f"sync_minutes is {self.sync_minutes}. Give minutes, such as 30, or 0 for never."
            )


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """How one document is imported. `None` leaves a choice to the library's settings."""

    embed: bool = True
    ocr: bool = True
    force_ocr: bool = False
    ocr_pages: tuple[int, ...] = ()  # pages to OCR whatever their text layer holds
    ocr_engine: OcrEngine | None = None
    ocr_language: str | None = None
    hosted_ocr: bool = False  # The import under way was asked to send pages to a provider.
    include_removed: bool = False  # If the file is an export, it brings removed documents back.
    passage_tokens: int | None = None
    overlap: float | None = None
    encoding: str | None = None  # of a text file that is not Unicode; "auto" has it detected
    title: str | None = None  # of a paste or a recording
    trusted: bool = False  # This machine's user gave the URL, so it may be a private address.
    is_code: bool = False  # It was listed as a source or configuration file.

    def __post_init__(self) -> None:
        _check_chunking(self.passage_tokens, self.overlap)
        if self.encoding not in (None, "auto"):
            _check_encoding(self.encoding)

    def merged_with(self, earlier: "ImportOptions", *, same_content: bool) -> "ImportOptions":
        """Combine these options with a document's earlier ones, so adding it undoes no choice."""
        return replace(
            self,
            embed=self.embed or (same_content and earlier.embed),
            ocr=self.ocr or (same_content and earlier.ocr),
            force_ocr=self.force_ocr or (earlier.force_ocr and (same_content or self.ocr)),
            ocr_pages=earlier.ocr_pages if same_content or self.ocr else (),
            ocr_engine=self.ocr_engine or earlier.ocr_engine,
            ocr_language=self.ocr_language or earlier.ocr_language,
            hosted_ocr=self.hosted_ocr or (same_content and earlier.hosted_ocr),
            encoding=self.encoding or earlier.encoding,
            title=self.title or earlier.title,
            is_code=earlier.is_code,
            passage_tokens=self.passage_tokens or earlier.passage_tokens,
            overlap=earlier.overlap if self.overlap is None else self.overlap,
        )
