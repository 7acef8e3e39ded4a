"""Builders of small PDFs."""

import random
from dataclasses import dataclass

import pymupdf

WIDTH, HEIGHT = 612, 792
MARGIN = 72
REGULAR, BOLD, ITALIC, MONO = "tiro", "hebo", "tiit", "cour"
FILLER = (
    "The keepers walked the length of the towpath each morning and wrote down the height of the "
    "water at every gate, so that the clerk could compare one season with the next and order "
    "timber before the winter came."
)


@dataclass(frozen=True)
class Text:
    """One printed line. `y` is its baseline, in points from the top of the page."""

    text: str
    x: float = MARGIN
    y: float = MARGIN
    size: float = 11
    font: str = REGULAR


def wrap(text, *, x=MARGIN, y=MARGIN, width=WIDTH - 2 * MARGIN, size=11, font=REGULAR):
    """Break `text` into lines that fill `width`."""
    lines = [""]
    for word in text.split():
        longer = f"{lines[-1]} {word}".strip()
        if lines[-1] and pymupdf.get_text_length(longer, font, size) > width:
            lines.append(word)
        else:
            lines[-1] = longer
    return [Text(line, x, y + row * size * 1.25, size, font) for row, line in enumerate(lines)]


def flow(*items, x=MARGIN, y=100, width=WIDTH - 2 * MARGIN):
    """Set items down a page: a string is a paragraph, `(text, size[, font])` a heading."""
    lines = []
    for item in items:
        if isinstance(item, str):
            text, size, font = item, 11, REGULAR
        else:
            text, size, font = (*item, BOLD)[:3]
            y += size
        lines += wrap(text, x=x, y=y, width=width, size=size, font=font)
        y = lines[-1].y + 23
    return lines


def build_pdf(pages, *, bookmarks=None, metadata=None, labels=None, size=(WIDTH, HEIGHT)):
    """An open document. A page is a string (paragraphs between blank lines) or a list of `Text`.

    `bookmarks` are `[level, title, page]`; `labels` are as for PyMuPDF's `set_page_labels`.
    """
    document = pymupdf.open()
    for content in pages:
        page = document.new_page(width=size[0], height=size[1])
        shape = page.new_shape()
        for line in flow(*content.split("\n\n")) if isinstance(content, str) else content:
            shape.insert_text((line.x, line.y), line.text, fontsize=line.size, fontname=line.font)
        shape.commit()
    if bookmarks:
        document.set_toc(bookmarks)
    if metadata:
        document.set_metadata(metadata)
    if labels:
        document.set_page_labels(labels)
    return document


def write_pdf(path, pages, *, password=None, **options):
    """Save `build_pdf(pages, **options)` at `path`, and return the path."""
    lock = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": password} if password else {}
    path.parent.mkdir(parents=True, exist_ok=True)
    with build_pdf(pages, **options) as document:
        document.save(path, **lock)
    return path


def prose(seed, sentences=3):
    """A paragraph that differs with `seed`, so that it is not taken for a running header."""
    rng = random.Random(seed)
    words = FILLER.lower().replace(",", "").rstrip(".").split()
    return " ".join(" ".join(rng.choices(words, k=14)).capitalize() + "." for _ in range(sentences))


def table(rows, *, y=200, edges=(MARGIN, 400, 500), font=REGULAR):
    """Rows of cells. The first starts at `edges[0]`; the others end at their edge."""
    return [
        Text(cell, edge - bool(i) * pymupdf.get_text_length(cell, font, 11), y + 15 * row, 11, font)
        for row, cells in enumerate(rows)
        for i, (cell, edge) in enumerate(zip(cells, edges, strict=False))
        if cell
    ]
