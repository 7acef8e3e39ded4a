import json

import pytest
from support.reading import kinds_and_texts, outline, texts, zipped

PASSAGE = {
    "name": "If a <",
    "description": "If a &lt; b,<br>stop.",
    "_rag": {"chunk": {"isLeaf": True}},
}
SECTION = {"name": "Rules", "subItems": [PASSAGE, {"description": "Then go."}]}
TREE = json.dumps({"name": "Notes", "children": [{"name": "Guide", "items": [SECTION]}]})


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.json", TREE), ("a.treelisty", zipped({"tree.json": TREE}))],
    ids=["json", "zip"],
)
def test_passages_are_text_and_other_nodes_are_headings(read_file, name, content):
    parse = read_file(name, content)
    assert (parse.title, outline(parse)) == ("Notes", [(1, "Guide"), (2, "Rules")])
    assert texts(parse, "paragraph") == ["If a < b,\nstop.", "Then go."]


def test_a_loose_tree(read_file):
    leaf = {"title": 1984, "description": "<p>A <b>book</b></p><script>x()</script><ul><li>Read"}
    middle = {"subtasks": [leaf, None], "description": "Keep x <y and List<T>.", "items": "none"}
    parse = read_file("a.json", json.dumps({"title": "T", "pattern": "generic", "items": [middle]}))
    assert kinds_and_texts(parse) == [
        ("paragraph", "Keep x <y and List<T>."),
        *(("heading", "1984"), ("paragraph", "A book"), ("list_item", "• Read")),
    ]
    assert outline(parse) == [(1, "1984")]


def test_the_only_source_of_a_tree_with_its_name_is_the_document(read_file):
    source = {"type": "phase", "name": "Guide", "items": [SECTION]}
    parse = read_file("a.json", json.dumps({"name": "Guide", "children": [source]}))
    assert (parse.title, outline(parse)) == ("Guide", [(1, "Rules")])
