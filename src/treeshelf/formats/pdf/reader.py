"""Reads a PDF into blocks."""

import pymupdf

from treeshelf.core.blocks import Block, BlockKind, Location, PageInfo, Parse
from treeshelf.formats.pdf import ocr_need, opening
from treeshelf.formats.request import ReadRequest


def read(request: ReadRequest) -> Parse:
    blocks: list[Block] = []
    pages = []
    with opening.open_pdf(request) as document:
        bookmarks = document.get_toc()
        for number, page in enumerate(document, 1):
            width, height = page.rect.width, page.rect.height
            found = page.get_text("blocks", flags=pymupdf.TEXT_MEDIABOX_CLIP)
            text = "".join(block[4] for block in found)
            needs_ocr = ocr_need.needs_ocr(page, text)
            pages.append(PageInfo(number, page.get_label() or None, width, height, None, needs_ocr))
            for level, title, target in bookmarks:
                if target == number:
                    blocks.append(Block(BlockKind.HEADING, title, (Location(page=number),), level))
            if number in request.ocr:
                for line in request.ocr[number].lines:
                    place = Location(page=number, box=line.box)
                    blocks.append(Block(BlockKind.PARAGRAPH, line.text, (place,)))
            elif not ocr_need.is_garbled(text):
                for block in found:
                    x0, y0, x1, y1 = pymupdf.Rect(block[:4]) * page.rotation_matrix
                    box = (x0 / width, y0 / height, x1 / width, y1 / height)
                    if words := " ".join(block[4].split()):
                        place = Location(page=number, box=box)
                        blocks.append(Block(BlockKind.PARAGRAPH, words, (place,)))
    return Parse("pdf", tuple(blocks), pages=tuple(pages))
