"""Reading PDFs and scans: scrolling, zooming, links, selecting, finding and marks."""

import io
import random
import re
from urllib.parse import urlencode

import pymupdf
import pytest
from PIL import Image
from playwright.sync_api import expect
from support.browsing import (
    GATES,
    axe_violations,
    button,
    drawn_page,
    marked_area,
    row,
    search,
    tab,
    text_view,
)
from support.pdfs import HEIGHT, WIDTH, Text, build_pdf, flow, prose, write_pdf
from support.scans import SENTENCE, SIZE, printed, scan, scanned_pdf
from support.trees import passage

PAGES = 30
WEIRS = "Keep well away from the weir when the river is in flood."
SCRIPT = "app.launchURL('/ran-script'); app.alert('ran')"


@pytest.fixture(scope="module")
def manual_pdf():
    """Pages i, ii, 1, 2 and so on. The first has links, a script and what needs PDF.js's data."""
    pages = [flow((f"Reach {n}", 18), *(prose(9 * n + k) for k in range(3))) for n in range(PAGES)]
    pages[0] = [Text("See the weirs", y=100), Text("The trust's site", y=130)]
    pages[2] = flow(("Locks", 18), f"{prose(1)} {GATES} {prose(2)}", "A heron fishes here.")
    filler = [prose(seed, 5) for seed in range(300, 305)]
    pages[19] = flow(("Rivers", 18), *filler, ("Weirs", 18), WEIRS, "Another heron waits.")
    pdf = build_pdf(
        pages,
        bookmarks=[[1, "Locks", 3], [1, "Rivers", 20], [1, "Weirs", 20]],
        metadata={"title": "River Manual"},
        labels=[{"startpage": 0, "style": "r"}, {"startpage": 2, "style": "D"}],
    )
    first, locks, weirs = pdf[0], pdf[2], pdf[19].search_for("Weirs")[0]
    inner = {"kind": pymupdf.LINK_GOTO, "page": 19, "to": weirs.top_left}
    first.insert_link(inner | {"from": first.search_for("See the weirs")[0]})
    outer = {"kind": pymupdf.LINK_URI, "uri": "https://example.org/trust"}
    first.insert_link(outer | {"from": first.search_for("The trust's site")[0]})
    first.insert_text((72, 160), "运河船闸", fontname="china-s")  # It needs a character map.
    Image.new("RGB", (64, 64), "red").save(picture := io.BytesIO(), "JPEG2000")
    first.insert_image((0, 0, 60, 60), stream=picture.getvalue())
    pdf.xref_set_key(pdf.pdf_catalog(), "OpenAction", f"<</S/JavaScript/JS({SCRIPT})>>")
    locks.add_highlight_annot(locks.search_for("A heron fishes"))
    pdf.embfile_add("ballast.bin", random.Random(0).randbytes(2_000_000))
    return pdf.tobytes()


@pytest.fixture
def manual(library, folder, manual_pdf):
    (folder / "manual.pdf").write_bytes(manual_pdf)
    return library.add(folder / "manual.pdf")[0]


def pages_view(page):
    return page.get_by_role("region", name="Pages", exact=True)


def printed_text(page, text):
    return page.locator(".textLayer").get_by_text(text)


def shares_of(element, whole):
    """Left, top, right and bottom, as fractions of a page."""
    expect(element).to_be_visible()
    part, whole = element.bounding_box(), whole.bounding_box()
    x, y = (part["x"] - whole["x"]) / whole["width"], (part["y"] - whole["y"]) / whole["height"]
    return x, y, x + part["width"] / whole["width"], y + part["height"] / whole["height"]


def canvas_colour(drawn, x, y):
    return drawn.locator("canvas").evaluate(
        """(canvas, [x, y]) => [...canvas.getContext("2d")
            .getImageData(x * canvas.width, y * canvas.height, 1, 1).data.slice(0, 3)]""",
        [x, y],
    )


def expect_reading(page, title):
    expect(row(page, title)).to_have_attribute("aria-current", "location")


def test_a_pdf_is_fetched_in_ranges_and_scrolls_with_links_and_back(page, manual, manual_pdf):
    responses = []
    page.on("response", note := lambda response: responses.append(response))
    page.goto("/")
    expect(row(page, "River Manual")).to_be_visible()
    assert not [each.url for each in responses if "pdf" in each.url.lower()]
    row(page, "River Manual").click()
    first = drawn_page(page, 1)
    expect(printed_text(page, "运河船闸")).to_be_attached()
    assert canvas_colour(first, 0.03, 0.03) == pytest.approx([255, 0, 0], abs=3)
    outer = first.get_by_role("link", name="https://example.org/trust")
    expect(outer).to_have_attribute("target", "_blank")

    first.get_by_role("link", name="See the weirs").focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Tab")
    expect(page.get_by_role("tooltip", name="Preview of page 18")).to_be_visible()
    assert axe_violations(page) == []
    page.keyboard.press("Enter")
    expect(printed_text(page, WEIRS)).to_be_in_viewport()
    expect(pages_view(page)).to_be_focused()
    expect(page.get_by_text(f"of {PAGES} · p. 18")).to_be_visible()
    expect_reading(page, "Weirs")
    pages_view(page).evaluate("view => view.scrollBy(0, -400)")
    expect_reading(page, "Rivers")
    button(page, "Back to p. i").click()
    expect(printed_text(page, "See the weirs")).to_be_in_viewport()

    page.keyboard.press("End")
    drawn_page(page, PAGES)
    expect(page).to_have_url(re.compile(f"page={PAGES}"))
    assert page.locator("canvas:visible").count() <= 3
    page.remove_listener("response", note)
    ranges = [each for each in responses if each.status == 206]
    assert 0 < sum(int(each.headers["content-length"]) for each in ranges) < len(manual_pdf) / 4
    assert not [each.url for each in responses if re.search("ran-script|sandbox|quickjs", each.url)]


def test_zoom_rotation_and_thumbnails_keep_the_place(page, manual):
    page.goto(f"/?doc={manual.id}")
    button(page, "Thumbnails").click()
    page.get_by_role("option", name="1", exact=True).click()
    drawn_page(page, 3)
    page.keyboard.press("ArrowDown")
    fourth = drawn_page(page, 4)
    expect(page.get_by_role("option", selected=True)).to_have_text("2")
    assert axe_violations(page) == []
    button(page, "Thumbnails").click()

    button(page, "Fit page").click()
    expect(fourth).to_be_in_viewport(ratio=0.99)
    button(page, "Rotate clockwise").click()
    expect(fourth).to_be_in_viewport(ratio=0.99)
    heading = printed_text(page, "Reach 3")
    expect(fourth.locator(".textLayer")).to_have_attribute("data-main-rotation", "90")
    assert shares_of(heading, fourth)[:2] == pytest.approx((0.84, 72 / WIDTH), abs=0.02)
    page.keyboard.press("Shift+R")
    button(page, "Fit width").click()
    width = pages_view(page).evaluate("view => view.clientWidth")
    expect(fourth).to_have_css("width", re.compile(f"^({width - 32}|{width - 33})px"))

    heading.hover(position={"x": 1, "y": 1})
    before = heading.bounding_box()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(button(page, "Fit width")).to_have_attribute("aria-pressed", "false")
    expect(heading).to_be_visible()
    after = heading.bounding_box()
    assert after["width"] > 1.1 * before["width"]
    assert (after["x"], after["y"]) == pytest.approx((before["x"], before["y"]), abs=3)


def test_find_counts_steps_and_leaves_its_match_selected(page, library, manual):
    page.goto(f"/?doc={manual.id}")
    drawn_page(page, 1)
    page.keyboard.press("Control+f")
    page.keyboard.type("heron")
    status = page.get_by_role("search", name="Find in the document").get_by_role("status")
    expect(status).to_have_text("1 of 2")
    expect(drawn_page(page, 3).locator(".highlight.selected")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(status).to_have_text("2 of 2")
    expect(drawn_page(page, 20).locator(".highlight.selected")).to_be_in_viewport()
    page.keyboard.press("Shift+Enter")
    expect(status).to_have_text("1 of 2")
    page.keyboard.type("ry")
    expect(status).to_have_text("Not found")
    page.get_by_label("Find", exact=True).fill("in flood")
    expect(drawn_page(page, 20).locator(".highlight.selected")).to_have_text("in flood")

    page.keyboard.press("Escape")
    expect(page.get_by_role("toolbar", name="Selected text")).to_be_visible()
    page.keyboard.press("h")
    expect(button(page, "Highlight: in flood")).to_be_in_viewport()
    expect(pages_view(page)).to_be_focused()
    assert [each.page_num for each in library.annotations(manual.id)] == [3, 20]


def test_marks_and_highlights_cover_their_own_words(page, library, manual, manual_pdf):
    def printed_box(words):
        (rect,) = pymupdf.open(stream=manual_pdf)[2].search_for(words)
        return pytest.approx(tuple(rect * pymupdf.Matrix(1 / WIDTH, 1 / HEIGHT)), abs=0.004)

    at = passage(library, manual.id, GATES).chunk_id
    page.goto("/?" + urlencode({"doc": manual.id, "at": at, "quote": "made of green"}))
    assert marked_area(page, 3) == printed_box("made of green")
    search(page, "oak").first.click()
    expect(page).to_have_url(re.compile("terms=oak"))
    expect(page.locator("[data-box=passage]").first).to_be_visible()
    assert marked_area(page, 3) == printed_box("oak")

    # The file's own highlight is drawn once, by the library.
    third, highlight = drawn_page(page, 3), page.locator("[data-annotation]")
    left, top, right, bottom = shares_of(highlight, third)
    assert (left, top, right, bottom) == printed_box("A heron fishes")
    assert canvas_colour(third, (left + right) / 2, top + 0.002) == [255, 255, 255]
    highlight.click(force=True)
    expect(page.get_by_role("dialog")).to_be_visible()


def test_the_text_keeps_in_step_with_the_pages(page, manual):
    page.goto(f"/?doc={manual.id}&page=19&tab=both")
    drawn_page(page, 19)
    button(page, "Zoom in").click(click_count=4)
    page.keyboard.press("ArrowRight")
    drawn_page(page, 20)
    expect(text_view(page).get_by_text(WEIRS)).to_be_attached()
    expect(text_view(page).get_by_text(WEIRS)).not_to_be_in_viewport()
    # A wheel sends many scroll events. A single one can be lost just after a page is turned.
    for _ in range(3):
        printed_text(page, WEIRS).evaluate("line => line.scrollIntoView({block: 'start'})")
        pages_view(page).evaluate("view => view.scrollBy(0, -20)")
        page.wait_for_timeout(100)
        pages_view(page).evaluate("view => view.scrollBy(0, -20)")
    expect(text_view(page).get_by_text(WEIRS)).to_be_in_viewport()
    text_view(page).evaluate("view => view.scrollTo(0, 0)")
    expect(printed_text(page, "Rivers")).to_be_in_viewport()

    tab(page, "Original").click()
    printed_text(page, WEIRS).evaluate("line => line.scrollIntoView({block: 'start'})")
    pages_view(page).evaluate("view => view.scrollBy(0, -100)")
    expect_reading(page, "Weirs")
    top = printed_text(page, WEIRS).bounding_box()["y"]
    page.reload()
    assert printed_text(page, WEIRS).bounding_box()["y"] == pytest.approx(top, abs=2)
    tab(page, "Text").click()
    expect(text_view(page).get_by_text(WEIRS)).to_be_in_viewport()
    button(page, "Next page").click()
    tab(page, "Original").click()
    expect(printed_text(page, "Reach 20")).to_be_in_viewport()


@pytest.mark.parametrize("name", ["scan.png", "sideways.pdf"])
def test_a_scan_can_be_selected_copied_and_found(page, library, folder, name):
    sheet = printed()
    sheet[0].insert_text((50, 200), "The cargo was qz§c¢e by weight.", fontname="tiro")
    (word,) = sheet[0].search_for("seventeen")
    left, top, right, bottom = word * pymupdf.Matrix(1 / SIZE[0], 1 / SIZE[1])
    if name.endswith(".png"):
        scan(sheet).save(folder / name)
    else:
        scanned_pdf(scan(sheet, turn=90)).save(folder / name)
        left, top, right, bottom = top, 1 - right, bottom, 1 - left
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"/?doc={library.add(folder / name)[0].id}")
    button(page, "Fit page").click()
    drawn, word = drawn_page(page, 1), printed_text(page, "seventeen")
    expect(drawn).to_be_in_viewport(ratio=0.99)
    assert shares_of(word, drawn) == pytest.approx((left, top, right, bottom), abs=0.02)

    word.dblclick()
    printed_text(page, "storms").click(modifiers=["Shift"])
    page.keyboard.press("Control+c")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.split()[:-1] == SENTENCE.split()[3:-1]
    button(page, "Doubtful words").click()
    expect(page.get_by_role("img", name=re.compile("^Read as “q"))).to_be_visible()
    expect(page.get_by_role("img", name="Read as “seventeen")).to_have_count(0)
    button(page, "Find in the document").click()
    page.keyboard.type("goats across")
    expect(page.get_by_text("1 of 1")).to_be_visible()
    assert axe_violations(page) == []


def test_a_locked_pdf_reads_without_its_password_reaching_the_browser(page, library, folder):
    path = write_pdf(folder / "locked.pdf", [GATES], password="sesame")
    page.goto(f"/?doc={library.add(path, password='sesame')[0].id}")
    expect(drawn_page(page, 1).locator(".textLayer")).to_have_text(GATES)


def test_on_a_phone_a_pinch_and_a_double_tap_zoom(phone, manual):
    phone.goto(f"/?doc={manual.id}&page=3")
    third, heading = drawn_page(phone, 3), printed_text(phone, "Locks")
    width, start = third.bounding_box()["width"], heading.bounding_box()
    screen = phone.context.new_cdp_session(phone)
    for kind, reach in ("touchStart", 20), *(("touchMove", 20 + 2 * n) for n in range(1, 11)):
        points = [{"x": start["x"] + side * reach, "y": start["y"]} for side in (-1, 1)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(third).to_have_css("width", re.compile(f"^{int(2 * width) // 100}\\d\\dpx"))
    assert phone.evaluate("visualViewport.scale") == 1
    expect(heading).to_be_visible()
    end = heading.bounding_box()
    assert (end["x"], end["y"]) == pytest.approx((start["x"], start["y"]), abs=3)

    heading.dblclick()
    expect(third).to_have_css("width", f"{width:g}px")
    line = printed_text(phone, "green oak")
    line.dblclick()
    expect(third).not_to_be_in_viewport(ratio=0.95)
    expect(line).to_be_in_viewport(ratio=0.99)
    button(phone, "View").tap()
    assert axe_violations(phone) == []
