"""Highlights on pages: their boxes, and their way into and out of a PDF."""

import pymupdf
import pytest
from support.pdfs import FILLER, Text, build_pdf, prose, wrap
from support.scans import printed, scan, scanned_pdf
from support.trees import passage

from treeshelf import InvalidRequestError
from treeshelf.document.annotations import ImportedAnnotation
from treeshelf.document.selections import Selection
from treeshelf.editing import imported_annotations

HERON = "A heron stood by the weir all morning, and the keepers let it fish in peace."


def summary(library):
    return [(each.quote, each.note, each.color, each.page_num) for each in library.annotations()]


def highlight(page, words, note="", color=(1, 1, 0)):
    annot = page.add_highlight_annot(page.search_for(words, quads=True))
    annot.set_info(content=note)
    annot.set_colors(stroke=color)
    annot.update()
    return annot


def marked_words(page, annot):
    quads = [pymupdf.Quad(annot.vertices[n : n + 4]).rect for n in range(0, len(annot.vertices), 4)]
    words = [(pymupdf.Point(x + 3, y + 6), word) for x, y, _, _, word, *_ in page.get_text("words")]
    return " ".join(word for inside, word in words if any(inside in quad for quad in quads))


@pytest.mark.sqlite_only
@pytest.mark.parametrize("rotation", [0, 90])
def test_a_selection_over_a_page_break_is_exported_on_its_words(library, folder, rotation):
    bodies = [wrap(prose(n), y=120) for n in range(5)]
    bodies[1] += wrap(f"{prose(8)} All through the long winter a heron stood", y=660)
    bodies[2] = wrap(f"beside the lower weir and fished there in peace. {prose(9)}", y=120)
    pages = [
        [Text("Annual Canal Report", y=40, size=9), *body, Text(str(n), x=300, y=760, size=9)]
        for n, body in enumerate(bodies, start=11)
    ]
    pdf = build_pdf(pages)
    for page in pdf:
        page.set_rotation(rotation)
    pdf.save(path := folder / "report.pdf")
    (document,) = library.add(path)

    quote = "long winter a heron stood\n12\nAnnual Canal Report\nbeside the lower weir"
    annotation = library.annotate(document.id, quote, page=2, before="through the ", note="Grey")
    assert " ".join(annotation.quote.split()) == "long winter a heron stood beside the lower weir"
    assert (annotation.page_num, annotation.page_label) == (2, "12")
    with pytest.raises(InvalidRequestError, match="running headers"):
        library.annotate(document.id, "Canal Report", page=3, before="Annual ")

    assert "[page 12 (PDF 2)](" in library.export_annotations(document.id).decode()
    copy = pymupdf.open(stream=library.export_annotations(document.id, format="pdf"))
    written = [(marked_words(p, a), a.info["content"]) for p in copy for a in p.annots()]
    assert written == [("long winter a heron stood", "Grey"), ("beside the lower weir", "")]


@pytest.mark.sqlite_only
def test_hidden_comments_and_fields_stay_out_of_the_text(library, folder):
    pdf = build_pdf([HERON])
    page, layer = pdf[0], pdf.add_ocg("Draft", on=False)
    page.add_text_annot((20, 100), "Shown")
    page.add_text_annot((20, 200), "Quokka").set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN)
    page.add_text_annot((20, 300), "Numbat").set_flags(pymupdf.PDF_ANNOT_IS_NO_VIEW)
    page.add_text_annot((20, 400), "Wombat").set_oc(layer)
    field = pymupdf.Widget()
    field.field_type, field.rect = pymupdf.PDF_WIDGET_TYPE_COMBOBOX, pymupdf.Rect(72, 500, 200, 520)
    field.field_name, field.choice_values, field.field_value = "Kind", ["Bilby"], "Bilby"
    page.add_widget(field).set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN)
    pdf.save(folder / "log.pdf")

    (document,) = library.add(folder / "log.pdf")
    passages = library.passages(document.id)
    assert [each.text for each in passages if not each.excluded] == [f"{HERON}\n\nShown"]
    assert [each.text for each in passages if each.invisible] == ["Quokka Numbat Wombat"]
    assert [each.note for each in library.annotations()] == ["Shown"]
    assert "(in a hidden comment)" in document.metadata["warnings"][0]


def test_those_in_a_pdf_are_imported_once(library, folder):
    def import_edition(*first_pages, note="Which gate?"):
        pdf = build_pdf([*first_pages, f"{FILLER}\n\n{HERON}"])
        page = pdf[-1]
        first = highlight(page, "the height of the water at every gate", note, (0.2, 0.9, 0.3))
        page.add_text_annot((20, 20), "The top one.").set_irt_xref(first.xref)
        timber = highlight(page, "order timber").xref
        highlight(page, "fish in peace")
        comment = page.add_text_annot((20, page.search_for("heron")[0].y0), "A grey heron").xref
        # Some programs write an annotation into its page, without a number.
        listed = pdf.xref_get_key(page.xref, "Annots")[1]
        for xref in (timber, comment):
            listed = listed.replace(f"{xref} 0 R", pdf.xref_object(xref))
        pdf.xref_set_key(page.xref, "Annots", listed)
        pdf.save(folder / "log.pdf")
        return library.add(folder / "log.pdf")[0].id

    doc = import_edition()
    assert summary(library) == [
        ("the height of the water at every gate,", "Which gate?\n\nThe top one.", "green", 1),
        ("order timber", None, "yellow", 1),
        (HERON, "A grey heron", "yellow", 1),
        ("fish in peace.", None, "yellow", 1),
    ]
    assert passage(library, doc, "A grey heron").page_num == 1
    _, timber, _, fish = library.annotations()
    library.remove_annotation(timber.id)
    library.update_annotation(fish.id, note="Mine", color="pink")
    library.annotate(passage(library, doc, "towpath").chunk_id, "towpath", note="Muddy")
    ids = [each.id for each in library.annotations()]

    import_edition(prose(1), note="Which lock?")
    library.wait(library.reimport(doc, passage_tokens=32).job_id)
    expected = [
        ("towpath", "Muddy", "yellow", 2),
        ("the height of the water at every gate,", "Which lock?\n\nThe top one.", "green", 2),
        (HERON, "A grey heron", "yellow", 2),
        ("fish in peace.", "Mine", "pink", 2),
    ]
    assert summary(library) == expected

    (folder / "log.pdf").write_bytes(library.export_annotations(doc, format="pdf"))
    page = pymupdf.open(folder / "log.pdf")[1]
    notes = sorted(each.info["content"] for each in page.annots())
    assert notes == ["A grey heron", "Mine", "Muddy", "The top one.", "Which lock?"]
    library.add(folder / "log.pdf")
    assert summary(library) == expected
    assert [each.id for each in library.annotations()] == ids


@pytest.mark.sqlite_only
def test_highlights_on_a_scan_wait_for_ocr_and_outlast_it(library, folder):
    digital = printed()
    pdf = scanned_pdf(scan(digital))
    (goats,) = digital[0].search_for("seventeen goats")
    pdf[0].add_highlight_annot(goats)
    pdf.save(folder / "ferry.pdf", deflate=True)
    (document,) = library.add(folder / "ferry.pdf", ocr=False)
    theirs = [ImportedAnnotation("K1", Selection("narrow sound", page=1), "Where?")]
    with library.services.store.write() as tx:
        imported_annotations.follow(tx, document.id, "zotero", theirs)
    assert [each.orphaned for each in library.annotations()] == [True]

    library.wait(library.reimport(document.id, ocr=True).job_id)
    with library.services.store.write() as tx:
        imported_annotations.follow(tx, document.id, "zotero", theirs)
    own, other = library.annotations()
    assert (own.quote, other.quote, other.orphaned) == ("seventeen goats", "narrow sound", False)
    shown = goats * pymupdf.Matrix(1 / digital[0].rect.width, 1 / digital[0].rect.height)
    assert [at.box for at in own.locations] == [pytest.approx(tuple(shown), abs=0.02)]
