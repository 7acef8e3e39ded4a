"""Embedders and rerankers by name, each loaded once."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from treeshelf.config import Config
from treeshelf.errors import ModelError
from treeshelf.providers import hosted
from treeshelf.providers.base import Embedder, Reranker

if TYPE_CHECKING:
    from treeshelf.providers.local.models import LocalEmbedder

_RETRY_SECONDS = 60
_MAX_WAIT_SECONDS = 2

Model = TypeVar("Model")


class Models:
    """A name is a model on Hugging Face, a folder, or `provider:model`."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._embedders = _ModelCache(self._load_embedder)
        self._static_embedders = _ModelCache(self._load_static_embedder)
        self._rerankers = _ModelCache(self._load_reranker)

    def embedder(self, name: str) -> Embedder:
        return self._embedders.get(name)

    def static_embedder(self, name: str) -> Embedder:
        return self._static_embedders.get(name)

    def wait_for_static_embedder(self, name: str) -> None:
        """Raise if another thread takes long to load it, so that no search waits for a download."""
        if not self._static_embedders.wait_for_loading(name, _MAX_WAIT_SECONDS):
            raise ModelError(f"The model {name} is being fetched and prepared, which happens once.")

    def reranker(self, name: str) -> Reranker:
        return self._rerankers.get(name)

    def _load_embedder(self, name: str) -> Embedder:
        if hosted.is_hosted(name):
            return hosted.embedder(name, self._config)
        from treeshelf.providers.local.models import LocalEmbedder

        return LocalEmbedder(name, self._config.accelerator)

    def _load_static_embedder(self, name: str) -> Embedder:
        if hosted.is_hosted(name):
            raise ModelError(f"The model {name} is hosted. Set static_model to a local one.")
        from treeshelf.providers.local.static import StaticEmbedder

        return StaticEmbedder(name, lambda: cast("LocalEmbedder", self.embedder(name)))

    def _load_reranker(self, name: str) -> Reranker:
        if hosted.is_hosted(name):
            return hosted.reranker(name, self._config)
        from treeshelf.providers.local.models import LocalReranker

        return LocalReranker(name)


def choose_static_model(setting: str, embedding_model: str) -> str | None:
    """By default it is the embedding model itself, unless a provider keeps that."""
    if setting == "auto":
        return None if hosted.is_hosted(embedding_model) else embedding_model
    return None if setting == "none" else setting


class _ModelCache(Generic[Model]):
    """A failure is remembered for a while, so that not every search waits for a dead network."""

    def __init__(self, load: Callable[[str], Model]) -> None:
        self._load = load
        self._models: dict[str, Model] = {}
        self._failures: dict[str, tuple[float, str]] = {}
        self._lock = threading.Lock()

    def wait_for_loading(self, name: str, seconds: float) -> bool:
        """Return False if it is not loaded, and another thread is still loading after that long."""
        if name not in self._models:
            if not self._lock.acquire(timeout=seconds):
                return False
            self._lock.release()
        return True

    def get(self, name: str) -> Model:
        if name in self._models:
            return self._models[name]
        with self._lock:
            if name not in self._models:
                retry_at, message = self._failures.get(name, (0.0, ""))
                if time.monotonic() < retry_at:
                    raise ModelError(message)
                try:
                    self._models[name] = self._load(name)
                except ModelError as error:
                    self._failures[name] = time.monotonic() + _RETRY_SECONDS, str(error)
                    raise
            return self._models[name]
