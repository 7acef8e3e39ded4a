"""An extractive question-answering model, trained to say when a text has no answer."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from safetensors import SafetensorError, safe_open

from treeshelf.core.answers import Finding
from treeshelf.core.errors import ModelError
from treeshelf.core.models import Titled
from treeshelf.core.pieces import halves
from treeshelf.core.text import shorten
from treeshelf.inference.local.encoder import Encoder

_QUESTION_CHARS = 400
_HEADING_CHARS = 100
_LONGEST_ANSWER_TOKENS = 30


class LocalReader(Encoder):
    def __init__(self, name: str) -> None:
        super().__init__(name, classify=False)
        try:
            with safe_open(self.folder / "model.safetensors", "numpy") as weights:
                self._weight = weights.get_tensor("qa_outputs.weight").astype(np.float32)
                self._bias = weights.get_tensor("qa_outputs.bias").astype(np.float32)
        except (OSError, SafetensorError) as error:
            raise ModelError(
                f"The model {name} has no question-answering head in safetensors. "
                "Choose one that was trained on SQuAD 2.0."
            ) from error

    def read(self, question: str, passages: Sequence[Titled]) -> list[Finding]:
        return list(
            self.pool.map(partial(self._read, shorten(question, _QUESTION_CHARS)), passages)
        )

    def _read(self, question: str, passage: Titled) -> Finding:
        lead = f"{shorten(passage.heading, _HEADING_CHARS)}: " if passage.heading else ""
        pair = (question, lead + passage.text)
        encoding = self._encode(pair)
        if len(encoding) > self.window:
            return self._read_halves(question, passage)
        offsets = np.array(encoding.offsets) - len(lead)
        in_text = np.array([part == 1 for part in encoding.sequence_ids]) & (offsets[:, 1] > 0)
        starts, ends = (self.run(pair) @ self._weight.T + self._bias).T
        tokens = np.arange(len(encoding))
        length = tokens[None] - tokens[:, None]
        allowed = in_text[:, None] & in_text & (length >= 0) & (length < _LONGEST_ANSWER_TOKENS)
        scores = np.where(allowed, starts[:, None] + ends, -np.inf)
        first, last = np.unravel_index(scores.argmax(), scores.shape)
        margin = float(scores[first, last] - starts[0] - ends[0])
        return Finding(max(0, int(offsets[first, 0])), max(0, int(offsets[last, 1])), margin)

    def _read_halves(self, question: str, passage: Titled) -> Finding:
        if len(passage.text) < 2:  # the question alone fills the window
            return Finding(0, 0, -np.inf)
        first, second = halves(passage.text)
        early, late = (self._read(question, Titled(passage.heading, h)) for h in (first, second))
        if early.margin >= late.margin:
            return early
        return Finding(late.start + len(first), late.end + len(first), late.margin)
