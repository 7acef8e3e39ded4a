"""Reads what a page shows without text: tick boxes, choices, drawn bullets and comments."""

from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from treeshelf.document.blocks import Block
from treeshelf.formats.pdf.characters import WORD, clean_text
from treeshelf.formats.pdf.content import PageContent, Shape, Span, has_centre_in
from treeshelf.types import BlockKind, Box

SKIPPED_ANNOTS = (pymupdf.PDF_ANNOT_FREE_TEXT, pymupdf.PDF_ANNOT_POPUP, pymupdf.PDF_ANNOT_LINK)
TICK_FIELDS = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
CHOICE_FIELDS = (pymupdf.PDF_WIDGET_TYPE_COMBOBOX, pymupdf.PDF_WIDGET_TYPE_LISTBOX)
HIDING_FLAGS = pymupdf.PDF_ANNOT_IS_HIDDEN | pymupdf.PDF_ANNOT_IS_NO_VIEW
HIDDEN_COMMENT = "in a hidden comment"
TICKED, UNTICKED = "☒", "☐"
TICK_SIGNS = frozenset("xX×✓✔✗✘•●■")
BOX_SIDES = (5.5, 20)  # points
MIN_BULLET_SIDE = 2.4
OVERSTATED_SIDE = 65  # of a small shape whose box includes all that its corners might reach
MAX_PATHS = 600
MAX_SMALL_SHAPES = 150  # on a page; more are the points of a plot
LABEL_EMS = 3  # the widest gap between a box and its label


def is_hidden(document: pymupdf.Document, xref: int) -> bool:
    """Whether viewers leave out a comment or a field, by its flags or by its layer."""
    pdf = mupdf.pdf_specifics(document.this)
    source = mupdf.pdf_load_object(pdf, xref)
    if source.pdf_dict_gets("F").pdf_to_int() & HIDING_FLAGS:
        return True
    layer = source.pdf_dict_gets("OC")
    return bool(mupdf.pdf_is_ocg_hidden(pdf, mupdf.PdfResourceStack(), "View", layer))


def read_comments(content: PageContent) -> list[Block]:
    page = content.page
    return [
        Block(BlockKind.INVISIBLE, text, (content.locate(note.rect),), label=HIDDEN_COMMENT)
        if is_hidden(page.parent, note.xref)
        else Block(BlockKind.FOOTNOTE, text, (content.locate(note.rect),))
        for note in (page.annots() if page.first_annot else ())
        if note.type[0] not in SKIPPED_ANNOTS and (text := clean_text(note.info["content"]))
    ]


def read_fields(content: PageContent) -> list[Block]:
    """Write ticks and choices into the page's lines, and return those with no printed label.

    Typed values are already in the lines.
    """
    page = content.page
    blocks, boxes = [], []
    for field in page.widgets(TICK_FIELDS + CHOICE_FIELDS) if page.first_widget else ():
        if is_hidden(page.parent, field.xref):
            continue
        boxes.append(box := tuple(field.rect))
        _erase_text(content, box)
        if field.field_type in TICK_FIELDS:
            value = _ticked_value(field, page.parent)
            is_placed = _add_tick_box(content, box, is_ticked=bool(value))
        else:
            value = _chosen_value(field, page.parent)
            label = _find_label(content, box, after=False)
            is_placed = label is not None
            if label and value:
                _add_beside(content, value, label, box)
        if value and not is_placed:
            name = clean_text(field.field_label or field.field_name or "")
            blocks.append(Block(BlockKind.PARAGRAPH, f"{name}: {value}", (content.locate(box),)))
    _read_drawn_boxes(content, boxes)
    return blocks


def _ticked_value(field: pymupdf.Widget, document: pymupdf.Document) -> str:
    """The buttons of a group share one value, so each one's appearance says whether it is on."""
    kind, state = document.xref_get_key(field.xref, "AS")
    value = state.removeprefix("/") if kind == "name" else field.field_value
    return (
        "" if value in (None, False, "", "Off") else clean_text(str(value).replace("True", "Yes"))
    )


def _chosen_value(field: pymupdf.Widget, document: pymupdf.Document) -> str:
    """Return the chosen options as they are shown, which may differ from the stored codes."""
    shown = dict(each for each in field.choice_values or () if not isinstance(each, str))
    source = mupdf.pdf_load_object(mupdf.pdf_specifics(document.this), field.xref)
    value = mupdf.pdf_dict_get_inheritable(source, mupdf.pdf_new_name("V"))
    items = [value.pdf_array_get(index) for index in range(value.pdf_array_len())] or [value]
    codes = [item.pdf_to_text_string() or item.pdf_to_name() for item in items]
    return clean_text(", ".join(shown.get(code, code) for code in codes))


def _spans(content: PageContent) -> Iterator[Span]:
    level = (line for line in content.lines if line["dir"][0] > 0.98)
    return (span for line in level for span in line["spans"] if span["text"].strip())


def _erase_text(content: PageContent, box: Box) -> None:
    """Remove what a field draws itself, which for a list is every option."""
    for span in _spans(content):
        if has_centre_in(span["bbox"], box) and span["bbox"][0] > box[0] - 2:
            span["text"] = ""


def _find_label(content: PageContent, box: Box, *, after: bool, ems: float = 25) -> Span | None:
    """Return the nearest text on one side of a box."""

    def gap(span: Span) -> float:
        return float(span["bbox"][0] - box[2] if after else box[0] - span["bbox"][2])

    beside = [
        span
        for span in _spans(content)
        if box[1] - 2 < span["origin"][1] - 0.3 * span["size"] < box[3] + 2
        and -0.5 * span["size"] < gap(span) < ems * span["size"]
        and span["text"] not in (TICKED, UNTICKED)
    ]
    return min(beside, key=gap, default=None)


def _add_tick_box(content: PageContent, box: Box, *, is_ticked: bool) -> bool:
    """Write a box beside its label, and return whether it has one."""
    sign = TICKED if is_ticked else UNTICKED
    after = _find_label(content, box, after=True, ems=LABEL_EMS)
    before = _find_label(content, box, after=False)
    # In "Yes ☐ No ☐", each box belongs to the word that is nearer.
    if after and not (before and 1.5 * (box[0] - before["bbox"][2]) < after["bbox"][0] - box[2]):
        _prefix(after, sign, box)
    elif before:
        _add_beside(content, sign, before, box)
    return bool(after or before)


def _prefix(span: Span, sign: str, box: Box) -> None:
    span["text"] = f" {sign} {span['text'].lstrip()}"
    span["bbox"] = (box[0] - 0.26 * span["size"], *span["bbox"][1:])


def _add_beside(content: PageContent, text: str, label: Span, box: Box) -> None:
    """A value far from its label may stand in a table's column, so it keeps its own place."""
    if box[0] - label["bbox"][2] < LABEL_EMS * label["size"]:
        label["text"] = f"{label['text'].rstrip()} {text} "
        label["bbox"] = (*label["bbox"][:2], box[2], label["bbox"][3])
    else:
        content.add_line(text, box[0], box[2], label)


def _read_drawn_boxes(content: PageContent, fields: list[Box]) -> None:
    """Read the boxes of a printed or flattened form, and the bullets that browsers draw."""
    count = sum(_is_square(shape["bbox"], OVERSTATED_SIDE) for shape in content.shapes)
    if not 0 < count <= MAX_SMALL_SHAPES:
        return
    done = list(fields)
    bullets: list[Box] = []
    boxes: list[tuple[Box, bool, bool]] = []
    small = [path for path in content.drawings if _longer_side(path["rect"]) < 1.6 * BOX_SIDES[1]]
    for path in sorted(small[:MAX_PATHS], key=lambda path: -_longer_side(path["rect"])):
        box = path["rect"]
        if not _is_square(box, BOX_SIDES[1]) or any(has_centre_in(box, other) for other in done):
            continue
        if _longer_side(box) < BOX_SIDES[0]:
            bullets.append(box)
            done.append(box)
        elif _is_frame(path, box) and (is_ticked := _read_box(content, box, small)) is not None:
            is_round = all(item[0] == "c" for item in path["items"])
            boxes.append((box, is_ticked, is_round))
            done.append(box)
    labelled = [(box, label) for box in bullets if (label := _find_item(content, box))]
    if count > 2.5 * (len(labelled) + len(boxes) + len(fields)) + 4:
        return  # Most of the shapes have no label, so they are the points of a plot or a map.
    for box, label in labelled:
        _prefix(label, "•", box)
    # Circles are radio buttons only if one is chosen and another is not.
    has_radios = len({is_ticked for _, is_ticked, is_round in boxes if is_round}) == 2
    for box, is_ticked, is_round in boxes:
        if has_radios or not is_round:
            _add_tick_box(content, box, is_ticked=is_ticked)


def _is_square(box: Box, longest: float) -> bool:
    side = box[2] - box[0]
    return MIN_BULLET_SIDE < side < longest and abs(box[3] - box[1] - side) < 0.12 * side


def _find_item(content: PageContent, bullet: Box) -> Span | None:
    """Return the text of the list item that a dot opens."""
    label = _find_label(content, bullet, after=True, ems=1.2)
    if not label or len(label["text"]) < 4 or label["size"] < 2 * (bullet[2] - bullet[0]):
        return None
    is_apart = label["bbox"][0] - bullet[2] > 0.25 * label["size"]
    return label if is_apart and not _find_label(content, bullet, after=False, ems=1) else None


def _read_box(content: PageContent, box: Box, small: list[Shape]) -> bool | None:
    """Return whether a square or a circle is ticked, or None if it is not a tick box."""
    label = _find_label(content, box, after=True, ems=LABEL_EMS)
    label = label or _find_label(content, box, after=False, ems=LABEL_EMS)
    side = box[2] - box[0]
    if not label or not 0.6 < side / label["size"] < 1.9 or not WORD.search(label["text"]):
        return None
    paths = [path for path in small if has_centre_in(path["rect"], box)]
    frames = [path for path in paths if _is_frame(path, box)]
    ticks = [path for path in paths if path not in frames and _longer_side(path["rect"]) > side / 4]
    is_crossed = any(map(_has_slant, ticks)) or any(map(_has_slant, frames))
    is_outlined = any("s" in path["type"] for path in frames)
    # The coloured squares of a chart's legend are not tick boxes.
    if not is_crossed and (not is_outlined or any(map(_is_coloured, frames))):
        return None
    signs = [span for span in _spans(content) if has_centre_in(span["bbox"], box)]
    if any(span["text"].strip() not in TICK_SIGNS for span in signs):
        return None
    for span in signs:
        span["text"] = ""
    return bool(signs or ticks or is_crossed)


def _longer_side(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1])


def _is_frame(path: Shape, box: Box) -> bool:
    is_whole = all(abs(a - b) < 1.2 for a, b in zip(path["rect"], box, strict=True))
    return is_whole and (len(path["items"]) > 4 or not _has_slant(path))


def _has_slant(path: Shape) -> bool:
    lines = (item[1:] for item in path["items"] if item[0] == "l")
    return any(min(abs(a[0] - b[0]), abs(a[1] - b[1])) > 2 for a, b in lines)


def _is_coloured(path: Shape) -> bool:
    return min(path.get("fill") or (1,)) < 0.85
