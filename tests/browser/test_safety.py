"""Signing in, read-only tokens, and markup that stays text."""

from urllib.parse import urlsplit

from playwright.sync_api import expect
from support.browsing import (
    ask,
    button,
    drawn_page,
    row,
    script_answer,
    search,
    tab,
    text_view,
    write_handbook,
)
from support.epubs import epub_bytes, xhtml
from support.pdfs import build_pdf

MARKUP = "<img src=x class=planted onerror=alert(1)>"


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    button(page, "Sign in").click()


def test_a_token_signs_in_until_it_is_revoked(visit, served, library, folder):
    (handbook,) = library.add(write_handbook(folder))
    token = library.create_token()
    page = visit(served[0])
    page.goto(f"/?doc={handbook.id}&page=3")
    expect(page.get_by_text("Open the link that treeshelf serve printed")).to_be_visible()
    sign_in(page, "mistyped")
    expect(page.get_by_role("alert")).to_contain_text("That token is not valid")
    sign_in(page, token)
    drawn_page(page, 3)
    assert page.evaluate("document.cookie") == ""

    button(page, "Menu").click()
    page.get_by_role("menuitem", name="Sign out").click()
    sign_in(page, f"{served[0]}/?token={token}")
    expect(row(page, "Canal Handbook")).to_be_visible()
    (own,) = [each for each in library.tokens() if each.user_id == library.user_id]
    library.revoke_token(own.id)
    expect(page.get_by_role("heading", name="Sign in to Treeshelf")).to_be_visible()
    expect(page.get_by_text("Canal Handbook")).to_have_count(0)


def test_a_read_only_token_is_offered_only_what_it_may_do(visit, served, library, folder):
    library.add(write_handbook(folder))
    page = visit(served[0], library.create_token(read_only=True))
    page.goto("/")
    with page.expect_response(lambda response: response.request.method == "PUT") as choosing:
        page.get_by_label("Search Canal Handbook").click()
    assert choosing.value.ok
    assert library.active() == []  # the visitor's choice is not the owner's
    search(page, "green oak").first.click()
    drawn_page(page, 3)
    for name in "Add", "Edit":
        expect(button(page, name)).to_have_count(0)
    button(page, "Document actions").click()
    expect(page.get_by_role("menuitem")).to_have_text(
        [
            "Search this document",
            "Ask about this document",
            "Cite…",
            "Download the original",
            "Export as Markdown",
            "Export for TreeListy",
        ]
    )


def test_a_read_only_token_finds_no_edit_by_address_or_by_key(visit, served, library, folder):
    (folder / "rules.md").write_text("# Rules\n\n## Gates\n\nOpen at six.")
    (rules,) = library.add(folder)
    library.edit(library.passages(rules.id)[0].chunk_id, text="Open at seven.")
    (folder / "rules.md").write_text("# Rules\n\n## Gates\n\nOpen at noon.")
    (folder / "empty.pdf").touch()
    (failed,) = [each for each in library.add(folder) if each.error]
    page = visit(served[0], library.create_token(read_only=True))
    buttons = page.locator("main, aside").get_by_role("button")

    def labels():
        return {each.get_attribute("aria-label") or each.inner_text() for each in buttons.all()}

    page.goto(f"/?doc={rules.id}&edit=1&tab=conflicts&panel=history")
    expect(page.get_by_role("region", name="Your edit")).to_be_visible()
    assert labels() == {"Document actions", "Close panel"}
    page.goto(f"/?doc={failed.id}")
    expect(page.get_by_text("could not be read")).to_be_visible()
    assert labels() == {"Document actions"}
    page.goto("/?view=sources")
    expect(page.get_by_role("list", name="Followed folders")).to_be_visible()
    assert labels() == {"Actions for Rules", f"Actions for {failed.title}"}

    with page.expect_request(lambda request: request.method != "GET") as first_change:
        for key in "F2", "Delete", "Space":
            page.get_by_role("tree").press(key)
    assert urlsplit(first_change.value.url).path == "/api/library/active"
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_markup_in_names_documents_and_answers_is_shown_as_text(page, provider, library, folder):
    def expect_as_text(part):
        expect(part).to_contain_text(MARKUP)
        expect(page.locator(".planted")).to_have_count(0)

    sentence = f"The heron wrote {MARKUP} on the gate."
    (folder / f"{MARKUP}.txt").write_text(sentence)
    (document,) = library.add(folder)
    library.edit(document.id, title=f"Title {MARKUP}")
    library.split_section(library.passages(document.id)[0].chunk_id, f"Section {MARKUP}")
    page.goto("/")
    expect_as_text(page.get_by_role("table", name="Documents"))
    hit = search(page, f"heron {MARKUP}").first
    expect_as_text(hit)
    hit.click()
    expect_as_text(page.get_by_role("heading", level=1))
    expect_as_text(row(page, f"Section {MARKUP}"))
    expect_as_text(text_view(page).get_by_role("paragraph").last)
    tab(page, "Metadata").click()
    expect_as_text(page.get_by_role("region", name="Metadata"))
    script_answer(provider, "The heron wrote", f"It says {MARKUP} [1].")
    ask(page, "What did the heron write?")
    expect(page.get_by_role("link", name="Citation 1")).to_be_visible()
    expect_as_text(page.get_by_text("It says"))


def test_an_epub_keeps_its_look_but_runs_no_script_and_loads_nothing_remote(
    page, provider, library, folder
):
    remote = provider.url("remote/")  # another origin, and one of our own
    run = "document.title='ran'"
    chapter = xhtml(
        f'<h1 onclick="{run}">Harbour</h1><p>The tide is out.</p><script>{run}</script>'
        f'<img src="map.png" alt="Map" onload="{run}"/><img src="{remote}a.png" alt="Far"/>',
        head="".join(f'<link rel="stylesheet" href="{at}book.css"/>' for at in ("", remote)),
    )
    files = {
        "OEBPS/map.png": build_pdf(["Map"], size=(90, 60))[0].get_pixmap().tobytes(),
        "OEBPS/book.css": f"h1 {{ color: rgb(1, 2, 3) }} p {{ background: url({remote}b.png) }}",
    }
    (folder / "harbour.epub").write_bytes(epub_bytes({"one.xhtml": chapter}, files=files))
    (book,) = library.add(folder)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"/?doc={book.id}")
    frame = page.frame_locator("iframe")
    frame.get_by_role("heading").click()
    expect(frame.get_by_role("heading")).to_have_css("color", "rgb(1, 2, 3)")
    expect(frame.get_by_role("img", name="Map")).to_have_js_property("naturalWidth", 90)

    # Even a script that got past the sanitiser would not run.
    title = frame.locator("body").evaluate(
        """(body, code) => {
            body.append(Object.assign(document.createElement("script"), { textContent: code }));
            return document.title;
        }""",
        run,
    )
    assert title != "ran"
    assert [url for url in requested if url.startswith(remote)] == []
