"""A tree that is too large to be fetched whole."""

import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect
from support.browsing import choose, row
from support.shelves import add_rows


def test_the_tree_fetches_what_is_in_view_and_then_what_changes(page, library):
    ids = add_rows(library, [f"Flat/Note {n}.md" for n in range(1, 1_001)])
    add_rows(library, ["Other/Map.md"])
    linked = library.add_text("Gates.", title="Note 550 b", library_path="Flat/linked.md")
    fetched = []

    def note(request):
        if (url := urlsplit(request.url)).path == "/api/library/tree":
            query = parse_qs(url.query, keep_blank_values=True)
            fetched.append((query["folder"][0], int(query["offset"][0])))

    page.on("request", note)
    page.goto(f"/?doc={linked.id}")
    expect(row(page, "Note 550 b")).to_be_in_viewport()
    expect(row(page, "Note 550 b")).to_have_attribute("aria-posinset", "551")
    assert set(fetched) == {("", 0), ("Flat", 0), ("Flat", 500)}

    page.get_by_role("tree").press("End")
    page.keyboard.press("ArrowRight")
    expect(row(page, "Map")).to_be_visible()
    expect(row(page, "Note 1000")).to_be_visible()
    fetched.clear()
    choose(page, row(page, "Note 999"), "Delete")
    expect(row(page, "Note 999")).to_have_count(0)
    assert ("Flat", 900) in fetched
    assert not {("Other", 0), ("Flat", 500)} & set(fetched)
    page.remove_listener("request", note)

    row(page, "Note 998").drag_to(row(page, "Other"))
    expect(row(page, "Other")).to_have_attribute("aria-label", "Other, 2 documents")
    assert library.document(ids[997]).library_path == "Other/Note 998.md"
    page.get_by_role("tree").press("Home")
    page.keyboard.press("Space")
    expect(page.get_by_text("Searching only 999 checked sources")).to_be_visible()
    page.get_by_label("Search Note 1", exact=True).click()
    expect(row(page, "Flat")).to_have_attribute("aria-checked", "mixed")

    page.get_by_label("Filter the tree").fill("note 777")
    expect(page.get_by_role("treeitem")).to_have_text([re.compile("^Flat"), re.compile("Note 777")])
