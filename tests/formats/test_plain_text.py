import textwrap

from support.reading import kinds_and_texts, outline, texts

PROSE = textwrap.fill("The ferry left at dawn and came back with the evening tide. " * 3, 70)
INDENTED = textwrap.indent(PROSE, "   ")


def document(*parts):
    return "\n\n".join(parts) + "\n"


def test_an_rfc(read_file):
    footer = "Club                  Informational                  [Page 1]"
    header = "RFC 9999                 Ferries                    May 2020"
    parse = read_file(
        "a.txt",
        document(
            "Network Working Group            A. Club\nRequest for Comments: 9999      May 2020",
            "          Ferry Signalling",
            *("Abstract", INDENTED, "Table of Contents"),
            "   1. Scope ........... 2\n   2. Flags ........... 3",
            *("1. Scope", INDENTED, "   1. Hoist the flag before the ferry leaves.", "1.1. Terms"),
            "   A signal is given whenever the ferry is about to leave the",
            *(f"{footer}\n\f\n{header}", "   harbour mouth.", "2. Flags (F=1)", INDENTED),
            *("      +---+---+\n      | a | b |\n      +---+---+", "Appendix A. Colours", INDENTED),
        ),
    )
    assert (parse.title, parse.author) == ("Ferry Signalling", "A. Club")
    assert outline(parse) == [
        *((1, "Abstract"), (1, "Table of Contents"), (1, "1. Scope"), (2, "1.1. Terms")),
        *((1, "2. Flags (F=1)"), (1, "Appendix A. Colours")),
    ]
    assert "A signal is given whenever the ferry is about to leave the harbour mouth." in texts(
        parse
    )
    assert texts(parse, "furniture") == [" ".join(line.split()) for line in (footer, header)]
    assert len(texts(parse, "contents")) == 1
    assert "+---+---+\n| a | b |\n+---+---+" in texts(parse, "code")


def test_a_gutenberg_book(read_file):
    parse = read_file(
        "a.txt",
        document(
            *("Title: The Ferry", "Author: Anonymous"),
            "*** START OF THE PROJECT GUTENBERG EBOOK THE FERRY ***",
            *("Contents", " CHAPTER I. Dawn\n CHAPTER II. Dusk", "\n\nPREFACE", PROSE),
            *("BOOK ONE", "CHAPTER I.\nDawn", PROSE, "It was _very_ late."),
            *("Chapter 2 was never written, he said.", "CHAPTER II.", "DUSK", PROSE),
            *("  The tide is out,\n  The moon is low.", "BOOK TWO", "CHAPTER I.", PROSE),
            *("*** END OF THE PROJECT GUTENBERG EBOOK THE FERRY ***", "Section 1. Terms", PROSE),
        ),
    )
    assert (parse.title, parse.author) == ("The Ferry", "Anonymous")
    assert outline(parse) == [
        *((1, "Contents"), (1, "PREFACE"), (1, "BOOK ONE"), (2, "CHAPTER I. Dawn")),
        *((2, "CHAPTER II. DUSK"), (1, "BOOK TWO"), (2, "CHAPTER I.")),
        (1, "Project Gutenberg licence"),
    ]
    assert {"It was very late.", "The tide is out,\nThe moon is low."} <= set(texts(parse))


def test_stories_are_found_through_the_contents(read_file):
    listing = " The red boat\n A long wait\n Home again!"
    stories = ("\nThe red boat", PROSE, "A long wait", PROSE, "Home again!", PROSE)
    parse = read_file("a.txt", document("CONTENTS", listing, *stories))
    assert texts(parse, "heading") == ["CONTENTS", "The red boat", "A long wait", "Home again!"]


def test_underlined_headings_nest_by_their_rule(read_file):
    parse = read_file(
        "a.txt", document("Guide\n=====", "Fares\n-----\nCash only.", "Dogs\n----", PROSE)
    )
    assert outline(parse) == [(1, "Guide"), (2, "Fares"), (2, "Dogs")]
    assert (parse.title, parse.blocks[2].locations[0].lines) == ("Guide", (6, 6))


def test_a_licence_s_long_numbered_titles(read_file):
    titles = ["1. Terms.", "2. Acceptance Not Required for Having Copies.", "3. End."]
    parse = read_file("a.txt", document(*(part for title in titles for part in (title, PROSE))))
    assert texts(parse, "heading") == titles


def test_a_spaced_list_is_not_an_outline(read_file):
    parse = read_file("a.txt", document(PROSE, "1. Milk", "2. Rope", "3. Tar", "- Oars\n- Nets"))
    assert texts(parse, "list_item") == ["1. Milk", "2. Rope", "3. Tar", "• Oars", "• Nets"]


def test_unwrapped_lines_are_paragraphs(read_file):
    line = " ".join(PROSE.split())
    parse = read_file("a.txt", f"Chapter 1\n{line}\n{line}\nChapter 2\n{line}\n")
    assert texts(parse) == ["Chapter 1", line, line, "Chapter 2", line]
    assert texts(parse, "heading") == ["Chapter 1", "Chapter 2"]


def test_chinese_chapters_without_blank_lines(read_file):
    parse = read_file("a.txt", "第一章 春\n　　天亮了。\n　　船开了。\n第二章 夏\n　　雨停了。\n")
    assert kinds_and_texts(parse) == [
        *(("heading", "第一章 春"), ("paragraph", "天亮了。"), ("paragraph", "船开了。")),
        *(("heading", "第二章 夏"), ("paragraph", "雨停了。")),
    ]


def test_a_chapter_s_title_may_wrap(read_file):
    parse = read_file("a.txt", document("CHAPTER I.", "IN WHICH THE FERRY\nIS LATE", PROSE))
    assert texts(parse, "heading") == ["CHAPTER I. IN WHICH THE FERRY IS LATE"]
