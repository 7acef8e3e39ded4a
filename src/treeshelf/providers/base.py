"""The interfaces of local and hosted models, and what is sent to and received from them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias

from treeshelf.errors import ModelError
from treeshelf.types import ToolSchema

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


Floats: TypeAlias = "NDArray[np.float32]"


class TitledText(NamedTuple):
    """A text under its heading. If it is split into windows, each window repeats the heading."""

    heading: str
    text: str


class Embedder(Protocol):
    """Turns texts into vectors, which need not have unit length. Failures raise `ModelError`."""

    @property
    def english_only(self) -> bool: ...

    def embed_query(self, query: str) -> Floats:
        """Return one vector."""

    def embed_passages(self, passages: Iterable[TitledText]) -> list[Floats]:
        """Return a matrix for each passage, with a row for each window, so that nothing is cut."""


class Reranker(Protocol):
    @property
    def english_only(self) -> bool: ...

    def score(self, query: str, passages: Sequence[TitledText]) -> list[float]:
        """Return the log-odds, about -11 to 11, that a passage's best window answers the query."""


class ProviderError(ModelError):
    """A provider is down, refuses the key or is out of credit, so other input would fail too."""


class RefusedInputError(ModelError):
    """A provider refused this one input, or its model's reply to it was of no use."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, unless the model broke it


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str
    png: bytes | None = field(default=None, repr=False)
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call: ToolCall | None = None  # the call that a tool's message is the result of
    # This is a reply as the provider sent it, since its signatures must go back unchanged.
    native: Any = None


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    messages: tuple[Message, ...]
    reply_tokens: int = 1_024  # for the visible reply; room for reasoning is added to it
    tools: tuple[ToolSchema, ...] = ()
    schema: Mapping[str, Any] | None = None  # JSON Schema of the reply


class LanguageModel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def context_tokens(self) -> int:
        """The most tokens that a prompt and its visible reply may hold together."""

    def stream(self, prompt: Prompt) -> Iterator[str | Message]:
        """Yield the reply's text as it is written, then the whole reply. Raises `ModelError`."""


def generate_reply(model: LanguageModel, prompt: Prompt) -> Message:
    (reply,) = (piece for piece in model.stream(prompt) if isinstance(piece, Message))
    return reply


class TaskPrefixes(NamedTuple):
    """What a family of embedding models was trained to see before a query and before a passage."""

    query: str = ""
    passage: str = ""


_RETRIEVAL_TASK = "Given a web search query, retrieve relevant passages that answer the query"
# Only the models' cards give these. The first pattern that matches a model's name is used.
_PREFIXES_BY_FAMILY = {
    r"\be5\b.*instruct|\be5-mistral": TaskPrefixes(f"Instruct: {_RETRIEVAL_TASK}\nQuery: "),
    r"\be5\b": TaskPrefixes("query: ", "passage: "),
    r"qwen": TaskPrefixes(f"Instruct: {_RETRIEVAL_TASK}\nQuery:"),
    r"nomic-embed": TaskPrefixes("search_query: ", "search_document: "),
    r"embeddinggemma": TaskPrefixes("task: search result | query: ", "title: none | text: "),
    r"\bbge-en-icl": TaskPrefixes(f"<instruct>{_RETRIEVAL_TASK}\n<query>"),
    r"arctic-embed(2|-\w+-v2)": TaskPrefixes("query: "),
    r"\bbge-\w+-en\b|arctic-embed|mxbai-embed": TaskPrefixes(
        "Represent this sentence for searching relevant passages: "
    ),
}


def task_prefixes(name: str) -> TaskPrefixes:
    normalised = name.lower().replace("_", "-")
    return next(
        (
            prefixes
            for pattern, prefixes in _PREFIXES_BY_FAMILY.items()
            if re.search(pattern, normalised)
        ),
        TaskPrefixes(),
    )
