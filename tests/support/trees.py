"""Small documents, and short ways to look at their trees."""

GUIDE = """\
---
title: Lock Guide
---

# Gates

Oak gates last for twenty-five years in fresh water.

## Paddles

Wind each paddle slowly, so that the boat does not surge.

## Beams

Balance beams are painted black with white ends.

# Weirs

Keep well away from the weir when the river is in flood.
"""


def add_text(library, path, text=GUIDE, **options):
    """Write a file and import it. Returns the document."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    (document,) = library.add(path, **options)
    return document


def walk(sections):
    for each in sections:
        yield each
        yield from walk(each.children)


def shape(library, doc_id):
    """The outline as titles, each indented by its depth."""
    return [" " * (each.level - 1) + each.title for each in walk(library.outline(doc_id))]


def section(library, doc_id, title):
    return next(each for each in walk(library.outline(doc_id)) if each.title == title)


def passage(library, doc_id, words):
    return next(each for each in library.passages(doc_id) if words in each.text)


def found(library, query, **options):
    return [hit.text for hit in library.search(query, mode="text", **options)]
