from support.reading import kinds_and_texts, outline, texts

PAGE = """\
=====
Pumps
=====

Call :func:`~prime` or see :ref:`the notes <notes>` for |name| [1]_.

.. |name| replace:: Bilge

Use
---

.. code-block:: python
   :class: good

   if dry:
       prime()

.. note:: Never run it dry.

.. function:: prime(litres)

   Fills the pipe.

.. a comment

a) Open
b) Close

====  ====
Part  Cost
====  ====
Seal  4
====  ====

.. [1] Since 1990.
"""


def test_sphinx_markup_keeps_its_words(read_file):
    parse = read_file("a.rst", PAGE)
    assert kinds_and_texts(parse) == [
        ("heading", "Pumps"),
        ("paragraph", "Call prime or see the notes for Bilge [1]."),
        ("heading", "Use"),
        ("code", "if dry:\n    prime()"),
        ("paragraph", "Note: Never run it dry."),
        *(("paragraph", "prime(litres)"), ("paragraph", "Fills the pipe.")),
        *(("list_item", "a) Open"), ("list_item", "b) Close")),
        *(("table_header", "Part | Cost"), ("table_row", "Seal | 4")),
        ("footnote", "[1] Since 1990."),
    ]
    assert (parse.title, outline(parse)) == ("Pumps", [(1, "Pumps"), (2, "Use")])
    assert [block.locations[0].lines[0] for block in parse.blocks[:3]] == [2, 5, 9]


def test_no_other_file_is_read(read_file, tmp_path):
    (other := tmp_path / "other.txt").write_text("private words")
    page = f"Text.\n\n.. include:: {other}\n\n.. csv-table::\n   :file: {other}\n"
    assert "private words" not in " ".join(texts(read_file("a.rst", page)))
