"""A local model's tokenizer."""

from functools import cached_property
from pathlib import Path
from typing import Any

import tokenizers

from treeshelf.providers import hub

_MIN_MULTILINGUAL_VOCABULARY = 60_000
_ENGLISH_WORDS = "although themselves whether throughout"


class Tokenizer:
    """It never pads or cuts a text, whatever the model's files say."""

    def __init__(self, folder: Path) -> None:
        self._compiled = _load(folder).compile()

    def __len__(self) -> int:
        return self._compiled.get_vocab_size()

    @cached_property
    def english_only(self) -> bool:
        knows_english = self.count(_ENGLISH_WORDS) <= len(_ENGLISH_WORDS.split())
        return knows_english and len(self) < _MIN_MULTILINGUAL_VOCABULARY

    @property
    def special_ids(self) -> list[int]:
        return [number for number, token in self._compiled.added_tokens.items() if token.special]

    def list_tokens(self) -> list[str]:
        return [self._compiled.id_to_token(number) or "" for number in range(len(self))]

    def count(self, text: str) -> int:
        return len(self.encode(text, add_special_tokens=False))

    def encode(
        self, text: str | tuple[str, str], *, add_special_tokens: bool = True
    ) -> tokenizers.Encoding:
        return self._compiled.encode(
            text,
            add_special_tokens=add_special_tokens,
            encode_special_tokens=True,  # A "[SEP]" in a document is plain text.
            padding=None,
            truncation=None,
        )


def _load(folder: Path) -> tokenizers.Tokenizer:
    if (folder / "tokenizer.json").is_file():
        return tokenizers.Tokenizer.from_file(folder / "tokenizer.json")
    words = (folder / "vocab.txt").read_text("utf-8").split("\n")
    lowercase = hub.read_json(folder, "tokenizer_config.json").get("do_lower_case", True)
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(folder / "vocab.txt"))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=lowercase)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    start, end = {"ids": [words.index("[CLS]")]}, {"ids": [words.index("[SEP]")]}
    single: list[dict[str, Any]] = [start, {"seq": "A"}, end]
    pair = [*single, {"seq": "B", "type_id": 1}, {**end, "type_id": 1}]
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(single, pair)
    return tokenizer
