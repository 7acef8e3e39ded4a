"""Plain text."""

import re

from treeshelf.core.blocks import Block, BlockKind, Location, Parse
from treeshelf.formats.decoding import read_text
from treeshelf.formats.request import ReadRequest
from treeshelf.formats.wording import unwrapped


def read(request: ReadRequest) -> Parse:
    texts = filter(None, map(unwrapped, re.split(r"\n\s*\n", read_text(request))))
    return Parse("text", tuple(Block(BlockKind.PARAGRAPH, text, (Location(),)) for text in texts))
