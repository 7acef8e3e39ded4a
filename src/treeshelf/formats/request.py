"""What a reader is asked to read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from treeshelf.core.blocks import OcrPage
from treeshelf.core.limits import Limits


@dataclass(frozen=True, slots=True)
class ReadRequest:
    path: Path  # stored originals have no extension: `filename` is the name that the user knows
    filename: str
    password: str | None = None
    charset: str | None = None  # as declared outside the file, by a web server
    ocr: Mapping[int, OcrPage] = field(default_factory=dict)  # replaces those pages' own text
    limits: Limits = field(default_factory=Limits)
