"""The local embedder and reranker, and the encoder that each of them runs."""

import os
import re
import sys
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from treeshelf.config import cores
from treeshelf.document.text import WORD, split_sentences
from treeshelf.errors import ModelError
from treeshelf.providers import hub
from treeshelf.providers.accelerators import AcceleratedSession
from treeshelf.providers.base import Floats, TitledText, task_prefixes
from treeshelf.providers.local import files
from treeshelf.providers.local.files import load_int8_graph
from treeshelf.providers.local.tokenizer import Tokenizer

_MAX_WINDOW_TOKENS = 512  # The cost of attention grows with the square of a window.

_SPECIAL_TOKENS = 4  # Two are added, and joining texts can form two more.
_BATCH_TOKENS = 64
_CLS_POOLING_FAMILIES = r"\bbge\b|arctic-embed|mxbai-embed"

_PAIR_SPECIAL_TOKENS = 6  # Up to four are added, and joining texts can form two more.


class Encoder:
    """A tokenizer and its network."""

    def __init__(
        self, name: str, *, classify: bool, background: bool = False, accelerator: str = "cpu"
    ) -> None:
        self.folder = files.locate_encoder(name)
        try:
            if (weights := files.find_weights(self.folder)) is None:
                raise FileNotFoundError("it has no model.onnx, nor safetensors of the BERT family")
            self.tokenizer = Tokenizer(self.folder)
            graph = load_int8_graph(self.folder, weights, classify=classify)
            self.session = AcceleratedSession(graph, accelerator)
            self.window = _read_window(self.folder)
        except Exception as error:  # Three libraries each have their own error for a bad file.
            kind = "cross-encoder" if classify else "sentence embedding model"
            raise ModelError(
                f"The model {name} could not be loaded ({error}). Choose a BERT-family {kind}; "
                f"if this is one, delete {self.folder} and fetch it again."
            ) from error
        # One text for each core is faster than batches, and keeps their results independent.
        self.pool = ThreadPoolExecutor(cores(), "model", _lower_priority if background else None)

    def run(self, text: str | tuple[str, str], *, bulk: bool = False) -> Floats:
        """Return the network's first output, for a text or a pair that fits the window."""
        encoding = self.tokenizer.encode(text)
        output: Floats = self.run_batch([encoding.ids], [encoding.type_ids], bulk=bulk)[0]
        return output

    def run_batch(self, ids: ArrayLike, type_ids: ArrayLike, *, bulk: bool = False) -> Floats:
        """Return the network's first output, for rows of token ids that are equally long."""
        values = {"input_ids": ids, "token_type_ids": type_ids, "attention_mask": np.ones_like(ids)}
        feed = {name: np.asarray(values[name], np.int64) for name in self.session.input_names}
        return self.session.run(feed, bulk=bulk)

    def windows(self, passage: TitledText, max_tokens: int) -> list[str]:
        """Split a passage into texts of at most `max_tokens`, each under its heading."""
        whole = "\n".join(filter(None, passage))
        if self.tokenizer.count(whole) <= max_tokens:
            return [whole]
        if self.tokenizer.count(passage.heading) > max_tokens // 3:
            return self.split(whole, max_tokens)
        pieces = self.split(passage.text, max_tokens - self.tokenizer.count(passage.heading) - 2)
        return [f"{passage.heading}\n{piece}".lstrip() for piece in pieces]

    def split(self, text: str, max_tokens: int) -> list[str]:
        """Split into as few pieces as fit, of about equal size, between sentences if possible."""
        units = self._split_to_fit(split_sentences(text), max_tokens)
        remaining = sum(count for _, count in units)
        pieces: list[list[str]] = []
        used = target = 0.0
        for unit, count in units:
            rest_fits = used + remaining <= max_tokens
            if (
                not pieces
                or used + count > max_tokens
                or (used + count / 2 > target and not rest_fits)
            ):
                pieces.append([])
                used, target = 0, remaining / max(1, -(-remaining // max_tokens))
            pieces[-1].append(unit)
            used, remaining = used + count, remaining - count
        return [" ".join(piece) for piece in pieces] or [""]

    def _split_to_fit(self, texts: Sequence[str], max_tokens: int) -> list[tuple[str, int]]:
        """Return the texts with their token counts, splitting any that is too long by itself."""
        units = []
        for text in texts:
            count = self.tokenizer.count(f" {text}")
            if count <= max_tokens or len(text) == 1:
                units.append((text, count))
            else:
                words = WORD.findall(text)
                halves = [text[: len(text) // 2], text[len(text) // 2 :]]
                units += self._split_to_fit(words if len(words) > 1 else halves, max_tokens)
        return units


def _read_window(folder: Path) -> int:
    """Return the number of tokens that the model was trained to read at once."""
    limits = (
        hub.read_json(folder, "sentence_bert_config.json").get("max_seq_length"),
        hub.read_json(folder, "tokenizer_config.json").get("model_max_length"),
        hub.read_json(folder, "config.json").get("max_position_embeddings"),
        _MAX_WINDOW_TOKENS,
    )
    return int(min(filter(None, limits)))


def _lower_priority() -> None:
    """Keep embedding from slowing searches down. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        os.nice(10)


class LocalEmbedder:
    """A sentence embedding model, with its own pooling and prefixes."""

    def __init__(self, name: str, accelerator: str = "cpu") -> None:
        self._encoder = Encoder(name, classify=False, background=True, accelerator=accelerator)
        self.english_only = self._encoder.tokenizer.english_only
        folder = self._encoder.folder
        if any("Dense" in module["type"] for module in hub.read_json(folder, "modules.json")):
            raise ModelError(
                f"The model {name} ends in a dense layer, which is not supported. Choose another."
            )
        origin = hub.read_json(folder, "config.json").get("_name_or_path", "")
        family = f"{Path(name).name} {origin}".lower()
        self._query_prefix, self._passage_prefix = _read_prefixes(folder, family)
        self._pooling = _read_pooling(folder, family)

    def embed_query(self, query: str) -> Floats:
        vector: Floats = self._embed(self._query_prefix, TitledText("", query)).mean(axis=0)
        return vector

    def embed_passages(self, passages: Iterable[TitledText]) -> list[Floats]:
        """The next passage is taken only once a core is free, so the caller can hold it back."""
        embed = partial(self._embed, self._passage_prefix, bulk=True)
        free_cores, futures = threading.Semaphore(cores() - 1), []
        for passage in passages:
            futures.append(self._encoder.pool.submit(embed, passage))
            futures[-1].add_done_callback(lambda _: free_cores.release())
            free_cores.acquire()
        return [future.result() for future in futures]

    def try_accelerators(self) -> str:
        """Hold at once the trial that a large import would start. Return what it found, if any."""
        self.embed_passages([TitledText("", "The shop opens at nine. " * n) for n in range(16, 32)])
        return self._encoder.session.accelerate()

    def embed_tokens(self, token_ids: Sequence[int]) -> Floats:
        """Return the vector of each token, as if it were a whole text."""
        start, *end = self._encoder.tokenizer.encode("").ids
        ids = np.array([[start, token, *end] for token in token_ids])

        def embed_batch(first: int) -> list[Floats]:
            batch = ids[first : first + _BATCH_TOKENS]
            return list(map(self._pool, self._encoder.run_batch(batch, np.zeros_like(batch))))

        with ThreadPoolExecutor(cores()) as pool:  # A search may be waiting, so it has priority.
            return np.concatenate(list(pool.map(embed_batch, range(0, len(ids), _BATCH_TOKENS))))

    def _embed(self, prefix: str, passage: TitledText, *, bulk: bool = False) -> Floats:
        encoder = self._encoder
        max_tokens = encoder.window - _SPECIAL_TOKENS - encoder.tokenizer.count(prefix)
        windows = encoder.windows(passage, max_tokens)
        return np.stack([self._pool(encoder.run(prefix + window, bulk=bulk)) for window in windows])

    def _pool(self, states: Floats) -> Floats:
        if states.ndim == 1:  # This graph pools by itself.
            return states
        if self._pooling == "cls":
            states = states[:1]
        pooled: Floats = states.max(axis=0) if self._pooling == "max" else states.mean(axis=0)
        return pooled


def _read_prefixes(folder: Path, family: str) -> tuple[str, str]:
    prompts = hub.read_json(folder, "config_sentence_transformers.json").get("prompts") or {}
    if any(prompts.values()):
        return prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
    return task_prefixes(family)


def _read_pooling(folder: Path, family: str) -> str:
    if not (config := hub.read_json(folder, "1_Pooling/config.json")):
        return "cls" if re.search(_CLS_POOLING_FAMILIES, family) else "mean"
    if config.get("pooling_mode_cls_token"):
        return "cls"
    return "max" if config.get("pooling_mode_max_tokens") else config.get("pooling_mode", "mean")


class LocalReranker:
    """A cross-encoder, which reads a query and a passage together."""

    def __init__(self, name: str) -> None:
        self._encoder = Encoder(name, classify=True)
        self.english_only = self._encoder.tokenizer.english_only
        if self._encoder.run(("a", "b")).size > 2:
            raise ModelError(f"The model {name} gives no single score. Choose a cross-encoder.")

    def score(self, query: str, passages: Sequence[TitledText]) -> list[float]:
        encoder = self._encoder
        parts = encoder.windows(TitledText("", query), encoder.window // 2)
        max_tokens = (
            encoder.window - _PAIR_SPECIAL_TOKENS - max(map(encoder.tokenizer.count, parts))
        )

        def score_passage(passage: TitledText) -> float:
            windows = encoder.windows(passage, max_tokens)
            return max(self._log_odds(part, window) for part in parts for window in windows)

        # The longest go first, so that the cores finish together.
        queue = sorted(set(passages), key=lambda passage: -len(passage.text))
        scores = dict(zip(queue, encoder.pool.map(score_passage, queue), strict=True))
        return [scores[passage] for passage in passages]

    def _log_odds(self, query: str, text: str) -> float:
        logits = self._encoder.run((query, text)).ravel()
        return float(logits[0] if len(logits) == 1 else logits[1] - logits[0])
