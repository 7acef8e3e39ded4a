"""Corrections, rearranging, history and conflicts."""

import pytest
from playwright.sync_api import expect
from support.browsing import button, marked_area, row, search, tab, text_view
from support.scans import SENTENCE, write_scan

RULES = (
    "## Gates\n\nThe gates open at {}.\n\n## Tolls\n\nA barge pays.\n\n## Weirs\n\nKeep clear.\n"
)


@pytest.fixture
def rules(library, folder):
    (folder / "rules.md").write_text(RULES.format("six"))
    return library.add(folder / "rules.md")[0]


def test_corrected_ocr_text_is_found_by_search(page, library, folder):
    (scan,) = library.add(write_scan(folder / "harbour.pdf", SENTENCE))
    page.goto(f"/?doc={scan.id}&tab=text")
    expect(page.get_by_text("% confidence")).to_be_visible()
    button(page, "Correct page").click()
    box = page.get_by_label("Text of page 1")
    box.fill(box.input_value().replace("goats", "alpacas"))
    button(page, "Save").click()
    expect(text_view(page)).to_contain_text("seventeen alpacas")

    tab(page, "Original").click()
    hit = search(page, "alpacas").first
    expect(hit.locator("mark")).to_have_text("alpacas")
    hit.click()
    assert marked_area(page, 1)[3] < 0.3


@pytest.mark.parametrize(("choice", "hour"), [("Keep mine", "seven"), ("Take theirs", "noon")])
def test_a_conflict_is_shown_side_by_side_and_resolved(page, library, folder, rules, choice, hour):
    page.goto(f"/?doc={rules.id}")
    button(page, "Edit").click()
    button(page, "Correct this passage").first.click()
    page.get_by_label("Passage text").fill("The gates open at seven.")
    page.keyboard.press("Control+Enter")
    expect(text_view(page).get_by_text("Edited")).to_be_visible()

    (folder / "rules.md").write_text(RULES.format("noon"))
    library.add(folder / "rules.md")
    tab(page, "Conflicts (1)").click()
    expect(page.get_by_role("region", name="Your edit").locator("mark")).to_have_text("seven.")
    expect(page.get_by_role("region", name="The new edition").locator("mark")).to_have_text("noon.")
    button(page, choice).click()
    expect(page.get_by_text("No conflicts")).to_be_visible()
    tab(page, "Text").click()
    expect(text_view(page)).to_contain_text(f"The gates open at {hour}.")


def test_sections_are_dragged_renamed_and_undone(page, library, rules):
    page.goto(f"/?doc={rules.id}&edit=1")
    headings = text_view(page).get_by_role("heading")
    expect(headings).to_have_text(["Gates", "Tolls", "Weirs"])
    row(page, "Weirs").drag_to(row(page, "Gates"), target_position={"x": 100, "y": 2})
    expect(headings).to_have_text(["Weirs", "Gates", "Tolls"])
    row(page, "Tolls").click(button="right")
    page.get_by_role("menuitem", name="Rename…").click()
    page.get_by_label("Title").fill("Fees")
    page.keyboard.press("Enter")
    expect(headings).to_have_text(["Weirs", "Gates", "Fees"])

    button(page, "Undo edit").click()
    expect(headings).to_have_text(["Weirs", "Gates", "Tolls"])
    button(page, "Redo edit").click()
    expect(headings).to_have_text(["Weirs", "Gates", "Fees"])
    button(page, "History").click()
    expect(page.get_by_role("list", name="Edits").get_by_role("listitem")).to_have_count(2)
    assert [section.title for section in library.outline(rules.id)] == ["Weirs", "Gates", "Fees"]
