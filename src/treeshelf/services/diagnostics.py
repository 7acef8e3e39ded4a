"""Checks that the configured models, OCR engine and providers work, for `treeshelf doctor`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from treeshelf.config import Config, cores
from treeshelf.errors import TreeshelfError
from treeshelf.providers import hosted, ocr, speech
from treeshelf.providers.base import TitledText
from treeshelf.providers.models import Models, choose_static_model
from treeshelf.providers.structured import generate_structured
from treeshelf.settings import Settings

_QUESTION, _PASSAGE = "When does the shop open?", TitledText("Hours", "The shop opens at nine.")


@dataclass(frozen=True, slots=True)
class CheckResult:
    check: str
    status: Literal["ok", "off", "failed"]
    detail: str


@dataclass(frozen=True, slots=True)
class _Setup:
    settings: Settings
    config: Config
    models: Models


def check_models(settings: Settings, config: Config) -> Iterator[CheckResult]:
    """Yield each result as it comes, since a check may have to download a model."""
    setup = _Setup(settings, config, Models(config))
    for name, check in CHECKS.items():
        try:
            detail = check(setup)
        except TreeshelfError as error:
            yield CheckResult(name, "failed", str(error))
        else:
            yield CheckResult(name, "ok" if detail else "off", detail or "Not in use")


def _check_static_model(setup: _Setup) -> str | None:
    settings = setup.settings
    name = choose_static_model(settings.static_model, settings.embedding_model)
    if not (settings.embed and name):
        return None
    setup.models.static_embedder(name).embed_query(_QUESTION)
    return name


def _check_embedder(setup: _Setup) -> str | None:
    if not (settings := setup.settings).embed:
        return None
    vector = setup.models.embedder(settings.embedding_model).embed_query(_QUESTION)
    return f"{settings.embedding_model}, {len(vector):,} dimensions"


def _check_accelerator(setup: _Setup) -> str | None:
    from treeshelf.providers.local.models import LocalEmbedder

    embedder = setup.settings.embed and setup.models.embedder(setup.settings.embedding_model)
    return embedder.try_accelerators() if isinstance(embedder, LocalEmbedder) else None


def _check_reranker(setup: _Setup) -> str | None:
    if not (settings := setup.settings).rerank:
        return None
    setup.models.reranker(settings.reranker_model).score(_QUESTION, [_PASSAGE])
    return settings.reranker_model


def _check_ocr(setup: _Setup) -> str:
    settings = setup.settings
    if settings.ocr_engine == "vision_llm":
        hosted.vision_engine(setup.config)
    else:
        ocr.check_engine(settings.ocr_engine, settings.ocr_language)
    return ", ".join(filter(None, [settings.ocr_engine, settings.ocr_language]))


@dataclass(frozen=True)
class _Sum:
    total: int


def _check_language_model(setup: _Setup) -> str | None:
    """This makes a real call, since some providers list their models for any key."""
    if not setup.config.language_model:
        return None
    model = hosted.language_model(setup.config.language_model, setup.config)
    generate_structured(_Sum, model, "Add the numbers.", "2 and 3", 50)
    return f"{model.name} replies in JSON; prompts are kept to {model.context_tokens:,} tokens"


def _check_vision_model(setup: _Setup) -> str | None:
    if name := setup.config.vision_model:
        hosted.vision_engine(setup.config).check()
    return name


def _check_transcription_model(setup: _Setup) -> str | None:
    if transcriber := hosted.transcriber(setup.config):
        return f"{transcriber.name} has its address and key; it was not called"
    name = speech.model_name(setup.config)
    return name and f"{name}, downloaded when the first audio arrives"


# Each check describes what it found, returns None if that is turned off, or raises with a remedy.
CHECKS: dict[str, Callable[[_Setup], str | None]] = {
    "Cores": lambda _: str(cores()),
    "Embedding model": _check_embedder,
    "Static model": _check_static_model,
    "Accelerator": _check_accelerator,
    "Reranker": _check_reranker,
    "OCR": _check_ocr,
    "Language model": _check_language_model,
    "Vision model": _check_vision_model,
    "Transcription model": _check_transcription_model,
}
