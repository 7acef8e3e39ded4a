"""The roles of passages: references, an index, contents and boilerplate."""

import pytest
from support.office_files import docx_bytes, run
from support.trees import add_text, passage, section

from treeshelf import Library

STORY = "The keeper opened the gates at dawn, and the first barge of the day slid into the lock."
MIT = """Copyright (c) 2021 Ann Lee

Permission is hereby granted, free of charge, to any person obtaining a copy of this software, to
deal in the Software without restriction. THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY."""
TERMS = "\n\n".join(f"{term}, {n + 3}{', 90' * (n % 2)}" for n, term in enumerate("abcdefghij"))


@pytest.fixture(scope="module")
def roles_of(tmp_path_factory):
    """Imports sections, given as headings with texts, and returns each passage's role."""
    folder = tmp_path_factory.mktemp("roles")
    with Library(folder / "library") as library:

        def import_sections(sections, name=None):
            text = "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items())
            path = folder / f"{name or len(library.documents())}.md"
            document = add_text(library, path, text, embed=False)
            return [passage.role for passage in library.passages(document.id)]

        yield import_sections


@pytest.mark.parametrize(
    ("heading", "text", "role"),
    [
        ("References", "A reference is a name for an object, and it must be bound.", "body"),
        ("7 Bibliography", "Darwin, C. (1859). On the origin of species. Murray.", "references"),
        ("Appendix E— References", "- Lock design notes\n- The weir handbook", "references"),
        ("Sources", "- The spring at Thames Head\n- Rain", "body"),
        ("Index", "An index makes a query on 2 columns quick, at the cost of slow writes.", "body"),
        ("Subject index", "Gates, 12, 40–42\n\nWeirs, 7, 19", "index"),
        ("Price index", "January, 104\n\nFebruary, 107", "body"),
        ("Where to look", TERMS, "index"),
        ("Contents", "- One windlass\n- Two ropes\n- A map", "body"),
        ("Notes", "© 2019 Canal Press. All rights reserved.\n\nISBN 0-521-53927-7", "boilerplate"),
        ("Colophon", "This ebook was set in Baskerville by Ann Lee.", "boilerplate"),
        ("License", "MIT", "boilerplate"),
        ("Appendix", MIT, "boilerplate"),
        ("Copyright", "Copyright lasts for seventy years after the author's death.", "body"),
        ("Licensing", "Firefox is licensed under the MPL, a weak copyleft licence.", "body"),
        ("Boats", f"© 2019 Canal Press.\n\n{STORY} {STORY}", "body"),
    ],
)
def test_heading_and_text_decide_together(roles_of, heading, text, role):
    assert roles_of({"Locks": STORY, heading: text}) == ["body", role]


def test_a_book_from_project_gutenberg_lies_between_its_markers(roles_of):
    sections = {
        "Header": "This eBook is for the use of anyone anywhere at no cost.",
        "Start": f"\\*** START OF THE PROJECT GUTENBERG EBOOK LOCKS \\***\n\n{STORY}",
        "End": "\\*** END OF THE PROJECT GUTENBERG EBOOK LOCKS \\***",
        "Donations": "Many small donations are important to keep our tax exempt status.",
        "Information": "Project Gutenberg is a library of electronic works.",
    }
    assert roles_of(sections) == ["boilerplate", "body", *["boilerplate"] * 3]


def test_an_attached_licence_ends_where_other_text_starts(roles_of):
    sections = {
        "Locks": STORY,
        "GNU Free Documentation License": "The purpose of this License is to make a manual free.",
        "Copying": "You may copy and distribute the Document in any medium.",
        "Why we chose it": "We chose this license because it lets boaters share the guide.",
    }
    assert roles_of(sections) == ["body", "boilerplate", "boilerplate", "body"]


def test_a_licence_or_a_contract_is_not_its_own_boilerplate(roles_of):
    assert roles_of({"Terms": MIT}) == ["body"]
    assert roles_of({"Work": STORY, "Grant": MIT}, "Supply Agreement") == ["body", "body"]


@pytest.mark.sqlite_only
def test_an_edit_that_takes_the_evidence_away_makes_a_passage_ordinary(library, folder):
    clause = "You may copy and distribute the Document in any medium."
    sections = {
        "Contents": "Gates 4\n\nWeirs 9",
        "Locks": f"{STORY} " * 4,
        "Colophon": "This ebook was set in Baskerville by Ann Lee.",
        "Appendix": f"{MIT} Go well.",
        **{f"Day {n}": STORY for n in range(3)},
        "GNU Free Documentation License": "The purpose of this License is to make a manual free.",
        **{f"Clause {n}": clause for n in range(4)},
    }
    text = "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items())
    doc_id = add_text(library, folder / "guide.md", text, embed=False).id

    def list_others():
        return {p.path[-1]: p.role for p in library.passages(doc_id) if p.role != "body"}

    licence = ["GNU Free Documentation License", *(f"Clause {n}" for n in range(4))]
    before = dict.fromkeys(["Colophon", "Appendix", *licence], "boilerplate")
    assert list_others() == (before := before | {"Contents": "contents"})
    for title, freed in ("Contents", []), ("Colophon", []), (licence[0], licence):
        library.edit(section(library, doc_id, title).id, title="Type")
        assert list_others() == {k: v for k, v in before.items() if k not in (title, *freed)}
        library.undo(doc_id)
        assert list_others() == before

    library.edit(section(library, doc_id, "Appendix").id, title="Annex")
    library.split_passage(passage(library, doc_id, "Go well").chunk_id, "Go well")
    assert [p.role for p in library.passages(doc_id) if "Annex" in p.path] == [
        "boilerplate",
        "body",
    ]


def test_the_index_that_word_made_is_searched_and_has_its_role(library, folder):
    entry = f'<w:p><w:pPr><w:pStyle w:val="Index1"/></w:pPr>{run("Windlass, 4")}</w:p>'
    (folder / "a.docx").write_bytes(docx_bytes(entry))
    library.add(folder / "a.docx", embed=False)
    assert [hit.role for hit in library.search("windlass", mode="text")] == ["index"]
