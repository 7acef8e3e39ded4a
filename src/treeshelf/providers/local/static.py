"""Static embeddings: a text's vector is a weighted sum of its tokens' rows in a table.

The table is a model2vec model's, or is distilled from a sentence embedding model on first use.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from treeshelf.errors import ModelError
from treeshelf.providers.base import Floats, TitledText
from treeshelf.providers.local import files
from treeshelf.providers.local.tokenizer import Tokenizer

if TYPE_CHECKING:
    from treeshelf.providers.local.models import LocalEmbedder

_TABLE_VERSION = 1  # Raise it when distilled tables change, so that cached ones are rebuilt.
_TERM_FREQUENCY_POWER = 0.7  # As in BM25, each repetition of a word counts for less.
_HALF_WEIGHT_RANK = 1_000  # The token at this place by frequency gets half of a rare one's weight.
_CHARACTER_RANK = 100
_MIN_VARIANCE_SHARE = 1e-3  # It keeps whitening from enlarging directions that hold only noise.
_STATIC_QUERY_WEIGHT = 0.5


class StaticEmbedder:
    """It runs no network on passages, so it embeds them about as fast as they are parsed."""

    def __init__(self, name: str, load_source: Callable[[], "LocalEmbedder"]) -> None:
        folder, self._load_source = files.locate_encoder(name), load_source
        try:
            self._tokenizer = Tokenizer(folder)
            tensors = load_file(self._locate_table(folder))
            self._table, tokens = tensors["embeddings"], len(self._tokenizer)
            self._rows = tensors.get("mapping", np.arange(tokens))
            self._weights = tensors.get("weights", np.ones(tokens)).astype(np.float32)
            self._weights[self._tokenizer.special_ids] = 0
            self._projection = tensors.get("projection")
            self._sum_rows([tokens - 1])  # This fails if the table is of another tokenizer.
        except Exception as error:  # Three libraries each have their own error for a bad file.
            raise ModelError(
                f"The model {name} gives no static vectors ({error}). Set static_model to a "
                "model2vec model, to a BERT-family embedding model, or to none."
            ) from error
        self.english_only = self._tokenizer.english_only

    def embed_query(self, query: str) -> Floats:
        """A query is short, so the model that the table was distilled from reads it as well."""
        static = self._embed(query)
        if self._projection is None:
            return static
        full = self._load_source().embed_query(query) @ self._projection
        return _to_unit(full) + _STATIC_QUERY_WEIGHT * _to_unit(static)

    def embed_passages(self, passages: Iterable[TitledText]) -> list[Floats]:
        return [self._embed("\n".join(passage))[None] for passage in passages]

    def _embed(self, text: str) -> Floats:
        return self._sum_rows(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _sum_rows(self, token_ids: Sequence[int]) -> Floats:
        ids, counts = np.unique(np.array(token_ids, np.int32), return_counts=True)
        weights = self._weights[ids] * counts.astype(np.float32) ** _TERM_FREQUENCY_POWER
        vector: Floats = weights @ self._table[self._rows[ids]].astype(np.float32)
        return vector

    def _locate_table(self, folder: Path) -> Path:
        """Return a file in model2vec's layout."""
        if (weights := files.find_weights(folder)) is None:
            raise FileNotFoundError("it has no model.safetensors")
        if files.is_static(folder):
            return weights

        def write(target: Path) -> None:
            target.write_bytes(save(_distil(self._load_source(), self._tokenizer.list_tokens())))

        return files.convert_once(weights, f"table {_TABLE_VERSION}", ".safetensors", write)


def _distil(source: "LocalEmbedder", tokens: Sequence[str]) -> dict[str, NDArray[Any]]:
    """Embed each token by itself, as model2vec does, and give common ones less weight."""
    weights = _weigh_by_frequency(tokens)
    used = np.flatnonzero(weights)
    rows = _to_unit(source.embed_tokens(used.tolist()))
    projection = _fit_projection(rows)
    rows = rows @ projection
    rows = np.round(rows * (127 / np.abs(rows).max(axis=1, keepdims=True)))
    weights[used] /= np.linalg.norm(rows, axis=1)
    table = np.zeros((len(tokens), rows.shape[1]), np.int8)
    table[used] = rows
    return {"embeddings": table, "weights": weights, "projection": projection}


def _fit_projection(rows: Floats) -> Floats:
    """It removes the direction that all tokens share, and whitens the rest by half."""
    shared = _to_unit(rows.mean(axis=0))
    removal = np.eye(len(shared)) - np.outer(shared, shared)
    variances, axes = np.linalg.eigh(removal @ (rows.T @ rows) @ removal)
    scales = (variances + _MIN_VARIANCE_SHARE * variances.mean()) ** -0.25
    return np.ascontiguousarray(removal @ axes * scales, np.float32)


def _to_unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return unit


def _weigh_by_frequency(tokens: Sequence[str]) -> Floats:
    """Return smooth inverse frequencies (Arora et al. 2017), estimated by Zipf's law.

    A vocabulary lists its words by frequency, but its single characters by code point.
    """
    weights, words = np.zeros(len(tokens), np.float32), 0
    for index, token in enumerate(tokens):
        if not (letters := token.lstrip("#▁Ġ")).isalnum():
            continue
        if len(token) > 1:
            rank = words = words + 1
        else:  # A Chinese character is a word, where a Latin one is an initial or an article.
            rank = _CHARACTER_RANK if letters.isascii() else _HALF_WEIGHT_RANK
        weights[index] = rank / (rank + _HALF_WEIGHT_RANK)
    return weights
